"""What the `mcp` commands tell the person about a server, and the one question that they ask."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memagen.cli.output import notice, one_line

if TYPE_CHECKING:
    from memagen.tools.mcp.servers import Servers, Status, Trust


def tell_secrets(entries: Sequence[str]) -> None:
    if entries:
        notice(f"Moved into the vault: {', '.join(entries)}")


def describe(status: "Status") -> str:
    name = status.name
    match status.status:
        case "ok":
            return f"{name} has {status.tools} tool{'s' * (status.tools != 1)}."
        case "new":
            return f"{name} has not been started yet. `memagen mcp refresh {name}` learns its tools."
        case "quarantined":
            tools = one_line(", ".join(status.quarantined))
            return f"{name} has changed {tools}, now quarantined. See `memagen mcp review {name}`."
        case "failed":
            after = "" if status.problem.endswith("\n") else " "
            return f"{status.problem}{after}Try again with `memagen mcp refresh {name}`, or remove it."
    return status.problem


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def settle_trust(servers: "Servers", status: "Status", level: "Trust | None", ask: bool) -> None:
    if level is None and ask and status.tools and has_terminal():
        level = _ask_trust(status)
    if level:
        servers.trust(status.name, level)
        allowed = {"ask": "no tool", "all": "every tool", "read-only": f"{status.read_only} read-only tools"}
        notice(f"{status.name} may run {allowed[level]} unasked. `memagen mcp trust` changes that.")


def _ask_trust(status: "Status") -> "Trust":
    answers: dict[str, Trust] = {"r": "read-only", "1": "read-only", "a": "all", "2": "all", "all": "all"}
    answers |= {"read-only": "read-only", "e": "ask", "3": "ask", "ask": "ask", "n": "ask", "": "ask"}
    notice(
        f"When may {status.name} run a tool without asking?\n"
        f"  [r] allow what it marks read-only ({status.read_only} of {status.tools})\n"
        "  [a] allow all\n"
        "  [e] ask each time (the default)"
    )
    while True:
        notice("Your choice: ", end="")
        if level := answers.get(sys.stdin.readline().strip().lower()):
            return level
