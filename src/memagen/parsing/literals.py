"""One grammar for values written as JSON, as Python literals or in Gemma's syntax.

It forgives whatever has one reading, and never completes a value that was cut off.
"""

import json
import math
import re
from typing import Any, Literal

from memagen.core.messages import JsonObject
from memagen.parsing.cursor import Cursor, Reading, compiled, read_whole

MAX_DEPTH = 64
CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
CLOSERS = {"{": "}", "[": "]", "(": ")"}
QUOTES = {'"': '"', "'": "'", "“": "”"}
DELIMITERS = ('<|"|>', "<escape>", '<｜"｜>')
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}
JSON_ESCAPE = r"\\(u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[ntrbf\\\"'/])"
PYTHON_ESCAPE = JSON_ESCAPE[:-3] + r"av\n]|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[0-7]{1,3})"
NUMBER = r"[-+]?(?:0|[1-9][0-9]{0,300})(\.[0-9]*)?([eE][-+]?[0-9]+)?|[-+]?(\.[0-9]+)"


class Unreadable(ValueError):
    def __init__(self, reason: Literal["cut_off", "malformed"], detail: str = "") -> None:
        super().__init__(detail or "the text ends before the value does")
        self.reason = reason


def unexpected(found: str, wanted: str) -> Unreadable:
    return (
        Unreadable("malformed", f"expected {wanted} but found {found!r}") if found else Unreadable("cut_off")
    )


def number(text: str) -> int | float | None:
    if not (found := compiled(NUMBER).fullmatch(text)):
        return None
    value = float(text) if found.lastindex else int(text)
    return value if math.isfinite(value) else None


def parse_literal(text: str) -> Any:
    """The one value that `text` holds. Raises Unreadable."""

    def whole(cursor: Cursor) -> Reading[Any]:
        value = yield from Literals(cursor).value()
        if rest := (yield from cursor.skip_space()):
            raise unexpected(rest, "the end")
        return value

    return read_whole(text, whole)


class Literals:
    """Reads one value. After a failure, `unclosed` holds the containers that were open, outermost first."""

    def __init__(self, cursor: Cursor, *, python: bool = False) -> None:
        self.unclosed: list[Any] = []
        self.outer_key = ""  # The last key of the outermost object.
        self.between_members = False
        self._cursor = cursor
        self._python = python

    def value(self, *, bare_words: bool = False) -> Reading[Any]:
        cursor = self._cursor
        first = yield from cursor.skip_space()
        if first in CLOSERS:
            return (yield from (self.pairs() if first == "{" else self._items()))
        if (text := (yield from self.string())) is not None:
            return text
        word = yield from cursor.scan(r"[\w.+/-]{0,320}")
        after = yield from cursor.peek()
        if word == "r" and after in QUOTES:
            return (yield from self.string(raw=True))
        if word.lower() in CONSTANTS:
            return CONSTANTS[word.lower()]
        if (amount := number(word)) is not None:
            return amount
        if after and (word.isdigit() or (bare_words and word[:1].isalpha())):
            return word
        raise unexpected(after and (word or after), "a value")

    def pairs(self) -> Reading[JsonObject]:
        """An object, or the keyword arguments of a call."""
        cursor = self._cursor
        pairs: JsonObject = {}
        closer = yield from self._open(pairs)
        if closer == ")":
            yield from cursor.take("**")
        if (yield from cursor.peek()) == "{":
            # Qwen2.5's template shows its example with doubled braces, and a call may be given one object.
            pairs.update((yield from self.pairs()))
        while (yield from self._another(closer, first=not pairs)):
            quoted = yield from self.string()
            key = quoted if quoted is not None else (yield from cursor.scan(r"[\w$@.-]{0,128}"))
            sign = yield from cursor.skip_space()
            if sign not in (":", "=") or not (key or quoted is not None):
                raise unexpected(sign, "a name and its value")
            cursor.skip()
            if pairs is self.unclosed[0]:
                self.outer_key = key
            # A bare word is a variable in Python and a placeholder in JSON. Only in Gemma's is it text.
            value = yield from self.value(bare_words=quoted is None and sign == ":" and not self._python)
            if pairs.setdefault(key, value) != value:
                raise Unreadable("malformed", f"{key} is given twice")
        return pairs

    def string(self, *, raw: bool = False) -> Reading[str | None]:
        cursor = self._cursor
        quote = yield from cursor.peek()
        if quote == "<":
            return (yield from self._delimited())
        if quote not in QUOTES:
            return None
        closer = quote * 3 if (yield from cursor.take(quote * 3)) else QUOTES[quote]
        cursor.skip(len(closer) == 1)
        start = cursor.at
        while found := (yield from cursor.until(rf"[\\{closer[0]}]")):
            end = cursor.at
            if found == "\\":
                cursor.skip()
                cursor.skip(len((yield from cursor.peek())))
            elif not (yield from cursor.take(closer)):
                cursor.skip()
            elif closer != "'" or not (yield from cursor.peek()).isalpha():  # An apostrophe, as in 'it's'.
                text = cursor.between(start, end)
                escape = PYTHON_ESCAPE if self._python or quote == "'" else JSON_ESCAPE
                return text if raw else compiled(escape).sub(_unescape, text)
        raise Unreadable("cut_off")

    def _delimited(self) -> Reading[str | None]:
        cursor = self._cursor
        for delimiter in DELIMITERS:
            if (yield from cursor.take(delimiter)):
                start = cursor.at
                while (yield from cursor.until("<")):
                    if (yield from cursor.take(delimiter)):
                        return cursor.between(start, cursor.at - len(delimiter))
                    cursor.skip()
                raise Unreadable("cut_off")
        return None

    def _items(self) -> Reading[list[Any]]:
        items: list[Any] = []
        closer = yield from self._open(items)
        while (yield from self._another(closer, first=not items)):
            items.append((yield from self.value()))
        return items

    def _open(self, container: object) -> Reading[str]:
        if len(self.unclosed) == MAX_DEPTH:
            raise Unreadable("malformed", f"values are nested more than {MAX_DEPTH} deep")
        self.unclosed.append(container)
        closer = CLOSERS[(yield from self._cursor.peek())]
        self._cursor.skip()
        return closer

    def _another(self, closer: str, *, first: bool) -> Reading[bool]:
        cursor = self._cursor
        end = cursor.at
        found = yield from self._skip_comments()
        lacks_comma = closer == "}" and found == '"' and cursor.at > end
        if found == "," and not first:
            cursor.skip()
            found = yield from self._skip_comments()
        elif found != closer and not first and not lacks_comma:
            self.between_members = True
            raise unexpected(found, f"',' or '{closer}'")
        if found != closer:
            return True
        cursor.skip()
        self.unclosed.pop()
        return False

    def _skip_comments(self) -> Reading[str]:
        cursor = self._cursor
        while (found := (yield from cursor.skip_space())) in ("/", "#"):
            start = cursor.at
            if found == "#" or (yield from cursor.take("//")):
                yield from cursor.until("[\n<]")
            elif (yield from cursor.take("/*")):
                while (yield from cursor.until(r"[*<]")) == "*" and not (yield from cursor.take("*/")):
                    cursor.skip()
            else:
                break
            if compiled(r"\.\.\.|…").search(cursor.since(start)):
                raise Unreadable("malformed", "a comment stands in place of values")
        return found


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if code in ESCAPES:
        return ESCAPES[code]
    if code[0] in "u/":
        return str(json.loads(f'"{found[0]}"'))
    return found[0].encode().decode("unicode_escape")
