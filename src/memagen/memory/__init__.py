"""What the agent was told, what it tried, and what has since changed."""

from memagen.memory.api import Fact, Hit, Memory, Turn
from memagen.memory.nodes import Origin
from memagen.memory.walks import Limits

__all__ = ["Fact", "Hit", "Limits", "Memory", "Origin", "Turn"]
