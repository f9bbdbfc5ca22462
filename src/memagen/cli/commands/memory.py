"""`memagen memory`: see, change and move what Memagen remembers."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import iso_time, json_option, notice, one_line, say, say_json, say_rows
from memagen.cli.progress import working
from memagen.core.errors import UsageError
from memagen.core.files import write_atomically

if TYPE_CHECKING:
    from memagen.memory.agent import AgentMemory
    from memagen.memory.nodes import Node, Origin
    from memagen.runtime import Runtime

_COLUMNS = ("id", "date", "kind", "status", "text")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_workspace_option = click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Only for this workspace, in place of all.",
)
_as_of_option = click.option("--as-of", metavar="DATE", help='As it was then: 2026-03-31, or "last March".')


@click.group()
def command() -> None:
    """See, change and move what Memagen remembers."""


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT | SUBJECT RELATION VALUE")
@click.option("--at", metavar="DATE", help="When it became true. By default, now.")
@click.option("--keep", is_flag=True, help="A fact holds beside the earlier values, and does not end them.")
@click.option("--ended", is_flag=True, help="A fact has stopped being true.")
@_workspace_option
@json_option
def add(
    words: tuple[str, ...], at: str | None, keep: bool, ended: bool, workspace: str | None, as_json: bool
) -> None:
    """Remember a text, or a fact such as: Ada "lives in" Porto."""
    memory, origin = _open(), _origin(workspace)
    if len(words) == 3 and ended:
        ids = [memory.end(*words, at=at, origin=origin)]
    elif len(words) == 3:
        ids = [memory.remember(*words, at=at, replaces=not keep, origin=origin)]
    elif keep or ended:
        raise UsageError('--keep and --ended are for a fact in three parts, as in: Ada "lives in" Porto.')
    else:
        ids = memory.tell(" ".join(words), at=at, origin=origin)
    if memory.graph.forgotten(ids):
        raise UsageError("That was forgotten with this very date, and stays so. Give another --at, or none.")
    _report({"id": ids[0], "ids": ids}, as_json, f"Remembered as {', '.join(ids)}.")


@command.command()
@click.argument("name")
@click.argument("other")
@json_option
def alias(name: str, other: str, as_json: bool) -> None:
    """Treat two names as one person or thing."""
    key = _open().alias(name, other)
    _report({"id": key}, as_json, f"Remembered as {key}.")


@command.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="The most hits.")
@_as_of_option
@_workspace_option
@json_option
def search(
    query: tuple[str, ...], limit: int, as_of: str | None, workspace: str | None, as_json: bool
) -> None:
    """Find memories, best first."""
    with working("Searching"):
        hits = _open().search(" ".join(query), limit, as_of=as_of, workspace=workspace)
    rows = [
        _row(hit.node) | {"score": round(hit.score, 3)} | ({"status": "outdated"} if hit.outdated else {})
        for hit in hits
    ]
    say_rows(rows, _COLUMNS, as_json, "Memory has nothing on that.")


@command.command("list")
@click.option("--kind", "kinds", multiple=True, help="Only this kind, such as goal, preference or turn.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="The most to show.")
@_workspace_option
@json_option
def list_known(kinds: tuple[str, ...], limit: int, workspace: str | None, as_json: bool) -> None:
    """List the facts, preferences, notes, beliefs and goals that stand, latest first."""
    rows = [_row(node) for node in _open().known(kinds, limit, workspace=workspace)]
    say_rows(rows, _COLUMNS, as_json, "Memory holds nothing of that kind.")


@command.command()
@click.argument("subject")
@click.argument("relation", required=False)
@_as_of_option
@json_option
def history(subject: str, relation: str | None, as_of: str | None, as_json: bool) -> None:
    """Show every value of the facts about SUBJECT: a name, "me", or the id of a fact."""
    memory = _open()
    for fact in (node for node in memory.graph.by_keys([subject]) if "relation" in node.data):
        subject, relation = fact.data["subject"], fact.data["relation"]
    facts = memory.facts(subject, relation, as_of=as_of) if as_of else memory.history(subject, relation)
    times = ("valid_from", "valid_to", "learned")
    rows = [
        vars(f) | {key: vars(f)[key] and iso_time(vars(f)[key].timestamp()) for key in times} for f in facts
    ]
    columns = ("id", "relation", "value", "valid_from", "valid_to")
    say_rows(rows, columns, as_json, "Memory has no such facts. Try `memagen memory search`.")


@command.command()
@click.argument("start")
@click.argument("end", required=False)
@click.option("--depth", type=click.IntRange(1, 20), default=3, show_default=True, help="The most hops.")
@_as_of_option
@json_option
def walk(start: str, end: str | None, depth: int, as_of: str | None, as_json: bool) -> None:
    """Show what is near a name or an id, or the way from it to another."""
    from memagen.memory import Limits

    memory, limits = _open(), Limits(depth)
    found = (
        memory.path(start, end, limits, as_of=as_of)
        if end
        else [step.node for step in memory.walk(start, limits, as_of=as_of)]
    )
    _list(found, as_json, "Memory knows no connection.")


@command.command()
@click.argument("what", nargs=-1, required=True, metavar="ID... | TEXT")
@click.option("--yes", is_flag=True, help="Erase all that holds TEXT without asking.")
@json_option
def forget(what: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Erase memories for good, with the messages that said or repeated them."""
    memory, text = _open(), " ".join(what)
    try:
        found, phrases = [memory.graph.one(name) for name in what], []
    except UsageError:
        found, phrases = memory.containing(text), [text]
    if not found:
        raise UsageError(
            f'No memory has the id or holds the text "{text}". `memagen memory search` shows ids.'
        )
    if phrases and not yes:
        for node in found:
            notice(f"{node.key}  {one_line(node.text)}")
        if not sys.stdin.isatty():
            raise UsageError("Nothing was erased. Add --yes to erase all of these, or name their ids.")
        click.confirm("Erase all of these for good?", abort=True, err=True)
    erased = memory.forget(*(node.key for node in found), phrases=phrases)
    _report(vars(erased), as_json, f"Erased {erased.memories} memories and {erased.events} events.")


