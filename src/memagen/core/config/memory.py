"""The settings of memory."""

from memagen.core.config.section import Section


class MemorySettings(Section):
    user: str = "me"
