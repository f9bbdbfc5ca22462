"""The body grammar whose values are raw text between tags.

Nothing is escaped there, so a closing tag inside a value can be told from the real one only by what follows
it and by the tags that the value itself opened.
"""

from collections.abc import Container
from enum import Enum, auto
from typing import Any

from memagen.core.messages import JsonObject
from memagen.parsing.coercion import Untyped
from memagen.parsing.cursor import Cursor, Reading
from memagen.parsing.dialects import ELEMENT_TOKEN, Role
from memagen.parsing.literals import MAX_DEPTH, Unreadable, parse_literal, unexpected
from memagen.parsing.markers import Marker, peek_marker, read_marker

OUTER = (Role.INVOKE, Role.ENVELOPE)
STARTS = (Role.PARAMETER, Role.KEY, Role.ELEMENT)
MAX_CLOSERS = 8
KEY_TEXT = r"[^<]{0,200}"
NEWLINES = ("\n", "\r\n")
CDATA = ("<![CDATA[", "]]>")


class Ends(Enum):
    """Whether a closing tag ends its value."""

    YES = auto()
    NO = auto()
    UNLESS_ANOTHER_DOES = auto()


class Layout(Enum):
    """What the tags around a call say about the newlines around its values."""

    PLAIN = auto()
    QWEN = auto()  # A value has lines of its own, though MiMo writes the same tags without them.
    SEED = auto()  # Qwen's tags without those lines, unless every value has them.


