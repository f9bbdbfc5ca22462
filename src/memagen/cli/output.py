"""Prints results and notices, so that text from models and tools stays text in a terminal."""

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# Control characters, and those that reorder or hide what is shown.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 100) -> str:
    line = printable(" ".join(text[: width * 4].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def say(text: str, end: str = "\n") -> None:
    _write(sys.stdout, printable(text) + end)


def notice(text: str, end: str = "\n") -> None:
    _write(sys.stderr, printable(text) + end)


def say_json(value: Any) -> None:
    _write(sys.stdout, json.dumps(value, default=vars) + "\n")


def say_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], as_json: bool, empty: str) -> None:
    """A list: whole as JSON, or the named columns as a table. `empty` says how to get a first row."""
    if as_json:
        say_json(list(rows))
    elif not rows:
        notice(empty)
    else:
        cells = [[column.upper() for column in columns]]
        cells += [[one_line("" if row[key] is None else str(row[key])) for key in columns] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells))


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")(command)


def _write(stream: Any, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()
