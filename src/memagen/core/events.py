"""What happens in a session. The class and field names of a `Logged` event are a stored format."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from memagen.core.messages import Call, Image, JsonObject, Opaque, Usage

Status: TypeAlias = Literal["ok", "error", "denied"]
Ending: TypeAlias = Literal["answered", "step_limit", "looping", "interrupted", "failed"]


@dataclass(frozen=True)
class UserSaid:
    """A message that the person wrote."""

    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Noted:
    """Text that Memagen adds for the model alone, such as recalled memory or a correction."""

    topic: str
    text: str


@dataclass(frozen=True)
class ModelSaid:
    """One whole reply of a model."""

    model: str
    text: str
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    opaque: Opaque | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class CallFinished:
    """A call as it was run after its repairs, and its whole result.

    `ref` is the unguessable handle by which the result is read in pages. `parent` is the `ref`
    of the call that made this one, as a macro makes its steps.
    """

    call_id: str
    ref: str
    tool: str
    arguments: JsonObject
    status: Status
    output: str
    origin: str = ""
    effect: str = ""
    details: JsonObject = field(default_factory=dict)
    images: tuple[Image, ...] = ()
    outside: bool = False
    repairs: tuple[str, ...] = ()
    parent: str = ""


@dataclass(frozen=True)
class ToolsOffered:
    """The whole list of tools that the model is shown from here on."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Compacted:
    """From here on, a summary stands for all but the model's latest `kept` replies and their results."""

    summary: str
    kept: int


@dataclass(frozen=True)
class TurnEnded:
    """`reason` says why a turn ended with no answer. An answer is the last `ModelSaid` before this."""

    ending: Ending
    reason: str = ""


@dataclass(frozen=True)
class Redacted:
    """The tombstone of an event that the person erased."""


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True)
class CallStarted:
    """A call has passed the gate."""

    call_id: str
    tool: str
    arguments: JsonObject
    parent: str = ""


@dataclass(frozen=True)
class Notice:
    """A warning for the person, which the model does not see."""

    text: str


Logged: TypeAlias = (
    UserSaid | Noted | ModelSaid | CallFinished | ToolsOffered | Compacted | TurnEnded | Redacted
)
Event: TypeAlias = Logged | TextDelta | ReasoningDelta | CallStarted | Notice
