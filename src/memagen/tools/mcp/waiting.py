"""The calls that wait for one server: their deadlines, and the questions that it asks meanwhile."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mcp_types import ElicitRequestFormParams, ElicitRequestParams, ElicitResult

from memagen.core.approval import Question
from memagen.core.messages import JsonObject
from memagen.safety.calls import Caller

_MOST_DEADLINES = 60
"""Progress may stretch a call to this many times its deadline, since a stuck server may go on reporting."""


@dataclass(eq=False)
class Wait:
    caller: Caller
    seconds: float
    deadline: asyncio.Timeout
    latest: float
    questions: int = 0
    unanswered: bool = False
    """The server asked something, and there was nobody to ask."""
    answer: JsonObject = field(default_factory=dict)
    """The result as the server sent it."""

    async def progressed(self, *_: Any, **__: Any) -> None:
        if asyncio.get_running_loop().time() < self.latest:
            self.restart()

    def restart(self) -> None:
        """The deadline counts silence, and never the time that a person takes."""
        when = None if self.questions else asyncio.get_running_loop().time() + self.seconds
        try:
            self.deadline.reschedule(when)
        except RuntimeError:
            return  # The call is over.


class Waiting:
    def __init__(self, server: str) -> None:
        self._server = server
        self._waits: list[Wait] = []
        self.current: ContextVar[Wait | None] = ContextVar("wait", default=None)

    @asynccontextmanager
    async def wait(self, caller: Caller, seconds: float) -> AsyncIterator[Wait]:
        async with asyncio.timeout(seconds) as deadline:
            wait = Wait(
                caller, seconds, deadline, asyncio.get_running_loop().time() + seconds * _MOST_DEADLINES
            )
            self._waits.append(wait)
            token = self.current.set(wait)
            try:
                yield wait
            finally:
                self.current.reset(token)
                self._waits.remove(wait)

    async def elicit(self, context: Any, params: ElicitRequestParams) -> ElicitResult:
        """Older revisions do not say which call asks, so a question is put only if one session waits."""
        own = self.current.get()
        waits = [own] if own and own in self._waits else list(self._waits)
        alone = len({wait.caller.root.session for wait in waits}) == 1
        if not (approver := waits[-1].caller.approver if alone else None):
            for wait in waits:
                wait.unanswered = True
            return ElicitResult(action="decline")
        if is_form := isinstance(params, ElicitRequestFormParams):
            question = Question(self._server, params.message, params.requested_schema)
        else:
            message = f"{params.message}\nTo go on, open {params.url}"
            question = Question(self._server, message, {"type": "object", "properties": {}})
        _count(waits, 1)
        try:
            values = await approver.answer(question)
        finally:
            _count(waits, -1)
        if values is None:
            return ElicitResult(action="decline")
        return ElicitResult(action="accept", content=values if is_form else None)


def _count(waits: list[Wait], questions: int) -> None:
    for wait in waits:
        wait.questions += questions
        wait.restart()
