"""Cron schedules. Each keeps one version of its recipe, and has grants that hold for its runs alone."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from sqlalchemy import ColumnElement, delete, insert, select, update

from memagen.agent.parts import Parts
from memagen.automation.recipes.carrying import checked
from memagen.automation.recipes.runs import Job, Runs
from memagen.automation.steps.foresight import Foreseen, foresee
from memagen.automation.steps.running import scope_of
from memagen.catalog.context import Context
from memagen.core.errors import UsageError, did_you_mean
from memagen.safety.calls import Caller
from memagen.safety.rules import parse_rule
from memagen.store.sessions import new_session_id
from memagen.store.tables.recipes import runs, schedules

Missed: TypeAlias = Literal["skip", "once", "all"]

LATE_AFTER = 60
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    """Its id is also the session of its grants."""

    id: str
    job: Job
    cron: str
    zone: str
    missed: Missed
    due: float


class Schedules:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def add(self, job: Job, cron: str, zone: str = "", missed: Missed = "once") -> Schedule:
        """The job's rules become grants. It replaces a schedule of the same work at the same times."""
        parts, job, cron = self._parts, checked(self._parts, job), " ".join(cron.split())
        zone = _known(zone) if zone else _local_zone(parts.environ.get("TZ", ""))
        due = next_time(cron, zone, parts.clock())
        schedule = Schedule(
            f"schedule-{new_session_id()[:6]}", replace(job, rules=()), cron, zone, missed, due
        )
        with parts.store.write() as connection:
            self._end([each for each in self.all() if _essence(each) == _essence(schedule)])
            connection.execute(insert(schedules), vars(schedule) | {"job": schedule.job.dump()})
            for rule in map(parse_rule, job.rules):
                entry = parts.catalog.get(rule.tool)
                if entry:  # So that it never passes to a newcomer that takes the name.
                    rule = replace(rule, identity=glob.escape(entry.identity))
                parts.grants.add(rule, session=schedule.id)
        return schedule

    def all(self, *conditions: ColumnElement[bool]) -> list[Schedule]:
        with self._parts.store.read() as connection:
            rows = connection.execute(select(schedules).where(*conditions).order_by(schedules.c.due)).all()
        return [Schedule(key, Job.load(job), *rest) for key, job, *rest in rows]

    def of(self, name: str) -> list[Schedule]:
        """By a schedule's id, or a recipe's name."""
        return [each for each in self.all() if name in (each.id, each.job.routine.name)]

    def remove(self, name: str) -> list[Schedule]:
        with self._parts.store.write():
            self._end(found := self.of(name))
        return found

    def foresee(self, schedule: Schedule) -> list[Foreseen]:
        """All that its runs would ask for, given its grants."""
        job = schedule.job
        context = Context(Caller("", job.workspace, scope=schedule.id), self._parts.dispatcher)
        return list(foresee(job.routine, scope_of(job.routine, job.values, schedule.due), context))

    def fire_due(self) -> None:
        """A run is queued in the transaction that moves its schedule on, so that only one worker does it."""
        now = self._parts.clock()
        unfinished = select(runs.c.schedule).where(runs.c.status.in_(("queued", "running", "waiting")))
        for each in self.all(schedules.c.due <= now, schedules.c.id.not_in(unfinished)):
            after = next_time(each.cron, each.zone, each.due if each.missed == "all" else now)
            on_time = next_time(each.cron, each.zone, now - LATE_AFTER) <= now
            move = update(schedules).where(schedules.c.id == each.id, schedules.c.due == each.due)
            with self._parts.store.write() as connection:
                if connection.execute(move.values(due=after)).rowcount and (on_time or each.missed != "skip"):
                    Runs(self._parts).begin(each.job, each.id, each.due if each.missed == "all" else now)

    def _end(self, ended: Sequence[Schedule]) -> None:
        ids = [each.id for each in ended]
        with self._parts.store.write() as connection:
            connection.execute(delete(schedules).where(schedules.c.id.in_(ids)))
            for grant in self._parts.grants.all():
                if grant.session in ids:
                    self._parts.grants.revoke(grant.id)


def next_time(cron: str, zone: str, after: float) -> float:
    try:
        times = CronSim(_NICKNAMES.get(cron.lower(), cron), datetime.fromtimestamp(after, ZoneInfo(zone)))
        # In the hour that a clock repeats, the next time on its face can lie in the past.
        return next(seconds for each in times if (seconds := each.timestamp()) > after)
    except (CronSimError, StopIteration) as error:
        raise UsageError(
            f'Cannot use the schedule "{cron}": {str(error).lower() or "it never comes"}. Write the minute, '
            "hour, day, month and weekday in quotes, such as '0 8 * * mon-fri'."
        ) from error


def _essence(schedule: Schedule) -> tuple[object, ...]:
    job = schedule.job
    return job.routine.name, job.values, job.workspace, schedule.cron


def _known(zone: str) -> str:
    zones = {each.lower(): each for each in available_timezones()}
    if zone.lower() in zones:
        return zones[zone.lower()]
    hint = did_you_mean(zone, zones.values()) or " Name one such as Europe/Lisbon or UTC."
    raise UsageError(f'There is no time zone "{zone}".{hint}')


def _local_zone(variable: str) -> str:
    """By name, since a worker may run on a machine in another zone."""
    name = (variable.lstrip(":") or str(Path("/etc/localtime").resolve())).rpartition("zoneinfo/")[2]
    return name if name in available_timezones() else "UTC"
