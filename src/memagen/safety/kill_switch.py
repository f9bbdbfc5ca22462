"""The kill switch, which refuses every call and cancels the running ones, in every process."""

import asyncio
import os
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import delete, insert, select

from memagen.core.errors import RefusedError
from memagen.core.home import is_on
from memagen.safety.audit import Audit
from memagen.store.database import Store, StoreError
from memagen.store.prepared import Prepared
from memagen.store.tables.toggles import stops

Result = TypeVar("Result")

_VARIABLE = "MEMAGEN_STOP"
_POLL_SECONDS = 0.2
_STOPPED_BY = Prepared(select(stops.c.actor))


class Stopped(RefusedError):
    """The kill switch ended the work."""


class KillSwitch:
    def __init__(self, store: Store, audit: Audit, home: Path, environ: Mapping[str, str]) -> None:
        self._store = store
        self._audit = audit
        self._file = home / "STOP"
        self._environ = environ

    def reason(self) -> str | None:
        """Why nothing may run, and how to resume. None when Memagen is not stopped."""
        if is_on(self._environ, _VARIABLE):
            return f"Memagen is stopped by the kill switch, because {_VARIABLE} is set. Unset it to resume."
        try:
            stopped = os.access(self._file, os.F_OK) or self._stopped_in_store()
        except StoreError as error:
            return f"Memagen is stopped, because the kill switch cannot be read. {error}"
        return "Memagen is stopped by the kill switch. Resume with `memagen start`." if stopped else None

    def stop(self, actor: str) -> None:
        # The file comes first: it needs no key, and waits for no lock.
        self._file.touch()
        with self._store.write() as connection:
            connection.execute(delete(stops))
            connection.execute(insert(stops), {"actor": actor})
        if self._store.path is None:  # A start on another machine could not remove it.
            self._file.unlink(missing_ok=True)
        # Apart from the row above, so that the stop holds even if it cannot be audited.
        self._audit.append("stop", actor=actor)

    def start(self, actor: str) -> None:
        with self._store.write() as connection:
            if connection.execute(delete(stops)).rowcount or self._file.exists():
                self._audit.append("start", actor=actor)
        self._file.unlink(missing_ok=True)

    async def watch(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Awaits the work in the caller's own task. A stop cancels it and raises `Stopped`."""
        if reason := self.reason():
            work.close()
            raise Stopped(reason)
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def poll() -> None:
            nonlocal reason, timer
            if reason := self.reason():
                scope.reschedule(loop.time())
            else:
                timer = loop.call_later(_POLL_SECONDS, poll)

        timer = loop.call_later(_POLL_SECONDS, poll)
        try:
            async with asyncio.timeout(None) as scope:
                return await work
        except TimeoutError:
            if reason is None:  # The work's own time limit.
                raise
            raise Stopped(reason) from None
        finally:
            timer.cancel()

    def _stopped_in_store(self) -> bool:
        with self._store.read() as connection:
            return bool(_STOPPED_BY.run(connection))
