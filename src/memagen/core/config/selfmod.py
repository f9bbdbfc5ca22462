"""The settings of self-modification."""

from pydantic import Field, PositiveFloat, PositiveInt

from memagen.core.config.section import Section


class SelfmodSettings(Section):
    checkout: str | None = None
    tests: tuple[str, ...] = Field(("tests",), min_length=1)
    """The folders, files or test ids that a trial gives to pytest."""
    minutes: PositiveFloat = 60
    memory_mb: PositiveInt = 8192
