"""`memagen sessions`: list, read, export and delete what was said and done."""

import click

from memagen.cli.calls import call_line
from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, notice, say, say_json, say_rows
from memagen.core.events import CallFinished, Compacted, Logged, ModelSaid, Redacted, TurnEnded, UserSaid
from memagen.core.messages import JsonObject


@click.group("sessions")
def command() -> None:
    """List, read, export and delete sessions. The start of an id is enough."""


@command.command("list")
@click.option("--all", "every", is_flag=True, help="Also subagents, the gateway and calls made by hand.")
@json_option
def list_sessions(every: bool, as_json: bool) -> None:
    """List the sessions, the latest first."""
    found = open_runtime().log.sessions(None if every else "conversation")
    rows = [
        vars(each) | {"created": iso_time(each.created), "updated": iso_time(each.updated)} for each in found
    ]
    columns = ("id", "updated", *(["kind"] if every else []), "title")
    say_rows(rows, columns, as_json, "There are no sessions yet. `memagen` begins one.")


@command.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a session as a transcript."""
    if as_json:
        say_json(_whole(id))
        return
    log = open_runtime().log
    for entry in log.entries(log.find(id).id):
        if line := _transcript_line(entry.event):
            say(line)


@command.command()
@click.argument("id")
@json_option
def export(id: str, as_json: bool) -> None:
    """Print a session with all of its events, as one JSON value."""
    say_json(_whole(id))


@command.command()
@click.argument("id")
@json_option
def delete(id: str, as_json: bool) -> None:
    """Erase a session and its subagents' sessions. The audit keeps its rows, which hold no content."""
    runtime = open_runtime()
    session = runtime.log.find(id).id
    runtime.erase_session(session)
    if as_json:
        say_json({"id": session})
    else:
        notice(f"Session {session} is erased.")


def _whole(id: str) -> JsonObject:
    log = open_runtime().log
    session = log.find(id)
    events = [
        {"type": type(entry.event).__name__, "time": iso_time(entry.time), **vars(entry.event)}
        for entry in log.entries(session.id)
    ]
    return vars(session) | {
        "created": iso_time(session.created),
        "updated": iso_time(session.updated),
        "events": events,
    }


def _transcript_line(event: Logged) -> str:
    match event:
        case UserSaid():
            return f"\n> {event.text}"
        case ModelSaid():
            return event.text
        case CallFinished():
            return call_line(event)
        case Compacted():
            return "[What came before was summarised for the model.]"
        case TurnEnded() if event.reason:
            return f"[{event.reason}]"
        case Redacted():
            return "[Erased.]"
    return ""
