"""The audit chain."""

from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from memagen.store.tables import Serial, metadata

# `mac` signs the previous row's `mac` and every column before it, in this order.
audit = Table(
    "audit",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("grant", Text, nullable=False),
    Column("ref", BigInteger, nullable=False),
    Column("details", Text, nullable=False),
    Column("mac", Text, nullable=False),
    Index("audit_by_tool", "tool", "time"),
    Index("audit_by_session", "session"),
    Index("audit_by_grant", "grant"),
    Index("audit_by_ref", "ref", "kind", "outcome"),
)
