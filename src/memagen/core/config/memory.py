"""The settings of memory."""

from pydantic import Field, NonNegativeInt, PositiveFloat

from memagen.core.config.section import Section


class MemorySettings(Section):
    """`user` keeps apart the memories of people who share a database."""

    user: str = Field(default="me", min_length=1)
    auto_recall: bool = True
    idle_minutes: PositiveFloat = 5
    stale_days: PositiveFloat = 30
    dream_tokens_per_day: NonNegativeInt = 50_000
