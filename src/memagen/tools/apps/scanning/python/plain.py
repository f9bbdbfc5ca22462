"""Python's operators, built-in functions and methods, on the values that are known."""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memagen.tools.apps.elements import HOLE
from memagen.tools.apps.scanning.python.values import (
    LONGEST,
    UNKNOWN,
    External,
    Instance,
    Keywords,
    Native,
    Value,
    as_text,
    is_known,
    items,
)

_TEXT_METHODS = {
    *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "split", "rsplit", "splitlines"),
    *("startswith", "endswith", "removeprefix", "removesuffix", "partition", "rpartition", "casefold"),
}
_COLLECTION_METHODS = {"append", "insert", "pop", "get", "setdefault", "copy", "update", "items", "keys"}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
MISFITS = (TypeError, ValueError, LookupError, AttributeError, OverflowError)
_WIDE = re.compile(r"\d{4}|%\W*\*|:[^}]*\{")  # A format's width is the one way for it to fill the memory.

FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "iter"), lambda each=None: items(each or [])),
    **dict.fromkeys(("dict", "OrderedDict"), lambda each=(), /, **more: dict(each, **more)),
    "sorted": lambda each, **_: sorted(found) if all(map(is_known, found := items(each))) else found,
    "reversed": lambda each: items(each)[::-1],
    "enumerate": lambda each, start=0: list(map(list, enumerate(items(each), start))),
    "zip": lambda *each, **_: list(map(list, zip(*map(items, each), strict=False))),
    "chain": lambda *each: [item for one in each for item in items(one)],
    "range": lambda *bounds: list(range(*bounds)[:200]),
    "len": lambda each: UNKNOWN if UNKNOWN in items(each) else len(each),
    "str": as_text,
    "cast": lambda _, value: value,
    "copy": lambda each: each.copy() if isinstance(each, list | dict) else each,
    "deepcopy": lambda each: each.copy() if isinstance(each, list | dict) else each,
    "SimpleNamespace": lambda **attributes: Instance(None, attributes),
    "vars": lambda each: each.attributes,
}


def attempt(function: Callable[..., Value], arguments: list[Value], keywords: Keywords) -> Value:
    with suppress(*MISFITS):
        result = function(*arguments, **keywords)
        result = list(result) if isinstance(result, tuple) else result
        return UNKNOWN if isinstance(result, str | list | dict) and len(result) > LONGEST else result
    return UNKNOWN


def method(owner: str | list[Value] | dict[Value, Value], name: str) -> Value:
    def run(*arguments: Value, **keywords: Value) -> Value:
        if isinstance(owner, str):
            return _of_text(owner, name, arguments, keywords)
        if isinstance(owner, list) and name in {"extend", "update", "add"} and len(owner) < LONGEST:
            return owner.extend(arguments if name == "add" else items(arguments[0]))
        if isinstance(owner, dict) and name in {"items", "keys", "values"}:
            return [list(each) if name == "items" else each for each in getattr(owner, name)()]
        if name == "get" and not is_known(arguments[0]):
            return UNKNOWN
        return getattr(owner, name)(*arguments, **keywords) if name in _COLLECTION_METHODS else UNKNOWN

    return Native(lambda arguments, keywords: attempt(run, arguments, keywords))


def _of_text(text: str, name: str, arguments: tuple[Value, ...], keywords: Keywords) -> Value:
    if name == "join":
        return text.join(map(as_text, items(arguments[0])[:200]))
    if name == "format":
        named = {key: as_text(value) for key, value in keywords.items()}
        named |= {str(number): as_text(value) for number, value in enumerate(arguments)}
        following = map(as_text, arguments)
        fill = lambda found: named.get(found[1], HOLE) if found[1] else next(following, HOLE)  # noqa: E731
        return re.sub(r"\{([^{}!:]*)[^{}]*\}", fill, text, count=200)
    if name == "replace":
        return text.replace(arguments[0], arguments[1], 200)
    if name not in _TEXT_METHODS or (HOLE in text and name.endswith("with")):
        return UNKNOWN
    return getattr(text, name)(*(tuple(each) if isinstance(each, list) else each for each in arguments))


def operate(how: ast.operator, left: Value, right: Value) -> Value:
    return attempt(_operate, [how, left, right], {})


def _operate(how: ast.operator, left: Value, right: Value) -> Value:
    match how:
        case ast.Add() if isinstance(left, str) or isinstance(right, str):
            return as_text(left) + as_text(right)
        case ast.Add() | ast.BitOr() if isinstance(left, list) or isinstance(right, list):
            return items(left) + items(right)
        case ast.Add():
            return left + right
        case ast.Sub():
            return left - right
        case ast.BitOr():
            return left | right
        case ast.Mod() if isinstance(left, str):
            if _WIDE.search(left):
                return left
            if isinstance(right, dict):
                return left % defaultdict(lambda: HOLE, {key: as_text(each) for key, each in right.items()})
            following = map(as_text, right if isinstance(right, list) else [right])
            return re.sub(
                r"%%|%[-.\d]*[sdrfg]", lambda m: "%" if m[0] == "%%" else next(following, HOLE), left
            )
    return UNKNOWN


def compare(how: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(how, ast.In | ast.NotIn):
        whole = is_known(right) or (isinstance(right, list | dict) and all(map(is_known, right)))
        found = attempt(operator.contains, [right, left], {}) if whole and is_known(left) else UNKNOWN
        return found if found is UNKNOWN else found == isinstance(how, ast.In)
    if is_known(left) and is_known(right):
        return attempt(_COMPARISONS[type(how)], [left, right], {})
    if right is None and left is not UNKNOWN and not isinstance(left, External):
        return isinstance(how, ast.IsNot | ast.NotEq)
    return UNKNOWN
