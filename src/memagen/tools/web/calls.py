"""Chooses the kind of call for a web tool, and holds the simplest kind: reading a page of the site."""

from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urljoin

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import MemagenError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.fetch.onward import same_site
from memagen.tools.web.blueprint import NO_SERVER, Blueprint
from memagen.tools.web.cookies import kept_jar
from memagen.tools.web.exchange import PAGE_HEADERS, Exchange, NotFollowedError, report
from memagen.tools.web.openapi.calling import OperationCall
from memagen.tools.web.openapi.credentials import Tokens
from memagen.tools.web.wire import Request


class Call(Protocol):
    def needs(self) -> list[Need]: ...

    async def run(self) -> ToolResult: ...


class Calls:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._tokens: Tokens = {}

    def needs(self, site: str, tool: Blueprint, arguments: JsonObject, context: Context) -> list[Need]:
        return self._call(site, tool, arguments, context).needs()

    async def run(self, site: str, tool: Blueprint, arguments: JsonObject, context: Context) -> ToolResult:
        try:
            return await self._call(site, tool, arguments, context).run()
        except MemagenError as error:  # It may quote the site.
            # A change that was made must not look failed, or it would be made again.
            is_done = isinstance(error, NotFollowedError) and tool.effect != "read"
            return ToolResult(str(error), failed=not is_done, outside=True)

    def _call(self, site: str, tool: Blueprint, arguments: JsonObject, context: Context) -> Call:
        if tool.url.startswith(NO_SERVER):
            raise ToolError(
                f'The file of "{site}" names no server. The person can add it again with '
                f"`memagen web add FILE --name {site} --server URL`."
            )
        exchange = Exchange(self._services, site, tool, arguments, context)
        match tool.kind:
            case "operation":
                return OperationCall(exchange, self._tokens)
            case "navigate":
                return _Navigation(exchange)
        from memagen.tools.web.forms.calling import BrowserFormCall, FormCall

        return BrowserFormCall(exchange) if tool.plan.get("browser") else FormCall(exchange)


@dataclass(frozen=True)
class _Navigation:
    exchange: Exchange

    @property
    def _url(self) -> str:
        home = self.exchange.tool.url
        url: str = urljoin(home, self.exchange.arguments.get("url", "").strip())
        if not same_site(home, url):
            raise ToolError(f"This tool reads only pages of {home}. Use net_fetch for another site.")
        return url

    def needs(self) -> list[Need]:
        return [Need("http_request", self._url, method="GET")]

    async def run(self) -> ToolResult:
        with kept_jar(self.exchange.services, self.exchange.tool.url) as jar:
            return report(await self.exchange.send(Request("GET", self._url, PAGE_HEADERS), jar))
