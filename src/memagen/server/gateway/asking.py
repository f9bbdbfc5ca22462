"""Puts the gate's and the tools' questions to the person behind an MCP client, by elicitation."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeAlias

from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)

from memagen.core.approval import ApprovalRequest, Decision, Question
from memagen.core.messages import JsonObject

Elicit: TypeAlias = Callable[[str, JsonObject], Awaitable[ElicitResult]]

_ANSWER_SECONDS = 600
_KEY = "memagen"


def can_elicit(session: ServerSession) -> bool:
    """A client that names no mode has forms."""
    modes = session.client_capabilities.elicitation if session.client_capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


@dataclass(frozen=True)
class ClientApprover:
    elicit: Elicit

    async def decide(self, request: ApprovalRequest) -> Decision:
        source = "" if request.origin == "builtin" else f" (from {request.origin})"
        targets = [f"On {each}" for each in request.targets if each != request.tool]
        lines = [f"Allow {request.tool}{source}?", *request.reasons, *targets, request.preview]
        remember = {
            "type": "string",
            "title": "Allow",
            "description": f'"session" and "always" allow {request.rule}',
            "enum": ["once", "session", "always"],
            "default": "once",
        }
        fields = {"allow": remember} if request.rule else {}
        try:
            result = await self.elicit("\n".join(lines), {"type": "object", "properties": fields})
        except (MCPError, ValueError) as error:
            return Decision("no", f"(The client failed to put the question: {error})")
        if result.action != "accept":
            return Decision("no")
        match (result.content or {}).get("allow") or "once":
            case "once" | "session" | "always" as answer:
                return Decision(answer)
            case _:
                return Decision("no")

    async def answer(self, question: Question) -> JsonObject | None:
        try:
            result = await self.elicit(f"{question.asker} asks: {question.message}", question.schema)
        except (MCPError, ValueError):
            return None
        return dict(result.content or {}) if result.action == "accept" else None


@dataclass(frozen=True)
class _Asked:
    form: ElicitRequestFormParams
    answer: asyncio.Future[ElicitResult]


@dataclass(frozen=True)
class _Running:
    call: tuple[str, JsonObject | None]
    task: asyncio.Task[CallToolResult]
    news: asyncio.Queue[_Asked | None]
    """Each question of the call, and None at its end."""


class Rounds:
    """Elicitation in the stateless revision, where a question is a result and its answer is a retry.

    The call waits here in between, so it passes the gate once and no part of it runs twice. The
    client holds only a random handle, which is good for one retry of the very same call.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[_Running, _Asked, asyncio.TimerHandle]] = {}

    async def begin(
        self, params: CallToolRequestParams, run: Callable[[Elicit], Coroutine[Any, Any, CallToolResult]]
    ) -> CallToolResult | InputRequiredResult:
        news: asyncio.Queue[_Asked | None] = asyncio.Queue()

        async def elicit(message: str, schema: JsonObject) -> ElicitResult:
            form = ElicitRequestFormParams(message=message, requested_schema=schema)
            asked = _Asked(form, asyncio.get_running_loop().create_future())
            news.put_nowait(asked)
            return await asked.answer

        task = asyncio.create_task(run(elicit))
        task.add_done_callback(lambda _: news.put_nowait(None))
        return await self._next(_Running((params.name, params.arguments), task, news))

    async def resume(self, params: CallToolRequestParams) -> CallToolResult | InputRequiredResult:
        state = params.request_state or ""
        if state not in self._waiting or self._waiting[state][0].call != (params.name, params.arguments):
            raise MCPError(
                INVALID_PARAMS,
                "This requestState is unknown, used, expired or another call's. Call again without it.",
            )
        running, asked, expiry = self._waiting.pop(state)
        expiry.cancel()
        answer = (params.input_responses or {}).get(_KEY)
        if not isinstance(answer, ElicitResult):
            return self._ask(running, asked)
        if not asked.answer.done():  # The tool may have given up waiting.
            asked.answer.set_result(answer)
        return await self._next(running)

    async def aclose(self) -> None:
        await asyncio.gather(*map(self._drop, list(self._waiting)), return_exceptions=True)

    async def _next(self, running: _Running) -> CallToolResult | InputRequiredResult:
        try:
            asked = await running.news.get()
        except asyncio.CancelledError:
            running.task.cancel()
            raise
        return self._ask(running, asked) if asked else running.task.result()

    def _ask(self, running: _Running, asked: _Asked) -> InputRequiredResult:
        state = secrets.token_urlsafe(32)
        expiry = asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._drop, state)
        self._waiting[state] = running, asked, expiry
        return InputRequiredResult(
            input_requests={_KEY: ElicitRequest(params=asked.form)}, request_state=state
        )

    def _drop(self, state: str) -> asyncio.Task[CallToolResult]:
        running, _, expiry = self._waiting.pop(state)
        expiry.cancel()
        running.task.cancel()
        return running.task
