"""What the person has switched: toggles, the password that guards them, and the kill switch."""

from sqlalchemy import Column, Double, Integer, Table, Text

from memagen.store.tables import metadata

# A row outlives its tightening, because the cooldown counts from `loosened`.
toggles = Table(
    "toggles",
    metadata,
    Column("key", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("cap", Text, nullable=False),
    Column("expires", Double),
    Column("loosened", Double, nullable=False),
)

toggle_password = Table(
    "toggle_password",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("hash", Text, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("tried", Double, nullable=False),
)

# Memagen is stopped while this table has a row.
stops = Table("stops", metadata, Column("actor", Text, primary_key=True))
