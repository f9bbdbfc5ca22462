"""The sessions that this server is working in."""

import asyncio
import math
import time
from functools import partial

from memagen.runtime import Runtime
from memagen.server.web.activity import Activity
from memagen.server.web.chat import Chat
from memagen.server.web.followers import Followers

_MOST_IDLE = 16
"""An open chat may hold background jobs and a browser, so the longest unused are closed."""
_IDLE_AFTER_SECONDS = 30
"""Until then a chat is only between two turns, however many others there are."""
_LAG_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 0.5


class Activities:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._turn_ended = asyncio.Event()
        self._entrance = asyncio.Lock()
        self._closing: set[asyncio.Task[None]] = set()
        self.followers = Followers(runtime.store)
        self.by_session: dict[str, Activity] = {}

    async def make_room(self) -> None:
        """Messages enter one at a time, and wait a little while the event loop lags.

        A crowd that began its turns at once would make each round so long that connections timed out.
        """
        async with self._entrance:
            deadline, lag = time.monotonic() + _LONGEST_WAIT_SECONDS, math.inf
            while lag > _LAG_SECONDS and (asked := time.monotonic()) < deadline:
                await asyncio.sleep(0.001)
                lag = time.monotonic() - asked

    def chat(self, session: str) -> Chat:
        known = self.by_session.get(session)
        chat = known if isinstance(known, Chat) else Chat(self._runtime, self._turn_ended.set)
        self.add(session, chat)
        return chat

    def add(self, session: str, activity: Activity) -> None:
        """It does not wait for the others to close, so nothing comes between it and the activity's use."""
        self.by_session[session] = activity
        activity.on_change = partial(self.followers.wake, session)
        now = activity.touched = time.monotonic()
        idle = sorted((each.touched, key) for key, each in self.by_session.items() if not each.in_use)
        for touched, key in idle[:-_MOST_IDLE]:
            if now - touched > _IDLE_AFTER_SECONDS:
                closing = asyncio.create_task(self.by_session.pop(key).aclose())
                self._closing.add(closing)
                closing.add_done_callback(self._closing.discard)

    async def remember(self) -> None:
        """Lets memory read each turn that ends, until it is cancelled. One reading serves many turns."""
        while memory := self._runtime.memory:
            await self._turn_ended.wait()
            self._turn_ended.clear()
            await asyncio.to_thread(memory.catch_up)

    def outdate(self) -> None:
        for activity in self.by_session.values():
            if isinstance(activity, Chat):
                activity.outdated = True

    async def close(self, session: str) -> None:
        if activity := self.by_session.pop(session, None):
            await activity.aclose()

    async def aclose(self) -> None:
        await asyncio.gather(*map(self.close, list(self.by_session)), *self._closing)
