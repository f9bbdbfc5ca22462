"""What is happening in one session right now, which the event log does not hold yet."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from memagen.core.approval import ApprovalRequest, Decision, Question
from memagen.core.errors import MemagenError
from memagen.core.events import CallFinished, CallStarted, Event, ModelSaid, Notice, ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, new_id


@dataclass(frozen=True)
class Ask:
    subject: ApprovalRequest | Question
    answer: asyncio.Future[Any]


class Activity:
    """It listens to the session, and is its approver. A page may come and go without the work noticing."""

    def __init__(self) -> None:
        self.text = ""
        self.reasoning = ""
        self.calls: dict[str, CallStarted] = {}
        self.asks: dict[str, Ask] = {}
        self.notices: list[str] = []
        self._task: asyncio.Task[None] | None = None
        self.touched = time.monotonic()
        self.on_change: Callable[[bool], None] = lambda only_text: None

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        self.notices = []
        self._task = asyncio.create_task(self._run(work))
        self._task.add_done_callback(lambda _: self._end(work))
        self.wake()
        return self._task

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def aclose(self) -> None:
        await self.stop()

    def hear(self, event: Event) -> None:
        match event:
            case TextDelta():
                self.text += event.text
            case ReasoningDelta():
                self.reasoning += event.text
            case ModelSaid():
                self.text = self.reasoning = ""
            case CallStarted():
                self.calls[event.call_id] = event
            case CallFinished():
                self.calls.pop(event.call_id, None)
            case Notice():
                self.notices.append(event.text)
        self.wake(only_text=isinstance(event, TextDelta | ReasoningDelta))

    def wake(self, *, only_text: bool = False) -> None:
        self.touched = time.monotonic()
        self.on_change(only_text)

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def in_use(self) -> bool:
        return self.running

    @property
    def waiting(self) -> list[JsonObject]:
        return [
            {"id": key, "approval" if isinstance(ask.subject, ApprovalRequest) else "question": ask.subject}
            for key, ask in list(self.asks.items())
        ]

    async def decide(self, request: ApprovalRequest) -> Decision:
        decision: Decision = await self._ask(request)
        return decision

    async def answer(self, question: Question) -> JsonObject | None:
        values: JsonObject | None = await self._ask(question)
        return values

    async def _ask(self, subject: ApprovalRequest | Question) -> Any:
        key = new_id()
        self.asks[key] = Ask(subject, asyncio.get_running_loop().create_future())
        self.wake()
        try:
            return await self.asks[key].answer
        finally:
            del self.asks[key]
            self.wake()

    async def _run(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except Exception as error:  # Even a fault of Memagen's own must not leave the page waiting.
            kind = "" if isinstance(error, MemagenError) else f"{type(error).__name__}: "
            self.notices.append(f"{kind}{error}")

    def _end(self, work: Coroutine[Any, Any, object]) -> None:
        work.close()  # It may have been stopped before it began.
        self.text, self.reasoning, self.calls = "", "", {}
        self.wake()
