"""The stored runs: what each is to do, how it stands, and who carries it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from sqlalchemy import ColumnElement, bindparam, delete, insert, select, update

from memagen.agent.parts import Parts
from memagen.automation.recipes.carriers import is_worker, living
from memagen.automation.steps.model import Routine, leaves
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.store.sessions import new_session_id
from memagen.store.tables.grants import approvals
from memagen.store.tables.recipes import exposures, runs, steps

Status: TypeAlias = Literal["queued", "running", "interrupted", "waiting", "failed", "done", "cancelled"]
Choice: TypeAlias = Literal["retry", "skip"]

_NEEDING_A_PERSON = ("interrupted", "waiting", "failed")
_REASON_CHARS = 2000
_HOLDER = select(runs.c.leg).where(runs.c.id == bindparam("run"), runs.c.status == "running")


@dataclass(frozen=True)
class Job:
    """All that a run keeps from its start. The field names are a stored format."""

    routine: Routine
    values: JsonObject
    workspace: Path
    rules: tuple[str, ...] = ()
    called: Mapping[str, Routine] = field(default_factory=dict)
    """The macros and recipes that it calls, so that an edit of one inherits no rule or grant."""

    def dump(self) -> str:
        kept = vars(self) | {"workspace": str(self.workspace)}
        return json.dumps(kept, default=lambda each: each.model_dump(mode="json", exclude_defaults=True))

    @classmethod
    def load(cls, text: str) -> Self:
        kept = json.loads(text)
        routine = Routine.model_validate(kept["routine"])
        called = {name: Routine.model_validate(each) for name, each in kept["called"].items()}
        return cls(routine, kept["values"], Path(kept["workspace"]), tuple(kept["rules"]), called)


@dataclass(frozen=True)
class Run:
    id: str
    recipe: str
    version: int
    schedule: str
    status: Status
    reason: str
    requests: tuple[str, ...]
    """What it waits for in the inbox."""
    leg: int
    created: float
    updated: float

    @property
    def next_step(self) -> str:
        """What the person can do about it."""
        resume = f"memagen recipes resume {self.id}"
        if self.status == "waiting" and self.requests:
            answer = f"memagen approvals approve {self.requests[0]}"
            return f"After `{answer}`, a worker or `{resume}` goes on."
        return {
            "interrupted": f"`{resume}` goes on from its last finished step.",
            "waiting": f"See whether it took effect. Then run `{resume}` with --skip or --retry.",
            "failed": f"`{resume}` tries that step again, and with --skip goes on without it.",
        }.get(self.status, "")


class Runs:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._store = parts.store

    def begin(self, job: Job, schedule: str = "", at: float | None = None) -> Run:
        """A new run is queued. `at` is the time that its templates see."""
        run, routine, now = new_session_id(), job.routine, self._parts.clock()
        row = {"id": run, "recipe": routine.name, "version": routine.version, "job": job.dump(), "leg": 0}
        row |= {"schedule": schedule, "carrier": "", "created": at or now, "updated": now}
        with self._store.write() as connection:
            self._parts.log.begin(run, "background", job.workspace, f"Recipe {routine.name}")
            connection.execute(insert(runs), row | {"status": "queued", "reason": "", "requests": ""})
            return self.get(run)

    def get(self, start: str) -> Run:
        """The one run whose id begins like this."""
        found = self._where(runs.c.id == start) or self._where(runs.c.id.startswith(start, autoescape=True))
        if len(found) != 1 or not start:
            problem = "Several runs begin with" if found else "There is no run"
            raise UsageError(f'{problem} "{start}". `memagen recipes runs` shows their ids.')
        return found[0]

    def job(self, run: str) -> Job:
        with self._store.read() as connection:
            return Job.load(connection.execute(select(runs.c.job).where(runs.c.id == run)).scalar_one())

    def all(self, limit: int | None = None) -> list[Run]:
        """The newest first."""
        self.release_orphans()
        return self._where(limit=limit)

    def needing_a_person(self) -> list[Run]:
        """A schedule's failure is old news once a later run of that schedule has begun."""
        self.release_orphans()
        later = runs.alias()
        superseded = select(later).where(
            later.c.schedule == runs.c.schedule, later.c.created > runs.c.created
        )
        return self._where(
            runs.c.status.in_(_NEEDING_A_PERSON), (runs.c.schedule == "") | ~superseded.exists()
        )

    def having(self, *statuses: Status) -> list[Run]:
        return self._where(runs.c.status.in_(statuses))

    def steps(self, run: str) -> dict[str, str]:
        """The status of each step that the run has reached."""
        query = select(steps.c.step, steps.c.status).where(steps.c.run == run).order_by(steps.c.time)
        with self._store.read() as connection:
            return {row.step: row.status for row in connection.execute(query)}

    def reopen(self, start: str, choice: Choice | None = None) -> Run:
        """Queues a run that has stopped. `choice` is about the steps at which it stopped."""
        self.release_orphans()
        with self._store.write() as connection:
            run = self.get(start)
            if run.status in {"running", "done", "cancelled"}:
                raise UsageError(f"Run {run.id} is {run.status}, so it cannot be resumed.")
            stops = self._stops(run)
            if choice == "skip":
                skipped = {"status": "skipped", "content": "{}"}
                connection.execute(update(steps).where(*stops), skipped)
            elif choice == "retry" or run.status == "failed":
                again = ("error", "denied", "unknown") if choice else ("error", "denied")
                connection.execute(delete(steps).where(*stops, steps.c.status.in_(again)))
            self._change(runs.c.id == run.id, status="queued", reason="")
            return self.get(run.id)

    def claim(self, run: Run, carrier: str) -> int | None:
        """The number of the leg that begins, or None when another process was first."""
        mine = (runs.c.id == run.id) & (runs.c.status == "queued") & (runs.c.leg == run.leg)
        return run.leg + 1 if self._change(mine, status="running", carrier=carrier, leg=run.leg + 1) else None

    def holds(self, run: str, leg: int) -> bool:
        """False once the run was cancelled, or taken from a carrier that seemed dead."""
        with self._store.read() as connection:
            return bool(connection.scalar(_HOLDER, {"run": run}) == leg)

    def end(self, run: str, status: Status, reason: str = "", requests: Sequence[str] = ()) -> None:
        with self._store.write() as connection:
            earlier = self.get(run).requests
            reason = re.sub("[\0\ud800-\udfff]", "\ufffd", reason[:_REASON_CHARS])
            self._change(runs.c.id == run, status=status, reason=reason, requests=" ".join(requests))
            for request in earlier:
                if not self._where(runs.c.status == "waiting", runs.c.requests.contains(request), limit=1):
                    self._parts.dispatcher.gate.inbox.withdraw(request)
            if status in {"done", "cancelled"}:
                # From here on, the event log holds the only copy, where the person can erase it.
                connection.execute(update(steps).where(steps.c.run == run), {"content": "{}"})
                connection.execute(delete(exposures).where(exposures.c.run == run))

    def cancel(self, start: str) -> Run:
        with self._store.write():
            run = self.get(start)
            if run.status == "done":
                raise UsageError(f"Run {run.id} is done, so there is nothing to cancel.")
            self.end(run.id, "cancelled")
            return self.get(run.id)

    def release_orphans(self) -> None:
        """A dead worker's runs are queued again. One that a person began waits for that person."""
        with self._store.read() as connection:
            holders = set(connection.scalars(select(runs.c.carrier).where(runs.c.status == "running")))
        for carrier in holders and holders - living(self._parts).keys():
            self.release(carrier)

    def release(self, carrier: str, keeping: Collection[str] = ()) -> None:
        held = (runs.c.carrier == carrier) & (runs.c.status == "running") & runs.c.id.not_in(keeping)
        if self._where(held, limit=1):
            self._change(held, status="queued" if is_worker(carrier) else "interrupted")

    def queue_answered(self) -> None:
        """Queues each waiting run of which the person has answered a request."""
        with self._store.read() as connection:
            waiting = self._where(runs.c.status == "waiting", runs.c.requests != "")
            pending = set(connection.scalars(select(approvals.c.id).where(approvals.c.status == "pending")))
        for run in waiting:
            if not pending.issuperset(run.requests):
                same = (runs.c.id == run.id) & (runs.c.status == "waiting") & (runs.c.leg == run.leg)
                self._change(same, status="queued")

    def _stops(self, run: Run) -> list[ColumnElement[bool]]:
        """A failure that its step tolerates is no stop, and later steps may have read it."""
        tolerant = {
            name if step.for_each is None else f"{name}[]"
            for name, step in leaves(self.job(run.id).routine.steps)
            if step.on_error == "continue"
        }
        keys = [
            key
            for key, status in self.steps(run.id).items()
            if status not in {"ok", "skipped"}
            and not (status == "error" and re.sub(r"\[\d+", "[", key) in tolerant)
        ]
        return [steps.c.run == run.id, steps.c.step.in_(keys)]

    def _where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Run]:
        query = select(*(runs.c[name] for name in Run.__dataclass_fields__)).where(*conditions)
        with self._store.read() as connection:
            rows = connection.execute(query.order_by(runs.c.created.desc()).limit(limit)).all()
        return [replace(Run(*row), requests=tuple(row.requests.split())) for row in rows]

    def _change(self, condition: ColumnElement[bool], **values: Any) -> bool:
        with self._store.write() as connection:
            change = update(runs).where(condition).values(updated=self._parts.clock(), **values)
            return bool(connection.execute(change).rowcount)
