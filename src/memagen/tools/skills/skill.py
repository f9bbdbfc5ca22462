"""Reads one skill: the front matter of its SKILL.md, its instructions and the files bundled with it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from textwrap import dedent

from memagen.catalog.tool import ToolError
from memagen.core.decoding import decode
from memagen.core.errors import did_you_mean
from memagen.core.files import open_regular
from memagen.safety.paths import is_secret_like

_LARGEST_FILE = 1 << 20
_MOST_LISTED = 60
_DESCRIPTION_CHARS = 1024
_FRONT_MATTER = r"\A\s*---[^\S\n]*\n(.*?)^(?:---|\.\.\.)[^\S\n]*$"
_FIELD = r"^([\w-]+)[^\S\n]*:(.*(?:\n(?:[^\S\n].*)?$)*)"


@dataclass(frozen=True)
class Skill:
    path: Path
    """Its SKILL.md, in a resolved folder."""
    name: str
    description: str
    for_models: bool

    @classmethod
    def at(cls, path: Path, bound: Path | None) -> "Skill":
        folder = Path(os.path.realpath(path.parent))
        if bound and not folder.is_relative_to(bound):
            raise ToolError("Its folder links out of the workspace. Link it from the home's skills instead.")
        fields, body = _split(_read(folder, path.name))
        description = fields.get("description") or body.strip("# \n")[:200]
        if not description:
            raise ToolError("It is empty.")
        words = re.findall("[a-z0-9]+", (fields.get("name") or path.parent.name).lower())
        name = "_".join(words) or path.parent.name.encode(errors="replace").hex()
        for_models = fields.get("disable-model-invocation", "").lower() not in {"true", "yes", "on"}
        return cls(folder / path.name, name, " ".join(description.split())[:_DESCRIPTION_CHARS], for_models)

    def read(self, file: str) -> str:
        folder = self.path.parent
        if file and not os.path.lexists(folder / file):
            hint = did_you_mean(file, self._bundled()) or " Call it without a file for the list."
            raise ToolError(f'This skill has no file "{file}".{hint}')
        if file:
            return _read(folder, file)
        text = _split(_read(folder, self.path.name))[1].strip() or self.description
        if files := ", ".join(islice(self._bundled(), _MOST_LISTED)):
            text += (
                f'\n\nThe skill\'s files are in {folder}. To read one, call this tool with "file": {files}'
            )
        return text

    def _bundled(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self.path.parent):
            folders[:] = sorted(name for name in folders if not re.match(r"\.|__|node_modules", name))
            for path in (Path(parent, name) for name in sorted(files)):
                if not (path == self.path or path.name.startswith(".") or is_secret_like(str(path))):
                    yield path.relative_to(self.path.parent).as_posix()


def _read(folder: Path, name: str) -> str:
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(folder):
        raise ToolError(f"{name} leads out of the skill's folder, so it is not read.")
    if is_secret_like(str(path)):
        raise ToolError(f"{name} may hold secrets, so it is not read.")
    try:
        with open_regular(path) as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ToolError(f"Cannot read {name}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE or not (decoded := decode(data)):
        raise ToolError(f"{name} is not a text file of up to {_LARGEST_FILE >> 20} MB.")
    return re.sub(r"\r\n?", "\n", decoded.text)


def _split(text: str) -> tuple[dict[str, str], str]:
    """Each field is read by itself, as many skills have one that is not valid YAML."""
    found = re.match(_FRONT_MATTER, text, re.DOTALL | re.MULTILINE)
    if not found:
        return {}, text
    fields = re.findall(_FIELD, dedent(found[1]), re.MULTILINE)
    return {key.lower(): _value(written) for key, written in fields}, text[found.end() :]


def _value(written: str) -> str:
    plain = written.strip()
    if not plain.startswith(("'", '"', "|", ">")):
        return re.sub(r"(^|\s)#\s.*", "", plain)
    import yaml

    try:
        return str(yaml.load(f"key: {written.lstrip()}", yaml.BaseLoader)["key"])
    except (yaml.YAMLError, ValueError, OverflowError):
        return plain.lstrip("|>-")
