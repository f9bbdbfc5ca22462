"""Reads the shell tools' arguments, in the forms that other harnesses have taught models."""

import shlex
from collections.abc import Sequence

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError
from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services

ALIASES = dict.fromkeys(("cmd", "script", "code", "line"), "command") | {"timeout_seconds": "timeout"}
_USUAL_SECONDS, _MOST_SECONDS = 120, 3600


def as_line(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    match arguments.get("command"):
        case ["bash" | "sh", "-c" | "-lc", str(line)] | [str(line)]:
            return arguments | {"command": line}
        case [*words] if words and all(isinstance(each, str) for each in words):
            return arguments | {"command": shlex.join(words)}
    return arguments


def need_of(services: Services, arguments: JsonObject, context: Context, may_only_look: bool = False) -> Need:
    from memagen.tools.shell.advice import on_git

    line, network = arguments["command"], bool(arguments.get("network"))
    if not line.strip():
        raise ToolError('The command is empty. Give one, such as "ls".')
    # Landlock cannot make .git read-only, and a commit there would skip the project's tests.
    remedy = (context.workspace / ".git").exists() and on_git(line, "commit")
    if remedy and services.sandbox.enforces.backend == "landlock":
        raise ToolError(f"Nothing was run. {remedy}")
    return Need("shell", line, network=network, read_only=may_only_look and only_looks(line, network))


def only_looks(line: str, network: bool) -> bool:
    from memagen.safety.shell_lines import is_read_only

    return not network and is_read_only(line)


def seconds(timeout: float | None) -> float:
    """More than an hour can only have been meant as milliseconds."""
    if timeout is None or not timeout > 0:
        return _USUAL_SECONDS
    return min(timeout / 1000, _MOST_SECONDS) if timeout > _MOST_SECONDS else timeout


def preview(arguments: JsonObject, context: Context) -> str:
    return f"$ {arguments['command']}" + ("\n(with the network)" if arguments.get("network") else "")
