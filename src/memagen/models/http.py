"""Streaming HTTP to model endpoints, over connections that are kept between steps."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from memagen.core.messages import JsonObject
from memagen.core.seams import Clock, Warn
from memagen.models.endpoints import Endpoint, is_loopback
from memagen.models.exchange import ModelError
from memagen.models.failures import UnavailableError, UnreachableError, failure, failure_in_stream
from memagen.models.silence import Silence

END = "[DONE]"
"""The one key of the frame that stands for OpenAI's closing `data: [DONE]`."""

_CONNECT_SECONDS = 10
_LOOKUP_SECONDS = 10
_CLOSING_SECONDS = 1
_LONGEST_FRAME = 64 * 2**20
_SSE_FIELDS = (b":", b"event:", b"id:", b"retry:")


class Http:
    def __init__(self, clock: Clock, warn: Warn) -> None:
        self._clock = clock
        self._warn = warn
        self._clients: dict[tuple[bool, bool], httpx2.AsyncClient] = {}

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    async def json(
        self, endpoint: Endpoint, url: str, headers: Mapping[str, str], body: JsonObject | None = None
    ) -> Any:
        """Looks something up: a GET, or a POST when there is a body."""
        with _explained(endpoint):
            response = await self._client(endpoint).request(
                "POST" if body else "GET",
                url,
                json=body,
                headers=_headers(endpoint, headers),
                timeout=_LOOKUP_SECONDS,
            )
        if not response.is_success:
            raise failure(endpoint, response.status_code, response.text)
        try:
            return response.json()
        except ValueError:
            raise _not_a_model(endpoint) from None

    async def frames(
        self, endpoint: Endpoint, path: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncGenerator[JsonObject]:
        """The JSON objects of a reply, be it server-sent events, JSON lines or one document."""
        # Frames are timed, and not bytes: a gateway may send comments for ever while its model hangs.
        silence = Silence(endpoint, self._warn)
        async with aclosing(self._post(endpoint, path, headers, body)) as frames:
            while True:
                async with silence.waiting():
                    frame = await anext(frames, None)
                if frame is None:
                    return
                yield frame

    async def _post(
        self, endpoint: Endpoint, path: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncGenerator[JsonObject]:
        with _explained(endpoint):
            async with self._client(endpoint).stream(
                "POST",
                endpoint.url(path),
                content=body,
                headers=_headers(endpoint, {"content-type": "application/json", **headers}),
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise failure(endpoint, response.status_code, response.text, self._retry_after(response))
                frame = None
                async with aclosing(_frames(endpoint, response.aiter_bytes())) as frames:
                    async for frame in frames:
                        yield frame
                if frame is None and "html" in response.headers.get("content-type", ""):
                    raise _not_a_model(endpoint)

    def _client(self, endpoint: Endpoint) -> httpx2.AsyncClient:
        secure = endpoint.base_url.lower().startswith("https:")
        direct = endpoint.local or is_loopback(endpoint.base_url)
        if (secure, direct) not in self._clients:
            # Loading the trusted certificates is slow, and plain HTTP has no use for them.
            verify = httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._clients[secure, direct] = httpx2.AsyncClient(verify=verify, trust_env=not direct)
        return self._clients[secure, direct]

    def _retry_after(self, response: httpx2.Response) -> float | None:
        value = response.headers.get("retry-after", "")
        with suppress(ValueError):
            return max(0.0, float(value))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(value).timestamp() - self._clock())
        return None


def bearer(endpoint: Endpoint) -> dict[str, str]:
    return {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


def _headers(endpoint: Endpoint, headers: Mapping[str, str]) -> dict[str, str]:
    return {**headers, **{name.lower(): value for name, value in endpoint.headers}}


async def _frames(endpoint: Endpoint, chunks: AsyncIterator[bytes]) -> AsyncGenerator[JsonObject]:
    unfinished: list[bytes] = []
    async with aclosing(_lines(endpoint, chunks)) as lines:
        async for line in lines:
            data = line.removeprefix(b"data:").strip()
            if line.startswith(_SSE_FIELDS):
                continue
            if data == END.encode() and not unfinished:
                yield {END: True}
                # Reading to the end frees the connection for the next step, unless the server holds on.
                with suppress(TimeoutError, httpx2.HTTPError):
                    async with asyncio.timeout(_CLOSING_SECONDS):
                        async for _ in lines:
                            pass
                return
            if line.startswith(b"error:"):
                raise failure(endpoint, 500, line.removeprefix(b"error:").decode(errors="replace"))
            if not (unfinished or data.startswith(b"{")):
                continue
            # One object may be spread over lines, up to a blank one or the end.
            if unfinished and data:
                unfinished.append(data)
                continue
            try:
                frame = json.loads(b"\n".join([*unfinished, data]).decode(errors="replace"), strict=False)
            except ValueError:
                if unfinished:
                    raise UnavailableError(f"{endpoint.name} sent a damaged reply. Try again.") from None
                unfinished.append(data)
                continue
            unfinished.clear()
            if frame.get("error") or frame.get("object") == "error":
                raise failure_in_stream(endpoint, frame.get("error") or frame)
            yield frame


async def _lines(endpoint: Endpoint, chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    """Split as bytes, since text would also be split at a U+2028 inside a JSON string."""
    rest = bytearray()
    async for chunk in chunks:
        rest += chunk
        if b"\n" in chunk:
            *lines, last = bytes(rest).split(b"\n")
            rest[:] = last
            for line in lines:
                yield line.removeprefix(b"\xef\xbb\xbf")
        elif len(rest) > _LONGEST_FRAME:
            raise _not_a_model(endpoint)
    yield bytes(rest)
    yield b""


@contextmanager
def _explained(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        remedy = "Check the address, and that the server is running."
        if endpoint.kind == "ollama":
            remedy = "Check that Ollama is running: ollama serve"
        cause = str(error).rstrip(".") or "no answer"
        raise UnreachableError(f"Cannot connect to {endpoint.place}: {cause}. {remedy}") from error
    except (httpx2.InvalidURL, httpx2.LocalProtocolError) as error:
        raise ModelError(f"Cannot send to {endpoint.place}. Check its address and its headers.") from error
    except httpx2.HTTPError as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise UnavailableError(f"The connection to {endpoint.place} broke: {cause}. Try again.") from error


def _not_a_model(endpoint: Endpoint) -> ModelError:
    return ModelError(
        f"{endpoint.place} does not answer as a model server does. "
        "Check the base URL, which usually ends in /v1."
    )
