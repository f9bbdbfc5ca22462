"""Turns a conversation into what one model may be sent, reworking only what is new at each step."""

import hashlib
import operator
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeVar

from memagen.core.messages import AssistantMessage, Call, Message, ResultMessage, ToolSpec, UserMessage
from memagen.core.seams import Masker
from memagen.models.progress import outstanding
from memagen.models.text_mode import as_text
from memagen.models.wire import Quirk, Turn

_UNSEEN = "[An image is left out here, because this model cannot see images.]"
_REMINDED_FOR = 9
"""Messages after a request. A model that works on for longer needs no reminding."""
_SESSIONS_KEPT = 16
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
_SHORT_ID = re.compile(r"[a-zA-Z0-9]{9}")

_Named = TypeVar("_Named", ToolSpec, Call, ResultMessage)


@dataclass
class _Sent:
    """A session's last request. For each turn: where its messages start, and all its text."""

    messages: Sequence[Message] = ()
    turns: list[Turn] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def keep_prefix_of(self, messages: Sequence[Message]) -> int:
        """Drops the turns that changed or may go on, and says at which message to resume."""
        same = [*map(operator.is_, self.messages, messages), False].index(False)
        kept = max(0, bisect_left(self.starts, same) - 1)
        resume = self.starts[kept] if kept else 0
        del self.turns[kept:], self.starts[kept:], self.texts[kept:]
        self.messages = tuple(messages)
        return resume


class History:
    def __init__(self, model: str, masker: Masker, quirks: frozenset[Quirk]) -> None:
        self.quirks = quirks
        self._model = model
        self._masker = masker
        self._sessions: dict[str, _Sent] = {}
        self._tools: Sequence[ToolSpec] = ()
        self._tools_text = ""

    def turns(self, session: str, messages: Sequence[Message]) -> list[Turn]:
        sent = self._sessions.pop(session, None) or _Sent()
        self._extend(sent, messages)
        # All of it is looked through again, since a value may have entered the vault after it was said.
        if self._holds_secret("\n".join(sent.texts)):
            for place, text in enumerate(sent.texts):
                if self._holds_secret(text):
                    end = sent.starts[place + 1] if place + 1 < len(sent.starts) else None
                    turn = self._masked_turn(self._turn(messages[sent.starts[place] : end]))
                    sent.turns[place], sent.texts[place] = self._fitted(turn), _text_of(turn)
        self._sessions[session] = sent
        if len(self._sessions) > _SESSIONS_KEPT:
            del self._sessions[next(iter(self._sessions))]
        return list(sent.turns)

    def tools(self, tools: Sequence[ToolSpec]) -> list[ToolSpec]:
        if len(tools) != len(self._tools) or not all(map(operator.is_, tools, self._tools)):
            self._tools = tuple(tools)
            self._tools_text = "\n".join(_strings([[tool.description, tool.parameters] for tool in tools]))
        if self._holds_secret(self._tools_text):
            tools = [ToolSpec(t.name, self.masked(t.description), self.masked(t.parameters)) for t in tools]
        return [safely_named(tool) for tool in tools]

    def _extend(self, sent: _Sent, messages: Sequence[Message]) -> None:
        starts = _side_starts(messages, sent.keep_prefix_of(messages))
        for start, end in pairwise([*starts, len(messages)]):
            turn = self._turn(messages[start:end])
            if "no_tools" in self.quirks and turn.results and not turn.text:
                turn = replace(turn, text=outstanding(messages[max(0, end - _REMINDED_FOR) : end]))
            sent.turns.append(self._fitted(turn))
            sent.starts.append(start)
            sent.texts.append(_text_of(turn))

    def _turn(self, side: Sequence[Message]) -> Turn:
        if not isinstance(side[0], AssistantMessage):
            return self._user([message for message in side if not isinstance(message, AssistantMessage)])
        replies = [
            message for message in side if isinstance(message, AssistantMessage) and not _is_empty(message)
        ]
        opaque = replies[-1].opaque
        data = opaque.data if opaque and opaque.model == self._model else {}
        if "calls" in data:
            data = {**data, "calls": {self._id(name): extra for name, extra in data["calls"].items()}}
        calls = tuple(Call(self._id(c.id), c.name, c.arguments) for reply in replies for c in reply.calls)
        return Turn("assistant", "\n\n".join(r.text for r in replies if r.text), calls=calls, opaque=data)

    def _user(self, side: list[UserMessage | ResultMessage]) -> Turn:
        said, results = [], []
        blind = "no_images" in self.quirks
        for message in side:
            text = f"{message.text}\n{_UNSEEN}" if blind and message.images else message.text
            if isinstance(message, UserMessage):
                said.append(text)
            else:
                results.append(ResultMessage(self._id(message.call_id), message.name, text, message.failed))
        images = () if blind else tuple(image for message in side for image in message.images)
        return Turn("user", "\n\n".join(filter(None, said)), images, results=tuple(results))

    def _fitted(self, turn: Turn) -> Turn:
        calls = tuple(map(safely_named, turn.calls))
        named = replace(turn, calls=calls, results=tuple(map(safely_named, turn.results)))
        return as_text(named) if "no_tools" in self.quirks else named

    def _masked_turn(self, turn: Turn) -> Turn:
        mask = self.masked
        return replace(
            turn,
            text=mask(turn.text),
            calls=tuple(Call(call.id, mask(call.name), mask(call.arguments)) for call in turn.calls),
            results=tuple(replace(r, name=mask(r.name), text=mask(r.text)) for r in turn.results),
            # Signed data cannot be edited, so what holds a secret is left out whole.
            opaque=turn.opaque if mask(turn.opaque) == turn.opaque else {},
        )

    def _holds_secret(self, text: str) -> bool:
        return self._masker.mask(text) != text

    def _id(self, call_id: str) -> str:
        accepted = _SHORT_ID if "short_ids" in self.quirks else _ID
        return call_id if accepted.fullmatch(call_id) else _digest(call_id)

    def masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._masker.mask(value)
        if isinstance(value, dict):
            return {self.masked(key): self.masked(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.masked(member) for member in value]
        masked = self._masker.mask(str(value))  # A PIN may be written as a number.
        return value if masked == str(value) else masked


def safe_name(name: str) -> str:
    """A name that every provider accepts. The digest keeps two names from becoming one."""
    if _NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-zA-Z0-9_-]', '_', name)[:54]}_{_digest(name)}"


def safely_named(named: _Named) -> _Named:
    return named if _NAME.fullmatch(named.name) else replace(named, name=safe_name(named.name))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:9]


def _side_starts(messages: Sequence[Message], resume: int) -> list[int]:
    """Where the speaking side changes. Many chat templates demand that the sides alternate."""
    starts, last = [], None
    for place, message in enumerate(messages[resume:], resume):
        replying = isinstance(message, AssistantMessage)
        if replying is not last and not _is_empty(message):
            starts.append(place)
            last = replying
    return starts


def _is_empty(message: Message) -> bool:
    return isinstance(message, AssistantMessage) and not (message.calls or message.text.strip())


def _text_of(turn: Turn) -> str:
    calls = [[call.name, call.arguments] for call in turn.calls]
    return "\n".join(_strings([turn.text, calls, [[r.name, r.text] for r in turn.results], turn.opaque]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(member)
    else:
        yield str(value)
