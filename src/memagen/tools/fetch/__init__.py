"""The tools that read the web: `net_fetch`, and `web_search` where an endpoint is configured."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, Tool, ToolResult, built_in
from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject
from memagen.tools import Services
from memagen.tools.fetch.pacing import Pace

if TYPE_CHECKING:
    from memagen.tools.fetch.request import Fetch

# Written out, since deriving a schema for these types would slow every start.
_PARAMETERS: JsonObject = {
    "type": "object",
    "properties": {
        "url": {"type": "string"},
        "method": {"type": "string", "description": "GET, or POST when there is a body."},
        "headers": {
            "type": "object",
            "additionalProperties": {"type": "string"},
            "description": "{{secret:NAME}} in a value stands for a vault entry.",
        },
        "body": {"anyOf": [{"type": "string"}, {"type": "object"}, {"type": "array", "items": {}}]},
    },
    "required": ["url"],
    "additionalProperties": False,
}


def supplier(services: Services) -> Supplier:
    pace, endpoint = Pace(), services.config.web_search

    def plan(arguments: JsonObject) -> "Fetch":
        from memagen.tools.fetch.request import Fetch

        return Fetch.of(arguments)

    net_fetch = Tool(
        "net_fetch",
        "Fetch a URL over HTTP: read a web page as Markdown, download text or JSON, or call an API.",
        _PARAMETERS,
        lambda arguments, context: plan(arguments).send(services, pace, context),
        effect="outward",
        needs=lambda arguments, _: plan(arguments).needs(),
        preview=lambda arguments, _: plan(arguments).preview(),
        aliases=("fetch", "web_fetch", "fetch_url", "http_request", "http_get"),
        parameter_aliases={"uri": "url", "link": "url", "data": "body", "json": "body"},
        coerce=with_scheme,
    )

    @tool(effect="outward", repeatable=True, aliases=("search_web",), parameter_aliases={"q": "query"})
    async def web_search(query: str, limit: int = 8) -> ToolResult:
        """Search the web (the internet) for pages, news or facts. Gives titles, links and snippets."""
        from memagen.tools.fetch.search import search

        return await search(services, pace, query, max(limit, 1))

    return built_in("fetch", net_fetch, *([web_search] if endpoint.url or endpoint.api_key else []))


def with_scheme(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    """People and models write `example.org/page`, and mean HTTPS."""
    url = arguments.get("url")
    bare = isinstance(url, str) and re.match(r"([\w-]+\.)+[^\W\d_]{2,}(/|\?|$)", url)
    return arguments | {"url": f"https://{url}"} if bare else arguments
