"""Writes a value in each of OpenAPI's parameter styles."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from memagen.core.messages import JsonObject

Escape = Callable[[str], str]
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json", "/x-json"))


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_pairs(name: str, value: Any, way: JsonObject, escape: Escape) -> list[tuple[str, str]]:
    """For a query, a cookie or a form body. The names are not yet escaped, and the values are."""
    style = way.get("style", "form")
    if way.get("json") or is_json(way.get("type", "")):
        return [(name, escape(json.dumps(value, ensure_ascii=False, separators=(",", ":"))))]
    if style == "deepObject":
        return [(key, escape(as_text(each))) for key, each in _bracketed(name, value)]
    if not way.get("explode", style == "form"):
        return [(name, _joined(value, style, escape))] if value != [] else []
    members = value.items() if isinstance(value, dict) else [(name, value)]
    return [
        (key, escape(as_text(each)))
        for key, member in members
        for each in (member if isinstance(member, list) else [member])
    ]


def as_segment(name: str, value: Any, way: JsonObject, escape: Escape) -> str:
    """For a path or a header."""
    style, explode = way.get("style", "simple"), way.get("explode", False)
    if way.get("json"):
        return escape(json.dumps(value, separators=(",", ":")))
    if style == "matrix":
        pairs = as_pairs(name, value, {"explode": explode}, escape)
        return "".join(f";{escape(key)}={text}" if text else f";{escape(key)}" for key, text in pairs)
    prefix = "." if style == "label" else ""
    if explode and isinstance(value, dict):
        pieces = [f"{escape(key)}={escape(as_text(each))}" for key, each in value.items()]
    elif explode and isinstance(value, list):
        pieces = [escape(as_text(each)) for each in value]
    else:
        pieces = [_joined(value, style, escape)]
    return prefix + (prefix or ",").join(pieces)


def _joined(value: Any, style: str, escape: Escape) -> str:
    if isinstance(value, dict):
        value = [each for pair in value.items() for each in pair]
    delimiter = escape(_DELIMITERS[style]) if style in _DELIMITERS else ","
    return delimiter.join(escape(as_text(each)) for each in (value if isinstance(value, list) else [value]))


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", each)
    else:
        yield name, value
