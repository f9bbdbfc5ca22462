"""Makes clean events of one reply, wherever in it the model put its calls."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Final

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import AssistantMessage, Call, JsonObject, Opaque, new_id
from memagen.models.exchange import Done, ReplyEvent, Request, Unusable
from memagen.models.history import safe_name, safely_named
from memagen.models.wire import Finish, NativeCall
from memagen.parsing import Event, InventedResult, Reasoning, Rejected, Text, ToolCall, ToolCallParser
from memagen.parsing.arguments import Unreadable, coerce, read_arguments
from memagen.parsing.drafts import MAX_CALL_BYTES, Draft, Offer

_FOR_THE_DISPATCHER: Final = ("unknown_tool", "mistyped")
"""Faults that it may yet repair, since it knows the whole catalog and each tool's own coercer."""

_INVENTED = (
    "You wrote a tool's result yourself, so it was discarded with all that followed it. "
    "Only a tool can give a result: make the call, then wait."
)


class Reply:
    def __init__(self, model: str, request: Request) -> None:
        self._model = model
        self._request = request
        self._names = {safe_name(tool.name): tool.name for tool in request.tools}
        self._tools = [*map(safely_named, request.tools), *request.unlisted]
        self._parser = ToolCallParser(self._tools)
        self._offer = Offer(self._tools)
        self._thoughts: list[str] = []
        self._found: list[ToolCall | Rejected] = []
        self._invented = self._spoke = False
        self.length = 0

    def feed(self, delta: TextDelta | ReasoningDelta) -> Iterator[ReplyEvent]:
        self.length += len(delta.text)
        if self._request.verbatim:
            yield delta
        elif isinstance(delta, TextDelta):
            yield from self._shown(self._parser.feed(delta.text))
        else:
            self._thoughts.append(delta.text)
            yield delta

    def close(self, finish: Finish) -> tuple[list[ReplyEvent], Done]:
        events = list(self._shown(self._parser.close(cut_off=finish.cut_off)))
        extras: JsonObject = {}
        for native, found in self._merged(finish):
            if isinstance(found, Rejected) and found.reason not in _FOR_THE_DISPATCHER:
                events.append(Unusable(found.reason, found.message))
                continue
            call_id = native.id if native.id and native.id not in self._used_ids else new_id()
            self._used_ids.add(call_id)
            repairs = found.repairs if isinstance(found, ToolCall) else ()
            events.append(Call(call_id, self._names.get(found.name, found.name), found.arguments, repairs))
            if native.opaque:
                extras[call_id] = native.opaque
        if self._invented:
            events.append(Unusable("invented_result", _INVENTED))
        data = {**finish.opaque, "calls": extras} if extras else finish.opaque
        opaque = Opaque(self._model, data) if data else None
        return events, Done(
            self._model, "length" if finish.cut_off else "stop", opaque, self._parser.reasoned
        )

    @cached_property
    def _used_ids(self) -> set[str]:
        """Some servers number their calls from zero in every reply."""
        return {c.id for m in self._request.messages if isinstance(m, AssistantMessage) for c in m.calls}

    def _shown(self, events: Iterable[Event]) -> Iterator[ReplyEvent]:
        for event in events:
            match event:
                case Text(text):
                    self._spoke = self._spoke or bool(text.strip())
                    yield TextDelta(text)
                case Reasoning(text):
                    yield ReasoningDelta(text)
                case InventedResult():
                    self._invented = True
                case _:
                    self._found.append(event)

    def _merged(self, finish: Finish) -> list[tuple[NativeCall, ToolCall | Rejected]]:
        """Native calls, then those of the text that are no copy of one."""
        natives = [self._read(call, finish.cut_off and call is finish.calls[-1]) for call in finish.calls]
        written = [found for found in self._found if not (natives and _is_draft(found))]
        unmatched = list(range(len(natives)))
        for found in list(written):
            alike = [i for i in unmatched if self._name(natives[i].name) == self._name(found.name)]
            place = next((i for i in alike if self._is_copy(found, natives[i])), None)
            if place is None and isinstance(found, ToolCall):
                # The server saw that there was a call, and lost its arguments.
                place = next((i for i in alike if not natives[i].arguments), None)
            if place is not None:
                unmatched.remove(place)
                written.remove(found)
                if isinstance(found, ToolCall) and not natives[place].arguments:
                    natives[place] = found
        if not (natives or written or self._spoke):
            written = self._drafted()
        return [*zip(finish.calls, natives, strict=True), *((NativeCall(), found) for found in written)]

    def _read(self, call: NativeCall, last_before_cut: bool) -> ToolCall | Rejected:
        draft = Draft(call.name)
        if not call.name:
            return self._offer.judge(replace(draft, fault="malformed", detail="it names no tool"))
        if len(call.arguments) > MAX_CALL_BYTES:
            return self._offer.judge(replace(draft, fault="too_large"))
        if last_before_cut and not call.arguments.strip():
            return self._offer.judge(replace(draft, fault="cut_off"))
        try:
            return ToolCall(call.name, read_arguments(call.arguments))
        except Unreadable as fault:
            return self._offer.judge(replace(draft, fault=fault.reason, detail=str(fault)))

    def _name(self, written: str) -> str:
        tool = self._offer.find(written)
        return tool.name if tool else written

    def _is_copy(self, found: ToolCall | Rejected, native: ToolCall | Rejected) -> bool:
        tool = self._offer.find(native.name)
        arguments = coerce(native.arguments, tool)[0] if tool else native.arguments
        if isinstance(found, Rejected) and found.reason not in _FOR_THE_DISPATCHER:
            return all(arguments.get(name) == value for name, value in found.arguments.items())
        return found.arguments == arguments

    def _drafted(self) -> list[ToolCall | Rejected]:
        """Some providers put a real call into the reasoning field, and the turn then looks empty."""
        parser = ToolCallParser(self._tools)
        events = parser.feed("".join(self._thoughts)) + parser.close()
        calls = [event for event in events if isinstance(event, ToolCall | Rejected)]
        return [self._offer.judge(Draft(call.name, fault="drafted_in_reasoning")) for call in calls[-1:]]


def _is_draft(found: ToolCall | Rejected) -> bool:
    return isinstance(found, Rejected) and found.reason == "drafted_in_reasoning"
