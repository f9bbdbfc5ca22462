"""Tells which of the processes that carry runs are alive.

Each keeps a heartbeat in the store, for other machines, and holds a file lock in its home. The system drops
that lock when the process dies, so on its own machine a crash is known at once.
"""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sqlalchemy import delete, insert, select

from memagen.agent.parts import Parts
from memagen.store.database import StoreError
from memagen.store.sessions import new_session_id
from memagen.store.tables.recipes import carriers

if sys.platform != "win32":
    import fcntl

DEAD_AFTER = 30.0
_BEATS = 5


def is_worker(carrier: str) -> bool:
    return carrier.startswith("worker-")


def workers(parts: Parts) -> dict[str, str]:
    return {carrier: host for carrier, host in living(parts).items() if is_worker(carrier)}


def living(parts: Parts) -> dict[str, str]:
    """The host of each carrier that is alive. The dead are cleared away."""
    with parts.store.read() as connection:
        rows = connection.execute(select(carriers)).all()
    alive = {}
    for carrier, host, alive_until in rows:
        locked = _is_locked(_lock(parts, carrier)) if host == socket.gethostname() else None
        if locked or (locked is None and alive_until > parts.clock()):
            alive[carrier] = host
        else:
            _leave(parts, carrier)
    return alive


@asynccontextmanager
async def present(
    parts: Parts, *, worker: bool = False, dead_after: float = DEAD_AFTER
) -> AsyncIterator[str]:
    """Gives the id of a carrier that is alive until the block ends."""
    carrier = f"{'worker' if worker else 'door'}-{new_session_id()}"

    def beat() -> None:
        row = {"id": carrier, "host": socket.gethostname(), "alive_until": parts.clock() + dead_after}
        with parts.store.write() as connection:
            connection.execute(delete(carriers).where(carriers.c.id == carrier))
            connection.execute(insert(carriers), row)

    async def keep_beating() -> None:
        while True:
            await asyncio.sleep(dead_after / _BEATS)
            with suppress(StoreError):  # The work itself meets the same failure, and reports it.
                beat()

    path = _lock(parts, carrier)
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        if sys.platform != "win32":
            fcntl.flock(file, fcntl.LOCK_EX)
        beat()
        beating = asyncio.create_task(keep_beating())
        try:
            yield carrier
        finally:
            beating.cancel()
            file.close()
            _leave(parts, carrier)


def _lock(parts: Parts, carrier: str) -> Path:
    return parts.home / "carriers" / f"{carrier}.lock"


def _is_locked(path: Path) -> bool | None:
    """None when the lock cannot tell, as for a process of another home."""
    if sys.platform == "win32":
        return None
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def _leave(parts: Parts, carrier: str) -> None:
    with parts.store.write() as connection:
        connection.execute(delete(carriers).where(carriers.c.id == carrier))
    _lock(parts, carrier).unlink(missing_ok=True)
