"""Recipes, their schedules and their runs. The server's own worker carries a run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Base64Bytes

from memagen.automation.recipes.book import Book, describe
from memagen.automation.recipes.carrying import checked
from memagen.automation.recipes.checking import read_recipe
from memagen.automation.recipes.runs import Choice, Job, Runs
from memagen.automation.recipes.schedules import Missed, Schedules
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.web import Web

_MOST_RUNS = 50


def register(api: Api, web: Web) -> None:
    runtime = web.runtime
    book, runs, schedules = Book(runtime), Runs(runtime), Schedules(runtime)

    @api.get("/recipes")
    def recipes() -> JsonObject:
        return {
            "recipes": [
                each.model_dump(mode="json") | {"description": describe(each), "schema": each.input_schema()}
                for each in book.all()
            ],
            "schedules": [
                {key: getattr(each, key) for key in ("id", "cron", "zone", "due")}
                | {"recipe": each.job.routine.name, "version": each.job.routine.version}
                for each in schedules.all()
            ],
            "runs": [vars(run) | {"steps": list(runs.steps(run.id).items())} for run in runs.all(_MOST_RUNS)],
        }

    @api.post("/recipes")
    def add(data: Base64Bytes) -> JsonObject:
        """`data` is a recipe file as it was saved."""
        runtime.catalog.refresh()
        with TemporaryDirectory() as folder:
            file = Path(folder, "recipe.yaml")
            file.write_bytes(data)
            try:
                routine = book.add(read_recipe(file, runtime.catalog))
            except UsageError as error:
                raise UsageError(str(error).replace(str(file), "The recipe")) from error
        return {"name": routine.name, "version": routine.version}

    @api.delete("/recipes/{name}")
    def remove(name: str) -> None:
        with runtime.store.write():
            book.remove(name)
            schedules.remove(name)

    @api.post("/recipes/{name}/run")
    def run(name: str, values: JsonObject | None = None) -> object:
        job = Job(book.get(name), values or {}, runtime.workspace, tuple(web.rules))
        return runs.begin(checked(runtime, job))

    @api.post("/recipes/{name}/schedule")
    def schedule(
        name: str,
        cron: str,
        zone: str = "",
        missed: Missed = "once",
        values: JsonObject | None = None,
        rules: str = "",
    ) -> JsonObject:
        """Each line of `rules` becomes a grant. The server's own `--allow` rules do not."""
        lines = tuple(filter(None, map(str.strip, rules.splitlines())))
        job = Job(book.get(name), values or {}, runtime.workspace, lines)
        return {"id": schedules.add(job, cron, zone.strip(), missed).id}

    @api.get("/schedules/{key}/steps")
    def foreseen(key: str) -> object:
        return [step for each in schedules.of(key) for step in schedules.foresee(each)]

    @api.delete("/schedules/{key}")
    def unschedule(key: str) -> None:
        schedules.remove(key)

    @api.post("/runs/{key}/resume")
    def resume(key: str, choice: Choice | None = None) -> None:
        runs.reopen(key, choice)

    @api.post("/runs/{key}/cancel")
    def cancel(key: str) -> None:
        runs.cancel(key)
