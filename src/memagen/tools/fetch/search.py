"""Asks the person's SearXNG or Brave endpoint, and lists what it found."""

import json
from dataclasses import dataclass

from memagen.catalog.tool import ToolError, ToolResult
from memagen.safety.http import HttpError
from memagen.tools import Services
from memagen.tools.fetch.markdown import to_markdown
from memagen.tools.fetch.onward import same_site
from memagen.tools.fetch.pacing import Pace


@dataclass(frozen=True)
class _Engine:
    path: str
    options: dict[str, str]
    key_header: str
    snippet: str
    when_refused: str


_BRAVE = "https://api.search.brave.com"
_ENGINES = {
    "searxng": _Engine(
        "/search", {"format": "json"}, "Authorization", "content", "List json under search.formats there."
    ),
    "brave": _Engine("/res/v1/web/search", {}, "X-Subscription-Token", "description", "Check its api_key."),
}


async def search(services: Services, pace: Pace, query: str, limit: int) -> ToolResult:
    settings = services.config.web_search
    engine = _ENGINES[settings.kind or ("searxng" if settings.url else "brave")]
    url = (settings.url or _BRAVE).rstrip("/").removesuffix(engine.path) + engine.path
    headers = {"Accept": "application/json"}
    if settings.api_key:
        headers[engine.key_header] = services.vault.fill(settings.api_key, reader="web_search")

    def stay(onward: str, method: str) -> None:
        if not same_site(url, onward):
            raise HttpError(
                f"{url} redirects to another site. Correct url under [web_search] in config.toml."
            )

    await pace.wait(url)
    reply = await services.http.request(
        "GET", url, params={"q": query, **engine.options}, headers=headers, on_redirect=stay
    )
    if reply.status != 200:
        advice = engine.when_refused if reply.status in {401, 403, 422} else "Try again later."
        raise ToolError(f"The search endpoint {url} answered with HTTP {reply.status}. {advice}")
    try:
        answer = json.loads(reply.body)
        found = [
            f"[{to_markdown(each.get('title') or '')}]({each['url']})\n"
            + to_markdown(each.get(engine.snippet) or "")
            for each in answer.get("web", answer).get("results", [])[:limit]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError(f"{url} did not answer with results. Check [web_search] in config.toml.") from None
    return ToolResult("\n\n".join(found) or "Nothing was found. Try other words.", outside=bool(found))
