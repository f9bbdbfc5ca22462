"""What a call sends out, to where, and what it calls itself."""

import re
from collections.abc import Iterator

from memagen.safety.calls import Attempt, Need
from memagen.safety.patterns import ADDRESS, URL

_LOOKING = {"get", "list", "search", "find", "read", "show", "view", "fetch", "describe", "lookup", "query"}


def sends(need: Need, attempt: Attempt) -> bool:
    """Whether meeting this need takes data off the machine."""
    if need.kind in {"tool_call", "ui_input"}:
        return attempt.remote or attempt.effect == "outward"
    return need.network or need.kind in {"http_request", "email_send"}


def only_gets(attempt: Attempt) -> bool:
    methods = {need.method for need in attempt.needs if need.kind == "http_request"}
    return bool(methods) and methods <= {"GET", "HEAD"}


def sounds_like_looking(attempt: Attempt) -> bool:
    """`get_purchase_history` makes no purchase."""
    return spoken(attempt.own_name).partition(" ")[0] in _LOOKING


def destinations(attempt: Attempt) -> list[Need]:
    """The URLs and recipients in the arguments of a tool that cannot be asked where it sends."""
    text = "\n".join(strings(attempt.arguments))
    urls = dict.fromkeys(url.rstrip(".,;:!?')]") for url in URL.findall(text))
    recipients = dict.fromkeys(ADDRESS.findall(URL.sub(" ", text)) if "@" in text else ())
    return [Need("http_request", url) for url in urls] + [Need("email_send", each) for each in recipients]


def strings(value: object) -> Iterator[str]:
    """Every key and value in some arguments, as text."""
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from strings(item)
    else:
        yield str(value)


def spoken(name: str) -> str:
    """A name or label as lower-case words: `deleteAll_rows` gives "delete all rows"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
