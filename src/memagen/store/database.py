"""The database: SQLite by default, PostgreSQL by URL, shared by every process of one home."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from memagen.core.errors import MemagenError, UsageError
from memagen.core.seams import Warn
from memagen.store.failures import explain
from memagen.store.revisions import bring_up_to_date
from memagen.store.sqlite import BUSY_SECONDS, SqliteFile

_WRITER_LOCK = 0x6D656D6167656E


class StoreError(MemagenError):
    """The database could not be read or written."""


class _ThreadState(threading.local):
    connection: Connection | None = None
    committed: list[Callable[[], None]] | None = None


class Store:
    """One connection for each thread, and one writer at a time among all processes.

    Never `await` inside `read` or `write`: tasks on one thread share its connection.
    """

    def __init__(self, engine: Engine, path: Path | None, begin: Callable[[Any], None]) -> None:
        self.engine = engine
        self.path = path
        self._thread = _ThreadState()
        self._connections: list[Connection] = []
        self._begin = begin

    @classmethod
    def open(cls, location: Path | str, warn: Warn = lambda text: None) -> Self:
        """Opens a SQLite file (a Path) or a PostgreSQL URL, creating or migrating its tables."""
        if isinstance(location, Path):
            file = SqliteFile(location, warn)
            store = cls(file.engine(), location, file.begin)
        else:
            store = cls(_pg(location), None, _begin_on_pg)
        try:
            bring_up_to_date(store)
        except BaseException:
            store.close()
            raise
        return store

    @property
    def name(self) -> str:
        return str(
            self.path
            or self.engine.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            yield self._thread.connection or self._connect()
        except IntegrityError:
            raise
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            self._drop_if_lost()
            raise StoreError(explain(getattr(error, "orig", error), self.name, self.path)) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that holds the write lock from its start. Inside another, it joins that one."""
        with self.read() as connection:
            if self._thread.committed is not None:
                yield connection
                return
            driver: Any = connection.connection.driver_connection
            committed = self._thread.committed = []
            try:
                self._begin(driver)
                yield connection
                driver.execute("COMMIT")
            except BaseException:
                with suppress(Exception):  # The database may have rolled back by itself.
                    driver.execute("ROLLBACK")
                raise
            finally:
                self._thread.committed = None
        for action in committed:
            action()

    def require_writable(self) -> None:
        """Fails as a write would, for work that should not begin if it cannot be recorded."""
        with self.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = version_num")

    def after_commit(self, action: Callable[[], None]) -> None:
        """Runs an action once this thread's open transaction has committed, and never if it fails."""
        assert self._thread.committed is not None, "after_commit belongs inside write()"
        self._thread.committed.append(action)

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()
        self._thread = _ThreadState()

    def _connect(self) -> Connection:
        connection = self._thread.connection = self.engine.connect()
        self._connections.append(connection)
        return connection

    def _drop_if_lost(self) -> None:
        """The next use connects anew, but never inside a transaction, whose rest would then run alone."""
        connection = self._thread.connection
        if connection is None or self._thread.committed is not None:
            return
        if connection.invalidated or getattr(connection.connection.driver_connection, "closed", False):
            connection.invalidate()
            self._thread.connection = None


def _begin_on_pg(driver: Any) -> None:
    driver.execute(f"BEGIN; SELECT pg_advisory_xact_lock({_WRITER_LOCK})")


def _pg(location: str) -> Engine:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in {"postgres", "postgresql"}:
        raise UsageError("MEMAGEN_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    from psycopg.types.string import StrDumperUnknown

    class WithoutNul(StrDumperUnknown):
        """PostgreSQL's text cannot hold a NUL, as SQLite's can. JSON spells it out, and so keeps it."""

        def dump(self, obj: str) -> Any:
            return super().dump(obj.replace("\0", "\ufffd"))

    url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    engine = create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT")

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        connection.adapters.register_dumper(str, WithoutNul)
        # A machine that vanishes while it holds the write lock must not stop the others for good.
        connection.execute(
            f"SET lock_timeout = '{BUSY_SECONDS}s'; "
            f"SET idle_in_transaction_session_timeout = '{BUSY_SECONDS * 2}s'"
        )

    return engine
