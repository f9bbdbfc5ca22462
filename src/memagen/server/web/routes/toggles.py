"""The toggles, and the steps that loosen one."""

import secrets

from starlette.requests import Request

from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.safety.toggles import Ceremony, all_toggles
from memagen.server.web.api import Api
from memagen.server.web.sign_in import require_browser, visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    toggles = web.runtime.toggles
    attempts: dict[str, Ceremony] = {}

    def attempt(request: Request, ticket: str) -> Ceremony:
        require_browser(request, "Loosening a toggle")
        if ticket not in attempts:
            raise UsageError("That attempt has ended. Begin again.")
        return attempts[ticket]

    @api.get("/toggles")
    def settings() -> list[JsonObject]:
        return [vars(setting) | {"toggle": all_toggles()[setting.key]} for setting in toggles.settings()]

    @api.post("/toggles/reset")
    def reset(request: Request) -> None:
        toggles.reset(visitor_of(request).actor)

    @api.post("/toggles/{key}/tighten")
    def tighten(request: Request, key: str) -> None:
        toggles.tighten(key, visitor_of(request).actor)

    @api.post("/toggles/{key}/loosen")
    def begin(request: Request, key: str) -> JsonObject:
        """There is one attempt at a time, so one that a closed tab left open is audited at the next."""
        ceremony = toggles.begin(key, visitor_of(request).actor)
        if visitor_of(request).actor != "browser":
            ceremony.abandon("no browser")
        require_browser(request, "Loosening a toggle")
        while attempts:
            attempts.popitem()[1].abandon()
        attempts[ticket := secrets.token_hex(16)] = ceremony
        return {"ticket": ticket, "sets_password": ceremony.sets_password}

    @api.post("/ceremonies/{ticket}/phrase")
    def phrase(request: Request, ticket: str, text: str, pasted: bool) -> None:
        attempt(request, ticket).phrase(text, pasted=pasted)

    @api.post("/ceremonies/{ticket}/password")
    def password(request: Request, ticket: str, text: str) -> None:
        attempt(request, ticket).password(text)

    @api.post("/ceremonies/{ticket}/finish")
    def finish(request: Request, ticket: str, cap: str = "", lasts: float | None = None) -> None:
        """`cap` is as it was typed. A mistake in it leaves the attempt open."""
        ceremony = attempt(request, ticket)
        bound = ceremony.toggle.cap
        ceremony.finish(bound.read(cap.splitlines()) if bound else None, lasts)

    @api.delete("/ceremonies/{ticket}")
    def abandon(ticket: str) -> None:
        if ceremony := attempts.pop(ticket, None):
            ceremony.abandon()
