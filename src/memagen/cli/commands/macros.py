"""`memagen macros`: see what recurs in the agent's work, and make tools of it."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import json_option, notice, one_line, say, say_json
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject

if TYPE_CHECKING:
    from memagen.automation.macros.book import Macro, MacroBook


@click.group("macros")
def command() -> None:
    """Make tools of the runs of calls that recur. A macro is named by its id or its name."""


@command.command("list")
@json_option
def list_macros(as_json: bool) -> None:
    """Mine what is new, then list the proposals and the macros."""
    book = _book()
    book.mine()
    found = book.all()
    if as_json:
        say_json([_row(macro) for macro in found])
    elif found:
        say("\n\n".join(_text(macro, width=100) for macro in found))
    else:
        notice(
            "Nothing recurs yet. A run of calls is proposed after three times in a session, or five in all."
        )


@command.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a macro with its arguments whole."""
    macro = _book().get(id)
    say_json(_row(macro)) if as_json else say(_text(macro, width=1_000_000))


@command.command()
@click.argument("id")
@click.option("--name", default="", help="The tool's name, in place of the suggested one.")
@click.option("--description", default="", help="What the model is told that it does.")
@click.option("--parameter", "renamed", multiple=True, metavar="OLD=NEW", help="Rename a parameter.")
@json_option
def approve(id: str, name: str, description: str, renamed: Sequence[str], as_json: bool) -> None:
    """Add a macro to the catalog. Its steps still pass the gate one by one."""
    if wrong := [each for each in renamed if "=" not in each]:
        raise UsageError(f'--parameter takes OLD=NEW, and was given "{wrong[0]}".')
    names = {old: new for old, _, new in (each.partition("=") for each in renamed)}
    macro = _book().approve(id, name=name, description=description, parameters=names)
    say_json(_row(macro)) if as_json else say(f"{macro.routine.name} is a tool now.")


@command.command()
@click.argument("id")
@json_option
def reject(id: str, as_json: bool) -> None:
    """Turn a proposal down for good."""
    _book().reject(id)
    _done(id, "rejected", as_json)


@command.command()
@click.argument("id")
@json_option
def defer(id: str, as_json: bool) -> None:
    """Put a proposal off for a week."""
    _book().defer(id)
    _done(id, "deferred", as_json)


@command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Take a macro out of the catalog. It is not proposed again."""
    _book().remove(name)
    _done(name, "removed", as_json)


@command.command()
@click.argument("id")
def export(id: str) -> None:
    """Print a macro as a recipe file, for `memagen recipes add`."""
    import yaml

    routine = _book().get(id).routine.model_dump(mode="json", exclude_defaults=True)
    say(yaml.safe_dump(routine, sort_keys=False, allow_unicode=True), end="")


def _book() -> "MacroBook":
    from memagen.automation.macros.book import MacroBook

    return MacroBook(open_runtime())


def _done(key: str, status: str, as_json: bool) -> None:
    say_json({"id": key, "status": status}) if as_json else say(f"{key} is {status}.")


def _row(macro: "Macro") -> JsonObject:
    routine = macro.routine
    return {
        "id": macro.id,
        "name": routine.name,
        "status": macro.status,
        "steps": [{"tool": step.tool, "args": step.args} for step in routine.steps],
        "parameters": list(routine.parameters),
        "inputSchema": routine.input_schema(),
        "description": routine.description,
        "count": macro.count,
        "success_rate": macro.success_rate,
        "reason": macro.reason,
    }


def _text(macro: "Macro", width: int) -> str:
    routine = macro.routine
    figures = f"seen {macro.count} times, {macro.success_rate:.0%} successful"
    lines = [f"{macro.id}  {routine.name}({', '.join(routine.parameters)})  {macro.status}, {figures}"]
    for number, step in enumerate(routine.steps, 1):
        lines.append(
            "  " + one_line(f"{number}. {step.tool} {json.dumps(step.args, ensure_ascii=False)}", width)
        )
    return "\n".join([*lines, f"  {macro.reason}"] if macro.reason else lines)
