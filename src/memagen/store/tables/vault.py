"""Sealed secrets, and the sealed keys that open them."""

from sqlalchemy import Column, Double, Integer, Table, Text

from memagen.store.tables import Serial, metadata

# One row. `sealed` holds the entries' key and the audit's key, encrypted under the vault key.
vault_keys = Table(
    "vault_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("place", Text, nullable=False),
    Column("salt", Text, nullable=False),
    Column("sealed", Text, nullable=False),
)

# A new value gets a new `id`, so the ids alone tell whether the vault has changed.
vault = Table(
    "vault",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("sealed", Text, nullable=False),
    Column("hint", Text, nullable=False),
    Column("hosts", Text, nullable=False),
    Column("updated", Double, nullable=False),
    sqlite_autoincrement=True,
)
