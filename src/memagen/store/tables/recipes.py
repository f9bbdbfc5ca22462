"""Recipes, their runs and schedules, and the processes that carry runs."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text

from memagen.store.tables import Serial, metadata

recipes = Table(
    "recipes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("current", Boolean, nullable=False),
    Column("routine", Text, nullable=False),
    # The description and schema of its tool, so that the catalog need not read the steps.
    Column("listing", Text, nullable=False),
    Column("added", Double, nullable=False),
)

# A run's id is also that of its session in the event log.
runs = Table(
    "recipe_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("recipe", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("job", Text, nullable=False),
    Column("schedule", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text, nullable=False),
    # The inbox requests that it waits for, between spaces.
    Column("requests", Text, nullable=False),
    Column("carrier", Text, nullable=False),
    # How often it has been taken up. Only the holder of the latest number may write to it.
    Column("leg", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Index("recipe_runs_by_status", "status"),
)

steps = Table(
    "recipe_steps",
    metadata,
    Column("run", Text, primary_key=True),
    Column("step", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("time", Double, nullable=False),
)

# What an unfinished run has taken in from outside, and what its models wrote, in order.
exposures = Table(
    "recipe_exposures",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Text, nullable=False),
    Column("content", Text, nullable=False),
    Index("recipe_exposures_by_run", "run"),
)

schedules = Table(
    "recipe_schedules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("zone", Text, nullable=False),
    Column("missed", Text, nullable=False),
    Column("due", Double, nullable=False),
)

carriers = Table(
    "recipe_carriers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("alive_until", Double, nullable=False),
)
