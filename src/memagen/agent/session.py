"""A session's state: all of it is folded from its events, so a resumed session is like a live one."""

import json
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from memagen.agent.history import WORKSPACE, History
from memagen.agent.parts import Parts
from memagen.agent.prompt import read_instructions, system_prompt
from memagen.agent.summary import mechanical_summary, model_summary
from memagen.agent.window import Window
from memagen.catalog.context import Context
from memagen.catalog.offer import Offer
from memagen.core.errors import MemagenError
from memagen.core.events import (
    CallFinished,
    Event,
    Logged,
    ModelSaid,
    Noted,
    Notice,
    ReasoningDelta,
    TextDelta,
    ToolsOffered,
    UserSaid,
)
from memagen.core.messages import Call, Message, Usage, new_id
from memagen.core.seams import MaskedStream
from memagen.models.exchange import Model, Profile, Request
from memagen.safety.calls import Caller


class Session:
    def __init__(self, parts: Parts, caller: Caller, model: Model, listener: Callable[[Event], None]) -> None:
        self._parts = parts
        self._listener = listener
        self._masking: dict[type[TextDelta | ReasoningDelta], MaskedStream] = {}
        self._listing = ""
        self._instructions = ""
        self._system = ""
        self._profile = Profile()
        self.model = model
        self.offer = Offer(parts.catalog)
        self.history = History()
        self.window = Window(self.history, self.offer, self._summarise, self.record)
        self.context = Context(caller, parts.dispatcher, self.emit, self.offer)
        self.steering: deque[str] = deque()
        """What the person typed while the agent worked."""
        self.notes: Counter[str] = Counter()
        self.usage = Usage()
        self.has_begun = False

    @property
    def id(self) -> str:
        return self.context.caller.session

    async def prepare(self) -> None:
        """Takes in what may have changed between turns: the model, the catalog and the instructions."""
        parts = self._parts
        parts.catalog.refresh()
        self._profile = await self.model.profile()
        tokens = min(11_000, self._profile.context_window // 4)
        self._instructions = read_instructions(parts.home, self.context.workspace, tokens, parts.warn)
        self._write_prompt()

    def replay(self) -> None:
        for entry in self._parts.log.entries(self.id):
            self._apply(entry.event)
        self.offer.add(self.offer.sent)

    def record(self, event: Logged) -> None:
        while self._masking:
            kind, stream = self._masking.popitem()
            if rest := stream.close():
                self._listener(kind(rest))
        event = self._masked(event)
        self._parts.log.append(self.id, event)
        self._apply(event)
        self._listener(event)

    def emit(self, event: Event) -> None:
        """Shows an event. The dispatcher logs a call's result itself, and hands it over here."""
        match event:
            case CallFinished():
                self.history.apply(event)
            case TextDelta() | ReasoningDelta():
                kind = type(event)
                if kind not in self._masking:
                    self._masking[kind] = self._parts.scrubber.stream()
                event = kind(self._masking[kind].feed(event.text))
                if not event.text:
                    return
            case Notice():
                event = Notice(self._parts.scrubber.mask(event.text))
        self._listener(event)

    def close_calls(self, why: str) -> None:
        """Gives each call that has no result one that says so. None of them is run."""
        for call in self.history.unanswered:
            self.record(CallFinished(call.id, new_id(), call.name, call.arguments, "error", why))

    def take_steering(self) -> None:
        while self.steering:
            self.record(UserSaid(self.steering.popleft()))

    async def request(self) -> Request:
        # A refusal may have shown that the model needs its tools described, which takes room.
        if (profile := await self.model.profile()) != self._profile:
            self._profile = profile
            self.window.set(profile, self._system)
        await self.window.fit()
        if self.offer.names != self.offer.sent:
            self.record(ToolsOffered(self.offer.names))
        unlisted = self._parts.catalog.specs
        return Request(self._system, self.history.messages, self.offer.specs, unlisted, self._payer())

    async def dispatch(self, call: Call) -> CallFinished:
        return await self._parts.dispatcher.dispatch(call, self.context)

    def only_reads(self, name: str) -> bool:
        entry = self._parts.catalog.get(name)
        return entry is not None and entry.effect == "read"

    def waits(self, name: str) -> bool:
        entry = self._parts.catalog.get(name)
        return entry is not None and entry.tool.waits

    def _apply(self, event: Logged) -> None:
        self.history.apply(event)
        caller = self.context.caller
        match event:
            case UserSaid():
                self.has_begun = True
                # A subagent's task is its parent's writing, not the person's.
                (caller.exposure.model_wrote if caller.parent else caller.exposure.heard_person)(event.text)
            case ModelSaid():
                self.usage += event.usage
                arguments = (json.dumps(call.arguments, ensure_ascii=False) for call in event.calls)
                caller.exposure.model_wrote("\n".join([event.text, *arguments]))
            case CallFinished() if event.outside:
                caller.exposure.took_in(event.output, event.origin)
            case Noted():
                self.notes[event.topic] += 1
                if event.topic == WORKSPACE:
                    self._listing = event.text
                    self._write_prompt()
            case ToolsOffered():
                for name in set(event.names) - set(self.offer.sent):
                    if (entry := self._parts.catalog.get(name)) and entry.source.outside:
                        text = f"{entry.tool.description}\n{json.dumps(entry.tool.parameters)}"
                        caller.exposure.took_in(text, entry.source.origin)
                self.offer.sent = event.names

    def _write_prompt(self) -> None:
        today = date.fromtimestamp(self._parts.clock())
        self._system = system_prompt(today, self._listing, self._parts.catalog.sources, self._instructions)
        self.window.set(self._profile, self._system)

    def _masked(self, event: Logged) -> Logged:
        scrubber = self._parts.scrubber
        match event:
            case UserSaid() | Noted():
                return replace(event, text=scrubber.mask(event.text))
            case ModelSaid():
                made: list[Any] = [[call.name, call.arguments] for call in event.calls]
                text, reasoning, *written = scrubber.mask_json([event.text, event.reasoning, *made])
                calls = tuple(Call(call.id, *each) for call, each in zip(event.calls, written, strict=True))
                opaque = event.opaque and replace(event.opaque, data=scrubber.mask_json(event.opaque.data))
                return replace(event, text=text, reasoning=reasoning, calls=calls, opaque=opaque)
        return event

    def _payer(self) -> str:
        """A subagent spends from the budget of the session that began it."""
        caller = self.context.caller
        while caller.parent:
            caller = caller.parent
        return caller.session

    async def _summarise(self, messages: Sequence[Message], tokens: int) -> str:
        router = self._parts.router
        try:
            model = await router.role("summarizer") if router.has_role("summarizer") else self.model
            return self._parts.scrubber.mask(await model_summary(model, messages, tokens, self._payer()))
        except MemagenError as error:
            self.emit(Notice(f"The summary was made without a model. {error}"))
            return mechanical_summary(messages, tokens)
