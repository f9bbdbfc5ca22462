"""Reads what all sessions have logged since the server began."""

from collections.abc import Iterator

from sqlalchemy import func, select

from memagen.runtime import Runtime
from memagen.store.sessions import Entry
from memagen.store.tables.sessions import events


class Tail:
    def __init__(self, runtime: Runtime) -> None:
        self._log = runtime.log
        with runtime.store.read() as connection:
            self._cursor = connection.scalar(select(func.max(events.c.id))) or 0

    def read(self) -> Iterator[Entry]:
        """Each entry comes once."""
        while entries := self._log.since(self._cursor, 500):
            self._cursor = entries[-1].id
            yield from entries
