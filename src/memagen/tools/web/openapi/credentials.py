"""Signs an operation's request with entries of the vault, which the model neither names nor sees."""

import base64
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias
from urllib.parse import quote_plus, urlencode

from memagen.catalog.tool import ToolError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.patterns import split_url
from memagen.tools.web.blueprint import Blueprint, plain_name
from memagen.tools.web.exchange import Exchange
from memagen.tools.web.openapi.document import part
from memagen.tools.web.openapi.requests import escape, escape_cookie, with_query
from memagen.tools.web.wire import URLENCODED, Request

Tokens: TypeAlias = dict[tuple[str, str, str], tuple[str, float]]
"""By token URL, scope and client: an access token, and when it runs out."""
_HOLDS = {"key": "the key", "bearer": "the token", "basic": "USER:PASSWORD", "client": "CLIENT_ID:SECRET"}


def how_to_store(site: str, tool: Blueprint, scheme: JsonObject) -> str:
    hosts = "".join(f" --host {host}" for host in _hosts(tool, scheme))
    return f"`memagen vault set {_entry_names(site, scheme)[0]}{hosts}` ({_HOLDS[scheme['kind']]})"


def _entry_names(site: str, scheme: JsonObject) -> tuple[str, ...]:
    name = plain_name(scheme["scheme"])[:50] or "key"
    return f"{site}.{name}", name, site


def _hosts(tool: Blueprint, scheme: JsonObject) -> list[str]:
    """A client's entry must be bound to the API too, or any description could ask for its token."""
    urls = (split_url(scheme.get("url", "")), split_url(tool.url))
    return list(dict.fromkeys(url.authority for url in urls if url))


@dataclass(frozen=True)
class Credentials:
    exchange: Exchange
    tokens: Tokens

    @cached_property
    def chosen(self) -> list[tuple[JsonObject, str]]:
        """Each scheme with its entry, for the first way of signing that the vault can serve."""
        for way in self.exchange.tool.plan["security"]:
            if all(entries := [self._entry(scheme) for scheme in way]):
                return list(zip(way, entries, strict=True))
        return []

    @property
    def advice(self) -> str:
        site, tool = self.exchange.site, self.exchange.tool
        if self.chosen:
            return f"It was sent with the vault's {' and '.join(entry for _, entry in self.chosen)}."
        ways = [" and ".join(how_to_store(site, tool, each) for each in way) for way in tool.plan["security"]]
        return (
            f"The vault has no credential for it. The person can store one: {' or '.join(ways)}."
            if ways
            else ""
        )

    def needs(self) -> list[Need]:
        needs = []
        for scheme, entry in self.chosen:
            needs += [Need("secret_use", entry, host=host) for host in _hosts(self.exchange.tool, scheme)]
            if scheme["kind"] == "client":
                needs.append(Need("http_request", scheme["url"], method="POST"))
        return needs

    async def sign(self, request: Request) -> Request:
        url, headers, lease = request.url, dict(request.headers), self.exchange.context.lease
        assert lease, "a running call has a lease"
        for scheme, entry in self.chosen:
            host = _hosts(self.exchange.tool, scheme)[0]
            secret = self.exchange.services.vault.use(entry, lease=lease, host=host)
            match scheme["kind"], scheme.get("in"):
                case "key", "query":
                    url = with_query(url, [f"{escape(scheme['name'])}={escape(secret)}"])
                case "key", "cookie":
                    cookie = f"{escape(scheme['name'])}={escape_cookie(secret)}"
                    headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookie)))
                case "key", _:
                    headers[scheme["name"]] = secret
                case "basic", _:
                    headers["Authorization"] = _basic(secret)
                case "client", _:
                    headers["Authorization"] = f"Bearer {await self._token(scheme, secret)}"
                case _:
                    headers["Authorization"] = f"Bearer {secret.removeprefix('Bearer ')}"
        return replace(request, url=url, headers=headers)

    def forget_tokens(self) -> bool:
        """Whether there were any, which the server may have revoked."""
        urls = {scheme.get("url") for scheme, _ in self.chosen}
        return any([self.tokens.pop(key) for key in list(self.tokens) if key[0] in urls])  # noqa: C419

    def masked(self, text: str) -> str:
        """The scrubber knows the vault's values, and not the tokens that were made from them."""
        for token, _ in self.tokens.values():
            text = text.replace(token, "[access token]")
        return text

    def _entry(self, scheme: JsonObject) -> str:
        vault, hosts = self.exchange.services.vault, _hosts(self.exchange.tool, scheme)
        names = _entry_names(self.exchange.site, scheme)
        return next(
            (name for name in names if hosts and all(vault.is_bound(name, each) for each in hosts)), ""
        )

    async def _token(self, scheme: JsonObject, secret: str) -> str:
        key, now = (scheme["url"], scheme["scope"], secret), self.exchange.services.clock()
        if key in self.tokens and now < self.tokens[key][1]:
            return self.tokens[key][0]
        client, _, password = secret.partition(":")
        asked = {"grant_type": "client_credentials"} | ({"scope": scheme["scope"]} if scheme["scope"] else {})
        # Every server must take the client in a header, yet some take it only in the body.
        for headers, fields in (
            ({"Authorization": _basic(f"{quote_plus(client)}:{quote_plus(password)}")}, asked),
            ({}, asked | {"client_id": client, "client_secret": password}),
        ):
            headers |= {"Content-Type": URLENCODED, "Accept": "application/json"}
            reply = await self.exchange.send(
                Request("POST", scheme["url"], headers, urlencode(fields).encode())
            )
            try:
                answer = json.loads(reply.body)
            except ValueError:
                answer = {}
            if token := part(answer, "access_token", str):
                lasts = answer.get("expires_in")
                self.tokens[key] = token, now + (lasts if isinstance(lasts, int) else 300) - 30
                return token
        storing = how_to_store(self.exchange.site, self.exchange.tool, scheme)
        raise ToolError(
            f"{scheme['url']} gave no access token: HTTP {reply.status} {part(answer, 'error', str)[:200]}. "
            f"The person can store the client again: {storing}."
        )


def _basic(login: str) -> str:
    return f"Basic {base64.b64encode((login if ':' in login else login + ':').encode()).decode()}"
