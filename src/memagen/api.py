"""The Python door."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path
from typing import Any, Self

from memagen.agent.conversation import RunResult
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool
from memagen.core.approval import Approver
from memagen.core.errors import UsageError
from memagen.core.events import Event
from memagen.runtime import Runtime


class Agent:
    """An agent with Memagen's built-in tools and yours. What is not given comes from the configuration.

    Each run begins a new session unless it names one. `allow` holds rules as `--allow` takes them;
    with no `approver`, a call that they do not cover is denied. Under `async with`, connections, MCP
    servers and an embedded model stay open from one run to the next.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        api_key_env: str | None = None,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        allow: Iterable[str] = (),
        approver: Approver | None = None,
        workspace: Path | str | None = None,
        max_steps: int | None = None,
        context_window: int | None = None,
    ) -> None:
        self._tools = [each if isinstance(each, Tool) else tool(each) for each in tools]
        self._rules = [allow] if isinstance(allow, str) else list(allow)
        self._approver = approver
        self._workspace = workspace
        self._settings = {
            "model": model,
            "base_url": base_url,
            "api_key_env": api_key_env,
            "max_steps": max_steps,
            "context_window": context_window,
        }
        self._kept: Runtime | None = None
        self._keeping = AsyncExitStack()

    async def run(self, prompt: str, *, session: str | None = None) -> RunResult:
        return await self._run(prompt, session, lambda event: None)

    def run_sync(self, prompt: str, *, session: str | None = None) -> RunResult:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise UsageError(
                "run_sync cannot be called while an event loop runs. Use `await agent.run(...)`."
            )
        return asyncio.run(self.run(prompt, session=session))

    async def stream(self, prompt: str, *, session: str | None = None) -> AsyncIterator[Event | RunResult]:
        """The events of `memagen.core.events` as they happen, then the result. Leaving early ends the run."""
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        running = asyncio.create_task(self._run(prompt, session, events.put_nowait))
        running.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield running.result()
        finally:
            running.cancel()
            await asyncio.wait([running])

    async def __aenter__(self) -> Self:
        self._kept = await self._keeping.enter_async_context(self._runtime())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._kept = None
        await self._keeping.aclose()

    async def _run(self, prompt: str, session: str | None, listener: Callable[[Event], None]) -> RunResult:
        async with self._runtime() as runtime:
            caller = runtime.caller(
                runtime.log.find(session).id if session else "", self._rules, self._approver
            )
            async with aclosing(await runtime.conversation(caller, listener)) as conversation:
                await conversation.send(prompt)
                return conversation.whole_result()

    @asynccontextmanager
    async def _runtime(self) -> AsyncIterator[Runtime]:
        if self._kept:
            yield self._kept
            return
        runtime = Runtime(settings=self._settings, workspace=self._workspace, tools=self._tools)
        try:
            async with runtime.closing:
                yield runtime
        finally:
            runtime.close()
