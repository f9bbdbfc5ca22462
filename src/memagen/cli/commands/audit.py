"""`memagen audit`: list, verify, export and prune the audit chain."""

import csv
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, notice, printable, say, say_json, say_rows
from memagen.cli.times import DURATION, MOMENT
from memagen.core.errors import MemagenError

if TYPE_CHECKING:
    from memagen.safety.audit import Audit, Record
    from memagen.safety.audit.verification import Verdict

_TABLE_ROWS = 50
_SHOWN_FAULTS = 20
_COLUMNS = ("seq", "time", "kind", "actor", "tool", "target", "decision", "outcome", "grant")


@click.group()
def command() -> None:
    """The record of every call, grant, secret use and toggle."""


@command.command("list")
@click.option("--tool", default="", help="A tool's name; * stands for any text.")
@click.option("--session", default="", help="A session's id.")
@click.option("--decision", type=click.Choice(["allowed", "denied"]), help="Only calls that were so decided.")
@click.option("--target", default="", help="Part of a path, command, URL or name; * stands for any text.")
@click.option("--kind", default="", help="call, grant, revoke, vault_read, toggle, stop and so on.")
@click.option("--grant", default="", help="A grant's id.")
@click.option("--since", type=MOMENT, help="So long ago (30d), or a date.")
@click.option("--until", type=MOMENT, help="So long ago, or a date.")
@click.option("--limit", type=click.IntRange(1, 10**9), help=f"The latest N rows. [table: {_TABLE_ROWS}]")
@json_option
def list_rows(as_json: bool, limit: int | None, **filters: Any) -> None:
    """Show the matching rows, oldest first, each call with its outcome."""
    filters["tool"] = filters["tool"].replace(".", "_")  # `fs.read` is a spelling of `fs_read`.
    records = open_runtime().audit.records(limit=limit or (None if as_json else _TABLE_ROWS + 1), **filters)
    if not as_json and not limit and len(records) > _TABLE_ROWS:
        notice(f"These are the latest {_TABLE_ROWS} rows. --limit or --json gives more.")
        del records[0]
    say_rows([_row(record) for record in records], _COLUMNS, as_json, "No audit row matches.")


@command.command()
@json_option
def verify(as_json: bool) -> None:
    """Check that no row was edited, deleted, moved or cut from the end."""
    verdict = _verify(open_runtime().audit)
    if as_json:
        say_json({"ok": verdict.ok, **vars(verdict)})
    else:
        for fault in verdict.accepted[:_SHOWN_FAULTS]:
            say(f"Accepted earlier: {fault.message}")
        for fault in verdict.faults[:_SHOWN_FAULTS]:
            say(fault.message)
        if verdict.ok:
            say(f"The audit chain is {'otherwise ' * bool(verdict.accepted)}intact: {verdict.rows:,} rows.")
    if not verdict.ok:
        raise MemagenError(
            f"The audit chain is broken, first at seq {verdict.faults[0].seq}. If you know the cause, "
            "such as a power cut or a restored backup, `memagen audit accept` records that."
        )


@command.command()
@click.confirmation_option(prompt="Accept the damage that `memagen audit verify` reports?")
def accept() -> None:
    """Record that you know of the present damage. From then on, verify fails only for new damage."""
    faults = open_runtime().audit.accept("owner")
    for fault in faults:
        say(f"Accepted: {fault.message}")
    if not faults:
        notice("There is no damage to accept.")


@command.command()
@click.argument("grant")
@json_option
def walk(grant: str, as_json: bool) -> None:
    """Show a grant's owner, the secrets it touched, every use and its revocation."""
    story = open_runtime().audit.walk(grant)
    rows = [_row(record) for record in story.records]
    made, revoked = (record and _row(record) for record in (story.made, story.revocation))
    if as_json:
        uses = [_row(use) for use in story.uses]
        say_json(vars(story) | {"made": made, "uses": uses, "revocation": revoked, "records": rows})
        return
    say(f"Grant:   {grant}")
    say(f"Owner:   {story.owner or 'not recorded in the rows that remain'}")
    say(f"Secrets: {', '.join(story.secrets) or 'none'}")
    say(f"Uses:    {len(story.uses)}")
    say(f"Revoked: {revoked['time']} by {revoked['actor']}\n" if revoked else "Revoked: no\n")
    say_rows(rows, _COLUMNS[:-1], False, "")


@command.command()
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), help="[default: jsonl, or by the file's name]"
)
@click.option(
    "--output", "-o", type=click.File("w", "utf-8", atomic=True), default="-", help="[default: stdout]"
)
def export(form: str | None, output: TextIO) -> None:
    """Write every row as it is stored, as JSON Lines or CSV."""
    from memagen.safety.audit import Record

    rows = (_row(record) for batch in open_runtime().audit.batches() for record in batch)
    if form == "csv" or (form is None and output.name.lower().endswith(".csv")):
        names = [name.removesuffix("_json") for name in Record._fields]
        table = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        table.writerow(names)
        table.writerows(_cells(row, names) for row in rows)
    else:
        output.write("")  # The file is made on first use, and an empty audit has an export too.
        output.writelines(json.dumps(row, default=repr) + "\n" for row in rows)


@command.command()
@click.option("--keep", "--older-than", type=DURATION, default="90d", show_default=True, help="At least 30d.")
@json_option
def prune(keep: float, as_json: bool) -> None:
    """Delete the oldest rows. The rest of the chain can still be verified."""
    deleted = open_runtime().audit.prune(keep, "owner")
    notice(f"Deleted {deleted:,} rows older than {keep / 86_400:g} days.")
    if as_json:
        say_json({"deleted": deleted})


def _verify(audit: "Audit") -> "Verdict":
    if not sys.stderr.isatty():
        return audit.verify()
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Verifying", total=None)
        return audit.verify(lambda done, total: bar.update(task, completed=done, total=total))


def _row(record: "Record") -> dict[str, Any]:
    try:
        time = iso_time(record.time)
    except (TypeError, ValueError, OverflowError, OSError):  # An edited row must still be shown.
        time = str(record.time)
    return record.as_json() | {"time": time}


def _cells(row: dict[str, Any], names: Sequence[str]) -> list[str | int]:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    cells: list[str | int] = []
    for value in map(row.get, names):
        text = printable(json.dumps(value) if isinstance(value, dict) else str(value))
        formula = text[:1].isspace() or text.startswith(tuple("=+-@＝＋－＠'"))
        cells.append(value if isinstance(value, int) else "'" * formula + text)
    return cells
