"""The memory graph, its two indexes and its log of changes."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    text,
)

from memagen.store.tables import Serial, metadata


def _sparse(column: str) -> Index:
    """An index that leaves out the many nodes which have no such value."""
    present = text(f"{column} IS NOT NULL")
    return Index(f"memory_nodes_by_{column}", column, sqlite_where=present, postgresql_where=present)


# `id` is local and never reused. `key` is the same on every device.
nodes = Table(
    "memory_nodes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("ended", Double),
    Column("learned", Double, nullable=False),
    Column("revised", Double, nullable=False),
    Column("owner", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("thread", Text),
    Column("slot", Text),
    Column("session", Text),
    Column("event", BigInteger),
    Column("outside", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Index("memory_nodes_by_kind", "kind", "id"),
    Index("memory_nodes_by_time", "time"),
    *map(_sparse, ("thread", "slot", "session", "event")),
    sqlite_autoincrement=True,
)

edges = Table(
    "memory_edges",
    metadata,
    Column("source", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("target", BigInteger, primary_key=True),
    Index("memory_edges_by_target", "target", "kind", "source"),
    sqlite_with_rowid=False,
)

# A term is stored as its hash, so the index holds no text.
postings = Table(
    "memory_postings",
    metadata,
    Column("term", BigInteger, primary_key=True),
    Column("node", BigInteger, primary_key=True),
    Column("weight", SmallInteger, nullable=False),
    sqlite_with_rowid=False,
)

vectors = Table(
    "memory_vectors",
    metadata,
    Column("node", Serial, primary_key=True, autoincrement=False),
    Column("vector", LargeBinary, nullable=False),
)

# It names nodes by id and holds no text, so `forget` need not rewrite it.
changes = Table(
    "memory_changes",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("time", Double, nullable=False),
    Column("session", Text),
    Column("change", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("node", BigInteger, nullable=False),
    Column("target", BigInteger),
    Index("memory_changes_by_session", "session", sqlite_where=text("session IS NOT NULL")),
    sqlite_autoincrement=True,
)

tombstones = Table("memory_tombstones", metadata, Column("key", Text, primary_key=True))

cursors = Table(
    "memory_cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)
