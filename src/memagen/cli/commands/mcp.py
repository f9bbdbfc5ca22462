"""`memagen mcp`: connect MCP servers, and decide how far to trust them."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.checks import Check
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import json_option, notice, one_line, say, say_json, say_rows
from memagen.core.errors import UsageError

if TYPE_CHECKING:
    from memagen.runtime import Runtime
    from memagen.tools.mcp.servers import Servers, Status, Trust

_LEVELS = click.Choice(["ask", "read-only", "all"])
_SECONDS = click.FloatRange(min=0, min_open=True)
_trust_option = click.option("--trust", type=_LEVELS, help="What runs unasked. Without it, you are asked.")
_replace_option = click.option("--replace", is_flag=True, help="Replace another server of the same name.")


@click.group("mcp")
def command() -> None:
    """Connect MCP servers, or serve Memagen's tools as one."""


@command.command()
@click.argument("name")
@click.argument("program", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--url", default="", help="The address of a remote server, in place of a command.")
@click.option("--env", "-e", multiple=True, metavar="K=V", help="A variable. V may be {{secret:NAME}}.")
@click.option("--header", "-H", multiple=True, metavar="'K: V'", help="A header. V may be {{secret:NAME}}.")
@click.option("--cwd", default="", metavar="DIR", help="Where it runs. By default, this folder.")
@click.option("--timeout", type=_SECONDS, help="Seconds that a call may be silent.  [default: 60]")
@click.option("--start-timeout", type=_SECONDS, help="Seconds that it may take to start.  [default: 30]")
@click.option("--client-id", help="For OAuth, where the server registers no clients by itself.")
@click.option("--client-secret", help="For OAuth. It may be {{secret:NAME}}.")
@click.option("--scope", help="For OAuth: the scopes to ask for.")
@_trust_option
@_replace_option
@json_option
def add(
    name: str,
    program: tuple[str, ...],
    url: str,
    env: Sequence[str],
    header: Sequence[str],
    cwd: str,
    trust: "Trust | None",
    replace: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Add a server, and start it once to learn its tools."""
    from memagen.tools.mcp.definition import Definition

    given = {key: value for key, value in options.items() if value}
    oauth = {key: given.pop(key) for key in ("client_id", "client_secret", "scope") if key in given}
    if bool(url) == bool(program):
        raise UsageError("Give a command or a URL: `mcp add NAME -- COMMAND...` or `mcp add NAME --url URL`.")
    if (env or cwd) if url else (header or oauth):
        raise UsageError("--env and --cwd go with a command. --header and the OAuth options go with --url.")
    if url:
        headers = _pairs(header, " *[:=] *", "--header takes 'NAME: VALUE'.")
        definition = Definition(name, "http", url=url.strip(), headers=headers, oauth=oauth, **given)
    else:
        variables = _pairs(env, "=", "--env takes NAME=VALUE.")
        definition = Definition(name, "stdio", program, variables, cwd, str(Path.cwd()), **given)
    runtime, servers = _open()
    was_unheard = name not in {each.name for each in servers.all() if each.tools}
    added = servers.add(definition, replace=replace)
    _tell_secrets(added.secrets)
    (status,) = run_async(runtime, servers.refresh([name]))
    _report(status)
    _settle_trust(servers, status, trust, ask=added.is_new or was_unheard)
    if as_json:
        say_json(status)
    return int(status.status == "failed")


@command.command("list")
@json_option
def list_servers(as_json: bool) -> None:
    """List the servers as they were at the last contact. None is started."""
    statuses = _open()[1].all()
    columns = ("name", "transport", "status", "tools", "target")
    say_rows(list(map(vars, statuses)), columns, as_json, "No servers. Add one with `memagen mcp add`.")
    for status in statuses:
        if status.status != "ok":
            notice(_describe(status))


@command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a server, with its grants, tokens and stored secrets."""
    _open()[1].remove(name)
    if as_json:
        say_json({"removed": name})
    else:
        say(f"Removed {name}.")


@command.command()
@click.argument("names", nargs=-1)
@json_option
def refresh(names: Sequence[str], as_json: bool) -> int:
    """Start the named servers, or all, and list their tools again."""
    runtime, servers = _open()
    statuses = run_async(runtime, servers.refresh(names or [each.name for each in servers.all()]))
    for status in statuses:
        _report(status)
    if as_json:
        say_json(statuses)
    return int(any(status.problem for status in statuses))


@command.command("trust")
@click.argument("name")
@click.argument("level", type=_LEVELS)
def set_trust(name: str, level: "Trust") -> None:
    """Say which of a server's tools run unasked. This replaces its grants."""
    servers = _open()[1]
    _settle_trust(servers, servers.status(name), level, ask=False)


@command.command()
@click.argument("names", nargs=-1)
@click.option("--accept", "digests", multiple=True, metavar="ID", help="Accept a change that you have seen.")
@json_option
def review(names: Sequence[str], digests: Sequence[str], as_json: bool) -> None:
    """Show how quarantined tools have changed, and accept them."""
    servers = _open()[1]
    changes = [each for name in names or [s.name for s in servers.all()] for each in servers.changes(name)]
    if unknown := set(digests) - {change.digest for change in changes}:
        raise UsageError(f"No waiting change has the id {min(unknown)}. `memagen mcp review` shows them.")
    waiting = []
    for change in changes:
        if not as_json:
            say(f"{change.tool} of {change.server} has changed:\n{change.difference}")
        asks = not (digests or as_json) and _has_terminal()
        if change.digest in digests or (asks and click.confirm("Accept this change?", err=True)):
            servers.accept(change.server, change.tool, change.digest)
            notice(f"{change.tool} can be called again.")
        else:
            waiting.append(change)
            notice(f"To accept it: memagen mcp review {change.server} --accept {change.digest}")
    if as_json:
        say_json(waiting)
    elif not changes:
        notice("No tool is quarantined.")


def checks(runtime: "Runtime") -> list[Check]:
    from memagen.tools.mcp.servers import Servers

    return [
        Check(f"mcp {each.name}", each.status == "ok", _describe(each)) for each in Servers(runtime).all()
    ]


def _open() -> tuple["Runtime", "Servers"]:
    from memagen.tools.mcp.servers import Servers

    runtime = open_runtime()
    return runtime, Servers(runtime)


def _pairs(texts: Sequence[str], separator: str, usage: str) -> dict[str, str]:
    """A wrong one is not repeated, since it may be a secret."""
    pairs = [re.split(separator, text, maxsplit=1) for text in texts]
    if any(len(pair) != 2 for pair in pairs):
        raise UsageError(usage)
    return dict(pairs)


def _tell_secrets(entries: Sequence[str]) -> None:
    if entries:
        notice(f"Moved into the vault: {', '.join(entries)}")


def _describe(status: "Status") -> str:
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


def _report(status: "Status") -> None:
    notice(_describe(status))


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def _settle_trust(servers: "Servers", status: "Status", level: "Trust | None", ask: bool) -> None:
    if level is None and ask and status.tools and _has_terminal():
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
