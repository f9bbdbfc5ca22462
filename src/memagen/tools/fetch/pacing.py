"""Spaces out the requests to each host."""

import asyncio
import time


class Pace:
    """A host gets `burst` requests at once, and after those one every `gap` seconds."""

    def __init__(self, burst: int = 10, gap: float = 1.0) -> None:
        self._gap = gap
        self._credit = burst * gap
        self._rested: dict[str, float] = {}
        """When each host will have its whole burst again."""

    def book(self, host: str, now: float) -> float:
        """Takes the next turn, and gives the seconds until it comes."""
        self._rested = {name: at for name, at in self._rested.items() if at > now}
        self._rested[host] = self._rested.get(host, now) + self._gap
        return max(0.0, self._rested[host] - self._credit - now)

    async def wait(self, host: str) -> None:
        await asyncio.sleep(self.book(host, time.monotonic()))
