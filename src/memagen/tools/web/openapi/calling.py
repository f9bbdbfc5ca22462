"""One call of an API's operation."""

from dataclasses import replace

from memagen.catalog.tool import ToolResult
from memagen.safety.calls import Need
from memagen.tools.web.cookies import kept_jar
from memagen.tools.web.exchange import Exchange, report
from memagen.tools.web.openapi.credentials import Credentials, Tokens
from memagen.tools.web.openapi.requests import operation_request
from memagen.tools.web.wire import Part


class OperationCall:
    def __init__(self, exchange: Exchange, tokens: Tokens) -> None:
        self._exchange = exchange
        self._credentials = Credentials(exchange, tokens)

    def needs(self) -> list[Need]:
        exchange = self._exchange
        files: list[Need] = []

        def note(path: str) -> Part:
            files.append(exchange.upload_need(path))
            return Part(b"")

        request = operation_request(exchange.tool, exchange.arguments, note)
        # Whatever the operation calls itself, the gate is to know that it deletes.
        label = "delete" if request.method == "DELETE" else ""
        sending = Need("http_request", request.url, len(request.body or b""), request.method, label=label)
        return [sending, *files, *self._credentials.needs()]

    async def run(self) -> ToolResult:
        exchange, credentials = self._exchange, self._credentials
        request = operation_request(exchange.tool, exchange.arguments, exchange.upload)
        with kept_jar(exchange.services, request.url) as jar:
            reply = await exchange.send(await credentials.sign(request), jar)
            if reply.status == 401 and credentials.forget_tokens():
                reply = await exchange.send(await credentials.sign(request), jar)
        shown = replace(reply, url=reply.url.partition("?")[0])
        advice = credentials.advice if reply.status in (401, 403) else ""
        result = report(shown, advice, with_headers=request.method in ("HEAD", "OPTIONS"))
        return replace(result, text=credentials.masked(result.text))
