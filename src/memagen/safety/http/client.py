"""Sends a request to the address that was checked, and checks each redirect in turn."""

from __future__ import annotations

import asyncio
import base64
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict, Unpack
from urllib.parse import urljoin, urlsplit

from memagen import __version__
from memagen.core.config.confinement import NetSettings
from memagen.safety.http.addresses import normalise_host
from memagen.safety.http.errors import BlockedUrlError, HttpError
from memagen.safety.http.policy import Policy, Resolver, Switches, system_resolver

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

    from httpx2 import URL, AsyncBaseTransport, Cookies, Headers, Request, Response

_PORTS = {"http": 80, "https": 443}
_MOST_REDIRECTS = 5
_CONNECT_SECONDS = 10
_DEFAULT_HEADERS = {"User-Agent": f"Memagen/{__version__}", "Accept": "*/*"}
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}
# A credential can be in a header of any name, so only these go on to another origin.
_HARMLESS_HEADERS = {"accept", "accept-language", "content-type", "range", "user-agent"}


class Body(TypedDict, total=False):
    """As httpx2 takes them: raw content, a form (multipart, with `files`) or JSON."""

    content: bytes | str | None
    data: Mapping[str, Any] | None
    files: Any
    json: Any


@dataclass(frozen=True)
class Reply:
    status: int
    url: str
    """After any redirects."""
    headers: Headers
    body: bytes
    """Decompressed, so the headers say nothing of its encoding or length on the wire."""
    truncated: bool


class GuardedHttp:
    def __init__(
        self,
        settings: NetSettings,
        toggles: Switches,
        resolver: Resolver = system_resolver,
        transport: AsyncBaseTransport | None = None,
    ) -> None:
        self._policy = Policy(settings, toggles, resolver)
        self._transport = transport

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.aclose()

    async def check(self, url: str) -> Sequence[str]:
        """The addresses that a request for this URL may go to. Raises what it would be refused with."""
        return await self._addresses(_parse(url))

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        secret_headers: Collection[str] = (),
        params: Any = None,
        cookies: Cookies | CookieJar | None = None,
        follow_redirects: bool = True,
        on_redirect: Callable[[str, str], object] | None = None,
        max_bytes: int = 10_000_000,
        timeout: float = 30,
        **body: Unpack[Body],
    ) -> Reply:
        """`on_redirect`, plain or async, gets each next URL and method first, and vetoes by raising.

        `timeout` covers the whole exchange, and `cookies` takes in those that the replies set.
        The headers that `secret_headers` names never go on to another origin.
        """
        import httpx2

        jar = cookies if isinstance(cookies, httpx2.Cookies) else httpx2.Cookies(cookies)
        target = _parse(url).copy_merge_params(params) if params else _parse(url)
        if not re.fullmatch("[A-Za-z-]+", method):
            raise HttpError(f'"{method}" is not an HTTP method. Use one such as GET or POST.')
        request = httpx2.Request(method, target, headers=_headers(headers or {}), **body)
        await request.aread()
        shared = _HARMLESS_HEADERS - set(map(str.lower, secret_headers))
        try:
            async with asyncio.timeout(timeout) as deadline:
                for _ in range(_MOST_REDIRECTS + 1):
                    async with aclosing(await self._send(request, jar)) as response:
                        if not (follow_redirects and response.has_redirect_location):
                            return await _read(response, request.url, max_bytes)
                    request = _redirected(request, response, shared)
                    verdict = on_redirect(_shown(request.url), request.method) if on_redirect else None
                    if inspect.isawaitable(verdict):
                        # The caller may be asking a person, whose time is not the server's.
                        left = (deadline.when() or 0) - asyncio.get_running_loop().time()
                        deadline.reschedule(None)
                        await verdict
                        deadline.reschedule(asyncio.get_running_loop().time() + left)
        except TimeoutError:
            raise HttpError(f"{_name(request.url)} took over {timeout:g} seconds. Try again later.") from None
        except httpx2.HTTPError as error:
            raise HttpError(_explain(error, _name(request.url))) from error
        raise HttpError(f"{_name(target)} redirected more than {_MOST_REDIRECTS} times. Check the URL.")

    async def _addresses(self, url: URL) -> Sequence[str]:
        return await self._policy.addresses(url.scheme, url.raw_host.decode(), url.port or _PORTS[url.scheme])

    async def _send(self, request: Request, jar: Cookies) -> Response:
        import httpx2

        url = request.url
        *earlier, last = await self._addresses(url)
        named = httpx2.Request(request.method, _shown(url), headers=request.headers)
        jar.set_cookie_header(named)
        if url.userinfo:
            login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            named.headers.setdefault("Authorization", f"Basic {login}")
        # A pool goes by address, and would reuse a connection whose certificate was checked for another name.
        named.headers.update({"Accept-Encoding": "gzip, deflate", "Connection": "close"})
        if self._transport is None:
            self._transport = httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))
        transport = self._transport

        async def send_to(address: str) -> Response:
            extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}}
            pinned = named.url.copy_with(host=address)
            response = await transport.handle_async_request(
                httpx2.Request(
                    named.method, pinned, headers=named.headers, stream=request.stream, extensions=extensions
                )
            )
            response.request = named
            jar.extract_cookies(response)
            return response

        for address in earlier:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await send_to(address)
        return await send_to(last)


