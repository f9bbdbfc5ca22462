"""Wakes the streams that follow a session, so that one with nothing to say costs nothing."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import func, select

from memagen.store.database import Store, StoreError
from memagen.store.tables.sessions import events

_POLL_SECONDS = 0.4


@dataclass(eq=False)
class Follower:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    is_behind: bool = True
    """The log may hold entries that it has not read."""


class Followers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_session: dict[str, set[Follower]] = {}
        with store.read() as connection:
            self._cursor = connection.scalar(select(func.max(events.c.id))) or 0

    @contextmanager
    def following(self, session: str) -> Iterator[Follower]:
        follower, others = Follower(), self._by_session.setdefault(session, set())
        others.add(follower)
        try:
            yield follower
        finally:
            others.remove(follower)
            if not others:
                del self._by_session[session]

    def wake(self, session: str, only_text: bool = False) -> None:
        for follower in self._by_session.get(session, ()):
            follower.is_behind |= not only_text
            follower.woken.set()

    async def watch(self, is_open: Callable[[], bool]) -> None:
        """One poll finds what other processes have logged, for all streams. At the end it wakes them all."""
        while is_open():
            await asyncio.sleep(_POLL_SECONDS)
            if self._by_session:
                with suppress(StoreError):  # The next poll begins at the same place.
                    self._wake_for_new_entries()
        for session in self._by_session:
            self.wake(session)

    def _wake_for_new_entries(self) -> None:
        with self._store.read() as connection:
            new = connection.execute(select(events.c.id, events.c.session).where(events.c.id > self._cursor))
            for entry, session in new.all():
                self._cursor = max(self._cursor, entry)
                self.wake(session)
