"""Widgets, and the named sets of them that the tools call workspaces."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from memagen.store.tables import metadata

widgets = Table(
    "widgets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("spec", Text, nullable=False),
    Column("follows", Text, nullable=False),
    Column("exposed", Boolean, nullable=False),
    Column("ordered", Boolean, nullable=False),
    Column("created", Double, nullable=False),
)

widget_workspaces = Table(
    "widget_workspaces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("widget_ids", Text, nullable=False),
    Column("applied", Boolean, nullable=False),
)
