"""A worker: it fires schedules, carries queued runs, and takes over those of a worker that has died."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import TYPE_CHECKING

from memagen.agent.parts import Parts
from memagen.automation.recipes.carriers import DEAD_AFTER, living, present
from memagen.automation.recipes.carrying import Door, carry
from memagen.automation.recipes.runs import Run, Runs
from memagen.automation.recipes.schedules import Schedules
from memagen.automation.selfmod.dwell import Dwell
from memagen.core.errors import MemagenError

if TYPE_CHECKING:
    from memagen.automation.recipes.queue import Queue

AT_ONCE = 4
_TICK_SECONDS = 0.5
_CLOSING_SECONDS = 10


async def work(
    parts: Parts,
    report: Callable[[Run], None] = lambda run: None,
    *,
    at_once: int = AT_ONCE,
    dead_after: float = DEAD_AFTER,
    until_idle: bool = False,
) -> None:
    """Works until it is cancelled. `report` is told of each run that has ended, failed or begun to wait."""
    async with present(parts, worker=True, dead_after=dead_after) as carrier:
        worker = _Worker(parts, carrier, at_once, report)
        try:
            while await worker.tick() or not until_idle:
                await asyncio.sleep(_TICK_SECONDS)
        finally:
            await worker.close()


class _Worker:
    def __init__(self, parts: Parts, carrier: str, at_once: int, report: Callable[[Run], None]) -> None:
        self._parts = parts
        self._carrier = carrier
        self._at_once = at_once
        self._report = report
        self._runs = Runs(parts)
        self._dwell = Dwell(parts)
        self._loop = asyncio.get_running_loop()
        self._legs: dict[asyncio.Task[None], str] = {}
        self._queue: Queue | None = None
        self._closing = False

    async def tick(self) -> bool:
        """Says whether any work is left. It outlasts a database that is away for a while."""
        try:
            return await self._look_for_work() | self._dwell.tick()
        except MemagenError as error:
            self._parts.warn(f"The worker keeps trying. {error}")
            return True

    async def close(self) -> None:
        """A step that is cut short has no outcome, so those under way get a little time to end."""
        self._closing = True
        try:
            await self._dwell.aclose()
            if self._legs:
                await asyncio.wait(self._legs, timeout=_CLOSING_SECONDS)
        finally:
            for leg in self._legs:
                leg.cancel()
            await asyncio.gather(*self._legs, return_exceptions=True)
            if self._queue:
                await asyncio.to_thread(self._queue.close)

    async def _look_for_work(self) -> bool:
        parts = self._parts
        if parts.dispatcher.kill_switch.reason():  # Each run would only fail.
            return bool(self._legs)
        self._runs.release_orphans()
        self._runs.release(self._carrier, keeping=list(self._legs.values()))
        self._runs.queue_answered()
        Schedules(parts).fire_due()
        open_ = self._runs.having("queued", "running")
        queued = [f"{run.id}:{run.leg}" for run in reversed(open_) if run.status == "queued"]
        if queued and not self._queue:
            await self._open_queue()
        if self._queue:
            await asyncio.to_thread(self._queue.level, queued, living(parts))
        return bool(open_)

    async def _open_queue(self) -> None:
        def launch() -> None:
            from memagen.automation.recipes.queue import Queue

            self._queue = Queue(self._parts.store, self._parts.home, self._carrier, self._at_once, self._take)

        launching = asyncio.ensure_future(asyncio.to_thread(launch))
        try:
            await asyncio.shield(launching)
        finally:  # A thread cannot be cancelled, and what it opens must be closed.
            await asyncio.wait([launching])

    def _take(self, leg: str) -> None:
        with suppress(CancelledError):
            asyncio.run_coroutine_threadsafe(self._carry(leg.partition(":")[0]), self._loop).result()

    async def _carry(self, run_id: str) -> None:
        task = asyncio.current_task()
        assert task
        if self._closing or self._parts.dispatcher.kill_switch.reason():
            return
        self._legs[task] = run_id
        try:
            run = self._runs.get(run_id)
            if leg := self._runs.claim(run, self._carrier):
                await carry(self._parts, run, leg, self._carrier, Door(is_closing=lambda: self._closing))
                if (run := self._runs.get(run_id)).status != "running":
                    self._report(run)
        finally:
            del self._legs[task]
