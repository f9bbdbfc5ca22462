"""One life of a connection to a server: from its start, through calls and list changes, to its end.

Importing this module imports the SDK, which is slow. Do so only when a server is to be contacted.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import httpx2
from mcp import Client, MCPError
from mcp.shared.exceptions import SessionNotFoundError
from mcp_types import CONNECTION_CLOSED, Implementation, ToolListChangedNotification

from memagen import __version__
from memagen.catalog.tool import ToolResult
from memagen.core.errors import MemagenError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Caller
from memagen.tools import Services
from memagen.tools.mcp.definition import ServerError, SignInError
from memagen.tools.mcp.listing import tidy, tidy_greeting
from memagen.tools.mcp.paging import has_resources, list_resources, list_tools
from memagen.tools.mcp.records import Record, Records, State
from memagen.tools.mcp.remote import Remote
from memagen.tools.mcp.results import to_result
from memagen.tools.mcp.stdio import Child
from memagen.tools.mcp.tokens import Bearer
from memagen.tools.mcp.waiting import Wait, Waiting

_SECONDS_BETWEEN_LISTS = 0.5
_SECONDS_TO_CLOSE = 4
_NOBODY = "\n[The server asked a question, which was declined since nobody could be asked.]"


class _Way(NamedTuple):
    name: str
    mode: str


# Some older servers exit when they are asked for their revision, and a URL may be of either HTTP transport.
_WAYS = {
    "stdio": (_Way("new", "auto"), _Way("old", "legacy")),
    "http": (_Way("new", "auto"), _Way("old", "legacy"), _Way("sse", "legacy")),
    "sse": (_Way("sse", "legacy"), _Way("new", "auto")),
}


class SessionLostError(ServerError):
    """The server has forgotten the session, so it has not acted on the request."""


class Connection:
    """The SDK must be entered and left in one task, so a task of its own holds it open."""

    def __init__(self, services: Services, record: Record, auth: httpx2.Auth | None = None) -> None:
        for name in ("mcp", "client"):  # The SDK would print tracebacks of failures that are reported here.
            if not (logger := logging.getLogger(name)).handlers:
                logger.addHandler(logging.NullHandler())
        self.definition = record.definition
        self.listing = record.listing
        self._services = services
        self._records = Records(services.store)
        self._auth = auth
        self._waiting = Waiting(self.definition.name)
        self._client: Client
        self._link: Child | Remote | None = None
        self._way = ""
        self._stale = False
        self._listing_now = asyncio.Lock()
        self._wake = asyncio.Event()
        self._started = asyncio.Event()
        self._ending = False
        self._failure: MemagenError | None = None
        self._task = asyncio.create_task(self._live(), context=contextvars.Context())

    @property
    def over(self) -> bool:
        exited = self._started.is_set() and self._link is not None and self._link.ended
        return self._ending or self._task.done() or exited

    async def ready(self) -> None:
        """Waits until the server runs and `listing` is current."""
        await self._started.wait()
        if self._failure:
            raise self._failure
        await self._catch_up()

    async def call(self, caller: Caller, tool: str, arguments: JsonObject) -> ToolResult:
        return await self._ask(
            caller, lambda wait: self._client.call_tool(tool, arguments, progress_callback=wait.progressed)
        )

    async def read(self, caller: Caller, uri: str) -> ToolResult:
        """A resource, or without a `uri` the list of them."""

        async def listed(wait: Wait) -> None:
            wait.answer = {"content": await list_resources(self._client)}

        return await self._ask(caller, (lambda _: self._client.read_resource(uri)) if uri else listed)

    def end(self) -> None:
        """May be called from any thread."""
        self._ending = True
        if not self._task.done():
            self._task.get_loop().call_soon_threadsafe(self._wake.set)

    async def aclose(self) -> None:
        self.end()
        patience = _SECONDS_TO_CLOSE if self._started.is_set() else 0
        while not self._task.done() and (await asyncio.wait([self._task], timeout=patience))[1]:
            self._task.cancel()
            patience = _SECONDS_TO_CLOSE

    async def _ask(self, caller: Caller, request: Callable[[Wait], Awaitable[Any]]) -> ToolResult:
        title, seconds = self.definition.title, self.definition.timeout
        try:
            async with self._waiting.wait(caller, seconds) as wait:
                await request(wait)
        except TimeoutError:
            raise ServerError(
                f"{title} did not answer within {seconds:g} s, so the call was cancelled. It may have done "
                "part of its work. The person can allow longer with `memagen mcp timeout`."
            ) from None
        except SessionNotFoundError:
            self.end()
            raise SessionLostError(f"{title} has lost its session. Try again.") from None
        except MCPError as error:
            if error.code != CONNECTION_CLOSED or type(error) is MCPError:
                raise ServerError(f"{title} answered with an error: {self._told(error.message)}") from None
            await self.aclose()
            failure = self._failure or ServerError(f"{title} {self._told('closed the connection.')}")
            if isinstance(failure, SignInError):
                raise failure from None
            advice = "The call may have done part of its work. The next one connects again."
            raise ServerError(f"{failure} {advice}") from None
        with suppress(ServerError):
            await self._catch_up()
        result = to_result(wait.answer)
        return replace(result, text=result.text + _NOBODY) if wait.unanswered else result

    def _told(self, problem: str) -> str:
        link = self._link
        return link.explain(problem) if link and (link.ended or isinstance(link, Remote)) else problem

    async def _live(self) -> None:
        name, failures = self.definition.name, []
        try:
            ways = sorted(_WAYS[self.definition.transport], key=lambda way: way.name != self.listing.way)
            for way in ways:
                try:
                    return await self._hold(way)
                except Exception as error:
                    cause = _cause(error)
                    failures.append(self._explained(cause))
                    if self._started.is_set() or not isinstance(cause, MCPError | httpx2.HTTPStatusError):
                        break
            told_plainly = self._started.is_set() or isinstance(cause, MemagenError)
            self._failure = failures[-1 if told_plainly else 0]
            state: State = "needs login" if isinstance(self._failure, SignInError) else "failed"
            self._records.note(name, state, str(self._failure))
        finally:
            if not (self._started.is_set() or self._failure):
                self._failure = ServerError(f"{self.definition.title} was stopped while it started.")
            self._started.set()

    async def _hold(self, way: _Way) -> None:
        services, name = self._services, self.definition.name
        filled = self.definition.filled(services.environ, services.vault)
        if filled.transport == "stdio":
            self._link = Child(filled, services.environ)
        else:
            self._link = Remote(filled, self._auth or Bearer(services, filled), sse=way.name == "sse")
        client = self._client = Client(
            self._link.streams(),
            mode=way.mode,
            client_info=Implementation(name="memagen", version=__version__),
            elicitation_callback=self._waiting.elicit,
            message_handler=self._notified,
            middleware=[self._lenient],
            validate_tool_results=False,
            cache=None,
        )
        # A sign-in takes as long as the person does.
        async with asyncio.timeout(None if self._auth else filled.start_timeout) as deadline, client:
            self._way = "old" if way.name == "new" and client.session.initialize_result else way.name
            async with AsyncExitStack() as stack:
                await self._follow_changes(stack)
                await self._list()
                deadline.reschedule(None)
                self._records.note(name, "ok")
                self._started.set()
                while not self._ending:
                    await self._wake.wait()
                    self._wake.clear()
                    with suppress(ServerError):
                        await self._catch_up()
                    if self._stale:  # A server may announce a change whenever it is listed.
                        await asyncio.sleep(_SECONDS_BETWEEN_LISTS)

    async def _follow_changes(self, stack: AsyncExitStack) -> None:
        """Since the revision of 2026-07-28, a server tells of changes only when it is asked to."""
        tools = self._client.server_capabilities.tools
        if self._way == "new" and tools and tools.list_changed:

            async def listen() -> None:
                with suppress(Exception):  # Without it, a change is found at the next start.
                    async with self._client.listen(tools_list_changed=True) as changes:
                        async for _ in changes:
                            self._changed()

            stack.callback(asyncio.create_task(listen()).cancel)

    async def _notified(self, message: Any) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._changed()

    def _changed(self) -> None:
        self._stale = True
        self._wake.set()

    async def _catch_up(self) -> None:
        async with self._listing_now:
            if self._stale and not self._ending:
                try:
                    async with asyncio.timeout(self.definition.start_timeout):
                        await self._list()
                except (MCPError, TimeoutError, ValueError) as error:
                    self.end()  # Its tools may have changed, so nothing more is called on this connection.
                    raise self._explained(error) from None

    async def _list(self) -> None:
        self._stale = False
        tools, resources = await list_tools(self._client), await has_resources(self._client)
        self.listing = self._records.relist(
            self.definition, lambda listing: listing.updated(tools, resources, self._way)
        )

    async def _lenient(self, message: Any, call_next: Any) -> Any:
        """The SDK refuses a whole answer for one odd part, so those parts are taken out of its sight."""
        answer = await call_next(message)
        if message.method == "initialize":
            return tidy_greeting(answer)
        if isinstance(cursor := answer.get("nextCursor"), int):
            answer = answer | {"nextCursor": str(cursor)}
        if message.method == "tools/list" and isinstance(tools := answer.get("tools"), list):
            return answer | {"tools": list(filter(None, map(tidy, tools)))}
        key = {"tools/call": "content", "resources/read": "contents"}.get(message.method)
        if key and answer.get("resultType") != "input_required" and (wait := self._waiting.current.get()):
            wait.answer = answer
            return {key: [], "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return answer

    def _explained(self, cause: BaseException) -> MemagenError:
        definition = self.definition
        match cause:
            case ServerError():
                return cause
            case MemagenError():
                return ServerError(f"{definition.title} cannot start. {cause}")
            case TimeoutError():
                problem = f"did not answer within {definition.start_timeout:g} s of its start."
                problem += " `memagen mcp timeout --start` allows longer."
            case httpx2.TransportError():
                reason = str(cause).rstrip(".") or type(cause).__name__
                problem = f"cannot be reached at {definition.url}: {reason}."
            case _:
                problem = f"failed: {str(cause)[:500].rstrip('.') or type(cause).__name__}."
        told = self._link.explain(problem) if self._link else problem
        return ServerError(self._services.scrubber.mask(f"{definition.title} {told}"))


def _cause(error: BaseException) -> BaseException:
    """Out of the groups that the SDK's tasks wrap it in. A closed connection is the effect of another."""
    if isinstance(error, BaseExceptionGroup):
        return min(map(_cause, error.exceptions), key=lambda each: isinstance(each, MCPError))
    return error
