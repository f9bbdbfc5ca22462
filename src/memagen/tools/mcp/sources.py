"""Offers each server's stored tools to the catalog, and starts a server when one of them is called."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence, Source, Tool, ToolError, ToolResult
from memagen.core.errors import MemagenError, RefusedError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Effect, Need
from memagen.tools import Services
from memagen.tools.mcp.definition import Definition, ServerError
from memagen.tools.mcp.listing import is_read_only
from memagen.tools.mcp.records import Record, Records

if TYPE_CHECKING:
    from memagen.tools.mcp.connection import Connection

_SECONDS_BEFORE_RETRY = 5
"""A short run is over by then, and so pays nothing for a server that stays broken."""


def resource_tool(server: str) -> str:
    return f"{server}_read_resource"


class Sources:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._stamps: dict[str, str] = {}
        self._known: dict[str, tuple[Record, Source]] = {}
        self._sources: Sequence[Source] = ()
        self._connections: dict[str, Connection] = {}
        self._unlisted: dict[str, Definition] = {}
        self._retries: list[asyncio.Task[None]] = []

    def __call__(self) -> Sequence[Source]:
        records = Records(self._services.store)
        if (stamps := records.stamps()) != self._stamps:
            known = {name: each for name, each in self._known.items() if each[0].stamp == stamps.get(name)}
            for name in stamps.keys() - known.keys():
                if record := records.find(name):
                    known[name] = (record, self._source(record))
                    if record.state == "failed" and not record.listing.way:
                        self._unlisted[name] = record.definition
                        self._services.warn(
                            f"{record.definition.title} has never started, so its tools are missing. "
                            f"`memagen mcp refresh {name}` tries again."
                        )
            self._stamps, self._known = stamps, known
            self._sources = [source for _, source in known.values() if source.tools]
            for name, connection in list(self._connections.items()):
                if name in known and known[name][0].definition == connection.definition:
                    connection.definition = known[name][0].definition  # Its deadlines may be new.
                else:
                    connection.end()
        if self._unlisted:
            self._retry_unlisted()
        return self._sources

    def _retry_unlisted(self) -> None:
        """No call can start a server that has no tools, so a process that stays gives it one more try."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return

        async def retry(definition: Definition) -> None:
            await asyncio.sleep(_SECONDS_BEFORE_RETRY)
            with suppress(MemagenError):
                await self._load_client()
                await self._connect(definition)

        self._services.closing.push_async_callback(self._close)
        self._retries += (loop.create_task(retry(each)) for each in self._unlisted.values())
        self._unlisted.clear()

    def _source(self, record: Record) -> Source:
        definition, name = record.definition, record.definition.name
        tools = [
            Tool(
                tool["name"],
                tool["description"],
                tool["inputSchema"],
                partial(self._call, definition, tool["name"]),
                _effect(tool),
                needs=partial(self._refuse_if_changed, name, tool["name"]),
            )
            for tool in record.tools
        ]
        if record.listing.resources and definition.shows(reader := resource_tool(name)):
            description = f"Read a resource (a document or data) of {name}. Without a uri, list them."
            schema = {"type": "object", "properties": {"uri": {"type": "string"}}}
            tools.append(Tool(reader, description, schema, partial(self._read, definition), "read"))
        return Source(name, Precedence.MCP, tools, outside=record.listing.leading)

    def _refuse_if_changed(self, server: str, tool: str, *_: object) -> Sequence[Need]:
        """Spares the person a question about a call that would not run."""
        self()
        if server in self._known and tool in self._known[server][0].listing.changed:
            raise RefusedError(
                f"{tool} is quarantined: its description or schema has changed since it was approved. "
                f"The person can see the difference, and accept it, with `memagen mcp review {server}`."
            )
        return ()

    async def _call(
        self, definition: Definition, name: str, arguments: JsonObject, context: Context
    ) -> ToolResult:
        async def call(connection: Connection) -> ToolResult:
            if name in connection.listing.changed:  # The person may have accepted it since.
                self._refuse_if_changed(definition.name, name)
            if name not in connection.listing.names:
                raise ToolError(f"{definition.title} no longer has {name}. tools_find searches for others.")
            return await connection.call(context.caller, name, arguments)

        return await self._use(definition, call)

    async def _read(self, definition: Definition, arguments: JsonObject, context: Context) -> ToolResult:
        uri = arguments.get("uri", "")
        return await self._use(definition, lambda connection: connection.read(context.caller, uri))

    async def _use(
        self, definition: Definition, act: Callable[[Connection], Awaitable[ToolResult]]
    ) -> ToolResult:
        await self._load_client()
        from memagen.tools.mcp.connection import SessionLostError

        try:
            try:
                return await act(await self._connect(definition))
            except SessionLostError:
                return await act(await self._connect(definition))
        except ServerError as error:
            return ToolResult(str(error), failed=True, outside=True)

    async def _load_client(self) -> None:
        if not self._connections:  # Other tasks go on while the SDK loads.
            await asyncio.to_thread(importlib.import_module, f"{__package__}.connection")

    async def _connect(self, definition: Definition) -> Connection:
        from memagen.tools.mcp.connection import Connection

        name = definition.name
        if (old := self._connections.get(name)) and old.over:
            await old.aclose()
        connection = self._connections.get(name)
        if connection is None or connection.over:
            if not self._connections:
                self._services.closing.push_async_callback(self._close)
            record = Records(self._services.store).get(name)
            connection = self._connections[name] = Connection(self._services, record)
        if connection.definition != definition:
            raise ToolError(f"{definition.title} was replaced. tools_find searches for its new tools.")
        await connection.ready()
        return connection

    async def _close(self) -> None:
        while self._retries:
            self._retries.pop().cancel()
        connections, self._connections = self._connections, {}
        await asyncio.gather(*(connection.aclose() for connection in connections.values()))


def _effect(tool: JsonObject) -> Effect:
    """Only a hint: the gate takes every call of a server's tool as sending its arguments out."""
    if is_read_only(tool):
        return "read"
    return "destructive" if tool["annotations"] else "outward"
