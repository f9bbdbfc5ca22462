"""Turns a conversation into what one model may be sent, reworking only what is new at each step."""

import hashlib
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memagen.core.messages import AssistantMessage, Call, Message, ResultMessage, ToolSpec, UserMessage
from memagen.core.seams import Masker
from memagen.models.text_mode import as_text
from memagen.models.wire import Quirk, Turn

_UNSEEN = "[An image is left out here, because this model cannot see images.]"
_SESSIONS_KEPT = 16
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
_SHORT_ID = re.compile(r"[a-zA-Z0-9]{9}")


@dataclass(frozen=True)
class _Made:
    """A turn, the messages that it came from, and all its text for the masker to look through."""

    sources: list[Message]
    turn: Turn
    text: str


class History:
    def __init__(self, model: str, masker: Masker, quirks: frozenset[Quirk]) -> None:
        self.quirks = quirks
        self._model = model
        self._masker = masker
        self._sessions: dict[str, dict[int, _Made]] = {}

    def turns(self, session: str, messages: Sequence[Message]) -> list[Turn]:
        before = self._sessions.pop(session, {})
        # A value may have entered the vault since these turns were masked.
        sent = "\n".join([made.text for made in before.values()])
        if self._masker.mask(sent) != sent:
            before = {}
        now: dict[int, _Made] = {}
        turns = []
        for sources in _sides(messages):
            made = before.get(id(sources[0]))
            if not (
                made and len(made.sources) == len(sources) and all(map(operator.is_, made.sources, sources))
            ):
                made = self._make(sources)
            now[id(sources[0])] = made
            turns.append(made.turn)
        self._sessions[session] = now
        if len(self._sessions) > _SESSIONS_KEPT:
            del self._sessions[next(iter(self._sessions))]
        return turns

    def tools(self, tools: Sequence[ToolSpec]) -> list[ToolSpec]:
        described = "\n".join(_strings([[tool.description, tool.parameters] for tool in tools]))
        if self._masker.mask(described) != described:
            tools = [ToolSpec(t.name, self._masked(t.description), self._masked(t.parameters)) for t in tools]
        return [safely_named(tool) for tool in tools]

    def _make(self, sources: list[Message]) -> _Made:
        replies = [message for message in sources if isinstance(message, AssistantMessage)]
        turn = self._assistant(replies) if replies else self._user(sources)
        calls = [[call.name, call.arguments] for call in turn.calls]
        text = "\n".join(_strings([turn.text, calls, [result.text for result in turn.results], turn.opaque]))
        return _Made(sources, as_text(turn) if "no_tools" in self.quirks else turn, text)

    def _assistant(self, replies: list[AssistantMessage]) -> Turn:
        calls = tuple(
            Call(self._id(call.id), safe_name(self._masked(call.name)), self._masked(call.arguments))
            for reply in replies
            for call in reply.calls
        )
        opaque = replies[-1].opaque
        data = opaque.data if opaque and opaque.model == self._model else {}
        if "calls" in data:
            data = {**data, "calls": {self._id(name): extra for name, extra in data["calls"].items()}}
        # Signed data cannot be edited, so what holds a secret is left out whole.
        if self._masked(data) != data:
            data = {}
        text = self._masked("\n\n".join(reply.text for reply in replies if reply.text))
        return Turn("assistant", text, calls=calls, opaque=data)

    def _user(self, sources: list[Message]) -> Turn:
        said, results, images = [], [], []
        for message in sources:
            assert not isinstance(message, AssistantMessage)
            text = self._masked(message.text)
            if "no_images" not in self.quirks:
                images += message.images
            elif message.images:
                text = f"{text}\n{_UNSEEN}".lstrip()
            if isinstance(message, UserMessage):
                said.append(text)
            else:
                name = safe_name(self._masked(message.name))
                results.append(ResultMessage(self._id(message.call_id), name, text, message.failed))
        return Turn("user", "\n\n".join(filter(None, said)), tuple(images), results=tuple(results))

    def _id(self, call_id: str) -> str:
        accepted = _SHORT_ID if "short_ids" in self.quirks else _ID
        return call_id if accepted.fullmatch(call_id) else _digest(call_id)

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._masker.mask(value)
        if isinstance(value, dict):
            return {self._masked(key): self._masked(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._masked(member) for member in value]
        masked = self._masker.mask(str(value))  # A PIN may be written as a number.
        return value if masked == str(value) else masked


def safe_name(name: str) -> str:
    """A name that every provider accepts. The digest keeps two names from becoming one."""
    if _NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-zA-Z0-9_-]', '_', name)[:54]}_{_digest(name)}"


def safely_named(tool: ToolSpec) -> ToolSpec:
    return tool if _NAME.fullmatch(tool.name) else replace(tool, name=safe_name(tool.name))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:9]


def _sides(messages: Sequence[Message]) -> list[list[Message]]:
    """Runs of messages from one side, since many chat templates demand that the sides alternate."""
    sides: list[list[Message]] = []
    last = None
    for message in messages:
        replying = isinstance(message, AssistantMessage)
        if isinstance(message, AssistantMessage) and not (message.calls or message.text.strip()):
            continue
        if replying is last:
            sides[-1].append(message)
        else:
            sides.append([message])
        last = replying
    return sides


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(member)
    else:
        yield str(value)
