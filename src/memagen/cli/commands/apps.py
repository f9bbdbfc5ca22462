"""`memagen apps`: turn an application's source into tools, and drive it with scripts."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, complete_file, model_options, workspace_option
from memagen.cli.output import iso_time, json_option, notice, one_line, say, say_json, say_rows
from memagen.cli.progress import working
from memagen.core.errors import UsageError
from memagen.core.events import Event, Notice
from memagen.core.messages import JsonObject

if TYPE_CHECKING:
    from memagen.automation.ui_scripts.running import Done, Report, Runner
    from memagen.automation.ui_scripts.runs import Script
    from memagen.runtime import Runtime
    from memagen.tools.apps.app import App
    from memagen.tools.apps.elements import Scan
    from memagen.tools.apps.shelf import Shelf

_EXIT_STATUS = {"ok": 0, "error": 1, "denied": 3}
_MARKS = {"ok": "✓", "error": "✗", "denied": "⊘"}
_NOTES_SHOWN = 10
_path_argument = click.argument("path", type=click.Path(path_type=Path))
_framework_option = click.option(
    "--framework",
    type=click.Choice(["react", "argparse", "click", "android"]),
    help="Which to look for, in a project that holds several.",
)


def _running_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        json_option,
        workspace_option,
        click.option("--yes", "-y", is_flag=True, help="Confirm every step. It passes nothing forbidden."),
        allow_option,
        click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Give a variable."),
    ):
        command = option(command)
    return command


@click.group("apps")
def command() -> None:
    """Turn an application's source into tools, and drive it with scripts."""


@command.command()
@_path_argument
@_framework_option
@json_option
def scan(path: Path, framework: str | None, as_json: bool) -> None:
    """Show the commands or controls in a folder or a file. None of it is run."""
    found = _scan(path, framework)
    if as_json:
        elements = [each.to_json() for each in found.elements]
        say_json({"framework": found.framework, "elements": elements, "notes": found.notes})
        return
    rows = [
        {
            "kind": each.kind,
            "label": one_line(
                " ".join([*each.command[: -1 if each.kind == "command" else None], each.label]), 60
            ),
            "type": each.type,
            "where": f"{each.file}:{each.line}",
        }
        for each in found.elements
    ]
    notice(f"Framework: {found.framework}. Elements: {len(rows)}.")
    say_rows(rows, ("kind", "label", "type", "where"), as_json=False, empty="")


