"""Puts to the gate a request that a call did not name: a redirect, or one that a page makes."""

from urllib.parse import urlsplit

from memagen.catalog.context import Context
from memagen.core.errors import RefusedError
from memagen.safety.calls import Attempt, Denial, Lease, Need
from memagen.safety.patterns import split_url, url_matches

_UPGRADE = ("http", 80, "https", 443)


def same_site(granted: str, url: str) -> bool:
    """Whether leave for one URL holds for another: the same origin, or its step up to HTTPS."""
    old, new = split_url(granted), split_url(url)
    if not (old and new and old.host == new.host):
        return False
    return old.origin == new.origin or (old.scheme, old.port, new.scheme, new.port) == _UPGRADE


def within_leave(lease: Lease, url: str) -> bool:
    """Whether a redirect stays on a site that the call named, and in the part of it that its rule names."""
    new = split_url(url)
    for old in map(split_url, named_on_site(lease, url)):
        assert old and new, "both are on one site"
        if not lease.urls or old.rest.rstrip("/") == new.rest.rstrip("/"):
            return True
        moved = old.origin + urlsplit(url)._replace(scheme="", netloc="").geturl()
        if any(url_matches(pattern, moved) for pattern in lease.urls):
            return True
    return False


def named_on_site(lease: Lease, url: str) -> list[str]:
    """The call's own requests to the site of this URL."""
    return [
        need.target for need in lease.needs if need.kind == "http_request" and same_site(need.target, url)
    ]


async def admit_onward(
    context: Context, tool: str, url: str, method: str = "GET", body: str = "", *, ask: bool = True
) -> Lease:
    """Raises RefusedError unless `tool` may make this request. Without `ask`, nobody is asked or waited for.

    `body` is what the request carries of the session's. Without one, its URL counts as outside content.
    """
    caller, gate = context.caller, context.dispatcher.gate
    entry = context.dispatcher.catalog.get(tool)
    assert entry, "only a tool of the catalog makes requests"
    if caller.exposure.exposed and not body:
        caller.exposure.took_in(url, entry.source.origin)
    attempt = Attempt(
        tool=entry.name,
        identity=entry.identity,
        origin=entry.source.origin,
        effect=entry.effect,
        arguments={"url": url, "body": body},
        needs=(Need("http_request", url, size=len(body.encode(errors="replace")), method=method),),
        preview=lambda: f"The site leads on to:\n{method} {url}\n\n{body}".strip(),
        built_in=entry.built_in,
    )
    if not ask and (objection := gate.foresee(attempt, caller)):
        gate.refuse(entry.name, caller, "a page's own request, which no grant covers")
        raise RefusedError(objection)
    verdict = await gate.admit(attempt, caller)
    if isinstance(verdict, Denial):
        raise RefusedError(verdict.message)
    gate.settle(verdict, "ok")
    return verdict
