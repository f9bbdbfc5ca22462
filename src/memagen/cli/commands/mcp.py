"""`memagen mcp`: connect MCP servers, and decide how far to trust them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.checks import Check
from memagen.cli.mcp_dialogue import describe, has_terminal, settle_trust, tell_secrets
from memagen.cli.mcp_serve import serve
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import json_option, notice, say, say_json, say_rows
from memagen.cli.progress import working
from memagen.core.errors import UsageError

if TYPE_CHECKING:
    from memagen.runtime import Runtime
    from memagen.tools.mcp.servers import Servers, Trust

_LEVELS = click.Choice(["ask", "read-only", "all"])
_PRODUCTS = ("claude-desktop", "claude-code", "cursor", "vscode", "codex", "gemini", "goose", "opencode")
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
    oauth = {key: given.pop(key) for key in list(given) if not key.endswith("timeout")}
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
    # What never worked may be corrected by typing it again.
    never_ran = any((each.name, each.status, each.tools) == (name, "failed", 0) for each in servers.all())
    added = servers.add(definition, replacing=replace or never_ran)
    tell_secrets(added.secrets)
    with working(f"Starting {name}"):
        (status,) = run_async(runtime, servers.refresh([name]))
    notice(describe(status))
    settle_trust(servers, status, trust, ask=added.is_new or never_ran)
    if as_json:
        say_json(status)
    return int(status.status == "failed")


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--from", "product", type=click.Choice(_PRODUCTS), help="Whose file it is, if that is misjudged."
)
@click.option("--no-start", is_flag=True, help="Start nothing now. `mcp refresh` learns the tools later.")
@_trust_option
@_replace_option
@json_option
def import_file(
    file: Path, product: str | None, no_start: bool, trust: "Trust | None", replace: bool, as_json: bool
) -> None:
    """Add the servers in another MCP client's configuration file, and start each once."""
    from memagen.tools.mcp.importing import read_servers

    found = read_servers(file, product)
    runtime, servers = _open()
    added = {}
    for definition in found.definitions:
        try:
            added[definition.name] = servers.add(definition, replacing=replace)
        except UsageError as error:
            found.skipped.append((definition.name, str(error)))
            continue
        defaults = definition.unset(runtime.environ)
        if unset := [name for name, default in defaults.items() if default in (None, "", f"${{{name}}}")]:
            found.notes.append((definition.name, f"Not set in the environment: {', '.join(unset)}."))
    secrets = [entry for each in added.values() for entry in each.secrets]
    if not as_json:
        say(f"Imported from this {found.product} file: {', '.join(added) or 'nothing'}")
    tell_secrets(secrets)
    for name, reason in found.skipped:
        notice(f"Skipped {name}: {reason}")
    for name, note in found.notes:
        notice(f"{name}: {note}")
    names = list(added)
    with working("Starting the servers"):
        statuses = (
            list(map(servers.status, names)) if no_start else run_async(runtime, servers.refresh(names))
        )
    for status in statuses:
        notice(describe(status))
        settle_trust(servers, status, trust, ask=added[status.name].is_new)
    if as_json:
        skipped = [{"name": name, "reason": reason} for name, reason in found.skipped]
        notes = [{"name": name, "note": note} for name, note in found.notes]
        say_json({"imported": statuses, "skipped": skipped, "notes": notes, "secrets": secrets})


@command.command()
@click.argument("name")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Where the browser comes back to.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@_trust_option
def login(name: str, port: int, no_browser: bool, trust: "Trust | None") -> None:
    """Sign in to a remote server. Its tokens go into the vault."""
    import threading
    import webbrowser

    from memagen.tools.mcp.login import log_in

    def show(url: str) -> None:
        notice(f"To sign in, open this address:\n{url}")
        if not no_browser:  # Opening may not return until the browser is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    runtime, servers = _open()
    had_tools = servers.status(name).tools
    signed_in = run_async(runtime, log_in(runtime, name, show, port))
    say(f"Signed in to {name}." if signed_in else f"{name} asked for no sign-in.")
    status = servers.status(name)
    notice(describe(status))
    settle_trust(servers, status, trust, ask=not had_tools)


@command.command("list")
@json_option
def list_servers(as_json: bool) -> None:
    """List the servers as they were at the last contact. None is started."""
    statuses = _open()[1].all()
    columns = ("name", "transport", "status", "tools", "target")
    say_rows(list(map(vars, statuses)), columns, as_json, "No servers. Add one with `memagen mcp add`.")
    for status in statuses:
        if status.status != "ok":
            notice(describe(status))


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
    with working("Starting the servers"):
        statuses = run_async(runtime, servers.refresh(names or [each.name for each in servers.all()]))
    for status in statuses:
        notice(describe(status))
    if as_json:
        say_json(statuses)
    return int(any(status.problem for status in statuses))


@command.command("trust")
@click.argument("name")
@click.argument("level", type=_LEVELS)
def set_trust(name: str, level: "Trust") -> None:
    """Say which of a server's tools run unasked. This replaces its grants."""
    servers = _open()[1]
    settle_trust(servers, servers.status(name), level, ask=False)


@command.command()
@click.argument("name")
@click.argument("seconds", type=_SECONDS)
@click.option("--start", is_flag=True, help="Set how long it may take to start instead.")
def timeout(name: str, seconds: float, start: bool) -> None:
    """Set how long a call to a server may be silent."""
    _open()[1].set_deadline(name, seconds, start=start)
    say(f"{name} has {seconds:g} s to {'start' if start else 'answer'}.")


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
        asks = not (digests or as_json) and has_terminal()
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


command.add_command(serve)


def checks(runtime: "Runtime") -> list[Check]:
    from memagen.tools.mcp.servers import Servers

    return [Check(f"mcp {each.name}", each.status == "ok", describe(each)) for each in Servers(runtime).all()]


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
