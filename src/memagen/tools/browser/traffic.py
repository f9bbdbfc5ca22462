"""Holds each request of the browser until it has been judged, and opens the tunnel for those that pass."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from memagen.core.errors import MemagenError
from memagen.safety.calls import Lease
from memagen.safety.http import GuardedHttp
from memagen.safety.patterns import split_url
from memagen.tools.browser.tunnel import Tunnel
from memagen.tools.fetch.onward import named_on_site, within_leave

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, WebSocketRoute


@dataclass(frozen=True)
class PageRequest:
    """A WebSocket is a GET of the http or https form of its URL."""

    url: str
    method: str = "GET"
    body: str = ""
    navigates: bool = False

    def is_covered_by(self, lease: Lease) -> bool:
        """A page or a frame keeps to the rule's paths. Its parts may be anywhere on its site."""
        return within_leave(lease, self.url) if self.navigates else bool(named_on_site(lease, self.url))


Judge: TypeAlias = Callable[[PageRequest], Awaitable[None]]
"""Refuses a request by raising a MemagenError."""


class Traffic:
    def __init__(self, http: GuardedHttp, judge: Judge) -> None:
        self._http = http
        self._judge = judge
        self.tunnel = Tunnel()
        self.refused: dict[str, None] = {}
        """The reasons for refusals, in order. Whoever reports them clears them."""

    async def watch(self, browser: Browser, profile: BrowserContext) -> None:
        from playwright.async_api import Error

        # Playwright's own routes miss redirects. The browser's session sees those, and every worker.
        session = await browser.new_browser_cdp_session()

        async def on_request(event: dict[str, Any]) -> None:
            sent, held = event["request"], {"requestId": event["requestId"]}
            navigates = event["resourceType"] == "Document"
            request = PageRequest(sent["url"], sent["method"], sent.get("postData", ""), navigates)
            with suppress(Error):  # The page may have gone meanwhile.
                if await self._passes(request):
                    await session.send("Fetch.continueRequest", held)
                else:
                    await session.send("Fetch.failRequest", held | {"errorReason": "Aborted"})

        async def on_socket(socket: WebSocketRoute) -> None:
            with suppress(Error):
                if await self._passes(PageRequest(re.sub("^ws", "http", socket.url))):
                    socket.connect_to_server()
                else:
                    await socket.close()

        session.on("Fetch.requestPaused", on_request)
        await session.send("Fetch.enable")
        await profile.route_web_socket(re.compile(""), on_socket)

    async def _passes(self, request: PageRequest) -> bool:
        place = split_url(request.url)
        if place is None:
            return False
        try:
            await self._judge(request)  # First, since even looking a name up tells its owner something.
            self.tunnel.routes[place.host, place.port] = await self._http.check(place.origin)
        except MemagenError as error:
            self.refused[str(error)] = None
            return False
        return True
