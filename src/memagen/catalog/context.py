"""What a tool may know about the session that calls it."""

from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from memagen.core.events import CallFinished, Event
from memagen.core.messages import Call, JsonObject, new_id
from memagen.safety.calls import Caller, Lease

if TYPE_CHECKING:
    from memagen.catalog.dispatch import Dispatcher
    from memagen.catalog.offer import Offer


class Closable(Protocol):
    def aclose(self) -> Awaitable[None]: ...


Resource = TypeVar("Resource", bound=Closable)


class Resources:
    """Things that live as long as a session, such as background jobs or a browser."""

    def __init__(self) -> None:
        self._open: dict[type[Any], Any] = {}
        self._closing = AsyncExitStack()

    def get(self, kind: type[Resource], make: Callable[[], Resource]) -> Resource:
        """The session's one resource of this kind, made on first use."""
        if kind not in self._open:
            self._open[kind] = make()
            self._closing.push_async_callback(self._open[kind].aclose)
        resource: Resource = self._open[kind]
        return resource

    def lend(self, resource: object) -> None:
        """Lets tools find something that its owner will close."""
        self._open[type(resource)] = resource

    def find(self, kind: type[Resource]) -> Resource | None:
        return self._open.get(kind)

    async def aclose(self) -> None:
        self._open.clear()
        await self._closing.aclose()


@dataclass(frozen=True)
class Context:
    """A door makes one for a session. The dispatcher gives each call a copy, with its `ref` and `lease`."""

    caller: Caller
    dispatcher: "Dispatcher"
    emit: Callable[[Event], None] = lambda event: None
    """Shows an event live."""
    offer: "Offer | None" = None
    """The tools shown to the model. Only Memagen's own loop has one."""
    turn: str = field(default_factory=new_id)
    """Names the person's current turn, which is the unit of undo."""
    resources: Resources = field(default_factory=Resources)
    earlier: deque[CallFinished] = field(default_factory=lambda: deque(maxlen=20))
    ref: str = ""
    lease: Lease | None = None
    surveyed: object = None
    """What the tool's `survey` found. It is None when the call is only foreseen, or Memagen is stopped."""
    for_a_step: bool = False
    """The result is a value for later steps, which cannot ask for more: it must be whole, with no notes."""

    @property
    def workspace(self) -> Path:
        return self.caller.workspace

    async def call(self, name: str, arguments: JsonObject, *, chosen_by_person: bool = False) -> CallFinished:
        """Makes a call of its own, which passes the gate like any other."""
        call = Call(new_id(), name, arguments)
        return await self.dispatcher.dispatch(call, self, chosen_by_person=chosen_by_person)
