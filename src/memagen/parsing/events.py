"""What the parser finds in a reply."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from memagen.core.messages import JsonObject

Reason: TypeAlias = Literal[
    "unknown_tool", "mistyped", "cut_off", "malformed", "too_large", "drafted_in_reasoning"
]


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Reasoning:
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A call to an offered tool. `written` is the name as the model wrote it."""

    name: str
    arguments: JsonObject
    repairs: tuple[str, ...] = field(default=(), compare=False)
    written: str = field(default="", compare=False)


@dataclass(frozen=True)
class InventedResult:
    """A result that the model wrote itself, with everything that it wrote afterwards."""

    text: str


@dataclass(frozen=True)
class Rejected:
    """A call that must not run: its name, the arguments that could be read, and what to tell the model."""

    name: str
    arguments: JsonObject
    reason: Reason
    message: str


Event: TypeAlias = Text | Reasoning | ToolCall | InventedResult | Rejected
