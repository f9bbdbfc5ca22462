"""Carries a run from where it stands until it ends, fails or waits. That stretch is a leg."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from memagen.agent.parts import Parts
from memagen.automation.recipes.carriers import is_worker, present
from memagen.automation.recipes.checking import checked_values
from memagen.automation.recipes.journal import LegEnded, StoredExposure, StoredJournal
from memagen.automation.recipes.runs import Choice, Job, Run, Runs, Status
from memagen.automation.steps.nesting import PINNED, called_by
from memagen.automation.steps.outcome import Outcome
from memagen.automation.steps.running import Ending, Runner, scope_of
from memagen.catalog.context import Context
from memagen.core.approval import Approver
from memagen.core.errors import UsageError
from memagen.core.events import Event, Notice
from memagen.safety.calls import Caller
from memagen.safety.outward import strings
from memagen.safety.rules import parse_rule
from memagen.store.database import StoreError

_WATCH_SECONDS = 0.5


@dataclass(frozen=True)
class Door:
    """Who is there while a run goes on. With no approver, a question waits in the inbox."""

    approver: Approver | None = None
    emit: Callable[[Event], None] = lambda event: None
    is_closing: Callable[[], bool] = lambda: False


def checked(parts: Parts, job: Job) -> Job:
    """The job with its values typed and what it calls pinned, once it is fit to be stored."""
    for rule in job.rules:
        parse_rule(rule)
    values = checked_values(job.routine, job.values)
    job = replace(job, values=values, called=called_by(job.routine, parts.catalog))
    if parts.scrubber.leak_in("\n".join(strings([job.values, job.rules, job.routine.model_dump()]))):
        raise UsageError(
            "The recipe, a value or a rule holds a key, and a run keeps these in the clear. "
            "Store it with `memagen vault set NAME`, and write {{secret:NAME}} in its place."
        )
    return job


async def start(parts: Parts, job: Job, door: Door) -> tuple[Run, Ending]:
    """Runs a recipe in this process."""
    job = checked(parts, job)
    return await _here(parts, lambda: Runs(parts).begin(job), door)


async def resume(parts: Parts, run: str, choice: Choice | None, door: Door) -> tuple[Run, Ending]:
    """Goes on in this process. To leave that to a worker, `Runs.reopen` is enough."""
    return await _here(parts, lambda: Runs(parts).reopen(run, choice), door)


async def _here(parts: Parts, queue: Callable[[], Run], door: Door) -> tuple[Run, Ending]:
    runs = Runs(parts)
    async with present(parts) as carrier:
        with parts.store.write():  # No worker sees it queued.
            run = queue()
            leg = runs.claim(run, carrier)
        assert leg, "nobody else could claim it"
        door.emit(Notice(f"Run {run.id} of {run.recipe}"))
        ending = await carry(parts, run, leg, carrier, door)
    return runs.get(run.id), ending


async def carry(parts: Parts, run: Run, leg: int, carrier: str, door: Door) -> Ending:
    """The carrier has claimed this leg. If it is cut short, the run stays the carrier's to release."""
    runs, journal = Runs(parts), StoredJournal(parts, run.id, leg, door.is_closing)
    work = asyncio.create_task(_take_steps(parts, run, journal, is_worker(carrier), door))
    try:
        while not work.done() and runs.holds(run.id, leg):
            await asyncio.wait([work], timeout=_WATCH_SECONDS)
    finally:
        work.cancel()
        await asyncio.wait([work])
        failure = None if work.cancelled() else work.exception()
    if isinstance(failure, StoreError):
        raise failure
    if work.cancelled() or isinstance(failure, LegEnded):
        return Ending()
    ending = _broken(parts, failure) if failure else work.result()
    requests = [each.details["request"] for each in ending.stops.values() if each.status == "waiting"]
    with suppress(LegEnded), journal.writing():
        runs.end(run.id, _status(ending), ending.reason, requests)
    return ending


async def _take_steps(parts: Parts, run: Run, journal: StoredJournal, background: bool, door: Door) -> Ending:
    job = Runs(parts).job(run.id)
    if not job.workspace.is_dir():
        raise UsageError(f"Its workspace, {job.workspace}, is not a folder on this machine.")
    exposure = StoredExposure(parts, run.id, journal)
    exposure.heard_person("\n".join(strings(job.values)))
    caller = Caller(run.id, job.workspace, rules=job.rules, approver=door.approver, exposure=exposure)
    caller = replace(caller, inbox=True, background=background, scope=run.schedule)
    parts.catalog.refresh()
    PINNED.set(job.called)  # For this task alone.
    context = Context(caller, parts.dispatcher, door.emit)
    async with aclosing(context.resources):
        scope = scope_of(job.routine, job.values, run.created)
        return await Runner(job.routine, scope, context, parts, journal).run()


def _broken(parts: Parts, failure: BaseException) -> Ending:
    """A worker that queued such a run again would only meet the same failure."""
    return Ending(stops={"start": Outcome("error", parts.scrubber.mask(str(failure) or repr(failure)))})


def _status(ending: Ending) -> Status:
    stops = {each.status for each in ending.stops.values()}
    if not stops:
        return "done"
    return "failed" if stops & {"error", "denied"} else "waiting"
