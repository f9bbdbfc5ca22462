"""Keeps the cookies of each host in the vault, so that a sign-in outlasts the process."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.cookiejar import Cookie, CookieJar
from urllib.parse import urlsplit
from urllib.request import Request

from memagen.core.messages import JsonObject
from memagen.safety.vault import LONGEST_VALUE
from memagen.tools import Services

_READER = "web:cookies"


def entry_name(url: str) -> str:
    """The entry is bound to no host, so no tool can be made to send it."""
    return "web/cookies/" + re.sub(r"[^A-Za-z0-9.:-]", "_", urlsplit(url).netloc.lower())[-88:]


def stored_jar(services: Services, url: str) -> CookieJar:
    jar = CookieJar()
    for each in _stored(services, url).values():
        jar.set_cookie(Cookie(**each, rest={}))
    return jar


@contextmanager
def kept_jar(services: Services, url: str) -> Iterator[CookieJar]:
    """Only what changed is written back, since another call may be changing other cookies."""
    jar = stored_jar(services, url)
    before = _contents(jar)
    try:
        yield jar
    finally:
        if (after := _contents(jar)) != before:
            with services.store.write():
                stored = _stored(services, url)
                kept = {key: each for key, each in stored.items() if key in after or key not in before}
                kept |= {key: each for key, each in after.items() if before.get(key) != each}
                while len(text := json.dumps(kept)) > LONGEST_VALUE:
                    del kept[max(kept, key=lambda key: len(kept[key]["value"] or ""))]
                if kept:
                    services.vault.set(entry_name(url), text, actor=_READER)
                elif stored:
                    services.vault.remove(entry_name(url), actor=_READER)


def beside(given: str, jar: CookieJar, url: str) -> str:
    """A Cookie header with those of the jar that it does not name. A client adds none to one that is set."""
    probe = Request(url)
    jar.add_cookie_header(probe)
    pairs = f"{probe.get_header('Cookie', '')}; {given}".split("; ")
    return "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())


def _stored(services: Services, url: str) -> JsonObject:
    with suppress(ValueError):
        return dict(json.loads(services.vault.lookup(entry_name(url), reader=_READER) or "{}"))
    return {}


def _contents(jar: CookieJar) -> JsonObject:
    return {
        f"{each.domain} {each.path} {each.name}": {
            key: one for key, one in vars(each).items() if key != "_rest"
        }
        for each in jar
    }
