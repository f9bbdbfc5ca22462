"""Reads and edits config.toml, with errors that name the line."""

import re
import tomllib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from memagen.core.config import Config
from memagen.core.decoding import read_text
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.files import write_atomically
from memagen.core.pasted import as_pasted

_KEY = re.compile(r'"([^"]*)"|\'([^\']*)\'|([\w-]+)')


def load_config(home: Path) -> Config:
    path = home / "config.toml"
    return _parse(path, as_pasted(read_text(path))) if path.exists() else Config.model_construct()


def edit_config(home: Path, change: Callable[[MutableMapping[str, Any]], None]) -> None:
    """Applies a change and keeps the person's comments. A file that is or would be invalid is left alone."""
    import tomlkit

    path = (home / "config.toml").resolve()
    text = as_pasted(read_text(path)) if path.exists() else ""
    _parse(path, text)
    document = tomlkit.parse(text)
    change(document)
    text = tomlkit.dumps(document)
    _parse(path, text)
    try:
        write_atomically(path, text.encode(), mode=0o600)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def _parse(path: Path, text: str) -> Config:
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. Correct the TOML there.") from error
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply. Correct the TOML there.") from None
    except ValidationError as error:
        first = error.errors()[0]
        keys = [key for key in first["loc"] if isinstance(key, str)]
        line = _line_of(keys, text)
        place = f"{path}, line {line}" if line else str(path)
        if first["type"] == "extra_forbidden":
            hint = did_you_mean(keys[-1], _keys_under(keys[:-1]))
            raise UsageError(f'{place}: unknown key "{keys[-1]}".{hint}') from error
        problem = first["msg"].removeprefix("Value error, ").replace("valid tuple", "list, in [ ]")
        raise UsageError(f"{place}: {'.'.join(keys) or 'settings'}: {problem.rstrip('.')}.") from error


def _line_of(keys: Sequence[str], text: str) -> int | None:
    """The line that spells the most of a dotted key."""
    table: list[str] = []
    best, depth = None, 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("["):
            table = spelt = _split(line.partition("]")[0])
        elif "=" in line and not line.startswith("#"):
            spelt = table + _split(line.partition("=")[0])
        else:
            continue
        shared = min(len(spelt), len(keys))
        if shared > depth and spelt[:shared] == list(keys[:shared]):
            best, depth = number, shared
    return best


def _split(dotted: str) -> list[str]:
    return ["".join(groups) for groups in _KEY.findall(dotted)]


def _keys_under(keys: Sequence[str]) -> list[str]:
    section: type[BaseModel] = Config
    for key in keys:
        if field := section.model_fields.get(key):
            section = next(_sections_in(field.annotation), section)
    return list(section.model_fields)


def _sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for argument in get_args(annotation):
        yield from _sections_in(argument)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
