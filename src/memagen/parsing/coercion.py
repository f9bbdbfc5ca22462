"""Bends arguments to their schema wherever the model's meaning is plain."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.literals import MAX_DEPTH, Unreadable, number, parse_literal
from memagen.parsing.schemas import KINDS, alternatives, choices, kinds, part, required

BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
WRAPPERS = {"arguments", "args", "parameters", "params", "input", "kwargs", "properties"}
NOTHING: Any = object()


class Untyped(str):
    """A value from a dialect that writes no types. Typing it is reading, and not a repair."""


def coerce(arguments: JsonObject, spec: ToolSpec) -> tuple[JsonObject, tuple[str, ...]]:
    """The repaired arguments, and a phrase for each repair. What cannot be repaired is left for `check`."""
    coercer = Coercer(spec)
    return coercer.repair(arguments), tuple(coercer.repairs)


@lru_cache(maxsize=4096)
def squashed(name: str) -> str:
    """A name without its case and separators."""
    return "".join(filter(str.isalnum, name)).casefold()


class Coercer:
    def __init__(self, spec: ToolSpec) -> None:
        self.repairs: list[str] = []
        self.mistyped = False  # Some value could not be given the type that its schema names.
        self._spec = spec

    def repair(self, arguments: JsonObject) -> JsonObject:
        shapes = alternatives(self._spec.parameters, self._spec.parameters)
        return self._members(arguments, _shape_of(arguments, shapes), ())

    def _members(self, given: JsonObject, schema: JsonObject, path: tuple[str, ...]) -> JsonObject:
        properties = part(schema, "properties", dict)
        if not given.keys() <= properties.keys() and "patternProperties" not in schema:
            given = self._unwrapped(given, schema)
            given = self._renamed(given, schema, {} if path else dict(self._spec.parameter_aliases))
        members = {}
        for key, value in given.items():
            member = properties.get(key, schema.get("additionalProperties"))
            fitted = self._fit(value, member, (*path, key))
            if _is_null(fitted) and key not in required(schema) and not self._allows(member, fitted):
                self.repairs.append(f"left out {'.'.join((*path, key))}, which was empty")
            else:
                members[key] = fitted
        return members

    def _unwrapped(self, given: JsonObject, schema: JsonObject) -> JsonObject:
        properties = part(schema, "properties", dict)
        (key, inner), *others = given.items()
        if others or not (required(schema) or schema.get("additionalProperties") is False):
            return given
        usual = key in WRAPPERS or key == self._spec.name
        if usual and isinstance(inner, str):
            inner = _parsed(inner)
        if isinstance(inner, dict) and (usual or (inner and inner.keys() <= properties.keys())):
            self.repairs.append(f"removed the wrapper {key}")
            return inner
        return given

    def _renamed(self, given: JsonObject, schema: JsonObject, aliases: Mapping[str, str]) -> JsonObject:
        properties = part(schema, "properties", dict)
        missing = [key for key in required(schema) if key not in given]
        closed = schema.get("additionalProperties") is False
        spellings = {squashed(key): key for key in (properties if closed else missing)}
        unknown = [key for key in given if key not in properties and key not in required(schema)]
        names: dict[str, str] = {}
        for key in unknown:
            meant = aliases.get(key) or spellings.get(squashed(key))
            if meant and meant not in given and meant not in names.values():
                names[key] = meant
        unknown = [key for key in unknown if key not in names]
        missing = [key for key in missing if key not in names.values()]
        if len(unknown) == len(missing) == 1:
            value, member = given[unknown[0]], properties.get(missing[0])
            if isinstance(value, str) or self._allows(member, value):
                names[unknown[0]] = missing[0]
        self.repairs += [f"read {key} as {meant}" for key, meant in names.items()]
        return {names.get(key, key): value for key, value in given.items()}

    def _allows(self, schema: Any, value: Any) -> bool:
        return any(_is_kind(value, one) for one in alternatives(schema, self._spec.parameters))

    def _fit(self, value: Any, schema: Any, path: tuple[str, ...]) -> Any:
        if len(path) > MAX_DEPTH:
            return value
        options = alternatives(schema, self._spec.parameters)
        untyped = isinstance(value, Untyped)
        if untyped:
            value = _typed(str(value), options)
        if not any(_is_kind(value, one) and _is_choice(value, one) for one in options):
            converted = _converted(value, options)
            if converted is NOTHING:
                self.mistyped |= not _is_null(value) and not self._allows(schema, value)
                return value
            if not untyped:
                self.repairs.append(f"converted {'.'.join(path)} to fit its type")
            value = converted
        fitting = [one for one in options if _is_kind(value, one)]
        if isinstance(value, float) and all(kinds(one) and "number" not in kinds(one) for one in fitting):
            return int(value)
        if isinstance(value, dict):
            return self._members(value, _shape_of(value, fitting), path)
        if isinstance(value, list):
            items: JsonObject = {
                "anyOf": [{} if "prefixItems" in one else one.get("items") for one in fitting]
            }
            return [self._fit(item, items, (*path, str(index))) for index, item in enumerate(value)]
        return value


def _shape_of(value: JsonObject, shapes: list[JsonObject]) -> JsonObject:
    """The alternative that an object is meant to be, or an empty schema if that is not plain."""
    if len(shapes) > 1:
        shapes = [
            shape
            for shape in shapes
            if all(key in value for key in required(shape))
            and all(
                _is_choice(value[key], member)
                for key, member in part(shape, "properties", dict).items()
                if key in value and isinstance(member, dict)
            )
        ]
    return shapes[0] if len(shapes) == 1 else {}


def _is_kind(value: Any, schema: JsonObject) -> bool:
    allowed, kind = kinds(schema), KINDS.get(type(value))
    whole = kind == "integer" or (kind == "number" and value.is_integer())
    return not allowed or kind in allowed or (whole and ("integer" in allowed or "number" in allowed))


def _is_choice(value: Any, schema: JsonObject) -> bool:
    return not (listed := choices(schema)) or value in listed


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip() in ("", "null", "None"))


def _parsed(text: str) -> Any:
    try:
        return parse_literal(text)
    except Unreadable:
        return NOTHING


def _typed(text: str, options: list[JsonObject]) -> Any:
    """Text stays text wherever the schema names strings, short of a `null` that it also names."""
    allowed = {kind for one in options for kind in kinds(one)}
    if "null" in allowed and text in ("null", "None"):
        return None
    if "string" in allowed or (value := _parsed(text)) is NOTHING:
        return text
    if not allowed:
        return value if isinstance(value, dict | list) or json.dumps(value) == text else text
    return value if any(_is_kind(value, one) for one in options) else text


def _converted(value: Any, options: list[JsonObject]) -> Any:
    for candidate in _readings(value, options):
        if any(_is_kind(candidate, one) and _is_choice(candidate, one) for one in options):
            return candidate
    return NOTHING


def _readings(value: Any, options: list[JsonObject]) -> list[Any]:
    """What else a value could mean, the likeliest first."""
    if _is_null(value):
        return [[], {}, None] if value == "" else [None]
    if isinstance(value, bool):
        return [json.dumps(value), [value]]
    if isinstance(value, int):
        return [str(value), *([bool(value)] if value in (0, 1) else []), [value]]
    if isinstance(value, list):
        return [value[0]] if len(value) == 1 and not isinstance(value[0], list | dict) else []
    if not isinstance(value, str):
        # A float is not made text, because 3.10 would come out as "3.1".
        return [[value]]
    word = value.strip()
    listed = [choice for one in options for choice in choices(one) if isinstance(choice, str)]
    alike = [choice for choice in listed if _loosely(choice) == _loosely(word)]
    readings: list[Any] = alike if len(alike) == 1 else []
    if (amount := number((word.lstrip("0") or "0") if word.isdigit() else word)) is not None:
        readings.append(amount)
    if word.lower() in BOOLEANS:
        readings.append(BOOLEANS[word.lower()])
    if word[0] in "[{(\"'" and (parsed := _parsed(word)) is not NOTHING:
        return [*readings, parsed, [parsed]]
    # A list that could not be read is not a list of one string.
    return readings if word[:2] in ('["', "['", "[{") else [*readings, [value]]


def _loosely(choice: str) -> str:
    return choice.casefold().replace("-", "_").replace(" ", "_")