def _parse(text: str, base: str = "") -> URL:
    import httpx2

    try:
        parts = urlsplit(urljoin(base, text.strip()))
        if parts.scheme not in _PORTS:
            raise ValueError("it must begin with http:// or https://")
        if not parts.hostname or "\\" in parts.netloc or parts.port == 0:
            raise ValueError("it names no clear host")
        host = normalise_host(parts.hostname)
        login, at, _ = parts.netloc.rpartition("@")
        netloc = (
            login + at + (f"[{host}]" if ":" in host else host) + (f":{parts.port}" if parts.port else "")
        )
        return httpx2.URL(parts._replace(netloc=netloc).geturl())
    except (ValueError, httpx2.InvalidURL) as error:
        raise BlockedUrlError(f'Cannot request "{text[:200]}": {str(error).rstrip(".")}.') from None


def _headers(given: Mapping[str, str]) -> Headers:
    import httpx2

    headers = httpx2.Headers(_DEFAULT_HEADERS, encoding="utf-8")
    for name, value in given.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search(
            r"[\0-\b\n-\x1f\x7f]", value
        ):
            raise HttpError(f"The header {name!r} has a line break or a character that HTTP forbids.")
        if name.lower() not in _OWN_HEADERS:
            headers[name] = value.strip()
    return headers


def _redirected(request: Request, response: Response, shared: set[str]) -> Request:
    import httpx2

    url = _parse(response.headers["location"], base=str(request.url))
    same_origin = (url.scheme, url.netloc) == (request.url.scheme, request.url.netloc)
    status, method = response.status_code, request.method
    becomes_get = (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST")
    dropped = _OWN_HEADERS | ({"content-type"} if becomes_get else set())
    names = {name for name in request.headers if same_origin or name in shared} - dropped
    headers = [(name, value) for name, value in request.headers.raw if name.decode().lower() in names]
    if becomes_get:
        return httpx2.Request("GET", url, headers=headers)
    return httpx2.Request(method, url, headers=headers, content=request.content)


async def _read(response: Response, url: URL, max_bytes: int) -> Reply:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            break
    headers = response.headers.copy()
    for name in ("content-encoding", "transfer-encoding", *["content-length"] * bool(body)):
        headers.pop(name, None)
    return Reply(response.status_code, _shown(url), headers, bytes(body[:max_bytes]), len(body) > max_bytes)


def _shown(url: URL) -> str:
    return str(url.copy_with(userinfo=b""))


def _name(url: URL) -> str:
    return url.netloc.decode()


def _explain(error: Exception, name: str) -> str:
    import httpx2

    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return f"The certificate of {name} is not trusted ({error}). For your own CA, set SSL_CERT_FILE."
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"Cannot connect to {name} ({str(error) or 'no answer'}). Check that the server is running."
    return f"{name} sent a broken reply ({str(error) or 'the connection closed'}). Try again later."
