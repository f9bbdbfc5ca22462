"""What one leg of a run writes down, so that the next can go on from there: outcomes, and outside content."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, delete, insert, select

from memagen.agent.parts import Parts
from memagen.automation.recipes.runs import Runs
from memagen.automation.steps.outcome import Outcome
from memagen.safety.exposure import Exposure
from memagen.store.tables.recipes import exposures, steps

_ERASE = delete(steps).where(steps.c.run == bindparam("run"), steps.c.step == bindparam("step"))
_WRITE = insert(steps)


class LegEnded(BaseException):
    """This process must take the run no further. Like a cancellation, no tool may turn it into a result."""


class StoredJournal:
    def __init__(self, parts: Parts, run: str, leg: int, is_closing: Callable[[], bool]) -> None:
        self._parts = parts
        self._run = run
        self._leg = leg
        self._is_closing = is_closing
        with parts.store.read() as connection:
            rows = connection.execute(select(steps).where(steps.c.run == run))
            self._earlier = {row.step: Outcome(row.status, **json.loads(row.content)) for row in rows}

    def get(self, key: str) -> Outcome | None:
        """It is asked before each step, which is where a worker that is closing lets go."""
        if self._is_closing():
            raise LegEnded
        return self._earlier.get(key)

    def __setitem__(self, key: str, outcome: Outcome) -> None:
        row = {"run": self._run, "step": key}
        content = json.dumps({"output": outcome.output, "details": outcome.details})
        with self.writing() as connection:
            connection.execute(_ERASE, row)
            time = self._parts.clock()
            connection.execute(_WRITE, row | {"status": outcome.status, "content": content, "time": time})

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """An unsafe step is written down before its effect, so a carrier that lost its run doubles none."""
        with self._parts.store.write() as connection:
            if not Runs(self._parts).holds(self._run, self._leg):
                raise LegEnded
            yield connection


class StoredExposure(Exposure):
    """Outside content that a run took in before a crash or a wait still counts after it."""

    def __init__(self, parts: Parts, run: str, journal: StoredJournal) -> None:
        super().__init__()
        self._parts = parts
        self._run = run
        self._journal = journal
        query = select(exposures.c.content).where(exposures.c.run == run).order_by(exposures.c.id)
        with parts.store.read() as connection:
            for text, origin in map(json.loads, connection.scalars(query)):
                if origin is None:
                    super().model_wrote(text)
                else:
                    super().took_in(text, origin)

    def model_wrote(self, text: str) -> None:
        self._keep(text, None)
        super().model_wrote(text)

    def took_in(self, text: str, origin: str = "builtin") -> None:
        self._keep(text, origin)
        super().took_in(text, origin)

    def _keep(self, text: str, origin: str | None) -> None:
        content = json.dumps([self._parts.scrubber.mask(text), origin])
        with self._journal.writing() as connection:
            connection.execute(insert(exposures), {"run": self._run, "content": content})
