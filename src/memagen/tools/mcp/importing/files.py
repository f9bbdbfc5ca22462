"""Reads a configuration file as people save it: JSON with comments, TOML or YAML, in any encoding."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.core.pasted import as_pasted, plain_json


class _Loader(yaml.SafeLoader):
    """Keeps `off`, `1.10` and `0123` as they were typed, since they are arguments and variables."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in rules if tag.endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_document(path: Path) -> dict[str, Any]:
    text = as_pasted(read_text(path))
    kind = _format(path, text)
    readers: dict[str, Callable[[str], Any]] = {"JSON": _json, "TOML": tomllib.loads, "YAML": _yaml}
    try:
        document = readers[kind](text) if text.strip() else {}
    except (ValueError, OverflowError, RecursionError) as error:
        raise UsageError(f"{path} is not valid {kind}: {error}. Mend that, and import it again.") from error
    if not isinstance(document, dict):
        raise UsageError(f"{path} is not the configuration file of an MCP client: it holds no settings.")
    return document


def _format(path: Path, text: str) -> str:
    by_suffix = {".json": "JSON", ".jsonc": "JSON", ".toml": "TOML", ".yaml": "YAML", ".yml": "YAML"}
    if kind := by_suffix.get(path.suffix.lower()):
        return kind
    if text.lstrip().startswith(("{", "/")):
        return "JSON"
    return "TOML" if re.search(r"(?m)^\s*\[mcp_servers\b", text) else "YAML"


def _json(text: str) -> Any:
    return json.loads(plain_json(text), parse_float=str, strict=False)


def _yaml(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:  # Its own message quotes the line, which may hold a secret.
        place = f": line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{place}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
