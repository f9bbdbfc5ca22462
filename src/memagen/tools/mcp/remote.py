"""Carries messages to a server over streamable HTTP, or over the SSE transport that came before it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from memagen.tools.mcp.definition import LONGEST_MESSAGE, Definition


class Remote:
    ended = False

    def __init__(self, definition: Definition, auth: httpx2.Auth | None, sse: bool) -> None:
        self._definition = definition
        self._auth = auth
        self._sse = sse
        self._refusal = ""

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        url, most = self._definition.url, LONGEST_MESSAGE
        if self._sse:
            async with sse_client(url, httpx_client_factory=self._client, max_sse_event_size=most) as streams:
                yield streams
        else:
            async with (
                self._client() as client,
                streamable_http_client(url, http_client=client, max_sse_event_size=most) as streams,
            ):
                yield streams

    def explain(self, problem: str) -> str:
        return problem + self._refusal

    def _client(self, *_: Any, **__: Any) -> httpx2.AsyncClient:
        """It has no read timeout, since each call has a deadline of its own."""
        return httpx2.AsyncClient(
            headers={key: value.strip() for key, value in self._definition.headers.items()},
            auth=self._auth,
            timeout=httpx2.Timeout(self._definition.start_timeout, read=None),
            event_hooks={"response": [self._received]},
            trust_env=not is_loopback(self._definition.url),
        )

    async def _received(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            status = f" (HTTP {response.status_code} {response.reason_phrase})"
            self._refusal = status if response.is_error else ""
        if not response.headers.get("content-type", "").startswith("text/event-stream"):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > LONGEST_MESSAGE:
                raise httpx2.StreamError(f"it is more than {LONGEST_MESSAGE >> 20} MiB. Ask for less.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def is_loopback(url: str) -> bool:
    return httpx2.URL(url).host in ("localhost", "127.0.0.1", "::1")
