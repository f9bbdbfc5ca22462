"""`memagen recipes`: add, run, resume and schedule recipes."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from memagen.cli.approver import terminal_approver
from memagen.cli.calls import call_line
from memagen.cli.checks import Check
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, complete_file, model_options, workspace_option
from memagen.cli.output import iso_time, json_option, notice, one_line, say, say_json, say_rows
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished, Event, Notice
from memagen.core.messages import JsonObject

if TYPE_CHECKING:
    from memagen.automation.recipes.runs import Job, Run
    from memagen.automation.recipes.schedules import Missed, Schedule
    from memagen.automation.steps.model import Routine
    from memagen.automation.steps.running import Ending
    from memagen.runtime import Runtime

_NO_WORKER = "No worker is running, so nothing will start. Run `memagen worker`, or see its --service."

_set_option = click.option("--set", "settings", multiple=True, metavar="K=V", help="A parameter's value.")


@click.group("recipes")
def command() -> None:
    """Add, run, resume and schedule recipes."""


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--check", is_flag=True, help="Only check it.")
@json_option
def add(file: Path, check: bool, as_json: bool) -> None:
    """Check a recipe file, and store it as that recipe's next version."""
    from memagen.automation.recipes.book import Book
    from memagen.automation.recipes.checking import read_recipe
    from memagen.automation.recipes.schedules import Schedules

    runtime = open_runtime()
    routine = read_recipe(file, runtime.catalog)
    if not check:
        routine = Book(runtime).add(routine)
        for each in Schedules(runtime).all():
            for kept in (each.job.routine, *each.job.called.values()):
                if kept.name == routine.name and 0 < kept.version != routine.version:
                    again = f"Schedule {each.job.routine.name} again to move it."
                    notice(f"{each.id} keeps version {kept.version} and its grants. {again}")
    if as_json:
        say_json(_recipe_row(routine))
    else:
        say(f"{file} is sound." if check else f"{routine.name} is at version {routine.version}.")


@command.command("list")
@json_option
def list_recipes(as_json: bool) -> None:
    """List the recipes."""
    from memagen.automation.recipes.book import Book

    rows = [_recipe_row(routine) for routine in Book(open_runtime()).all()]
    say_rows(rows, ("name", "version", "description"), as_json, "No recipes. Try: memagen recipes add FILE")


@command.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a recipe as a file that can be edited and added again."""
    import yaml

    from memagen.automation.recipes.book import Book

    written = Book(open_runtime()).get(name).model_dump(mode="json", exclude_defaults=True)
    if as_json:
        say_json(written)
    else:
        say(yaml.safe_dump(written, sort_keys=False, allow_unicode=True, width=110), end="")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a recipe and its schedules. Runs that have begun keep their copy."""
    from memagen.automation.recipes.book import Book
    from memagen.automation.recipes.schedules import Schedules

    runtime = open_runtime()
    with runtime.store.write():
        Book(runtime).remove(name)
        ended = Schedules(runtime).remove(name)
    say(f"Removed {', '.join([name, *(each.id for each in ended)])}.")


