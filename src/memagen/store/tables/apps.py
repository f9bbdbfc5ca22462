"""The scanned apps that the person added, and the runs of UI scripts."""

from sqlalchemy import Column, Float, Table, Text

from memagen.store.tables import metadata

# `app` holds JSON, and `stamp` is new whenever it is.
apps = Table(
    "apps",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("app", Text, nullable=False),
)

# What each step gave is in the event log, under `session`. `variables` holds JSON.
script_runs = Table(
    "script_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("app", Text, nullable=False, index=True),
    Column("goal", Text, nullable=False),
    Column("script", Text, nullable=False),
    Column("variables", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("started", Float, nullable=False),
)
