"""Assembles the application: the public page, the sign-in, and the API behind it."""

import importlib
import pkgutil
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memagen.server.web import NO_PAGE, PAGE, has_page, public, routes
from memagen.server.web.api import Api, failure
from memagen.server.web.sign_in import SignIn
from memagen.server.web.web import Web

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def build(web: Web, landing: str, extra: Callable[[Api, Web], None] | None) -> ASGIApp:
    api, open_to_all = Api(web.runtime.scrubber.mask), Api(web.runtime.scrubber.mask, largest_body=4096)
    public.register(open_to_all, web, landing)
    if extra:
        extra(api, web)
    for module in pkgutil.iter_modules(routes.__path__):
        importlib.import_module(f"{routes.__name__}.{module.name}").register(api, web)

    private = _signed_in(Router(api.routes, redirect_slashes=False), web.sign_in)
    paths = [
        *open_to_all.routes,
        Mount("/api", private),
        Route("/metrics", Router(default=private)),  # Where Prometheus looks by default.
        Mount("/", StaticFiles(directory=PAGE, html=True) if has_page() else PlainTextResponse(NO_PAGE, 503)),
    ]
    return _with_headers(Starlette(routes=paths, exception_handlers={HTTPException: _http_failure}))


def _signed_in(app: ASGIApp, sign_in: SignIn) -> ASGIApp:
    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        request, answer = Request(scope), app
        visitor = scope["visitor"] = sign_in.visitor(request)
        if visitor is None:
            advice = 'Open the link that `memagen serve` printed, or send "Authorization: Bearer TOKEN".'
            answer = failure(401, f"You are not signed in. {advice}", {"WWW-Authenticate": "Bearer"})
        elif request.method not in ("GET", "HEAD") and "csrf" not in visitor.checks:
            answer = failure(403, "The request has no valid CSRF token. Sign in again.")
        await answer(scope, receive, send)

    return check


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def add(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                # An asset's name holds the hash of its content.
                lasts = scope["path"].startswith("/assets/") and message["status"] == 200
                caching = "max-age=31536000, immutable" if lasts else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        await app(scope, receive, sending)

    return add


def _http_failure(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return failure(error.status_code, f"{request.method} {request.url.path}: {error.detail}.")
