"""Reads JSON or YAML into plain JSON values, within bounds."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memagen.core.decoding import whole_characters
from memagen.core.errors import UsageError
from memagen.core.pasted import as_pasted, plain_json

LARGEST_DOCUMENT = 50_000_000
"""In bytes, and again in characters once YAML's aliases are written out."""
_DEEPEST = 300
_WORDS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NULLS = {"", "~", "null", "Null", "NULL"}
_NUMBER = re.compile(
    r"[-+]?(?:0|[1-9][0-9]{0,40}|(?=\.?[0-9])(?=.*[.eE])[0-9]*\.?[0-9]*(?:[eE][-+]?[0-9]+)?)"
)
_FORBIDDEN_IN_YAML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class UnboundedError(UsageError):
    def __init__(self, where: str, problem: str = "expands without bound") -> None:
        super().__init__(f"{where} {problem}, so it was refused. Use a smaller, plainer description.")


def load(text: str, where: str) -> Any:
    try:
        return _load(as_pasted(text) if "\n\xa0" in text else text, where)
    except UnboundedError:
        raise
    except UsageError:
        # Not at first, since an indented line of prose may well begin with a no-break space.
        if (mended := as_pasted(text)) == text:
            raise
        return _load(mended, where)


def _load(text: str, where: str) -> Any:
    failure = ""
    if text.lstrip().startswith(("{", "[")) or where.endswith(".json"):
        try:
            with suppress(ValueError):
                return _from_json(text)
            return _from_json(plain_json(text))
        except RecursionError:
            raise UnboundedError(where, "is nested too deeply") from None
        except ValueError as error:  # It may be YAML in braces.
            failure = f"JSON: {error}"
    import yaml

    text = _FORBIDDEN_IN_YAML.sub(" ", text)
    try:
        # The fast parser refuses some valid YAML, such as a tab that opens a block of text.
        with suppress(yaml.scanner.ScannerError):
            return _from_yaml(text, where, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return _from_yaml(text, where, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two: an escape past U+10FFFF.
        failure = failure or "YAML: " + " ".join(str(error).replace('in "<unicode string>",', "at").split())
        remedy = "Indent with spaces, and not tabs" if "'\\t'" in failure else "Mend it there"
        raise UsageError(f"{where} is not valid {failure[:300]}. {remedy}.") from None


def _from_json(text: str) -> Any:
    value = json.loads(text, strict=False, parse_float=_finite, parse_constant=_finite)
    if re.search(r"\\u[dD][89a-fA-F]", text):
        return json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))
    return value


def _finite(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None


@dataclass
class _Open:
    """A mapping or sequence that has not ended yet."""

    value: Any
    anchor: str | None
    size_before: int
    key: str | None = None


def _from_yaml(text: str, where: str, loader: Any) -> Any:
    """By YAML 1.2, as OpenAPI asks: `no`, `12:30` and a date are text, and so is every key."""
    import yaml

    top = _Open([], None, 0)
    stack, size = [top], 0
    anchors: dict[str | None, tuple[Any, int]] = {}
    for event in yaml.parse(text, loader):
        inside = stack[-1]
        if isinstance(event, yaml.ScalarEvent):
            is_key = isinstance(inside.value, dict) and inside.key is None
            is_text = is_key or event.style or (event.tag or "").endswith(":str")
            value = whole_characters(event.value) if is_text else _scalar(event.value)
            anchors[event.anchor] = value, len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, size))
            size += 2
            if len(stack) > _DEEPEST:
                raise UnboundedError(where, "is nested too deeply")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            value = stack.pop().value
            anchors[inside.anchor] = value, size - inside.size_before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors and any(each.anchor == event.anchor for each in stack):
                raise UnboundedError(where)
            value, weight = anchors.get(event.anchor, (None, 0))
            if (size := size + weight * 4) > LARGEST_DOCUMENT + len(text):  # A copy costs more than its text.
                raise UnboundedError(where)
        else:
            continue
        _put(stack[-1], value)
    return next((each for each in top.value if each is not None), None)


def _scalar(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else _finite(text)
    return None if text in _NULLS else _WORDS.get(text, text)


def _put(inside: _Open, value: Any) -> None:
    if isinstance(inside.value, list):
        inside.value.append(value)
    elif inside.key is None:
        inside.key = "" if isinstance(value, dict | list) else str(value)
    elif inside.key == "<<":
        for merged in value if isinstance(value, list) else [value]:
            if isinstance(merged, dict):
                inside.value |= {key: each for key, each in merged.items() if key not in inside.value}
        inside.key = None
    else:
        inside.value[inside.key], inside.key = value, None
