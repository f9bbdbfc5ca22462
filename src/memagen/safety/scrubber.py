"""Finds vault values in text, however they are spelled, and masks them."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

from memagen.core.seams import MaskedStream
from memagen.safety.key_shapes import key_shape_in
from memagen.safety.vault import NAME, Vault

Json = TypeVar("Json")

SHORTEST_MASKED = 4
"""A shorter value occurs by chance in any text."""
_SHORTEST_ENCODED = 6
_SHORTEST_LINE = 20
_MASK = "[vault-masked:{}]"
_ANY_MASK = re.compile(rf"\[vault-masked:{NAME}\]")


class Scrubber:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._known: tuple[frozenset[int], _Spellings] = (frozenset(), _Spellings({}))

    def mask(self, text: str) -> str:
        return self._current().mask(text)

    def mask_json(self, value: Json) -> Json:
        """Masks every key, string and number. It is the same object when the vault is empty."""
        spellings = self._current()
        return cast(Json, _mask_within(value, spellings)) if spellings.names else value

    def stream(self) -> MaskedStream:
        return _Stream(self._current())

    def leak_in(self, text: str) -> str | None:
        """Describes, without repeating it, a vault value, well-known key or private key in the text."""
        spellings = self._current()
        for reading in (text, unquote(text)) if "%" in text else (text,):
            if spans := spellings.spans(reading):
                return f'the vault secret "{spans[0][2]}"'
            if shape := key_shape_in(reading):
                return shape
        return None

    def has_mask(self, text: str) -> bool:
        return _ANY_MASK.search(text) is not None

    def _current(self) -> "_Spellings":
        version = self._vault.version()
        if version != self._known[0]:
            names = [entry.name for entry in self._vault.entries()]
            values = {name: self._vault.lookup(name, reader="scrubber") or "" for name in names}
            self._known = (version, _Spellings(values))
        return self._known[1]


class _Spellings:
    """Each way to write each value. Line ends are ignored, since `base64` and terminals wrap lines."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.names = {
            spelling: name
            for name, value in values.items()
            for spelling in map(_unwrapped, _spell(value.strip()))
            if len(spelling) >= SHORTEST_MASKED
        }
        self._by_initial: dict[str, list[str]] = {}
        for spelling in self.names:
            self._by_initial.setdefault(spelling[0], []).append(spelling)
        # A value may be part of an entry's name, and must not break that name's mask or placeholder.
        self._own = [form.format(name) for name in values for form in (_MASK, "{{{{secret:{}}}}}")]

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        """Where the values are, in order, with overlapping ones joined."""
        flat = _unwrapped(text) if self.names else ""
        found = [
            (start, end, name)
            for spelling, name in self.names.items()
            if spelling in flat
            for start, end in _places(spelling, text)
            if not any(own in text[max(0, end - len(own)) : start + len(own)] for own in self._own)
        ]
        joined: list[tuple[int, int, str]] = []
        for start, end, name in sorted(found, key=lambda span: (span[0], -span[1])):
            if joined and start < joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
            else:
                joined.append((start, end, name))
        return joined

    def mask(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, name in self.spans(text):
            pieces += [text[position:start], _MASK.format(name)]
            position = end
        return "".join(pieces) + text[position:] if pieces else text

    def settled(self, text: str) -> int:
        """How much of the text no continuation can make part of a value."""
        flat, seen, cut = _unwrapped(text), 0, len(text)
        longest = max(map(len, self.names))
        for position in range(len(text) - 1, -1, -1):
            if text[position] not in "\r\n":
                seen += 1
                if seen >= longest:
                    break
                rivals = self._by_initial.get(text[position], ())
                if any(len(rival) > seen and rival.startswith(flat[-seen:]) for rival in rivals):
                    cut = position
        return next((start for start, end, _ in self.spans(text) if start < cut < end), cut)


class _Stream:
    def __init__(self, spellings: _Spellings) -> None:
        self._spellings = spellings
        self._held = ""

    def feed(self, chunk: str) -> str:
        if not self._spellings.names:
            return chunk
        text = self._held + chunk
        cut = self._spellings.settled(text)
        self._held = text[cut:]
        return self._spellings.mask(text[:cut])

    def close(self) -> str:
        text, self._held = self._held, ""
        return self._spellings.mask(text)


def _spell(value: str) -> Iterator[str]:
    if len(value) < SHORTEST_MASKED:
        return
    data = value.encode()
    yield from (value, repr(value)[1:-1], html.escape(value), data.hex(), data.hex().upper())
    # A search or a diff shows the lines of a key file apart. Their PEM frame is no secret.
    lines = map(str.strip, value.splitlines())
    yield from (line for line in lines if len(line) >= _SHORTEST_LINE and not line.startswith("-----"))
    for escaped in (json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]):
        yield from (escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
    quoted = [quote(value, safe) for safe in ("", "/", "!*'()", "!*'();/?:@&=+$,")]
    for url in (*quoted, quote_plus(value), "%" + data.hex("%").upper()):
        yield from (url, re.sub("%..", lambda escape: escape[0].lower(), url))
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        for offset in range(3):
            # Only the characters that owe nothing to the bytes before and after the value.
            inner = encode(bytes(offset) + data).decode()[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3]
            if len(inner) >= _SHORTEST_ENCODED:
                yield inner


def _unwrapped(text: str) -> str:
    return text.replace("\n", "").replace("\r", "")


def _places(spelling: str, text: str) -> Iterator[tuple[int, int]]:
    pattern, position = re.compile("[\r\n]*".join(map(re.escape, spelling))), 0
    while match := pattern.search(text, position):
        yield match.span()
        position = match.start() + 1


def _mask_within(value: Any, spellings: _Spellings) -> Any:
    match value:
        case str():
            return spellings.mask(value)
        case dict():
            return {
                _mask_within(key, spellings): _mask_within(item, spellings) for key, item in value.items()
            }
        case list() | tuple():
            items = [_mask_within(item, spellings) for item in value]
            return items if isinstance(value, list) else tuple(items)
        case int() | float() if not isinstance(value, bool) and spellings.spans(str(value)):
            return spellings.mask(str(value))
    return value
