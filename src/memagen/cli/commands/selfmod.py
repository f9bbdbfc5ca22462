"""`memagen selfmod`: check, review, apply and roll back changes to Memagen's own source.

`rollback` must start when a change has broken the rest, so the imports up here are of protected modules.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.automation.selfmod.ledger import Change, Evidence, Ledger
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import iso_time, json_option, notice, one_line, say, say_json, say_rows
from memagen.core.errors import MemagenError, RefusedError, UsageError
from memagen.core.home import open_home

if TYPE_CHECKING:
    from memagen.automation.selfmod.desk import Desk
    from memagen.cli.checks import Check
    from memagen.runtime import Runtime

_change = click.argument("key", metavar="ID")
_patch = click.argument("file", metavar="PATCH", shell_complete=click.Path().shell_complete)


@click.group("selfmod")
def command() -> None:
    """Check, review, apply and roll back changes to Memagen's own source."""


@command.command()
@_patch
@json_option
def check(file: str, as_json: bool) -> int:
    """Judge a patch by the path policy alone. The status is 3 when it is refused. "-" is standard input."""
    from memagen.automation.selfmod.policy import Objection, Verdict, judge

    try:
        verdict = judge(_read(file))
    except RefusedError as error:
        verdict = Verdict((), [Objection("", str(error))])
    if as_json:
        say_json({"ok": not verdict.objections, "paths": verdict.paths, "objections": verdict.objections})
    elif verdict.objections:
        notice(
            "\n  ".join(["The patch is refused.", *(one_line(str(each), 500) for each in verdict.objections)])
        )
    else:
        say("\n  ".join(["The patch passes the path policy. It changes:", *verdict.paths]))
    return 3 if verdict.objections else 0


@command.command()
@_patch
@click.option("--title", default="", help="The commit's subject. By default the mail's, or the file's name.")
@json_option
def propose(file: str, title: str, as_json: bool) -> int:
    """Put a patch of your own through the trial, as the agent's are."""
    text, runtime = _read(file), open_runtime()
    desk = _desk(runtime)
    change = run_async(runtime, desk.propose(title or _subject(text) or f"Apply {Path(file).name}", text))
    say_json(_whole(change, desk)) if as_json else say("\n".join(_summary(change, desk)))
    if halt := desk.halt():
        notice(halt)
    return {"staged": 0, "refused": 3}.get(change.status, 1)


@command.command("list")
@json_option
def list_changes(as_json: bool) -> None:
    """List the changes, the newest first."""
    try:
        desk = _desk(open_runtime())
        changes, halt = desk.all(), desk.halt()
    except Exception as error:  # The id to roll back must be found even then.
        desk, changes, halt = None, Ledger(open_home(os.environ)).all(), f"Memagen does not start: {error}"
    rows = [_row(change, desk) for change in changes]
    say_rows(rows, ("id", "created", "status", "title"), as_json, "No change has been proposed.")
    if halt:
        notice(halt)


@command.command()
@_change
@click.option("--diff", "diff_only", is_flag=True, help="Print only the diff.")
@json_option
def show(key: str, diff_only: bool, as_json: bool) -> None:
    """Show a change: its evidence and its diff."""
    desk = _desk(open_runtime())
    desk.all()
    change = desk.ledger.get(key)
    if as_json:
        say_json(_whole(change, desk))
    else:
        say(change.diff if diff_only else _review(change, desk), end="")


@command.command()
@_change
@click.option("--yes", is_flag=True, help="In a terminal: do not show the change and ask first.")
@json_option
def apply(key: str, yes: bool, as_json: bool) -> None:
    """Apply a staged change to the checkout. If the base has moved, it is tried again first."""
    runtime = open_runtime()
    desk = _desk(runtime)
    change = desk.ledger.get(key)
    if change.status == "staged" and not yes and sys.stdin and sys.stdin.isatty():
        notice(_review(change, desk))
        if not click.confirm("It will run with all your rights. Apply it?", err=True):
            raise MemagenError(f"{change.id} was not applied, and stays staged.")
    change = run_async(runtime, desk.apply(change.id))
    if as_json:
        say_json(_row(change, desk))
    else:
        say(f"{change.id} is applied to {change.branch} as {change.commit[:12]}. Restart Memagen to run it.")
        say(f"To undo it: memagen selfmod rollback {change.id}")


@command.command()
@_change
@json_option
def reject(key: str, as_json: bool) -> None:
    """Turn a staged change down."""
    change = _desk(open_runtime()).reject(key)
    say_json(_row(change, None)) if as_json else say(f"{change.id} is rejected.")


