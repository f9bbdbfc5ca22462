"""The sessions that this server is working in."""

import asyncio

from memagen.runtime import Runtime
from memagen.server.web.activity import Activity
from memagen.server.web.chat import Chat

_MOST_IDLE = 16
"""An open chat may hold background jobs and a browser, so the longest unused are closed."""


class Activities:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.by_session: dict[str, Activity] = {}

    async def chat(self, session: str) -> Chat:
        known = self.by_session.pop(session, None)
        chat = known if isinstance(known, Chat) else Chat(self._runtime)
        await self.add(session, chat)
        return chat

    async def add(self, session: str, activity: Activity) -> None:
        self.by_session[session] = activity
        for unused in [key for key, each in self.by_session.items() if not each.running][:-_MOST_IDLE]:
            await self.close(unused)

    def outdate(self) -> None:
        for activity in self.by_session.values():
            if isinstance(activity, Chat):
                activity.outdated = True

    async def close(self, session: str) -> None:
        if activity := self.by_session.pop(session, None):
            await (activity.aclose() if isinstance(activity, Chat) else activity.stop())

    async def aclose(self) -> None:
        await asyncio.gather(*map(self.close, list(self.by_session)))