@command.command()
@_path_argument
@click.option("--name", default="", metavar="APP", help="By default, the folder's or the file's name.")
@_framework_option
@click.option("--url", default="", help="Where a web app is served. By default, its development server.")
@click.option("--command", "start", default="", metavar="LINE", help="What starts a command-line program.")
@click.option("--network", is_flag=True, help="Its commands ask for the network.")
@click.option("--package", default="", metavar="ID", help="An Android app's id. By default, the source's.")
@click.option("--device", default="", metavar="SERIAL", help="By default, the only attached Android device.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@json_option
def add(path: Path, name: str, framework: str | None, as_json: bool, **reach: Any) -> None:
    """Put an app's actions into the catalog. Add it again after its source has changed."""
    from memagen.cli.private_hosts import offer_private_host
    from memagen.tools.apps.shelf import Reach

    found, shelf = _scan(path, framework), _shelf(open_runtime())
    app = shelf.propose(path, found, name, Reach(**reach))
    if app.url:
        offer_private_host(app.url)
    shelf.add(app)
    _show_actions(app, as_json)
    notice(f"Added {app.name}. It runs in {app.runs}.")
    for program in app.programs.values():
        reads = one_line(", ".join(program.reads), 300)
        notice(f"It starts as {shlex.join(program.argv)}, and may read {reads}.")


@command.command("list")
@click.argument("name", metavar="[APP]", required=False)
@json_option
def list_apps(name: str | None, as_json: bool) -> None:
    """List the apps that were added, or the actions of one."""
    shelf = _shelf(open_runtime())
    if name:
        _show_actions(shelf.get(name), as_json)
    else:
        columns = ("name", "framework", "actions", "runs", "path")
        say_rows(list(map(_row, shelf.all())), columns, as_json, "No apps yet. Try `memagen apps add PATH`.")


@command.command()
@click.argument("name", metavar="APP")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove an app, with its tools, grants and stored runs."""
    _shelf(open_runtime()).remove(name)
    say_json({"removed": name}) if as_json else say(f"Removed {name}.")


@command.command()
@click.argument("name", metavar="APP")
@click.argument("script", shell_complete=complete_file)
@click.option("--check", "only_check", is_flag=True, help="Check the script, and run nothing.")
@_running_options
def run(name: str, script: str, settings: Sequence[str], workspace: Path | None, **how: Any) -> int:
    """Check a script against an app, then run it step by step through the gate.

    SCRIPT is a file, "-" for standard input, or the lines themselves.
    """
    from memagen.automation.ui_scripts.language import first_comment
    from memagen.automation.ui_scripts.runs import Script

    text, title = _read(script)
    return _run(
        open_runtime(workspace), Script(name, text, _variables(settings), first_comment(text)), title, **how
    )


@command.command()
@click.argument("id")
@_running_options
def replay(id: str, settings: Sequence[str], workspace: Path | None, **how: Any) -> int:
    """Run a stored run's script again, with its variables unless they are given anew."""
    from memagen.automation.ui_scripts.runs import Runs

    runtime = open_runtime(workspace)
    script = Runs(runtime).get(id).script
    script = replace(script, variables={**script.variables, **_variables(settings)})
    if runtime.scrubber.has_mask(" ".join([script.text, *script.variables.values()])):
        raise UsageError(
            f"Run {id} held a secret, which was not stored. Write {{{{secret:NAME}}}} in its place."
        )
    return _run(runtime, script, f"Run {id}", **how)


@command.command()
@click.argument("name", metavar="[APP]", required=False)
@json_option
def runs(name: str | None, as_json: bool) -> None:
    """List the stored runs, the latest first. --json has their scripts."""
    from memagen.automation.ui_scripts.runs import Runs

    runtime = open_runtime()
    found = Runs(runtime).latest(**({"app": _shelf(runtime).get(name).name} if name else {}))
    rows = [
        vars(each) | vars(each.script) | {"script": each.script.text, "started": iso_time(each.started)}
        for each in found
    ]
    rows = [{key: value for key, value in row.items() if key != "text"} for row in rows]
    say_rows(rows, ("id", "app", "status", "started", "goal"), as_json, "No script has been run yet.")


@command.command()
@click.argument("name", metavar="APP")
@click.argument("goal", nargs=-1, required=True)
@model_options
@allow_option
@click.option("--yes", "-y", is_flag=True, help="Run the draft unseen. It confirms none of the steps.")
@workspace_option
@json_option
def plan(
    name: str,
    goal: Sequence[str],
    rules: Sequence[str],
    yes: bool,
    workspace: Path | None,
    as_json: bool,
    **model: Any,
) -> int:
    """Have a model draft a script for a goal, check it, and run it once you approve."""
    from memagen.automation.ui_scripts import planning

    if not (wanted := " ".join(goal).strip()):
        raise UsageError('The goal is empty. Say what to do, such as "add milk to the list".')
    runtime = open_runtime(workspace, **model)
    runner = _runner(runtime, _shelf(runtime).get(name), rules, as_json)

    async def work() -> "tuple[planning.Plan, Report | None]":
        async with aclosing(runner.context.resources):
            draft = await planning.plan(runner, await runtime.router.model(), wanted)
            if draft.based_on:
                notice(f"Adapted from run {draft.based_on.id}: {one_line(draft.based_on.script.goal)}")
            (notice if as_json else say)(draft.script.text, end="")
            if yes or (runner.context.caller.approver and click.confirm("Run it?", err=True)):
                return draft, await replace(runner, chosen_by_person=not yes).run(draft.script, draft.steps)
            notice(f"It was not run. Save it for `memagen apps run {name}`, or pass --yes.")
            return draft, None

    draft, report = run_async(runtime, work())
    if as_json:
        say_json(
            {"script": draft.script.text, "based_on": draft.based_on and draft.based_on.id, "run": report}
        )
    return _ending(report) if report else 0


def _scan(path: Path, framework: str | None) -> "Scan":
    from memagen.tools.apps import scanning

    with working("Scanning"):
        found = scanning.scan(path, framework or "")
    for note in found.notes[:_NOTES_SHOWN]:
        notice(note)
    if (more := len(found.notes) - _NOTES_SHOWN) > 0:
        notice(f"There are {more} more warnings, which `apps scan --json` lists.")
    return found


def _shelf(runtime: "Runtime") -> "Shelf":
    from memagen.tools.apps.shelf import Shelf

    return Shelf(runtime)


def _row(app: "App") -> JsonObject:
    from memagen.tools.apps.actions import actions_of

    tools = [each.tool for each in actions_of(app)]
    row = {"name": app.name, "framework": app.framework, "runs": app.runs, "path": app.path}
    return {**row, "actions": len(tools), "tools": tools}


def _show_actions(app: "App", as_json: bool) -> None:
    from memagen.tools.apps.actions import actions_of

    if as_json:
        say_json(_row(app))
    else:
        say("\n".join(f"{each}  {one_line(each.description, 80)}" for each in actions_of(app)))


def _read(script: str) -> tuple[str, str]:
    """Its text, and what errors call it."""
    from memagen.core.decoding import read_standard_input, read_text

    if script == "-":
        return read_standard_input(), "The script"
    first = next(iter(script.split()), "")
    is_lines = "(" in script or "\n" in script or (first != script and not set(first) & set("./\\"))
    if is_lines and not os.path.exists(script):
        return script, "The script"
    return read_text(Path(script)), script


def _variables(settings: Sequence[str]) -> Mapping[str, str]:
    if wrong := [each for each in settings if "=" not in each]:
        raise UsageError(f'--set takes NAME=VALUE, and was given "{wrong[0]}".')
    return {name: value for name, _, value in (each.partition("=") for each in settings)}


def _runner(runtime: "Runtime", app: "App", rules: Sequence[str], as_json: bool) -> "Runner":
    from memagen.automation.ui_scripts.running import Runner
    from memagen.cli.approver import terminal_approver

    def tell(event: Event) -> None:
        if isinstance(event, Notice):
            notice(event.text)

    def show(done: "Done") -> None:
        notice(f"{_MARKS[done.status]} {f'line {done.line}: ' * bool(done.line)}{one_line(done.step)}")
        if done.status != "ok":
            notice(done.output.rstrip("\n"))
        elif done.tool and done.output and not as_json and (app.programs or done.tool.endswith("_look")):
            say(done.output.rstrip("\n"))

    caller = runtime.caller(rules=rules, approver=terminal_approver())
    context = replace(runtime.context(caller, "direct", f"A script for {app.name}"), emit=tell)
    return Runner(runtime, app, context, show=show)


def _run(
    runtime: "Runtime",
    script: "Script",
    title: str,
    rules: Sequence[str],
    yes: bool,
    as_json: bool,
    only_check: bool = False,
) -> int:
    from memagen.automation.ui_scripts.checking import steps_of

    app = _shelf(runtime).get(script.app)
    steps = steps_of(script.text, app, script.variables, title)
    if only_check:
        rows = [{"line": e.line, "step": e.text, "tool": e.action.tool if e.action else ""} for e in steps]
        say_json({"status": "ok", "steps": rows}) if as_json else say(f"{title} is valid.")
        return 0
    runner = replace(_runner(runtime, app, rules, as_json), confirmed=yes)

    async def work() -> "Report":
        async with aclosing(runner.context.resources):
            return await runner.run(script, steps)

    report = run_async(runtime, work())
    if as_json:
        say_json(report)
    return _ending(report)


def _ending(report: "Report") -> int:
    ended = "is done" if report.status == "ok" else f"stopped at line {report.steps[-1].line or 1}"
    notice(f"Run {report.id} {ended}. `memagen apps replay {report.id}` runs it again.")
    return _EXIT_STATUS[report.status]
