"""The pages and API descriptions that the person added, each with its approved tools."""

from sqlalchemy import Column, Table, Text

from memagen.store.tables import metadata

# `reading` holds JSON, and `stamp` is new whenever it is.
web_readings = Table(
    "web_readings",
    metadata,
    Column("site", Text, primary_key=True),
    Column("location", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("reading", Text, nullable=False),
)
