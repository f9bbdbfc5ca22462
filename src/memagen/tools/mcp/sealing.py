"""Finds the literal secrets in a server's definition, to keep them in the vault instead.

It must not take too much either: a vault value is masked wherever it occurs.
"""

import re

from memagen.safety.key_shapes import key_shape_in
from memagen.safety.outward import spoken
from memagen.tools.mcp.definition import Definition

_SECRET = re.compile(
    r"(token|secret|password|passwd|passphrase|apikey|accesskey|credential|cookie|authorization)s?\b"
    r"|\b(key|pass|pwd|pat|auth|bearer|jwt|sig|signature)\b"
)
_ABOUT_A_SECRET = re.compile(
    r"\b(file|path|dir|ur[il]|endpoint|host|port|id|name|user|username|email|type|mode|method|provider|"
    r"prefix|env|var|limit|ttl|timeout|scopes?|region|domain)$|\b(max|no|use|public|project|sort)\b"
)
_NO_SECRET = re.compile(r"(?i)true|false|yes|no|on|off|none|null|oauth2?|.{0,3}|(~|\.{1,2})/.*|--.*")
_PATH = re.compile(r"(/[\w. -]+)+\.\w+|/(home|Users|etc|run|var|tmp)/.*|[A-Za-z]:\\.*")
_DISTINCTIVE = 10
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +")
# Each has a group `value`, and perhaps a `label` that must say that it is a secret.
_WITHIN = (
    r"://(?P<value>[^/:@\s]*:[a-z]{1,10})@",  # With its user, or a common word would be masked everywhere.
    r"://[^/:@\s{]*:(?P<value>[^/\s]+)@",
    r"(?i)\bbearer +(?P<value>[\w.~+/=-]{8,})",
    r'"(?P<label>[\w-]+)"\s*:\s*"(?P<value>[^"]+)"',
    r"[?&; ](?P<label>[\w-]+)=(?P<value>[^&;#\s\"']+)",
    r"^(?P<label>[\w-]+)(?:=|: *(?!//))(?P<value>.+)$",
)


def prefix(server: str) -> str:
    """The vault entries that begin so belong to the server, and go when it goes."""
    return f"mcp/{server}/"


def entry_name(server: str, label: str) -> str:
    return prefix(server) + (re.sub(r"[^A-Za-z0-9_.-]+", "_", label).strip("_-")[-26:] or "secret")


def seal(definition: Definition) -> tuple[Definition, dict[str, str]]:
    """The definition with placeholders, and the vault entries that they stand for."""
    entries: dict[str, str] = {}

    def hidden(label: str, value: str) -> str:
        scheme = match[0] if (match := _SCHEME.match(value)) else ""
        if "{{" in value or not (secret := value[len(scheme) :]).strip():
            return value
        name = first = entry_name(definition.name, label)
        while entries.setdefault(name, secret) != secret:
            name = f"{first}.{len(entries)}"
        return f"{scheme}{{{{secret:{name}}}}}"

    def within(match: re.Match[str]) -> str:
        label, value = match.groupdict().get("label"), match["value"]
        if label is not None and not _is_secret(label, value):
            return match[0]
        start, end = (place - match.start() for place in match.span("value"))
        return match[0][:start] + hidden(label or "secret", value) + match[0][end:]

    def change(label: str, text: str) -> str:
        if _is_secret(label, text):
            return hidden(label, text)
        for pattern in _WITHIN:
            text = re.sub(pattern, within, text)
        if key_shape_in(text) == "a private key":
            return hidden(label, text)
        return re.sub(r"[\w.-]{20,}", lambda m: hidden(label, m[0]) if key_shape_in(m[0]) else m[0], text)

    def elsewhere(_: str, text: str) -> str:
        """A secret may also stand where nothing says that it is one."""
        for name, secret in entries.items():
            pieces = re.split(r"(\{\{.*?\}\})", text)
            if len(secret) >= _DISTINCTIVE:
                pieces[::2] = (piece.replace(secret, f"{{{{secret:{name}}}}}") for piece in pieces[::2])
            text = "".join(pieces)
        return text

    return definition.rewritten(change).rewritten(elsewhere), entries


def _is_secret(label: str, value: str) -> bool:
    words = spoken(label)
    if not _SECRET.search(words) or _ABOUT_A_SECRET.search(words):
        return False
    return not (_NO_SECRET.fullmatch(value) or _PATH.fullmatch(value))
