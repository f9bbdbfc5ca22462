"""Standing grants, the tallies behind their rate windows, and the approvals inbox."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from memagen.store.tables import metadata

grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("parent", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    Column("uses_left", Integer),
    Column("rate_limit", Integer),
    Column("rate_window", Double),
    Column("revoked", Double),
    # The rule's tool, or nothing for a glob, so that a call loads only the grants that may cover it.
    Column("tool", Text, nullable=False),
    Index("grants_by_tool", "tool"),
)

# One row for each use that still counts against a window. `key` is a grant's id or a toggle's key.
tallies = Table(
    "tallies",
    metadata,
    Column("key", Text, nullable=False),
    Column("until", Double, nullable=False),
    Index("tallies_by_key", "key", "until"),
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("call_hash", Text, nullable=False),
    Column("request", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("note", Text, nullable=False),
    # When an answer stops applying: at once when a call has taken it, else after some days.
    Column("lapses", Double),
    Index("approvals_by_call", "call_hash"),
)
