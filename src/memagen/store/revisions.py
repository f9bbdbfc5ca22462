"""Creates a new database's tables, or migrates an older one after copying it aside."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from memagen.core.errors import MemagenError
from memagen.store import tables

if TYPE_CHECKING:
    from memagen.store.database import Store

MIGRATIONS = Path(__file__).with_name("migrations")


def bring_up_to_date(store: "Store") -> None:
    with store.read() as connection:
        if _readable_revision(connection, store.name) == tables.REVISION:
            return
    with store.write() as connection:
        stored = _readable_revision(connection, store.name)  # Another process may have been first.
        if stored is None:
            _create(connection, store.name)
        elif stored != tables.REVISION:
            if store.path:
                _copy_aside(store.path, stored)
            _migrate(connection)


def _readable_revision(connection: Connection, name: str) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    stored: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    # Revisions are numbered, so a newer one is known without loading Alembic.
    if stored and stored > tables.REVISION:
        raise MemagenError(
            f"{name} was written by a newer Memagen (format {stored}; this one reads up to "
            f"{tables.REVISION}). It was left as it is. Upgrade Memagen to open it."
        )
    return stored


def _create(connection: Connection, name: str) -> None:
    if connection.dialect.has_table(connection, "events"):
        raise MemagenError(f"{name} holds tables that are not Memagen's. Give Memagen a database of its own.")
    tables.all_tables().create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{tables.REVISION}')")


def _copy_aside(path: Path, revision: str) -> None:
    """Only a whole copy bears the name of one. The write lock is held, so the draft is nobody else's."""
    draft = path.with_name(f"{path.name}.{revision}.tmp")
    draft.unlink(missing_ok=True)
    try:
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as target:
            target.execute("PRAGMA journal_mode = OFF")
            source.backup(target)
        draft.replace(draft.with_suffix(".bak"))
    finally:
        draft.unlink(missing_ok=True)


def _migrate(connection: Connection) -> None:
    """Runs inside the caller's transaction, so a crash leaves the older format whole."""
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    scripts: Any = ScriptDirectory(MIGRATIONS)
    context = MigrationContext.configure(connection)
    pending = list(scripts.iterate_revisions(tables.REVISION, context.get_current_revision()))
    with Operations.context(context):
        for script in reversed(pending):
            script.module.upgrade()
    connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{tables.REVISION}'")
