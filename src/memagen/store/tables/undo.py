"""What each call changed in its workspace. The old contents themselves are files in the home."""

from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from memagen.store.tables import Serial, metadata

# `workspace` is a hash of its path. `changes` is JSON, and `size` the bytes that it holds on to.
undo_steps = Table(
    "undo_steps",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("turn", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("changes", Text, nullable=False),
    Index("undo_steps_by_workspace", "workspace", "id"),
    sqlite_autoincrement=True,
)
