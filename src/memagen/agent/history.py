"""The messages that a model is sent, folded from a session's events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from memagen.catalog.pages import PAGE_CHARS, READER, shown
from memagen.core.events import CallFinished, Compacted, Logged, ModelSaid, Noted, UserSaid
from memagen.core.messages import AssistantMessage, Call, Message, ResultMessage, UserMessage
from memagen.core.tokens import CHARS_PER_TOKEN, estimate

WORKSPACE = "workspace"
"""The topic of the one note that belongs in the system prompt instead of among the messages."""

MEMORY = "memory"
"""The topic of a note that is logged after the person's message and read before it."""

_ENVELOPE_TOKENS = 24
_IMAGE_TOKENS = 1_600
_STUB_CHARS = 160


@dataclass
class _Item:
    message: Message
    tokens: int
    event: Logged | None


class History:
    """Calls always stay paired with their results, whatever is erased, cut or summarised."""

    def __init__(self) -> None:
        self._items: list[_Item] = []
        self._waiting: dict[str, CallFinished | Call] = {}
        self._room = 0
        self.messages: list[Message] = []
        self.tokens = 0
        self.has_cuts = False

    @property
    def unanswered(self) -> list[Call]:
        return [call for call in self._waiting.values() if isinstance(call, Call)]

    @property
    def replies(self) -> int:
        return sum(isinstance(message, AssistantMessage) for message in self.messages)

    @property
    def lasting_tokens(self) -> int:
        return sum(self._items[index].tokens for index in self._lasting())

    def scale_to(self, room: int) -> None:
        """Says how many tokens the messages may take, so that no single part takes most of them."""
        self._room = room

    def apply(self, event: Logged) -> None:
        match event:
            case CallFinished() if event.call_id in self._waiting and not event.parent:
                self._waiting[event.call_id] = event
                if not self.unanswered:
                    self._close_reply()
            case UserSaid():
                self._say(UserMessage(event.text, event.images), event)
            case Noted() if event.topic == MEMORY:
                self._rebuild([*self._items[:-1], _item(UserMessage(event.text), event), *self._items[-1:]])
            case Noted() if event.topic != WORKSPACE:
                self._say(UserMessage(event.text), event)
            case ModelSaid() if event.text or event.calls:
                if not self._items:  # Many providers refuse a conversation that the model begins.
                    self._append(_item(UserMessage("[This message was erased.]"), None))
                self._say(AssistantMessage(event.text, event.calls, event.opaque), event)
                self._waiting = {call.id: call for call in event.calls}
            case Compacted():
                self._close_reply()
                self._compact(event)

    def stub(self, kept: int) -> None:
        """Shortens the results and long arguments of all but the latest replies."""
        start = self._start_of(kept)
        self._rebuild([*map(self._stubbed, self._items[:start]), *self._items[start:]])

    def cut_results(self, chars: int) -> None:
        self._rebuild([self._cut(item, chars) for item in self._items])

    def before(self, kept: int) -> Sequence[Message]:
        return self.messages[: self._start_of(kept)]

    def replies_within(self, tokens: int) -> int:
        """How many of the latest replies, with their results, cost no more than this."""
        replies = 0
        for item in reversed(self._items):
            tokens -= item.tokens
            if tokens < 0:
                break
            replies += isinstance(item.message, AssistantMessage)
        return replies

    def _say(self, message: Message, event: Logged) -> None:
        self._close_reply()
        self._append(_item(message, event))

    def _close_reply(self) -> None:
        """Adds the results in the order of their calls, in whatever order they finished."""
        waiting, self._waiting = self._waiting, {}
        chars = min(PAGE_CHARS, max(_STUB_CHARS, self._room * CHARS_PER_TOKEN // 2 // max(len(waiting), 1)))
        for id, result in waiting.items():
            if isinstance(result, Call):
                self._append(_item(ResultMessage(id, result.name, "[This result was erased.]"), None))
                continue
            text = self._shown(result, chars)
            self._append(
                _item(ResultMessage(id, result.tool, text, result.status != "ok", result.images), result)
            )

    def _shown(self, result: CallFinished, chars: int) -> str:
        self.has_cuts |= len(result.output) > chars
        return shown(result, chars)

    def _cut(self, item: _Item, chars: int) -> _Item:
        match item:
            case _Item(ResultMessage() as message, _, CallFinished() as result):
                cut = _item(replace(message, text=self._shown(result, chars)), result)
                return cut if cut.tokens < item.tokens else item
        return item

    def _stubbed(self, item: _Item) -> _Item:
        message = item.message
        if isinstance(message, ResultMessage) and isinstance(item.event, CallFinished):
            self.has_cuts = True
            note = f'… [Dropped to save room. {READER} with ref "{item.event.ref}" has it.]'
            message = replace(message, text=item.event.output[: _STUB_CHARS // 2] + note, images=())
        elif isinstance(message, AssistantMessage):
            calls = tuple(replace(call, arguments=_shortened(call.arguments)) for call in message.calls)
            message = replace(message, calls=calls)
        stub = _item(message, item.event)
        return stub if stub.tokens < item.tokens else item

    def _compact(self, event: Compacted) -> None:
        start = self._start_of(event.kept)
        summary = UserMessage(f"[A summary of the work so far. Go on from here.]\n{event.summary}")
        earlier = [self._items[index] for index in self._lasting() if index < start]
        self._rebuild([*earlier, _item(summary, event), *self._items[start:]])

    def _lasting(self) -> list[int]:
        """The person's words that no summary replaces: the latest, then the first, then all that fit."""
        said = [index for index, item in enumerate(self._items) if isinstance(item.event, UserSaid)]
        kept = said[-1:]
        room = self._room // 2 - sum(self._items[index].tokens for index in kept)
        for index in said[:-1][:1] + said[-2:0:-1]:
            if self._items[index].tokens <= room:
                kept.append(index)
                room -= self._items[index].tokens
        return sorted(kept)

    def _start_of(self, kept: int) -> int:
        """Where the latest `kept` replies begin. With none, that is after the last reply's results."""
        replies = [
            index for index, message in enumerate(self.messages) if isinstance(message, AssistantMessage)
        ]
        if kept and replies:
            return replies[-min(kept, len(replies))]
        spoken = [
            index for index, message in enumerate(self.messages) if not isinstance(message, UserMessage)
        ]
        return spoken[-1] + 1 if spoken else 0

    def _append(self, item: _Item) -> None:
        self._items.append(item)
        self.messages.append(item.message)
        self.tokens += item.tokens

    def _rebuild(self, items: list[_Item]) -> None:
        self._items = items
        self.messages = [item.message for item in items]
        self.tokens = sum(item.tokens for item in items)


def tokens_in(message: Message) -> int:
    tokens = estimate(message.text) + _ENVELOPE_TOKENS
    if not isinstance(message, AssistantMessage):
        return tokens + _IMAGE_TOKENS * len(message.images)
    for call in message.calls:
        tokens += estimate([call.name, call.arguments]) + _ENVELOPE_TOKENS
    return tokens + (estimate(message.opaque.data) if message.opaque else 0)


def _item(message: Message, event: Logged | None) -> _Item:
    return _Item(message, tokens_in(message), event)


def _shortened(value: Any) -> Any:
    match value:
        case str() if len(value) > _STUB_CHARS:
            return f"{value[: _STUB_CHARS // 2]}… [{len(value)} characters in all]"
        case dict():
            return {key: _shortened(each) for key, each in value.items()}
        case list():
            return [_shortened(each) for each in value]
    return value
