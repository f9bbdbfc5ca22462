"""The browsers that are signed in to the web UI."""

from sqlalchemy import Column, Double, Table, Text

from memagen.store.tables import metadata

# Only hashes are kept, so a copy of the database signs nobody in.
browsers = Table(
    "browsers",
    metadata,
    Column("cookie", Text, primary_key=True),
    Column("csrf", Text, nullable=False),
    Column("expires", Double, nullable=False),
)
