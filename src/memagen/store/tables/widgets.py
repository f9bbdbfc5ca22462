"""Widgets, and the named sets of them that the tools call workspaces."""

from sqlalchemy import Boolean, Column, Table, Text

from memagen.store.tables import Serial, metadata

# An id is never reused, since old chats point at it.
widgets = Table(
    "widgets",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("spec", Text, nullable=False),
    Column("follows", Text, nullable=False),
    Column("exposed", Boolean, nullable=False),
    Column("ordered", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

widget_workspaces = Table(
    "widget_workspaces",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("widget_ids", Text, nullable=False),
    Column("applied", Boolean, nullable=False),
    sqlite_autoincrement=True,
)
