"""Who may use the API: a browser that signed in by link or password, or a script with the token."""

import hashlib
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete, insert, select
from starlette.requests import Request
from starlette.responses import Response

from memagen.core.errors import RefusedError
from memagen.runtime import Runtime
from memagen.safety.invariants import WEB_CHECKS
from memagen.store.tables.web_ui import browsers

_LASTS = 30 * 86_400


@dataclass(frozen=True)
class Visitor:
    """`checks` are those of the gate's web checks that the request passed."""

    actor: str
    checks: frozenset[str]


@dataclass(frozen=True)
class Admission:
    """A browser sends its cookies to every port of a host, so the cookie alone must change nothing.

    `csrf` is therefore told only once, at the sign-in, and the page keeps it where no other port can read.
    """

    cookie: str
    csrf: str

    def set_on(self, response: Response, request: Request) -> Response:
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(
            _cookie_name(request), self.cookie, _LASTS, secure=secure, httponly=True, samesite="strict"
        )
        return response


class SignIn:
    def __init__(self, runtime: Runtime, token: str, announce: Callable[[str], None]) -> None:
        """`announce` shows the person the path of a one-time link."""
        self._runtime = runtime
        self._token = token
        self._announce = announce
        self._code = ""

    def offer_link(self) -> None:
        self._code = secrets.token_hex(20)
        self._announce(f"/sign-in?code={self._code}")

    def redeem(self, code: str) -> Admission | None:
        if not (self._code and _same(code, self._code)):
            return None
        self.offer_link()
        return self.admit("link")

    def admit(self, how: str) -> Admission:
        runtime = self._runtime
        admission, now = Admission(secrets.token_hex(32), secrets.token_hex(32)), runtime.clock()
        row = {"cookie": _hash(admission.cookie), "csrf": _hash(admission.csrf), "expires": now + _LASTS}
        with runtime.store.write() as connection:
            connection.execute(delete(browsers).where(browsers.c.expires <= now))
            connection.execute(insert(browsers), row)
            runtime.audit.append("sign_in", actor="browser", target=how, decision="allowed")
        return admission

    def visitor(self, request: Request) -> Visitor | None:
        """Host and Origin have been checked before this is asked."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(token.strip(), self._token):
            return Visitor("token", WEB_CHECKS)
        live = select(browsers.c.csrf).where(
            browsers.c.cookie == _cookie_hash(request), browsers.c.expires > self._runtime.clock()
        )
        with self._runtime.store.read() as connection:
            csrf = connection.scalar(live)
        if csrf is None:
            return None
        has_csrf = _same(_hash(request.headers.get("x-csrf-token", "")), csrf)
        return Visitor("browser", WEB_CHECKS if has_csrf else WEB_CHECKS - {"csrf"})

    def sign_out(self, request: Request, *, everywhere: bool) -> None:
        which = [] if everywhere else [browsers.c.cookie == _cookie_hash(request)]
        with self._runtime.store.write() as connection:
            connection.execute(delete(browsers).where(*which))


def visitor_of(request: Request) -> Visitor:
    visitor: Visitor = request.scope["visitor"]
    return visitor


def require_browser(request: Request, what: str) -> None:
    if visitor_of(request).actor != "browser":
        raise RefusedError(f"{what} takes a person, and a token does not do. Sign in with a browser.")


def _cookie_name(request: Request) -> str:
    """Two servers on one machine must not overwrite each other's cookie."""
    with suppress(ValueError):
        return f"memagen_{request.url.port or 0}"
    return "memagen"


def _cookie_hash(request: Request) -> str:
    return _hash(request.cookies.get(_cookie_name(request), ""))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())
