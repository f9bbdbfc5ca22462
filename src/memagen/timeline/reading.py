"""Reads a timeline, and skips bad lines, unknown types and duplicates."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.timeline.lines import Line


@dataclass(frozen=True)
class Timeline:
    lines: list[Line]
    skipped: list[int]
    """The numbers of the lines that were not used."""


def read(path: Path) -> Timeline:
    return parse(read_text(path), str(path))


def parse(text: str, name: str) -> Timeline:
    lines: list[Line] = []
    skipped, seen, has_header = [], set(), False
    for number, row in enumerate(_rows(text), 1):
        if not (row := row.strip(" ,\t\r\ufeff\x1a")):
            continue
        try:
            value = json.loads(row)
            if value["type"] == "format":
                _require_version(str(value["v"]), name)
                has_header = True
                continue
            line = _reader().validate_python(value | {"t": value["t"]})  # Here, `t` has no default.
        except (ValueError, TypeError, KeyError, RecursionError):
            skipped.append(number)
            continue
        if (spelling := repr(line)) in seen:
            skipped.append(number)
        else:
            seen.add(spelling)
            lines.append(line)
    if not (has_header or lines):
        raise UsageError(
            f"{name} is not a timeline, which has one JSON object on each line. "
            "`memagen timeline export SESSION` writes one."
        )
    return Timeline(sorted(lines, key=lambda line: line.t), skipped)


def _rows(text: str) -> list[str]:
    """`export --json` writes the lines as one array."""
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return list(map(json.dumps, json.loads(text)))
    return text.split("\n")


def _require_version(version: str, name: str) -> None:
    if version.partition(".")[0] != "1":
        raise UsageError(f"{name} has format {version[:20]}, and this Memagen reads 1.x. Upgrade Memagen.")


@cache
def _reader() -> TypeAdapter[Line]:
    return TypeAdapter(
        Annotated[Line, Field(discriminator="type")], config=ConfigDict(coerce_numbers_to_str=True)
    )
