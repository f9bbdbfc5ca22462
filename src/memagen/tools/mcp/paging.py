"""Reads a server's lists of tools and resources to their ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from mcp import Client, MCPError

from memagen.core.messages import JsonObject
from memagen.tools.mcp.listing import tidy

MOST_PAGES = 2000
_SECONDS_TO_LOOK = 3


async def list_tools(client: Client) -> dict[str, JsonObject]:
    """By name. Of two with one name, the first counts."""
    try:
        listed = await _pages(client.list_tools, "tools", MOST_PAGES)
    except MCPError:
        if client.server_capabilities.tools or not client.server_capabilities.resources:
            raise
        return {}
    tools: dict[str, JsonObject] = {}
    for each in listed:
        if tool := tidy(each.model_dump(by_alias=True, exclude_none=True)):
            tools.setdefault(tool["name"], tool)
    return tools


async def has_resources(client: Client) -> bool:
    """Some SDKs announce resources for every server, so it is asked. Its silence must not cost its tools."""
    if not client.server_capabilities.resources:
        return False
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_LOOK):
            return bool(await list_resources(client, most_pages=1))
    return True


async def list_resources(client: Client, most_pages: int = MOST_PAGES) -> list[str]:
    """A line for each resource and each template."""
    lines: list[str] = []
    for field, address in (("resources", "uri"), ("resource_templates", "uri_template")):
        with suppress(MCPError, ValueError):  # Many servers have only one of the two lists.
            found = await _pages(getattr(client, f"list_{field}"), field, most_pages)
            lines += (f"{getattr(each, address)} {each.description or each.name}" for each in found)
    return list(dict.fromkeys(lines))


async def _pages(fetch: Callable[..., Awaitable[Any]], field: str, most: int) -> list[Any]:
    """Follows cursors until one repeats."""
    items, cursor = [], None
    seen: set[str | None] = set()
    while cursor not in seen and len(seen) < most:
        seen.add(cursor)
        page = await fetch(cursor=cursor)
        items += getattr(page, field)
        cursor = page.next_cursor or None
    return items
