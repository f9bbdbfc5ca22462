"""Keeps a server's OAuth tokens in the vault, sends them, and renews them."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from urllib.parse import quote

import httpx2
from mcp.shared.auth import OAuthToken

from memagen.core.messages import JsonObject
from memagen.tools import Services
from memagen.tools.mcp.definition import Definition, ServerError, SignInError
from memagen.tools.mcp.records import Records
from memagen.tools.mcp.sealing import prefix

_SECRETS = ("access_token", "refresh_token", "client_secret")
_EARLY_SECONDS = 30


@dataclass(frozen=True)
class Tokens:
    """A sign-in is one object. Each secret in it is a vault entry of its own, so that it is masked."""

    services: Services
    server: str

    def load(self) -> JsonObject:
        details = Records(self.services.store).get(self.server).sign_in
        lookup, reader = self.services.vault.lookup, f"mcp:{self.server}"
        return details and details | {key: lookup(self._entry(key), reader=reader) for key in _SECRETS}

    def save(self, sign_in: JsonObject, token: OAuthToken) -> JsonObject:
        life = token.expires_in
        sign_in = sign_in | {
            "access_token": token.access_token,
            "refresh_token": token.refresh_token or sign_in.get("refresh_token"),
            "renew_at": None
            if life is None
            else self.services.clock() + life - min(_EARLY_SECONDS, life / 2),
        }
        vault = self.services.vault
        with self.services.store.write():
            held = {entry.name for entry in vault.entries()}
            for key in _SECRETS:
                if sign_in.get(key):
                    vault.set(self._entry(key), sign_in[key], actor=f"mcp:{self.server}")
                elif self._entry(key) in held:
                    vault.remove(self._entry(key), actor=f"mcp:{self.server}")
            details = {key: value for key, value in sign_in.items() if key not in _SECRETS}
            Records(self.services.store).set_sign_in(self.server, details)
        return sign_in

    def _entry(self, key: str) -> str:
        return f"{prefix(self.server)}oauth/{key}"


class Bearer(httpx2.Auth):
    """Never opens a browser: when the tokens are spent, the call fails and names `mcp login`."""

    def __init__(self, services: Services, definition: Definition) -> None:
        self._definition = definition
        self._clock = services.clock
        self._tokens = Tokens(services, definition.name)
        self._held = self._tokens.load()
        self._renewing = asyncio.Lock()

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        held = self._held
        if held.get("refresh_token") and (held["renew_at"] or float("inf")) <= self._clock():
            await self._renew(held)
        for last in (False, True):
            if (held := self._held).get("access_token"):
                request.headers["Authorization"] = f"Bearer {held['access_token']}"
            response = yield request
            if response.status_code != 401:
                return
            if last or not await self._renew(held):
                break
        if not held and any(key.lower() == "authorization" for key in self._definition.headers):
            raise ServerError(f"{self._definition.title} refused its Authorization header (HTTP 401).")
        raise SignInError(self._definition.name)

    async def _renew(self, spent: JsonObject) -> bool:
        """Another process may have renewed the tokens, or the person signed in, before or meanwhile."""
        async with self._renewing:
            self._held = self._tokens.load()
            if self._held == spent or (self._held.get("renew_at") or float("inf")) <= self._clock():
                self._held = await self._refresh(self._held) or self._tokens.load()
            return self._held != spent

    async def _refresh(self, held: JsonObject) -> JsonObject | None:
        if not held.get("refresh_token"):
            return None
        form = {"grant_type": "refresh_token", "refresh_token": held["refresh_token"]}
        form["resource"], auth = held["resource"], None
        if held["client_secret"] and held["method"] != "client_secret_post":
            auth = httpx2.BasicAuth(quote(held["client_id"], ""), quote(held["client_secret"], ""))
        else:
            form |= {key: held[key] for key in ("client_id", "client_secret") if held[key]}
        async with httpx2.AsyncClient(auth=auth, timeout=self._definition.start_timeout) as client:
            response = await client.post(held["endpoint"], data=form, headers={"Accept": "application/json"})
        if response.is_server_error:
            raise ServerError(
                f"{self._definition.title} could not renew its sign-in (HTTP {response.status_code}). "
                "Try again later."
            )
        try:
            return self._tokens.save(held, OAuthToken.model_validate_json(response.content))
        except ValueError:
            return None
