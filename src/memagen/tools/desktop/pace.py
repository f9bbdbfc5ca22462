"""The one rate limit on input, which all the processes of a home share through a small file."""

import asyncio
import os
import struct
import sys
from pathlib import Path

from memagen.core.seams import Clock

BURST = 20
GAP = 0.1
_LONGEST_QUEUE = 60
_TIMES = struct.Struct("dd")


class Pace:
    """`BURST` actions may come at once, and after those one every `GAP` seconds."""

    def __init__(self, home: Path, clock: Clock) -> None:
        self._path = home / "desktop.pace"
        self._clock = clock

    def book(self) -> float:
        """Takes the next turn, and gives the seconds until it comes."""
        with open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            now, (rested, _) = self._clock(), _unpack(file.read())
            # A time far ahead is from before the clock was set back.
            rested = (rested if now < rested < now + _LONGEST_QUEUE else now) + GAP
            delay = max(0.0, rested - BURST * GAP - now)
            file.seek(0)
            file.write(_TIMES.pack(rested, now + delay))
            file.truncate()
        return delay

    async def wait(self) -> None:
        if delay := self.book():
            await asyncio.sleep(delay)

    def idle(self) -> float:
        """The seconds since the last input began."""
        try:
            return abs(self._clock() - _unpack(self._path.read_bytes())[1])
        except FileNotFoundError:
            return float("inf")


def _unpack(data: bytes) -> tuple[float, ...]:
    return _TIMES.unpack(data) if len(data) == _TIMES.size else (0.0, 0.0)
