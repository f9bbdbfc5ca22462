"""Keeps web pages and strangers away from a door: the checks of Host, Origin and token."""

import hmac
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memagen.core.errors import UsageError
from memagen.core.files import write_atomically

_AUTHORITY = r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(:\d{1,5})?"


class Guard:
    """With `any_host`, other machines may use any name for this one, so the token alone protects it.

    An application that `signs_in` its visitors by itself needs no token here.
    """

    def __init__(
        self, app: ASGIApp, *, token: str = "", any_host: bool = False, signs_in: bool = False
    ) -> None:
        assert token or signs_in or not any_host, "a door that is open to other machines needs a token"
        self._app = app
        self._token = token.encode()
        self._any_host = any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host = re.fullmatch(_AUTHORITY, ",".join(headers.getlist("host")).lower())
        # A page can point its own name at 127.0.0.1, but its requests still carry that name.
        if not host or not (self._any_host or is_loopback(host[1])):
            return _refused(403, "invalid_host", "The Host is not this machine. Use 127.0.0.1 or localhost.")
        if not all(_is_own(origin, host) for origin in headers.getlist("origin")):
            return _refused(403, "invalid_origin", "A page from another origin may not use this server.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token)
        if self._token and not right:
            advice = 'Send the token that this server printed at its start, as "Authorization: Bearer TOKEN".'
            return _refused(401, "invalid_api_key", f"The token is missing or wrong. {advice}")
        return None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def token_variable(door: str) -> str:
    return f"MEMAGEN_{door.upper()}_TOKEN"


def shown_token(token: str, environ: Mapping[str, str], door: str) -> str:
    """A token that the person chose stays out of the log."""
    return f"${token_variable(door)}" if environ.get(token_variable(door)) else token


def door_token(home: Path, environ: Mapping[str, str], door: str) -> str:
    """From the environment, or else from the home, so that a client's settings outlive a restart."""
    source: Path | str = token_variable(door)
    token = environ.get(token_variable(door), "").strip()
    if not token:
        source = home / f"{door}.token"
        if not source.exists():
            _create(source)
        token = source.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError(f"{source} must hold one word of ASCII characters. Correct it, or remove it.")
    return token


def _create(path: Path) -> None:
    """Of two processes that start together, both end up with the token of the first."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    write_atomically(draft, f"{secrets.token_hex(24)}\n".encode(), mode=0o600)
    with suppress(FileExistsError):
        os.link(draft, path)
    draft.unlink()


def _is_own(origin: str, host: re.Match[str]) -> bool:
    page = re.fullmatch(f"https?://{_AUTHORITY}", origin.lower())
    if not page or page[2] != host[2]:
        return False
    return page[1] == host[1] or (is_loopback(page[1]) and is_loopback(host[1]))


def _refused(status: int, code: str, message: str) -> JSONResponse:
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return JSONResponse({"error": error}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
