"""What a protocol is given and what it gives back. A protocol knows no pools, parser or agent."""

import json
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import Call, Image, JsonObject, ResultMessage, ToolSpec, Usage

Quirk: TypeAlias = Literal[
    "no_tools",
    "no_images",
    "no_system_role",
    "no_user_after_tool",
    "no_stream_options",
    "no_temperature",
    "max_completion_tokens",
    "no_encrypted_reasoning",
    "short_ids",
]
TEXT_ONLY = frozenset[Quirk]({"no_tools", "no_images"})


@dataclass(eq=False)
class Turn:
    """All that one side says before the other answers. `opaque` is there only for the model that made it."""

    role: Literal["user", "assistant"]
    text: str
    images: tuple[Image, ...] = ()
    calls: tuple[Call, ...] = ()
    results: tuple[ResultMessage, ...] = ()
    opaque: JsonObject = field(default_factory=dict)
    encoded: bytes | None = None


@dataclass(frozen=True)
class Prompt:
    """Masked, with names and ids that the endpoint accepts."""

    system: str
    turns: Sequence[Turn]
    tools: Sequence[ToolSpec] = ()
    temperature: float | None = None
    max_output_tokens: int | None = None
    context_window: int = 0
    quirks: frozenset[Quirk] = frozenset()
    must_call: bool = False
    options: JsonObject = field(default_factory=dict)

    def options_as(self, *same: str, **renamed: str) -> JsonObject:
        """The options that a protocol has, under its own names. There, `stop` is always a list."""
        names = {name: name for name in same} | renamed
        return {
            names[name]: [value] if name == "stop" and isinstance(value, str) else value
            for name, value in self.options.items()
            if name in names
        }


@dataclass
class NativeCall:
    """A call as the endpoint gave it. Its `opaque` comes back in a turn's, under "calls" and the id."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    opaque: Any = None


@dataclass(frozen=True)
class Finish:
    """The last event of a whole reply. `cache_writes` counts the input tokens put into a paid cache."""

    usage: Usage = field(default_factory=Usage)
    calls: Sequence[NativeCall] = ()
    cut_off: bool = False
    opaque: JsonObject = field(default_factory=dict)
    cache_writes: int = 0


WireEvent: TypeAlias = TextDelta | ReasoningDelta | Finish


@dataclass(frozen=True)
class Facts:
    """What an endpoint tells about a model without being asked to run it."""

    context_window: int | None = None
    quirks: frozenset[Quirk] = frozenset()


class Wire(Protocol):
    def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        """A reply that breaks off raises, or ends without its `Finish`."""
        ...

    async def facts(self) -> Facts: ...

    async def models(self) -> list[str]: ...


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def to_bytes(value: Any) -> bytes:
    # A file name that is not UTF-8 leaves lone surrogates, which servers refuse even when escaped.
    return to_json(value).encode(errors="replace")


def encode_body(
    fields: JsonObject,
    key: str,
    turns: Iterable[Turn],
    encode: Callable[[Turn], list[JsonObject]],
    before: Sequence[JsonObject] = (),
    after: Sequence[JsonObject] = (),
) -> bytes:
    """A JSON body with the fields that are set, and the turns under `key`. Each turn is encoded once."""
    items = [to_bytes(item) for item in before]
    for turn in turns:
        if turn.encoded is None:
            turn.encoded = to_bytes(encode(turn))[1:-1]
        items.append(turn.encoded)
    items += map(to_bytes, after)
    head = to_bytes({**present(fields), key: []})
    return b"".join((head[:-2], b",".join(filter(None, items)), b"]}"))


def present(fields: JsonObject) -> JsonObject:
    """Only what is set, since servers refuse fields that they do not know, even when empty."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def arguments_text(arguments: Any) -> str:
    """Servers give arguments as JSON text, as an object or not at all."""
    return arguments if isinstance(arguments, str) else "" if arguments is None else to_json(arguments)


def extend(holder: JsonObject, key: str, more: str) -> None:
    """Adds a fragment to a text. Python copies the whole text each time, unless nothing else holds it."""
    text = holder.pop(key, None) or ""
    text += more
    holder[key] = text


def count(tokens: Any) -> int:
    """A reply is worth more than its count, so one that is missing or no number is zero."""
    return int(tokens) if isinstance(tokens, int | float) and 0 < tokens < 2**53 else 0


def well_typed(event: WireEvent) -> WireEvent:
    """An endpoint may send any JSON value where its protocol has text."""
    if isinstance(event, Finish):
        texts = [text for call in event.calls for text in (call.id, call.name, call.arguments)]
    else:
        texts = [event.text]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("The reply has another value in place of text.")
    return event


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"
