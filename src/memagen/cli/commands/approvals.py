"""`memagen approvals`: the calls that wait for the person."""

from typing import TYPE_CHECKING, Any

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, say, say_json, say_rows

if TYPE_CHECKING:
    from memagen.safety.inbox import Waiting

_request = click.argument("key", metavar="ID")


@click.group()
def command() -> None:
    """Answer the calls that wait for you."""


@command.command("list")
@click.option("--all", "answered", is_flag=True, help="Also those that were answered.")
@json_option
def list_(answered: bool, as_json: bool) -> None:
    """Show the waiting calls."""
    rows = [_row(waiting) for waiting in open_runtime().inbox.all(answered=answered)]
    say_rows(rows, ("id", "created", "status", "tool", "target"), as_json, "No call is waiting.")


@command.command()
@_request
@json_option
def show(key: str, as_json: bool) -> None:
    """Show exactly what a waiting call would do."""
    _report(open_runtime().inbox.get(key), as_json)


@command.command()
@_request
@json_option
def approve(key: str, as_json: bool) -> None:
    """Let that very call run, once."""
    _report(open_runtime().inbox.answer(key, approve=True), as_json)


@command.command()
@_request
@click.option("--note", default="", help="Tell the model why, or what to do instead.")
@json_option
def deny(key: str, note: str, as_json: bool) -> None:
    """Refuse a waiting call."""
    runtime = open_runtime()
    _report(runtime.inbox.answer(key, approve=False, note=runtime.scrubber.mask(note)), as_json)


def _row(waiting: "Waiting") -> dict[str, Any]:
    own = {
        "id": waiting.id,
        "status": waiting.status,
        "note": waiting.note,
        "created": iso_time(waiting.created),
    }
    return own | vars(waiting.request) | {"target": ", ".join(waiting.request.targets)}


def _report(waiting: "Waiting", as_json: bool) -> None:
    request = waiting.request
    if as_json:
        say_json(_row(waiting))
    else:
        heading = f"{waiting.id} is {waiting.status}: {request.tool} ({request.origin})"
        say("\n".join([heading, *request.reasons, request.preview]))
