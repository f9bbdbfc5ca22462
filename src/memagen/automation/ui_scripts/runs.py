"""The stored runs of scripts. What their steps gave is in the event log."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import insert, select, update

from memagen.agent.parts import Parts
from memagen.core.errors import UsageError
from memagen.core.messages import new_id
from memagen.store.tables.apps import script_runs

_CLOSE_ENOUGH = 65
_REMEMBERED = 500


@dataclass(frozen=True)
class Script:
    app: str
    text: str
    variables: Mapping[str, str]
    goal: str = ""


@dataclass(frozen=True)
class Run:
    """`status` is ok, error, denied or unfinished."""

    id: str
    script: Script
    status: str
    session: str
    started: float


class Runs:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def begin(self, script: Script, session: str) -> str:
        scrubber = self._parts.scrubber
        goal, text = scrubber.mask(script.goal), scrubber.mask(script.text)
        variables = scrubber.mask_json(dict(script.variables))
        row = {"id": (id := new_id().lower()[:8]), "app": script.app, "variables": json.dumps(variables)}
        row |= {
            "goal": _storable(goal),
            "script": _storable(text),
            "status": "unfinished",
            "session": session,
        }
        with self._parts.store.write() as connection:
            connection.execute(insert(script_runs), {**row, "started": self._parts.clock()})
        return id

    def end(self, id: str, status: str) -> None:
        with self._parts.store.write() as connection:
            connection.execute(update(script_runs).filter_by(id=id).values(status=status))

    def latest(self, **fitting: str) -> list[Run]:
        query = select(script_runs).filter_by(**fitting).order_by(script_runs.c.started.desc())
        with self._parts.store.read() as connection:
            rows = connection.execute(query.limit(_REMEMBERED)).all()
        return [
            Run(
                r.id, Script(r.app, r.script, json.loads(r.variables), r.goal), r.status, r.session, r.started
            )
            for r in rows
        ]

    def get(self, id: str) -> Run:
        if found := self.latest(id=id):
            return found[0]
        raise UsageError(f'There is no run "{id}". `memagen apps runs` shows them.')

    def most_like(self, app: str, goal: str) -> Run | None:
        """The successful run whose goal is closest, if it is close. Of equals, the latest."""
        from rapidfuzz import fuzz, utils

        def likeness(run: Run) -> float:
            ways = (fuzz.token_set_ratio, fuzz.token_sort_ratio)
            return sum(each(goal, run.script.goal, processor=utils.default_process) for each in ways) / 2

        best = max(self.latest(app=app, status="ok"), key=likeness, default=None)
        return best if best and likeness(best) >= _CLOSE_ENOUGH else None


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")