@command.command()
@click.argument("recipe", metavar="NAME_OR_FILE", shell_complete=complete_file)
@_set_option
@allow_option
@click.option("--background", is_flag=True, help="Queue it for a worker, and print its id.")
@workspace_option
@model_options
@json_option
def run(
    recipe: str,
    settings: Sequence[str],
    rules: Sequence[str],
    background: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Run a recipe. With nobody to ask, a step that needs approval waits in the inbox."""
    from memagen.automation.recipes import carriers, carrying
    from memagen.automation.recipes.book import Book
    from memagen.automation.recipes.checking import read_recipe
    from memagen.automation.recipes.runs import Runs

    runtime = open_runtime(**options)
    is_a_name = recipe.isascii() and recipe.replace("-", "").replace("_", "").isalnum()
    routine = Book(runtime).get(recipe) if is_a_name else read_recipe(Path(recipe), runtime.catalog)
    job = _job(runtime, routine, settings, rules)
    if not background:
        door = carrying.Door(terminal_approver(), _show)
        return _report(*run_async(runtime, carrying.start(runtime, job, door)), as_json)
    if options["model"] or options["base_url"]:
        raise UsageError("A worker uses its own model. Give --model to `memagen worker`.")
    queued = Runs(runtime).begin(carrying.checked(runtime, job))
    if as_json:
        say_json(_run_row(queued))
    else:
        say(queued.id)
    if not carriers.workers(runtime):
        notice(_NO_WORKER)
    return 0


@command.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N.")
@json_option
def runs(run_id: str | None, limit: int | None, as_json: bool) -> None:
    """List the runs, the newest first, or show the steps of one."""
    from memagen.automation.recipes.runs import Runs

    stored = Runs(open_runtime())
    if run_id is None:
        rows = [_run_row(each) for each in stored.all(limit)]
        say_rows(rows, ("id", "recipe", "status", "created", "reason"), as_json, "No runs yet.")
        return
    stored.release_orphans()
    found = stored.get(run_id)
    steps = [{"step": step, "status": status} for step, status in stored.steps(found.id).items()]
    if as_json:
        say_json(_run_row(found) | {"steps": steps})
    else:
        say_rows(steps, ("step", "status"), False, "It has reached no step.")
        say(_standing(found))


@command.command()
@click.argument("run_id", metavar="ID")
@click.option("--retry", is_flag=True, help="Repeat the step that it stopped at, safe or not.")
@click.option("--skip", is_flag=True, help="Go on without that step.")
@model_options
@json_option
def resume(run_id: str, retry: bool, skip: bool, as_json: bool, **options: Any) -> int:
    """Go on with a run from its last finished step."""
    from memagen.automation.recipes import carrying
    from memagen.automation.recipes.runs import Runs
    from memagen.automation.steps.running import Ending

    if retry and skip:
        raise UsageError("Give --retry or --skip, and not both.")
    runtime, door = open_runtime(**options), carrying.Door(terminal_approver(), _show)
    if (found := Runs(runtime).get(run_id)).status == "done":  # A worker may have been first.
        notice(f"Run {found.id} is done already, so nothing ran.")
        return _report(found, Ending(), as_json)
    going_on = carrying.resume(runtime, run_id, "retry" if retry else "skip" if skip else None, door)
    return _report(*run_async(runtime, going_on), as_json)


@command.command()
@click.argument("run_id", metavar="ID")
def cancel(run_id: str) -> None:
    """End a run for good, and stop the step that it is at."""
    from memagen.automation.recipes.runs import Runs

    say(_standing(Runs(open_runtime()).cancel(run_id)))


@command.command()
@click.argument("name")
@click.option("--cron", required=True, metavar="EXPR", help="Such as '0 8 * * mon-fri' or @daily.")
@click.option("--timezone", "--tz", "zone", default="", metavar="ZONE", help="By default, this machine's.")
@click.option(
    "--missed",
    type=click.Choice(["skip", "once", "all"]),
    default="once",
    show_default=True,
    help="What becomes of runs that fell due while no worker could start them.",
)
@_set_option
@allow_option
@workspace_option
@json_option
def schedule(
    name: str,
    cron: str,
    zone: str,
    missed: "Missed",
    settings: Sequence[str],
    rules: Sequence[str],
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Have a worker run this version of a recipe. Each --allow becomes a grant for those runs alone."""
    from memagen.automation.recipes.book import Book
    from memagen.automation.recipes.carriers import workers
    from memagen.automation.recipes.schedules import Schedules

    runtime = open_runtime(workspace)
    book = Schedules(runtime)
    added = book.add(_job(runtime, Book(runtime).get(name), settings, rules), cron, zone, missed)
    row, foreseen = _schedule_row(added), book.foresee(added)
    if as_json:
        say_json(row | {"steps": foreseen})
    else:
        say(f"{added.id} runs version {row['version']} of {name}, first at {row['next']} ({added.zone}).")
        for each in foreseen:
            say(f"{'?' if each.obstacle else '✓'} {each.step}: {each.does}\n    {each.obstacle}".rstrip())
    if any(each.obstacle for each in foreseen):
        notice("A step that nothing covers waits in the inbox. To add rules, give this command again.")
    if not workers(runtime):
        notice(_NO_WORKER)


@command.command()
@json_option
def schedules(as_json: bool) -> None:
    """List the schedules."""
    from memagen.automation.recipes.schedules import Schedules

    rows = [_schedule_row(each) for each in Schedules(open_runtime()).all()]
    say_rows(rows, ("id", "recipe", "version", "cron", "timezone", "next"), as_json, "No schedules.")


@command.command()
@click.argument("name", metavar="ID_OR_NAME")
def unschedule(name: str) -> None:
    """Remove a schedule, or all of a recipe's, and revoke their grants."""
    from memagen.automation.recipes.schedules import Schedules

    ended = Schedules(open_runtime()).remove(name)
    if not ended:
        raise UsageError(f'There is no schedule "{name}". `memagen recipes schedules` shows them.')
    say(f"Removed {', '.join(each.id for each in ended)}.")


def checks(runtime: "Runtime") -> Iterator[Check]:
    from memagen.automation.recipes.runs import Runs

    stopped = Runs(runtime).needing_a_person()
    yield Check("recipes", not stopped, " ".join(headlines(stopped)) or "No run has failed or waits.")


def headlines(stopped: Sequence["Run"], most: int = 3) -> list[str]:
    """A line for each run that needs the person, as the chat and `doctor` show it."""
    lines = [one_line(_standing(run, reason=False), 300) for run in stopped[:most]]
    more = f"{len(stopped) - most} more are in `memagen recipes runs`."
    return [*lines, more] if len(stopped) > most else lines


def _job(runtime: "Runtime", routine: "Routine", settings: Sequence[str], rules: Sequence[str]) -> "Job":
    from memagen.automation.recipes.runs import Job

    values = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f'Cannot read --set "{setting}". Write NAME=VALUE.')
        values[name.strip()] = value
    return Job(routine, values, runtime.workspace, tuple(rules))


