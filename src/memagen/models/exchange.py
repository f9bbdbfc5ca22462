"""One exchange with a model: a request in, a stream of typed events out."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from memagen.core.errors import MemagenError
from memagen.core.events import Notice, ReasoningDelta, TextDelta
from memagen.core.messages import Call, JsonObject, Message, Opaque, ToolSpec, Usage


@dataclass(frozen=True)
class Request:
    """`tools` are shown to the model. Calls to `unlisted` tools are recognised in its text as well.

    From one step to the next, the messages and specs that did not change are the same objects.
    `options` are further Chat Completions fields, such as `top_p`. Other protocols send those that they have.
    A `verbatim` reply's text is passed on unparsed, for a client that reads markup of its own.
    """

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    unlisted: Sequence[ToolSpec] = ()
    session: str = ""
    temperature: float | None = None
    max_output_tokens: int | None = None
    must_call: bool = False
    verbatim: bool = False
    options: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Unusable:
    """The model wrote something that cannot run or be shown. `advice` tells it what to do instead."""

    kind: Literal["cut_off", "malformed", "too_large", "invented_result", "drafted_in_reasoning"]
    advice: str


@dataclass(frozen=True)
class Done:
    """The last event of every reply. Its text's first `reasoned` characters turned out to be reasoning."""

    model: str
    finish: Literal["stop", "length"] = "stop"
    opaque: Opaque | None = None
    reasoned: int = 0


ReplyEvent: TypeAlias = TextDelta | ReasoningDelta | Call | Unusable | Notice | Usage | Done
"""A `Call` is complete, and has a unique id. Its name may be one that no tool has."""


@dataclass(frozen=True)
class Profile:
    """`overhead_tokens` is what the model's own layer adds to a request, such as a worked example."""

    context_window: int = 32_768
    sees_images: bool = False
    overhead_tokens: int = 0


class Model(Protocol):
    """A model or a pool, with its tool calls already recovered from whatever it wrote."""

    @property
    def name(self) -> str: ...

    async def profile(self) -> Profile: ...

    def stream(self, request: Request) -> AsyncGenerator[ReplyEvent]: ...


class ModelError(MemagenError):
    """A model could not answer."""


class ContextOverflowError(ModelError):
    """The provider says that the request is larger than the model's window."""
