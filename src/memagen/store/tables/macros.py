"""The calls that macro mining has read, as hashes, and the macros that it has found."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from memagen.store.tables import metadata

# All of this is derived from the event log. See automation/macros/trace.py for the three text formats.
calls = Table(
    "macro_calls",
    metadata,
    Column("place", Integer, primary_key=True, autoincrement=False),
    Column("session", Text, nullable=False),
    Column("trail", Text, nullable=False),
    Column("steps", Text, nullable=False),
    Column("held", Text, nullable=False),
    Index("macro_calls_by_trail", "trail"),
    Index("macro_calls_by_session", "session", "place"),
)

cursor = Table("macro_cursor", metadata, Column("event", BigInteger, nullable=False))

# A proposal holds only the ids of its events, so whatever erases those erases it.
macros = Table(
    "macros",
    metadata,
    Column("id", Text, primary_key=True),
    Column("trail", Text, nullable=False, unique=True),
    Column("status", Text, nullable=False),
    Column("events", Text, nullable=False),
    Column("successes", Integer, nullable=False),
    Column("changed", Double, nullable=False),
    Column("name", Text),
    Column("approved", Text),
)
