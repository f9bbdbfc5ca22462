"""The types that every tool surface shares: a tool, its result and the source that it comes from."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeAlias

from memagen.core.errors import MemagenError
from memagen.core.events import CallFinished
from memagen.core.messages import Image, JsonObject

if TYPE_CHECKING:
    from memagen.catalog.context import Context
    from memagen.safety.calls import Effect, Need


class ToolError(MemagenError):
    """A failure that the model reads as the call's result, so it says what to do next."""


@dataclass(frozen=True)
class ToolResult:
    """`text` is for the model and `details` for a UI. `outside` marks content that others wrote."""

    text: str
    failed: bool = False
    details: JsonObject = field(default_factory=dict)
    images: tuple[Image, ...] = ()
    outside: bool = False
    refused: bool = False
    """It failed because the gate refused a call that this tool made."""
    relays: str = ""
    """The origin of the outside content, when the tool only passes on another source's."""


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    parameters: JsonObject
    run: Callable[[JsonObject, "Context"], Awaitable[ToolResult]]
    effect: "Effect" = "write"
    needs: Callable[[JsonObject, "Context"], Sequence["Need"]] | None = None
    """Has no effect of its own. When it is absent or gives nothing, the call needs only its `tool_call`."""
    preview: Callable[[JsonObject, "Context"], str] | None = None
    """What the person is shown when asked. By default, the arguments."""
    advice: Callable[[JsonObject, "Context"], str] | None = None
    """What to try next, added to a denial."""
    repeatable: bool = False
    """Running it twice does no harm."""
    waits: bool = False
    """It waits or polls, so the same result again is no sign of a loop."""
    always: bool = False
    """Offered without a search."""
    unasked: bool = False
    """Needs no grant, having no effect of its own. Believed only of tools that Memagen itself makes."""
    aliases: tuple[str, ...] = ()
    """What other harnesses call this tool."""
    parameter_aliases: Mapping[str, str] = field(default_factory=dict)
    coerce: Callable[[JsonObject, Sequence[CallFinished]], JsonObject] | None = None
    """A pure repair of the arguments, which may read the session's latest results."""
    survey: Callable[[JsonObject, "Context"], Awaitable[object]] | None = None
    """Finds the call's target before the gate, with no effect. Its answer becomes `Context.surveyed`."""
    function: Callable[..., Any] | None = None
    """The function under `@tool`."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """A decorated function stays an ordinary function to the program that wrote it."""
        if self.function is None:
            raise TypeError(f"{self.name} was not made from a function")
        return self.function(*arguments, **keywords)


class Precedence(IntEnum):
    """Of two tools with one name, the one whose source comes first here keeps it."""

    BUILT_IN = 0
    PYTHON = 1
    PLUGIN = 2
    DESKTOP = 3
    MCP = 4
    MACRO = 5
    WEB = 6
    APP = 7


@dataclass(frozen=True, eq=False)
class Source:
    """`origin` is the tag in `origin__name`. `label` names the source in the prompt, and defaults to it."""

    origin: str
    precedence: Precedence
    tools: Sequence[Tool]
    label: str = ""
    outside: bool = False
    """Others wrote the descriptions of these tools, so reading them is taking in outside content."""


Supplier: TypeAlias = Callable[[], Sequence[Source]]
"""Gives its current sources. It is asked often, and gives the same objects until something changes."""


def built_in(label: str, *tools: Tool) -> Supplier:
    sources = (Source("builtin", Precedence.BUILT_IN, tools, label),)
    return lambda: sources
