"""The two tools with which a model reaches the rest: one finds tools, and one pages through a result."""

import asyncio
from typing import Annotated

from pydantic import Field

from memagen.catalog.context import Context
from memagen.catalog.finder import describe
from memagen.catalog.function import tool
from memagen.catalog.pages import READER, page
from memagen.catalog.tool import Supplier, ToolError, ToolResult, built_in
from memagen.tools import Services


def supplier(services: Services) -> Supplier:
    @tool(effect="read", always=True, unasked=True, aliases=("tool_search", "search_tools", "find_tools"))
    async def tools_find(query: str, context: Context) -> ToolResult:
        """Find more tools, by what they do."""
        offer = context.offer
        services.catalog.refresh()
        found = await asyncio.to_thread(services.finder.find, query, offer.recency() if offer else {})
        if not found:
            return ToolResult("No tool fits. Try other words, or do it with the tools that you have.")
        names = [entry.name for entry in found]
        if offer:
            offer.add(names)
        site = next((entry.source.origin for entry in found if entry.source.outside), "")
        return ToolResult(
            "\n".join(map(describe, found)), details={"tools": names}, outside=bool(site), relays=site
        )

    @tool(name=READER, effect="read", unasked=True)
    def read_result(ref: str, offset: Annotated[int, Field(ge=0)] = 0) -> ToolResult:
        """Read on in an earlier result that was cut or dropped."""
        result = services.log.result(ref)
        if result is None:
            raise ToolError(f'No result has the ref "{ref}". Copy it from the note that ends the result.')
        if offset >= len(result.output):
            raise ToolError(f"That result has only {len(result.output)} characters.")
        # A window may cut this page again, and must then point into the result that it came from.
        details = {"page_of": ref, "offset": offset, "length": len(result.output)}
        text = page(result.output, ref, offset)
        return ToolResult(text, details=details, outside=result.outside, relays=result.origin)

    return built_in("catalog", tools_find, read_result)
