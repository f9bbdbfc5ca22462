"""Reads the shell tools' arguments, in the forms that other harnesses have taught models."""

import shlex
from collections.abc import Sequence

from memagen.catalog.context import Context
from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject

ALIASES = dict.fromkeys(("cmd", "script", "code", "line"), "command") | {"timeout_seconds": "timeout"}
_USUAL_SECONDS, _MOST_SECONDS = 120, 3600


def as_line(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    match arguments.get("command"):
        case ["bash" | "sh", "-c" | "-lc", str(line)] | [str(line)]:
            return arguments | {"command": line}
        case [*words] if words and all(isinstance(each, str) for each in words):
            return arguments | {"command": shlex.join(words)}
    return arguments


def seconds(timeout: float | None) -> float:
    """More than an hour can only have been meant as milliseconds."""
    if timeout is None or not timeout > 0:
        return _USUAL_SECONDS
    return min(timeout / 1000, _MOST_SECONDS) if timeout > _MOST_SECONDS else timeout


def preview(arguments: JsonObject, context: Context) -> str:
    return f"$ {arguments['command']}" + ("\n(with the network)" if arguments.get("network") else "")
