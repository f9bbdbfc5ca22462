"""A worker's part: with `selfmod.auto_apply`, it applies each staged change whose dwell is over."""

import asyncio

from memagen.agent.parts import Parts
from memagen.core.errors import MemagenError

_LOOK_SECONDS = 10
_RETRY_SECONDS = 3600


class Dwell:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._next_look = 0.0
        self._put_off: dict[str, float] = {}
        self._applying: asyncio.Task[None] | None = None

    def tick(self) -> bool:
        """Says whether it is at work. A new trial takes minutes, so that goes on beside the worker."""
        parts = self._parts
        if self._applying and not self._applying.done():
            return True
        if not parts.config.selfmod.checkout or parts.clock() < self._next_look:
            return False
        self._next_look = parts.clock() + _LOOK_SECONDS
        if not parts.toggles.permissive("selfmod.auto_apply") or parts.dispatcher.kill_switch.reason():
            return False
        self._applying = asyncio.create_task(self._apply_due())
        return True

    async def aclose(self) -> None:
        if self._applying:
            self._applying.cancel()
            await asyncio.wait([self._applying])

    async def _apply_due(self) -> None:
        from memagen.automation.selfmod.desk import Desk

        parts, desk = self._parts, Desk(self._parts, "worker")
        for change in reversed(desk.ledger.all()):
            due = desk.due(change)
            if due is None or max(due, self._put_off.get(change.id, 0)) > parts.clock() or desk.halt():
                continue
            try:
                await desk.apply(change.id, by_dwell=True)
            except (MemagenError, OSError) as error:
                self._put_off[change.id] = parts.clock() + _RETRY_SECONDS
                parts.warn(f"The change {change.id} was not applied. {error}")
            else:
                parts.warn(f"The change {change.id} is applied. Restart Memagen to run it.")
