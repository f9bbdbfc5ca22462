"""Tool calls from text, in any dialect, with the name resolver and coercer that every door shares."""

from memagen.parsing.events import Event, InventedResult, Reasoning, Rejected, Text, ToolCall
from memagen.parsing.parser import ToolCallParser

__all__ = ["Event", "InventedResult", "Reasoning", "Rejected", "Text", "ToolCall", "ToolCallParser"]
