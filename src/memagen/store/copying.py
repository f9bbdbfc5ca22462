"""Copies a SQLite store into an empty PostgreSQL one, whole or not at all."""

from sqlalchemy import Connection, Table, func, insert, select

from memagen.core.errors import UsageError
from memagen.store.database import Store
from memagen.store.tables import all_tables

_BATCH = 2000


def copy_store(source: Store, target: Store) -> dict[str, int]:
    """Gives the number of rows in each table. Other processes cannot write to either meanwhile."""
    tables = all_tables().sorted_tables
    with source.write() as reading, target.write() as writing:
        if used := [table.name for table in tables if writing.execute(select(table).limit(1)).first()]:
            raise UsageError(
                f"{target.name} is in use (it has rows in {used[0]}), and two audit chains cannot be merged. "
                "Nothing was copied. Name an empty database."
            )
        return {table.name: _copy(table, reading, writing) for table in tables}


def _copy(table: Table, reading: Connection, writing: Connection) -> int:
    count = 0
    for rows in reading.execute(select(table)).mappings().partitions(_BATCH):
        writing.execute(insert(table), list(map(dict, rows)))
        count += len(rows)
    if (key := table.autoincrement_column) is not None:
        # Readers keep cursors on these ids, so those of deleted rows must not come again.
        given = reading.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,))
        last = given.scalar() or reading.scalar(select(func.max(key))) or 0
        writing.execute(
            select(func.setval(func.pg_get_serial_sequence(table.name, key.name), last + 1, False))
        )
    return count
