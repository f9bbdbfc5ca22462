"""A conversation as a model sees it, in no provider's format."""

import secrets
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]

_ALPHABET = string.ascii_letters + string.digits


def new_id() -> str:
    """Nine random letters and digits: the one form of call id that every provider accepts."""
    number = secrets.randbits(96)
    return "".join(_ALPHABET[number // 62**place % 62] for place in range(9))


@dataclass(frozen=True)
class ToolSpec:
    """What a model is told about a tool. The last three fields only guide the repair of its calls."""

    name: str
    description: str
    parameters: JsonObject
    aliases: tuple[str, ...] = ()
    parameter_aliases: Mapping[str, str] = field(default_factory=dict)
    destructive: bool = False


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: JsonObject
    repairs: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Opaque:
    """Provider data, such as thinking signatures, that goes back only to the model that made it."""

    model: str
    data: JsonObject


@dataclass(frozen=True)
class Usage:
    """Tokens and their price. `input_tokens` includes the cached ones."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cost + other.cost,
        )


@dataclass(frozen=True)
class UserMessage:
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    calls: tuple[Call, ...] = ()
    opaque: Opaque | None = None


@dataclass(frozen=True)
class ResultMessage:
    call_id: str
    name: str
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()


Message: TypeAlias = UserMessage | AssistantMessage | ResultMessage
