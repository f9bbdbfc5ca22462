"""Recognises one marker at the cursor, in any of its spellings."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

from memagen.parsing.coercion import squashed
from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.dialects import BARS, ELEMENT_TOKEN, ENVELOPES, NAMESPACES, OTHER_MARKERS, WEAK, Role

# A space belongs to a tag's name only beside a bar or between two, so `a < b` is let go at once.
TAG_NAME = (
    rf"<(?:[{BARS}]\w[\w▁ ]{{0,40}})?(?:[\w▁:/{BARS}]|(?<=[{BARS}]) |(?<=[<\w/]) (?=[{BARS}]|\Z)){{0,64}}"
)
ATTRIBUTES = r"(?:[ =][^<>{\n]{0,300})?"
ATTRIBUTE = r"""(\w*)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))"""
BRACKETED = r"\[/?(?:[A-Z_]{1,20}\]?)?"
# A token's name this long is no ordinary tag, even when its bars were lost.
UNMISTAKABLE = 11


@dataclass(frozen=True)
class Marker:
    role: Role
    name: str
    closing: bool = False
    weak: bool = False
    token: bool = False  # Spelled as a special token, which prose has no other use for.
    subject: str = ""  # The tool or parameter that it names.
    bare: bool = False  # The subject follows an equals sign, as in <parameter=path>.
    empty: bool = False  # It closes itself.
    namespace: str = ""
    kind: str = ""  # "string" or "json", where the dialect says which a value is.

    def opens(self, *roles: Role) -> bool:
        return not self.closing and self.role in roles

    def closes(self, *roles: Role) -> bool:
        return self.closing and self.role in roles


def read_marker(cursor: Cursor) -> Reading[Marker | None]:
    """Take the marker at the cursor, or else stay there."""
    start = cursor.at
    first = yield from cursor.peek()
    tags, phrases = _index()
    for phrase, known in phrases.get(first, ()):
        if (yield from cursor.take(phrase)):
            return known
    marker = None
    if first == "<":
        marker = yield from _tag(cursor)
    elif first == "[":
        written = yield from cursor.scan(BRACKETED)
        if written.endswith("]") and (marker := tags.get("[" + squashed(written))):
            marker = replace(marker, closing=marker.closing or "/" in written)
    elif first == "]" and (yield from cursor.take(ELEMENT_TOKEN)):
        marker = yield from _element(cursor)
    if marker is None:
        cursor.back(start)
    return marker


def peek_marker(cursor: Cursor) -> Reading[Marker | None]:
    start = cursor.at
    marker = yield from read_marker(cursor)
    cursor.back(start)
    return marker


def _tag(cursor: Cursor) -> Reading[Marker | None]:
    written = yield from cursor.scan(TAG_NAME)
    if squashed(written) in ("open", "close") and _has_bar(written):
        return (yield from _spread_tag(cursor, closing=squashed(written) == "close"))
    if not (marker := _named(written)):
        return None
    attributes = yield from cursor.scan(ATTRIBUTES)
    # Llama sometimes writes its arguments inside the tag, or leaves the tag open.
    holds_arguments = marker.role is Role.INVOKE and (yield from cursor.peek()) == "{"
    if not holds_arguments and not (yield from cursor.take(">")):
        return None
    return _with_attributes(marker, attributes, empty=f"{written}{attributes}".endswith("/"))


def _spread_tag(cursor: Cursor, *, closing: bool) -> Reading[Marker | None]:
    """Kimi K3 spells a tag with two tokens: `<|open|>call tool="x"<|sep|>`."""
    name, _, attributes = (yield from cursor.scan(r">[^<\n]{0,300}"))[1:].strip().partition(" ")
    if squashed((yield from cursor.scan(TAG_NAME))) != "sep" or not (yield from cursor.take(">")):
        return None
    marker = _named("<|invoke|" if name == "call" else f"<|{name}|") or Marker(Role.END, name, token=True)
    return _with_attributes(replace(marker, closing=closing), attributes)


def _element(cursor: Cursor) -> Reading[Marker | None]:
    start = cursor.at
    marker = yield from _tag(cursor)
    if marker and marker.name in ("toolcall", "invoke"):
        return replace(marker, token=True)
    cursor.back(start)
    written = yield from cursor.scan(r"<[^<>\n]{0,128}>?")
    if not written.endswith(">"):
        return None
    name = written.strip("</ >")
    return Marker(Role.ELEMENT, name, written[1] == "/", token=True, empty=written.endswith("/>"))


def _with_attributes(marker: Marker, written: str, *, empty: bool = False) -> Marker | None:
    if not written and marker.role is not Role.INVOKE:
        return marker
    pairs = compiled(ATTRIBUTE).findall(written.removesuffix("/"))
    values = {key: "".join(value).replace("&quot;", '"').replace("&amp;", "&") for key, *value in pairs}
    subject = next((values[key] for key in ("", "name", "tool", "key") if key in values), "")
    if (marker.opens(Role.INVOKE) and not subject) or (written.strip(" /") and not values):
        return None
    declared = values.get("string") or values.get("type")
    kind = "" if not declared else "string" if declared in ("true", "string") else "json"
    return replace(marker, subject=subject, bare="" in values, empty=empty, kind=kind)


@lru_cache(maxsize=512)
def _named(written: str) -> Marker | None:
    tags = _index()[0]
    barred, whole = _has_bar(written), squashed(written)
    before, _, after = written.partition(":")
    names = [whole, *(whole.removeprefix(space) for space in NAMESPACES), squashed(after), squashed(before)]
    for name in names:
        as_token = tags.get("|" + name) if barred or len(name) >= UNMISTAKABLE else None
        plain = tags.get(name)
        if marker := (as_token or plain) if barred else (plain or as_token):
            # Gemma 4 closes <|tag> with <tag|>.
            mirrored = name == whole and _has_bar(written[-1]) and not _has_bar(written[:3])
            closing = (
                marker.closing or "/" in written.rstrip("/") or (mirrored and name in ("toolcall", "channel"))
            )
            weak, namespace = marker.weak and not barred, squashed(before) if after else ""
            return replace(marker, closing=closing, token=barred, weak=weak, namespace=namespace)
    return None


def _has_bar(written: str) -> bool:
    return any(bar in written for bar in BARS)


@cache
def _index() -> tuple[dict[str, Marker], dict[str, list[tuple[str, Marker]]]]:
    """Tags by their plain name, and other markers by their first character."""
    tags: dict[str, Marker] = {}
    phrases: dict[str, list[tuple[str, Marker]]] = {}
    weak = WEAK.split(", ")
    for role, row in [*((Role.ENVELOPE, row) for row in ENVELOPES.values()), *OTHER_MARKERS.items()]:
        columns = ((row.opens, role, False), (row.closes, role, True), (row.separates, Role.SEPARATOR, False))
        for column, its_role, closing in columns:
            for written in filter(None, column.split(", ")):
                name = squashed(written)
                marker = Marker(its_role, name, closing, written in weak, token=written[0] in "[✿")
                if written[0] + written[-1] in ("<>", "[]"):
                    tags[("[" if written[0] == "[" else "|" if _has_bar(written) else "") + name] = marker
                else:
                    phrases.setdefault(written[0], []).append((written, marker))
    for alike in phrases.values():
        alike.sort(key=lambda entry: -len(entry[0]))
    return tags, phrases
