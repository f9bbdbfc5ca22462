"""Connects to the SQLite file, and waits for a turn at it."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine

from memagen.core.seams import Warn

BUSY_SECONDS = 30
_ANNOUNCED_SECONDS = 5
_TRY_MILLISECONDS = 500


class SqliteFile:
    def __init__(self, path: Path, warn: Warn) -> None:
        self._path = path
        self._warn = warn
        self._impatient_until = 0.0

    def engine(self) -> Engine:
        url = URL.create("sqlite", database=str(self._path))
        return create_engine(url, creator=self._connect, poolclass=NullPool, isolation_level="AUTOCOMMIT")

    def begin(self, connection: sqlite3.Connection) -> None:
        self._when_free(connection, "BEGIN IMMEDIATE")
        self._impatient_until = 0.0

    def _connect(self) -> sqlite3.Connection:
        path = self._path
        if not path.exists():
            with suppress(OSError):  # SQLite reports the cause next.
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        elif self._is_frozen():
            frozen = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
            return sqlite3.connect(frozen, isolation_level=None, check_same_thread=False, uri=True)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            self._when_free(connection, "PRAGMA journal_mode = WAL")
            # With WAL, NORMAL survives a killed process. Only a power cut can lose the last commits.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _is_frozen(self) -> bool:
        """It cannot be written from here, and no write-ahead log shows a writer or holds commits.

        Opened as usual, such a file fails, or leaves a read-only log that outlasts the file's own mending.
        """
        writable = os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)
        return not writable and not os.path.exists(f"{self._path}-wal")

    def _when_free(self, connection: sqlite3.Connection, statement: str) -> None:
        """Waits here, since SQLite's own wait is silent, deaf to Ctrl-C, and skipped for a journal mode."""
        began = time.monotonic()
        connection.execute(f"PRAGMA busy_timeout = {_TRY_MILLISECONDS}")
        try:
            while True:
                try:
                    connection.execute(statement)
                    return
                except sqlite3.OperationalError as error:
                    now = time.monotonic()
                    if "locked" not in str(error) or now < self._impatient_until:
                        raise
                    if now - began >= BUSY_SECONDS:
                        # The writes that record this failure must not each wait as long again.
                        self._impatient_until = now + BUSY_SECONDS
                        raise
                if now - began >= _ANNOUNCED_SECONDS:
                    self._warn(f"Another process holds {self._path}. Waiting up to {BUSY_SECONDS} seconds.")
                time.sleep(0.01)
        finally:
            connection.execute(f"PRAGMA busy_timeout = {round(BUSY_SECONDS * 1000)}")
