"""Tells the clients that have listed every tool when that list changes."""

import asyncio
from contextlib import suppress
from typing import Any

from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from memagen.catalog.namespace import Catalog

_SECONDS_BETWEEN_LOOKS = 1.0
_MOST_CLIENTS = 64


class AnnouncingServer(Server[Any]):
    """Promises the notices in the older revisions too, whichever transport greets the client."""

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))


class Changes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._bus = InMemorySubscriptionBus()
        self._older_clients: list[ServerSession] = []
        self._watching: asyncio.Task[None] | None = None
        self.listen = ListenHandler(self._bus)

    def listed_for(self, request: ServerRequestContext[Any]) -> None:
        """In the older revisions a client does not subscribe. It is told once for each of its lists."""
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._older_clients = [*self._older_clients, request.session][-_MOST_CLIENTS:]
        self._watching = self._watching or asyncio.create_task(self._watch(self._catalog.entries))

    def close(self) -> None:
        self.listen.close()
        if self._watching:
            self._watching.cancel()

    async def _watch(self, told: object) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            self._catalog.refresh()
            if self._catalog.entries is not told:
                told = self._catalog.entries
                await self._bus.publish(ToolsListChanged())
                clients, self._older_clients = self._older_clients, []
                for client in clients:
                    with suppress(Exception):  # It may have left.
                        await client.send_tool_list_changed()
