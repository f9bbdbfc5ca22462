"""`memagen tools`: look through the catalog, and call a tool by hand."""

import json
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memagen.cli.approver import terminal_approver
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, workspace_option
from memagen.cli.output import json_option, notice, one_line, say, say_json, say_rows
from memagen.cli.private_hosts import offer_private_host
from memagen.cli.progress import working
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.events import CallFinished, Event, Notice
from memagen.core.messages import Call, JsonObject, new_id

if TYPE_CHECKING:
    from memagen.catalog.namespace import Entry

_EXIT_STATUS = {"ok": 0, "error": 1, "denied": 3}


@click.group("tools")
def command() -> None:
    """Look through the catalog, and call a tool by hand."""


@command.command("list")
@workspace_option
@json_option
def list_tools(workspace: Path | None, as_json: bool) -> None:
    """List every tool that is not archived."""
    entries = open_runtime(workspace).catalog.entries
    say_rows(
        [_row(entry) for entry in entries], ("name", "origin", "tier", "description"), as_json, "No tools."
    )
    for entry in entries:
        if entry.lost_to:
            origin, bare = entry.source.origin, entry.tool.name
            notice(
                f"Conflict: {entry.lost_to} holds the name {bare}, so the one of {origin} is {entry.name}."
            )


@command.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=5, show_default=True, help="How many to show.")
@workspace_option
@json_option
def find(query: Sequence[str], limit: int, workspace: Path | None, as_json: bool) -> None:
    """Search for tools as the model does."""
    from memagen.catalog.finder import describe

    with working("Indexing the tools"):
        found = open_runtime(workspace).finder.find(" ".join(query), {}, limit, patience=None)
    if as_json:
        say_json([_row(entry) for entry in found])
    elif found:
        say("\n".join(map(describe, found)))
    else:
        notice("No tool fits. `memagen tools list` shows them all.")


@command.command()
@click.argument("name")
@workspace_option
@json_option
def show(name: str, workspace: Path | None, as_json: bool) -> None:
    """Show one tool with its schema."""
    catalog = open_runtime(workspace).catalog
    entry = catalog.get(name)
    if entry is None or entry.tier == "archived":
        hint = did_you_mean(name, (entry.name for entry in catalog.entries))
        raise UsageError(f'There is no tool named "{name}".{hint or " `memagen tools list` shows them all."}')
    if as_json:
        say_json(_row(entry))
    else:
        say(f"{entry.name} (from {entry.source.origin}; {entry.effect})\n{entry.tool.description}\n")
        say(json.dumps(entry.tool.parameters, indent=2, ensure_ascii=False))


@command.command()
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
@allow_option
@click.option("--yes", is_flag=True, help="Confirm this one call. It passes nothing that is forbidden.")
@workspace_option
@json_option
def call(
    name: str, arguments: str, rules: Sequence[str], yes: bool, workspace: Path | None, as_json: bool
) -> int:
    """Call a tool through the gate, and print what a model would read.

    JSON is the object of arguments, or "-" to read it from standard input.
    """
    from memagen.catalog.pages import shown

    written = Call(new_id(), name, _arguments(arguments))
    if name.replace(".", "_") in {"net_fetch", "browser_open"}:
        offer_private_host(str(written.arguments.get("url", "")))
    runtime = open_runtime(workspace)
    caller = runtime.caller(rules=rules, approver=terminal_approver())
    context = replace(runtime.context(caller, "direct", "tools call"), emit=_show_notice)

    async def work() -> CallFinished:
        async with aclosing(context.resources):
            return await runtime.dispatcher.dispatch(written, context, confirmed=yes, chosen_by_person=True)

    result = run_async(runtime, work())
    for repair in result.repairs:
        notice(f"Repaired: {one_line(repair)}")
    if as_json:
        say_json({"status": result.status, "output": shown(result), "details": result.details})
    else:
        (say if result.status == "ok" else notice)(shown(result).removesuffix("\n"))
        if isinstance(plain := result.details.get("plain"), str):
            say(plain)
    return _EXIT_STATUS[result.status]


@command.command()
@workspace_option
@json_option
def stats(workspace: Path | None, as_json: bool) -> None:
    """Show what the tools cost in a request, compressed and not."""
    from memagen.agent.summoning import offer_cost

    runtime = open_runtime(workspace)
    cost = offer_cost(runtime.catalog, runtime.finder)
    whole, offered = cost["full_tokens"], cost["offered_tokens"]
    if as_json:
        say_json(cost)
    else:
        say(f"Without compression: {cost['tools']} tools, {whole:,} tokens.")
        say(f"With compression: {cost['offered']} tools, {offered:,} tokens ({whole / offered:.1f}× fewer).")


def _row(entry: "Entry") -> JsonObject:
    return {
        "name": entry.name,
        "origin": entry.source.origin,
        "description": entry.tool.description,
        "inputSchema": entry.tool.parameters,
        "effect": entry.effect,
        "tier": entry.tier,
        "lost_to": entry.lost_to or None,
    }


def _arguments(text: str) -> JsonObject:
    from memagen.core.decoding import read_standard_input
    from memagen.core.pasted import as_pasted, plain_json

    if text == "-":
        text = plain_json(as_pasted(read_standard_input()))
    example = """Write an object, such as '{"path": "notes.txt"}'."""
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments are not valid JSON: {error}. {example}") from error
    if not isinstance(arguments, dict):
        raise UsageError(f"The arguments are not a JSON object. {example}")
    return arguments


def _show_notice(event: Event) -> None:
    if isinstance(event, Notice):
        notice(event.text)
