"""A conversation that a page drives: it stays open between messages, and runs while nobody watches."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from memagen.agent.conversation import Conversation
from memagen.core.errors import UsageError
from memagen.core.events import Event, Noted, UserSaid
from memagen.core.messages import Image
from memagen.runtime import Runtime
from memagen.safety.calls import Caller
from memagen.server.web.activity import Activity


class Chat(Activity):
    def __init__(self, runtime: Runtime, turn_ended: Callable[[], None]) -> None:
        super().__init__()
        self._runtime = runtime
        self._turn_ended = turn_ended
        self._one_at_a_time = asyncio.Lock()
        self._taken = asyncio.Event()
        self._seen = 0
        self.conversation: Conversation | None = None
        self.outdated = False
        """The model was changed, or events were erased, since the conversation was opened."""

    @property
    def in_use(self) -> bool:
        """Also while its first message waits for the model to be ready, which may take minutes."""
        return self.running or self._one_at_a_time.locked()

    def hear(self, event: Event) -> None:
        if isinstance(event, UserSaid):
            self._taken.set()
        super().hear(event)

    async def say(self, caller: Caller, text: str, images: Sequence[Image], files: Mapping[str, str]) -> None:
        """Returns once the message is taken, so that one that is refused stays in the person's hands."""
        if not text.strip():
            raise UsageError("The message is empty. Say what the agent should do.")
        async with self._one_at_a_time:
            if self.running and self.conversation:
                if images or files:
                    raise UsageError("Attachments cannot join a running turn. Wait for it, or stop it.")
                self.conversation.steer(self._runtime.scrubber.mask(text))
                self.wake()
                return
            conversation = await self._current(caller)
            taken = self._taken = asyncio.Event()
            turns = self.start(self._turns(conversation, text, images, files))
            turns.add_done_callback(lambda _: taken.set())
            seen = self._seen
            await taken.wait()
            if not any(
                isinstance(e.event, UserSaid) for e in self._runtime.log.entries(caller.session, seen)
            ):
                raise UsageError(self.notices.pop() if self.notices else "It was stopped before it began.")

    def tell(self, session: str, topic: str, text: str) -> None:
        """Tells the model of something that happened between turns, even if no model can be reached now."""
        has_grown = self._catch_up(session)
        if self.conversation and not has_grown:
            self.conversation.tell(topic, text)
            self._catch_up(session)
        else:
            self._runtime.log.append(session, Noted(topic, text))
        self.wake()

    async def aclose(self) -> None:
        await self.stop()
        if conversation := self.conversation:
            self.conversation = None
            await conversation.aclose()

    async def _current(self, caller: Caller) -> Conversation:
        """Opens it anew if another process has added to the session, or another kind of visitor speaks."""
        has_grown = self._catch_up(caller.session)
        opened = self.conversation
        if (
            opened is None
            or has_grown
            or self.outdated
            or opened.session.context.caller.actor != caller.actor
        ):
            await self.aclose()
            self.outdated = False
            opened = await self._runtime.conversation(replace(caller, approver=self), self.hear)
        self.conversation = opened
        return opened

    async def _turns(
        self, conversation: Conversation, text: str, images: Sequence[Image], files: Mapping[str, str]
    ) -> None:
        steering = conversation.session.steering
        try:
            await conversation.send(text, images, files)
            while steering:  # What came too late to steer a turn begins the next.
                await conversation.send(steering.popleft())
        finally:
            self.notices += [f"Not sent, since the turn ended first: {each}" for each in steering]
            steering.clear()
            self._catch_up(conversation.session.id)
            self._turn_ended()

    def _catch_up(self, session: str) -> bool:
        new = self._runtime.log.entries(session, self._seen)
        self._seen = new[-1].id if new else self._seen
        return bool(new)
