"""The gateway's session, which holds its grants and what it has taken in from outside."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from memagen.catalog.context import Context
from memagen.core.seams import Clock

IDLE_SECONDS = 30 * 60


class Sessions:
    """One session at a time. A client cannot shed its history by connecting again."""

    def __init__(self, begin: Callable[[], Context], clock: Clock, idle_seconds: float) -> None:
        self._begin = begin
        self._clock = clock
        self._idle_seconds = idle_seconds
        self._context: Context | None = None
        self._running = 0
        self._last_used = 0.0

    @asynccontextmanager
    async def current(self) -> AsyncIterator[Context]:
        before = self._context
        idle = not self._running and self._clock() - self._last_used >= self._idle_seconds
        context = self._context = self._begin() if before is None or idle else before
        self._running += 1
        try:
            if before and before is not context:
                await before.resources.aclose()
            yield context
        finally:
            self._running -= 1
            self._last_used = self._clock()

    async def aclose(self) -> None:
        if self._context:
            await self._context.resources.aclose()
