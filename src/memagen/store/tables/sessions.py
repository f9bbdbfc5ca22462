"""Sessions and their one event log."""

from sqlalchemy import Column, Double, Index, Table, Text

from memagen.store.tables import Serial, metadata

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("created", Double, nullable=False),
)

# `id` orders the events of all sessions and is never reused, so a reader can keep a cursor on it.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("session", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("type", Text, nullable=False),
    Column("ref", Text),
    Column("tool", Text),
    Column("data", Text, nullable=False),
    Index("events_by_session", "session", "id"),
    Index("events_by_ref", "ref"),
    sqlite_autoincrement=True,
)