class Tagged:
    """Reads the parameters of one call into `arguments`. `known` holds the names that the tool takes."""

    def __init__(self, cursor: Cursor, known: Container[str], layout: Layout) -> None:
        self.arguments: JsonObject = {}
        self._cursor = cursor
        self._known = known
        self._layout = layout
        self._padded: bool | None = None

    def read(self) -> Reading[None]:
        cursor = self._cursor
        while True:
            end = cursor.at
            yield from cursor.skip_space()
            marker = yield from read_marker(cursor)
            if marker and marker.closes(Role.PARAMETER, Role.VALUE, Role.ELEMENT):
                continue
            if not marker or not marker.opens(*STARTS):
                cursor.back(end)
                if self._layout is Layout.SEED and all(map(_has_own_lines, self.arguments.values())):
                    self.arguments.update(
                        {key: Untyped(_unpadded(text)) for key, text in self.arguments.items()}
                    )
                return
            if marker.role is Role.ELEMENT:
                key, value = marker.name, (yield from self._element(marker, 0))
            else:
                key = yield from self._key(marker)
                opener = (yield from self._value_opener()) if marker.role is Role.KEY else marker
                value = _declared("" if opener.empty else (yield from self._value(opener, key)), opener)
            if not key or self.arguments.setdefault(key, value) != value:
                raise Unreadable("malformed", f"{key} is given twice" if key else "a parameter has no name")

    def _key(self, marker: Marker) -> Reading[str]:
        return (yield from self._cursor.scan(KEY_TEXT)).strip() if marker.role is Role.KEY else marker.subject

    def _value_opener(self) -> Reading[Marker]:
        while True:
            found = yield from self._cursor.skip_space()
            marker = yield from read_marker(self._cursor)
            if marker and marker.opens(Role.VALUE):
                return marker
            if marker and marker.opens(Role.TYPE):
                yield from self._cursor.scan(KEY_TEXT)
            elif not marker or not marker.closes(Role.KEY, Role.TYPE):
                raise unexpected(found, "the tag of a value")

    def _value(self, opener: Marker, key: str) -> Reading[str]:
        cursor = self._cursor
        start = cursor.at
        guarded = opener.name == "param" and (yield from cursor.take(CDATA[0]))
        while guarded and (yield from cursor.until(r"\]")) and not (yield from cursor.take(CDATA[1])):
            cursor.skip()
        end, closed = yield from self._value_end(opener)
        text = cursor.between(start, end)
        if guarded:
            return (
                text.rstrip().removeprefix(CDATA[0]).removesuffix(CDATA[1]).replace(CDATA[1] + CDATA[0], "")
            )
        if not closed and text.rstrip().endswith(f"</{key}>") and f"<{key}" not in text:
            text, closed = text.rstrip().removesuffix(f"</{key}>"), True
        if self._layout is Layout.QWEN or (opener.bare and self._layout is Layout.PLAIN):
            below = text.startswith(NEWLINES)
            self._padded = below if self._padded is None else self._padded
            if (self._padded and below) or _has_own_lines(text):
                return _unpadded(text)
        return text if closed else text.removesuffix("\n")

    def _value_end(self, opener: Marker) -> Reading[tuple[int, bool]]:
        """Where the value ends, and whether by its own closer."""
        cursor = self._cursor
        calls = values = 0  # Opened inside the value, and not yet closed.
        plain = (
            True  # A value that opened a call may have swallowed the next one, so it needs its own closer.
        )
        fallback: tuple[int, int, bool] | None = None
        while (yield from cursor.until("<")):
            end = cursor.at
            if not (marker := (yield from read_marker(cursor))):
                cursor.skip()
            elif fallback and (marker.opens(*OUTER, Role.RESULT) or marker.role is Role.THINK):
                break
            elif marker.opens(*OUTER):
                calls += not marker.weak
                plain &= marker.weak
            elif _starts_sibling(marker, opener):
                mentioned = calls or values or cursor.between(end - 1, end) in " \"'`("
                if not mentioned and self._is_awaited((yield from self._key(marker))):
                    cursor.back(end)
                    return end, False
                values += 1
            elif (own := _closes(marker, opener)) and calls and values:
                values -= 1
            elif marker.closes(*OUTER) and calls:
                calls -= 1
            elif own or (marker.closes(*OUTER) and plain and not fallback):
                after = cursor.at
                ends = yield from self._what_follows(marker, opener, nested=values > 0)
                if ends is Ends.YES:
                    # When the wrong closer stood before another parameter, it must not end the call.
                    sibling = yield from peek_marker(cursor)
                    if own or not (sibling and _starts_sibling(sibling, opener)):
                        cursor.back(after if own else end)
                    return end, own
                if ends is Ends.UNLESS_ANOTHER_DOES:
                    fallback = (end, after if own else end, own)
                else:
                    cursor.back(after)
                values -= own and values > 0
        if not fallback:
            raise Unreadable("cut_off")
        cursor.back(fallback[1])
        return fallback[0], fallback[2]

    def _what_follows(self, closer: Marker, opener: Marker, *, nested: bool) -> Reading[Ends]:
        """Judge a closer. Leaves the cursor after the closers that come with it."""
        cursor = self._cursor
        own = _closes(closer, opener)
        outer = 0 if own else 1
        for _ in range(MAX_CLOSERS):
            gap = cursor.at
            found = yield from cursor.skip_space()
            start = cursor.at
            marker = yield from read_marker(cursor)
            if marker and marker.closes(*OUTER):
                outer += 1
            elif not marker or not _closes(marker, opener):
                break
            elif outer or nested:
                return Ends.NO
        key = (yield from self._key(marker)) if marker and _starts_sibling(marker, opener) else None
        cursor.back(start)
        if not found:
            return Ends.YES if outer or not nested else Ends.NO
        if key is not None:
            return Ends.YES if self._is_awaited(key) or (own and not nested and not outer) else Ends.NO
        if not own and opener.role is Role.PARAMETER and closer.role is not Role.INVOKE:
            return Ends.NO
        if marker and marker.role in (*OUTER, Role.RESULT, Role.END, Role.THINK, Role.HEADER):
            return Ends.YES if outer or not nested else Ends.NO
        quoted = start == gap and found in "\"'`\\"
        return Ends.UNLESS_ANOTHER_DOES if outer + own > 1 and not quoted else Ends.NO

    def _is_awaited(self, key: str) -> bool:
        return key in self._known and key not in self.arguments

    def _element(self, opener: Marker, depth: int) -> Reading[Any]:
        """MiniMax M3 puts a token before each of its tags, so no tag inside a value is mistaken for one."""
        cursor = self._cursor
        if depth == MAX_DEPTH:
            raise Unreadable("malformed", f"values are nested more than {MAX_DEPTH} deep")
        children: list[tuple[str, Any]] = []
        text = ""
        while not opener.empty:
            start = cursor.at
            while (yield from cursor.until(r"\]")) and not (yield from cursor.take(ELEMENT_TOKEN)):
                cursor.skip()
            if not (yield from cursor.peek()):
                raise Unreadable("cut_off")
            end = cursor.at - len(ELEMENT_TOKEN)
            cursor.back(end)
            text = cursor.since(start)
            if not (marker := (yield from read_marker(cursor))):
                raise unexpected(ELEMENT_TOKEN, "a tag")
            if marker.opens(Role.ELEMENT) and not text.strip():
                children.append((marker.name, (yield from self._element(marker, depth + 1))))
            elif marker.closes(Role.ELEMENT) and marker.name == opener.name:
                break
            elif not (children and marker.closes(Role.ELEMENT) and marker.name == children[-1][0]):
                cursor.back(end)
                break
        if not children:
            return Untyped(text)
        return (
            [value for _, value in children] if {key for key, _ in children} == {"item"} else dict(children)
        )


def _has_own_lines(value: Any) -> bool:
    return isinstance(value, str) and len(value) > 2 and value.startswith(NEWLINES) and value.endswith("\n")


def _unpadded(text: str) -> str:
    newline = "\r\n" if text.startswith("\r\n") else "\n"
    return text.removeprefix(newline).removesuffix(newline)


def _starts_sibling(marker: Marker, opener: Marker) -> bool:
    if opener.role is Role.VALUE:
        return marker.opens(Role.KEY)
    return marker.opens(Role.PARAMETER) and marker.name == opener.name


def _closes(marker: Marker, opener: Marker) -> bool:
    return marker.closes(opener.role) and (opener.role is Role.VALUE or marker.name == opener.name)


def _declared(text: str, opener: Marker) -> str:
    if opener.kind == "json" and text.startswith('"'):
        return str(parse_literal(text))
    return text if opener.kind == "string" else Untyped(text)
