"""A conversation as a door holds it: a message goes in, events come out, and a result is returned."""

import fnmatch
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from memagen.agent.history import MEMORY, WORKSPACE, tokens_in
from memagen.agent.loop import Steps, run_turn
from memagen.agent.parts import Parts
from memagen.agent.prompt import LISTING_CHARS
from memagen.agent.session import Session
from memagen.agent.summoning import summon
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished, Ending, Event, ModelSaid, Noted, Notice, TurnEnded, UserSaid
from memagen.core.messages import Image, Usage, UserMessage, new_id
from memagen.models.exchange import Model
from memagen.safety.calls import Caller
from memagen.store.sessions import SessionKind
from memagen.tools.files import workspace_listing

_UNKNOWN = "Outcome unknown: Memagen stopped before this call had a result. It was not run again."
_NOT_RUN = "This call was not run, since the turn ended first."
_KEPT_CHARS = 500


@dataclass(frozen=True)
class RunResult:
    """What one turn came to. `reason` says why, when the `ending` is not "answered"."""

    session: str
    answer: str = ""
    calls: tuple[CallFinished, ...] = ()
    usage: Usage = field(default_factory=Usage)
    ending: Ending = "answered"
    reason: str = ""


class Conversation:
    def __init__(self, parts: Parts, caller: Caller, model: Model, listener: Callable[[Event], None]) -> None:
        self._parts = parts
        self._listener = listener
        self._said: deque[str] = deque(maxlen=3)
        self._result = RunResult(caller.session)
        self._calls: dict[str, CallFinished | None] = {}
        self.steps = Steps(0)
        self.session = Session(parts, caller, model, self._observe)
        self.session.context.resources.lend(self)

    @classmethod
    async def open(
        cls,
        parts: Parts,
        caller: Caller,
        model: Model,
        listener: Callable[[Event], None] = lambda event: None,
    ) -> Self:
        """Resumes the caller's session, or is ready to begin it. Only a message stores anything."""
        conversation = cls(parts, caller, model, listener)
        await conversation.session.prepare()
        conversation.session.replay()
        conversation._summon()
        return conversation

    async def send(
        self,
        text: str,
        images: Sequence[Image] = (),
        files: Mapping[str, str] | None = None,
        *,
        steps: Steps | None = None,
    ) -> RunResult:
        """Runs one turn. Cancelling it, or a failure, leaves a history that can be continued."""
        session = self.session
        if not text.strip():
            raise UsageError("The message is empty. Say what the agent should do.")
        self.steps = steps or Steps(self._parts.config.max_steps)
        await self._begin_turn(UserSaid(text, tuple(images)), files or {})
        ended = TurnEnded("interrupted", "The person interrupted the turn.")
        try:
            await self._recall(text)
            ended = await run_turn(session, self.steps)
        except Exception as error:
            ended = TurnEnded("failed", self._parts.scrubber.mask(str(error)))
            raise
        finally:
            session.close_calls(_NOT_RUN if ended.ending == "interrupted" else _UNKNOWN)
            session.record(ended)
        return self._result

    @property
    def result(self) -> RunResult:
        """What the latest turn came to, also when it failed."""
        return self._result

    def whole_result(self) -> RunResult:
        """`result` with the long outputs and the images of its calls, which only the log holds on to."""
        log, result = self._parts.log, self._result
        calls = (call if call.output else log.result(call.ref) or call for call in result.calls)
        return replace(result, calls=tuple(calls))

    def steer(self, text: str) -> None:
        """Adds a message to the running turn, at its next step."""
        self.session.steering.append(text)

    def tell(self, topic: str, text: str) -> None:
        """Tells the model of something that happened between turns."""
        if self.session.has_begun:
            self.session.record(Noted(topic, text))

    def spend(self, usage: Usage) -> None:
        """Counts a subagent's tokens as this turn's."""
        self._result = replace(self._result, usage=self._result.usage + usage)

    async def compact(self) -> None:
        await self.session.window.compact(0)

    async def aclose(self) -> None:
        await self.session.context.resources.aclose()

    async def _begin_turn(self, said: UserSaid, files: Mapping[str, str]) -> None:
        parts, session = self._parts, self.session
        caller = session.context.caller
        if session.has_begun:
            await session.prepare()
        self._said.appendleft(said.text)
        self._summon()
        attached = "".join(f"[The user attached {name}:]\n{text}\n" for name, text in files.items())
        tokens = tokens_in(UserMessage(attached + said.text, said.images))
        if tokens > session.window.room * 4 // 5:
            raise session.window.too_large("The message", tokens * 5 // 4)

        if not session.has_begun:
            title = " ".join(parts.scrubber.mask(said.text).split())[:80]
            parts.log.begin(session.id, _kind(caller), caller.workspace, title)
            session.record(Noted(WORKSPACE, workspace_listing(caller.workspace, LISTING_CHARS, parts.home)))
        session.close_calls(_UNKNOWN)
        if not caller.parent:
            session.context = replace(session.context, turn=new_id())
        self._result = RunResult(session.id)
        if attached:
            session.record(Noted("attachment", attached))
        session.record(said)
        if said.images and not (await session.model.profile()).sees_images:
            session.emit(Notice(f"{session.model.name} cannot see images, so it is only told of them."))

    async def _recall(self, text: str) -> None:
        caller, memory = self.session.context.caller, self._parts.memory
        if memory and not (caller.parent or caller.background):
            recalled = await memory.recall_aside(text, caller.workspace, caller.session)
            if recalled:
                self.session.record(Noted(MEMORY, recalled))

    def _summon(self) -> None:
        offer, catalog, only = self.session.offer, self._parts.catalog, self.session.context.caller.only
        if "*" in only:
            summon(offer, catalog, self._parts.finder, self._said)
        else:
            offer.next_turn()
            names = [entry.name for entry in catalog.entries]
            offer.add((name for pattern in only for name in fnmatch.filter(names, pattern)), keep=True)
        offer.fit(self.session.window.size * 2 // 5)

    def _observe(self, event: Event) -> None:
        result = self._result
        match event:
            case ModelSaid():
                self._result = replace(result, answer=event.text, usage=result.usage + event.usage)
                self._calls = dict.fromkeys(call.id for call in event.calls)
            case TurnEnded():
                self._result = replace(result, ending=event.ending, reason=event.reason)
            case CallFinished() if event.call_id in self._calls and not event.parent:
                # Reads finish in any order, and are reported in the order of their calls.
                self._calls[event.call_id] = _light(event)
                if all(self._calls.values()):
                    self._result = replace(result, calls=(*result.calls, *filter(None, self._calls.values())))
        self._listener(event)


def _light(call: CallFinished) -> CallFinished:
    """A turn's memory must not grow with all that its tools have read. A refusal is kept for its remedy."""
    is_small = len(call.output) <= _KEPT_CHARS and not call.images
    return call if is_small or call.status == "denied" else replace(call, output="", details={}, images=())


def _kind(caller: Caller) -> SessionKind:
    """Only a conversation holds the person's own words."""
    if caller.parent:
        return "subagent"
    return "background" if caller.background else "conversation"
