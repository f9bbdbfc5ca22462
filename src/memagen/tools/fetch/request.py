"""One call of `net_fetch`: what it needs, how it is shown, and its exchange with the server."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.http import BlockedUrlError, HttpError
from memagen.safety.patterns import split_url
from memagen.safety.vault import placeholders
from memagen.tools import Services
from memagen.tools.fetch.onward import admit_onward, within_leave
from memagen.tools.fetch.pacing import Pace
from memagen.tools.fetch.replies import read_reply
from memagen.tools.fetch.secrets import secret_needs, with_secrets


@dataclass(frozen=True)
class Fetch:
    url: str
    method: str
    headers: Mapping[str, str]
    body: str

    @classmethod
    def of(cls, arguments: JsonObject) -> "Fetch":
        body, headers = arguments.get("body"), dict(arguments.get("headers") or {})
        body = body or "" if isinstance(body, str | None) else json.dumps(body, ensure_ascii=False)
        if placeholders(arguments["url"] + body):
            raise ToolError("{{secret:NAME}} is filled in only in a header. Move it to one.")
        if body and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = _media_type(body)
        method = arguments.get("method") or ("POST" if body else "GET")
        return cls(arguments["url"].strip(), method.strip().upper(), headers, body)

    def needs(self) -> list[Need]:
        request = Need("http_request", self.url, size=len(self.body.encode()), method=self.method)
        return [request, *secret_needs("\n".join(self.headers.values()), self.url)]

    def preview(self) -> str:
        headers = "".join(f"\n{name}: {value}" for name, value in self.headers.items())
        return f"{self.method} {self.url}{headers}\n\n{self.body}".strip()

    async def send(self, services: Services, pace: Pace, context: Context) -> ToolResult:
        headers = {
            name: with_secrets(value, self.url, services.vault, context)
            for name, value in self.headers.items()
        }
        filled = [name for name in headers if headers[name] != self.headers[name]]
        assert context.lease, "a running call has a lease"
        leases = [context.lease]

        async def before(url: str, method: str) -> None:
            if not any(within_leave(lease, url) for lease in leases):
                carried = self.body * (method != "GET")
                try:
                    leases.append(await admit_onward(context, "net_fetch", url, method, carried))
                except RefusedError as refusal:
                    raise BlockedUrlError(f"The redirect to {url} was not followed. {refusal}") from None
            if parts := split_url(url):
                await pace.wait(parts.host)

        await before(self.url, self.method)
        try:
            reply = await services.http.request(
                self.method,
                self.url,
                headers=headers,
                secret_headers=filled,
                content=self.body.encode(),
                on_redirect=before,
            )
        except HttpError as error:
            # It may quote a header that the server wrote.
            return ToolResult(
                str(error), failed=True, outside=True, refused=isinstance(error, BlockedUrlError)
            )
        return await asyncio.to_thread(read_reply, reply, with_headers=self.method in {"HEAD", "OPTIONS"})


def _media_type(body: str) -> str:
    if body.lstrip().startswith(("{", "[")):
        return "application/json"
    is_form = re.fullmatch(r"[^\s=&]+=[^\s&]*(&[^\s=&]+=[^\s&]*)*", body)
    return "application/x-www-form-urlencoded" if is_form else "text/plain; charset=utf-8"