@command.command()
@click.argument("key", metavar="[ID]", default="")
@click.option("--force", is_flag=True, help="If later commits conflict, put its files back whole.")
@json_option
def rollback(key: str, force: bool, as_json: bool) -> None:
    """Revert an applied change with a commit, even one that keeps Memagen from starting.

    Without ID, it is the one that was applied last.
    """
    from memagen.automation.selfmod.rollback import roll_back

    changes = roll_back(Ledger(open_home(os.environ)), key, force=force)
    try:  # Only now is the rest of Memagen imported, as it is after the revert.
        _desk(open_runtime()).record_rollback(changes)
    except Exception as error:
        notice(f"The rollback holds, but could not be audited: {error}")
    *later, change = changes
    if as_json:
        say_json(_row(change, None) | {"also": [each.id for each in later]})
        return
    for each in later:
        say(f"{each.id} was built on it, and is reverted too: {one_line(each.title)}")
    say(f"{change.id} is reverted by {change.revert[:12]}. Restart Memagen to run without it.")


@command.command()
@json_option
def clear(as_json: bool) -> None:
    """Let self-modification go on after a failed canary has halted it."""
    key = _desk(open_runtime()).clear()
    told = f"The halt that {key} caused is cleared." if key else "Self-modification is not halted."
    say_json({"cleared": key}) if as_json else say(told)


def checks(runtime: "Runtime") -> Iterator["Check"]:
    if not runtime.config.selfmod.checkout:
        return
    from memagen.automation.selfmod.cell import require_sandbox
    from memagen.automation.selfmod.checks import require_tools
    from memagen.automation.selfmod.git import Checkout
    from memagen.cli.checks import Check

    checkout, desk = Checkout.at(runtime.config.selfmod.checkout), _desk(runtime)
    require_sandbox(runtime.sandbox)
    require_tools()
    state = "On" if runtime.toggles.permissive("selfmod.enabled") else "Off (selfmod.enabled)"
    staged = sum(change.status == "staged" for change in desk.all())
    halt = desk.halt()
    yield Check("selfmod", not halt, halt or f"{state}, for {checkout.top}. Changes to review: {staged}.")


def _desk(runtime: "Runtime") -> "Desk":
    from memagen.automation.selfmod.desk import Desk

    return Desk(runtime, tell=lambda step: notice(f"{step.name}: {'passed' if step.passed else 'failed'}"))


def _read(file: str) -> str:
    from memagen.automation.selfmod.policy import MOST_BYTES, TOO_LARGE
    from memagen.core.decoding import decode

    most = MOST_BYTES * 4  # What fits as UTF-8 may be this long as UTF-32.
    try:
        with click.open_file(file, "rb") as stream:
            data = stream.read(most + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    if len(data) > most:
        raise RefusedError(TOO_LARGE)
    if decoded := decode(data):
        return decoded.text
    raise RefusedError("The patch holds binary data, which nobody can review.")


def _subject(mail: str) -> str:
    from email import message_from_string, policy

    subject = str(message_from_string(mail, policy=policy.default).get("Subject", ""))
    return re.sub(r"^\[.*?\] *", "", subject)


def _row(change: Change, desk: "Desk | None") -> dict[str, Any]:
    times = {"created": change.created, "staged": change.staged, "applied": change.applied}
    row = {key: value for key, value in vars(change).items() if key not in ("diff", "evidence")}
    due = {"due": desk.due(change) if desk else None}
    return row | {key: iso_time(value) if value else None for key, value in (times | due).items()}


def _whole(change: Change, desk: "Desk") -> dict[str, Any]:
    return _row(change, desk) | {"evidence": list(map(asdict, change.evidence)), "diff": change.diff}


def _summary(change: Change, desk: "Desk") -> Iterator[str]:
    yield f"{change.id} is {change.status}: {change.title}"
    yield from change.reason.splitlines()
    if change.base:
        yield f"For {change.branch} at {change.base[:12]}, in {change.checkout}"
    if change.status == "staged":
        yield f"It waits on the branch {change.staging_branch}, for `memagen selfmod apply {change.id}`."
    if due := desk.due(change):
        yield f"Unless you reject it, a worker applies it from {iso_time(due)}."
    yield from map(_step, change.evidence)


def _step(step: Evidence) -> str:
    detail = step.detail.replace("\n", "\n    ")
    return f"{'✓' if step.passed else '✗'} {step.name}{': ' * bool(detail)}{detail}"


def _review(change: Change, desk: "Desk") -> str:
    return "\n".join([*_summary(change, desk), f"\n{change.diff}" if change.diff else ""])