@command.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--outside", is_flag=True, help="Others wrote it: a search finds it, but it is never volunteered."
)
@_workspace_option
@json_option
def import_(paths: tuple[Path, ...], outside: bool, workspace: str | None, as_json: bool) -> None:
    """Take in Markdown notes, JSON Lines, or folders of them."""
    from memagen.memory.importing import import_paths

    with working("Importing"):
        added = import_paths(_open(), paths, _origin(workspace, outside))
    _report({"added": added}, as_json, f"Added {added} memories.")


@command.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@json_option
def export(file: Path | None, as_json: bool) -> None:
    """Write all of memory as JSON Lines, to FILE or to stdout."""
    from memagen.memory import exchange

    with working("Exporting"):
        lines = list(exchange.export(_open().graph))
    if file and str(file) != "-":
        write_atomically(file, "".join(f"{line}\n" for line in lines).encode(), mode=0o600)
        _report({"lines": len(lines)}, as_json, f"Wrote {file}.")
    else:
        say(f"[{', '.join(lines)}]" if as_json else "\n".join(lines))


@command.command()
@click.argument("file", type=_FILE)
@json_option
def merge(file: Path, as_json: bool) -> None:
    """Merge in another device's export. What was forgotten on either stays forgotten."""
    from memagen.memory import exchange
    from memagen.memory.json_lines import read_lines

    with working("Merging"):
        merged = exchange.merge(_open().graph, read_lines(file))
    _report(
        vars(merged), as_json, f"Added {merged.added}, updated {merged.updated} and erased {merged.erased}."
    )


@command.command()
@json_option
def dream(as_json: bool) -> None:
    """Consolidate memory now, with the model of the role "background" if one is set."""
    from memagen.memory.agent import background_model
    from memagen.memory.dreams import Dreamt

    runtime = open_runtime()
    memory = _open(runtime)

    async def work() -> Dreamt:
        return await memory.dream(await background_model(runtime.router))

    with working("Dreaming"):
        dreamt = run_async(runtime, work())
    done = ", ".join(f"{name} {count}" for name, count in vars(dreamt).items() if count and name != "stopped")
    _report(vars(dreamt), as_json, f"Dreamt: {done or 'nothing new'}.")
    if dreamt.stopped:
        notice(f"The dream ended early. {dreamt.stopped}")


@command.command()
@click.option("--accept", multiple=True, metavar="ID", help="Make it part of memory.")
@click.option("--reject", multiple=True, metavar="ID", help="Turn it down.")
@json_option
def insights(accept: tuple[str, ...], reject: tuple[str, ...], as_json: bool) -> None:
    """Review what dreams have proposed."""
    cognition = _open().cognition
    for insight in (*accept, *reject):
        cognition.review(insight, accept=insight in accept)
    _list(cognition.insights(), as_json, "No insight is waiting.")


def _open(runtime: "Runtime | None" = None) -> "AgentMemory":
    memory = (runtime or open_runtime()).memory
    if memory is None:
        raise UsageError("Memory is off in Lite mode. Unset MEMAGEN_LITE_MODE to use it.")
    with working("Reading the latest sessions into memory"):
        memory.catch_up()
    return memory


def _origin(workspace: str | None, outside: bool = False) -> "Origin":
    from memagen.memory import Origin

    return Origin(workspace or "", outside=outside)


def _row(node: "Node") -> dict[str, Any]:
    from memagen.memory.dates import day

    shown = {
        name: getattr(node, name) for name in ("kind", "status", "speaker", "workspace", "session", "outside")
    }
    return shown | {
        "id": node.key,
        "text": node.full_text,
        "time": iso_time(node.time),
        "date": day(node.time),
    }


def _list(found: Iterable["Node"], as_json: bool, empty: str) -> None:
    say_rows([_row(node) for node in found], ("id", "date", "kind", "text"), as_json, empty)


def _report(value: dict[str, Any], as_json: bool, text: str) -> None:
    if as_json:
        say_json(value)
    else:
        say(text)