def _show(event: Event) -> None:
    match event:
        case CallFinished():
            notice(call_line(event))
        case Notice():
            notice(event.text)


def _report(run: "Run", ending: "Ending", as_json: bool) -> int:
    if as_json:
        say_json(_run_row(run) | {"output": ending.output})
    elif ending.output:
        say(ending.output.removesuffix("\n"))
    if run.status == "done":
        return 0
    notice(_standing(run))
    return 3 if any(each.status in {"denied", "waiting"} for each in ending.stops.values()) else 1


def _standing(run: "Run", reason: bool = True) -> str:
    state = "has failed" if run.status == "failed" else f"is {run.status}"
    parts = (f"Run {run.id} of {run.recipe} {state}.", run.reason if reason else "", run.next_step)
    return "\n".join(filter(None, parts))


def _recipe_row(routine: "Routine") -> JsonObject:
    from memagen.automation.recipes.book import describe

    parameters = routine.input_schema()["properties"]
    return {
        "name": routine.name,
        "version": routine.version,
        "description": describe(routine),
        "parameters": parameters,
    }


def _run_row(run: "Run") -> JsonObject:
    row = {key: value for key, value in vars(run).items() if key != "leg"}
    return row | {"created": iso_time(run.created), "updated": iso_time(run.updated)}


def _schedule_row(schedule: "Schedule") -> JsonObject:
    routine, due = schedule.job.routine, datetime.fromtimestamp(schedule.due, ZoneInfo(schedule.zone))
    row = {"id": schedule.id, "recipe": routine.name, "version": routine.version, "cron": schedule.cron}
    return row | {"timezone": schedule.zone, "missed": schedule.missed, "next": due.isoformat()}
