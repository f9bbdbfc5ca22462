"""`memagen toggles`: list, loosen and tighten the safety toggles."""

import sys
from typing import TYPE_CHECKING

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, notice, say_rows
from memagen.cli.times import DURATION
from memagen.core.errors import RefusedError, UsageError

if TYPE_CHECKING:
    from memagen.safety.toggles import Cap, Ceremony


def _complete_key(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from memagen.safety.toggles.definitions import all_toggles

    return [key for key in all_toggles() if key.startswith(typed)]


@click.group()
def command() -> None:
    """Safety settings that only you can loosen."""


@command.command("list")
@json_option
def list_toggles(as_json: bool) -> None:
    """Show each toggle, and what its present state means."""
    rows = []
    for setting in open_runtime().toggles.settings():
        row = vars(setting) | {"expires": setting.expires and iso_time(setting.expires)}
        if not as_json and isinstance(setting.cap, list):
            row["cap"] = ", ".join(setting.cap)
        rows.append(row)
    bounds = [name for name in ("cap", "expires") if any(row[name] for row in rows)]
    say_rows(rows, ("key", "state", *bounds, "meaning"), as_json, "")


@command.command()
@click.argument("key", shell_complete=_complete_key)
@click.option("--cap", "caps", multiple=True, help="Its number, or a path or pattern. Asked for if left out.")
@click.option("--expires", type=DURATION, help="Tighten it again after this long, such as 2h.")
def loosen(key: str, caps: tuple[str, ...], expires: float | None) -> None:
    """Loosen a toggle. It takes a terminal, a typed phrase and your password."""
    runtime = open_runtime()
    ceremony = runtime.toggles.begin(key, "owner")
    toggle = ceremony.toggle
    try:
        if not (sys.stdin.isatty() and sys.stderr.isatty()) or sys.platform == "win32":
            ceremony.abandon("no terminal")
            raise RefusedError(
                f"{key} was not loosened. That takes a person at a terminal, or the web UI (`memagen serve`)."
            )
        cap = toggle.check_cap(toggle.cap.read(list(caps)) if toggle.cap else caps) if caps else None
        _warn_and_hear_phrase(ceremony)
        _hear_password(ceremony)
        ceremony.finish(cap or (toggle.cap and _ask_for_cap(toggle.cap)), expires)
    finally:
        ceremony.abandon()
    until = f" until {iso_time(runtime.clock() + expires)}" if expires else ""
    notice(f"{key} is permissive{until}. Undo that with `memagen toggles tighten {key}`.")


@command.command()
@click.argument("key", shell_complete=_complete_key)
def tighten(key: str) -> None:
    """Make a toggle restrictive again."""
    open_runtime().toggles.tighten(key, "owner")
    notice(f"{key} is restrictive.")


@command.command()
def reset() -> None:
    """Make every toggle restrictive again."""
    open_runtime().toggles.reset("owner")
    notice("Every toggle is restrictive.")


def _warn_and_hear_phrase(ceremony: "Ceremony") -> None:
    from memagen.cli.typed_phrase import read_typed

    toggle = ceremony.toggle
    notice(f"{toggle.key}\n  Now:   {toggle.restrictive}.\n  After: {toggle.permissive}.\n")
    for number, point in enumerate(toggle.warning, 1):
        notice(f"  {number}. {point}")
    notice(f'\nTo go on, type this phrase, without pasting it: "{toggle.phrase}"')
    text, pasted = read_typed("> ")
    ceremony.phrase(text, pasted=pasted)


def _hear_password(ceremony: "Ceremony") -> None:
    from memagen.safety.password import SHORTEST_PASSWORD

    new = ceremony.sets_password
    prompt = f"New password for all toggles ({SHORTEST_PASSWORD} characters or more)" if new else "Password"
    ceremony.password(click.prompt(prompt, hide_input=True, confirmation_prompt=new, err=True))


def _ask_for_cap(cap: "Cap") -> list[str] | int:
    question = f"{cap.label} [{cap.number}]" if cap.kind == "number" else f"{cap.label} (commas between them)"
    while True:
        typed = click.prompt(question, default="", show_default=False, err=True)
        try:
            return cap.read(typed.split(",") if cap.kind == "paths" else [typed])
        except UsageError as error:
            notice(str(error))
