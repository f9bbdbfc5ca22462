"""How long a model may send nothing: the person is told after a minute, and a stalled reply is given up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memagen.core.seams import Warn
from memagen.models.endpoints import Endpoint
from memagen.models.failures import StalledError

_HOSTED_SECONDS = 600
_LOCAL_SECONDS = 1800
"""Some local servers send nothing while their model writes a call, which may hold a whole file."""
_ANNOUNCED_SECONDS = 60


class Silence:
    """Watches one reply. Only the waits for its parts count, so a slow reader is no stall."""

    def __init__(self, endpoint: Endpoint, warn: Warn) -> None:
        self._endpoint = endpoint
        self._warn = warn
        # A local model may load and read for any length of time before its first output.
        self._seconds = endpoint.stall_seconds or (None if endpoint.local else _HOSTED_SECONDS)

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        name = self._endpoint.name
        notice = asyncio.get_running_loop().call_later(
            _ANNOUNCED_SECONDS, self._warn, f"{name} has sent nothing for a minute. Still waiting."
        )
        try:
            async with asyncio.timeout(self._seconds) as limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise StalledError(
                f"{name} stalled: it sent nothing for {self._seconds:g} s. "
                "Try again. If it is only slow, raise stall_seconds in config.toml."
            ) from None
        finally:
            notice.cancel()
        self._seconds = self._seconds or _LOCAL_SECONDS
