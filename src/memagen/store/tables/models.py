"""What was learned about each model, and what was spent."""

from sqlalchemy import Column, Double, Index, Table, Text

from memagen.store.tables import metadata

model_quirks = Table(
    "model_quirks",
    metadata,
    Column("model", Text, primary_key=True),
    Column("quirk", Text, primary_key=True),
    Column("learned", Double, nullable=False),
)

# Apart from the event log, so that deleting a session does not give its spend back to the day's budget.
spend = Table(
    "spend",
    metadata,
    Column("day", Text, primary_key=True),
    Column("session", Text, primary_key=True),
    Column("cost", Double, nullable=False),
    Index("spend_by_session", "session"),
)
