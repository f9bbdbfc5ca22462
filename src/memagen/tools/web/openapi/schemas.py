"""Rewrites the schemas of any OpenAPI version as valid JSON Schema 2020-12, for requests."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memagen.core.messages import JsonObject
from memagen.tools.web.blueprint import brief, plain_name, unused
from memagen.tools.web.openapi.document import Document, part
from memagen.tools.web.openapi.loading import UnboundedError
from memagen.tools.web.patterns import is_portable

DESCRIPTION_CHARS = 1000
_DEFS = "#/$defs/"
_DEFINITION = re.compile(r'"\$ref": "#/\$defs/([\w-]+)"')
_INLINE_CHARS = 1500
_INLINE_DEPTH = 12
_MOST_CHARS = 100_000_000
_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_BRANCHES = ("allOf", "anyOf")
_ONE_SCHEMA = ("items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


_VALUES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _is_number),
    **dict.fromkeys(
        ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
        lambda value: type(value) is int and 0 <= value < 1 << 63,
    ),
    **dict.fromkeys(("format", "contentMediaType", "contentEncoding"), lambda value: isinstance(value, str)),
    **dict.fromkeys(("uniqueItems", "deprecated"), lambda value: isinstance(value, bool)),
    **dict.fromkeys(("default", "const"), lambda value: True),
    "multipleOf": lambda value: _is_number(value) and value > 0,
    "pattern": lambda value: isinstance(value, str) and is_portable(value),
    "enum": lambda value: isinstance(value, list) and bool(value),
}


class Schemas:
    """A small schema is written out where it is used. A large or cyclic one goes into `definitions`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.definitions: JsonObject = {}
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()
        self._uses: dict[str, JsonObject] = {}
        self._reaches: dict[str, set[str]] = {}
        self._open: list[str] = []
        self._later: list[str] = []
        self._chars = 0

    def convert(self, raw: Any) -> JsonObject:
        schema = self._schema(raw)
        while self._later:
            self._define(self._later.pop())
        return schema

    def whole(self, schema: JsonObject) -> JsonObject:
        """The schema itself in place of a reference to it."""
        for _ in range(_INLINE_DEPTH):
            if (name := schema.get("$ref", "").removeprefix(_DEFS)) in self.definitions:
                schema = self.definitions[name] | {key: each for key, each in schema.items() if key != "$ref"}
        return schema

    def reached_by(self, schema: JsonObject) -> list[str]:
        """The name of every definition that a schema needs."""
        found, waiting = set(), set(self._measured(schema)[0])
        while waiting:
            found.add(name := waiting.pop())
            waiting |= self._reaches.get(name, set()) - found
        return sorted(found & self.definitions.keys())

    def cut_endless_cycles(self) -> None:
        """A parent that lists its children, each of which extends it, would be validated for ever."""
        done: set[str] = set()

        def visit(name: str, trail: tuple[str, ...]) -> None:
            if name not in done:
                for node in _same_value(self.definitions[name]):
                    if (target := node.get("$ref", "").removeprefix(_DEFS)) in (*trail, name):
                        del node["$ref"]
                    elif target:
                        visit(target, (*trail, name))
                done.add(name)

        for name in self.definitions:
            visit(name, ())

    def _measured(self, schema: JsonObject) -> tuple[list[str], int]:
        text = json.dumps(schema)
        self._chars += len(text)
        if self._chars > _MOST_CHARS:
            raise UnboundedError("The description")
        return _DEFINITION.findall(text), len(text)

    def _referred(self, reference: str) -> JsonObject:
        if reference not in self._uses:
            if reference in self._open:
                self._name(reference)
            elif len(self._open) >= _INLINE_DEPTH:
                self._name(reference)
                self._later.append(reference)
            else:
                self._define(reference)
        return self._uses[reference]

    def _name(self, reference: str) -> None:
        if reference not in self._names:
            last = reference.rstrip("#").rpartition("/")[2]
            name = self._names[reference] = unused(plain_name(last)[-56:] or "schema", self._taken)
            self._taken.add(name)
            self._uses[reference] = {"$ref": _DEFS + name}

    def _define(self, reference: str) -> None:
        if (raw := self._document.target(reference)) is None:
            self._document.warn(f"{reference} leads nowhere, so it is read as any value.")
        self._open.append(reference)
        schema = self._schema(raw)
        self._open.pop()
        reached, chars = self._measured(schema)
        if chars > _INLINE_CHARS or reference in self._names:
            self._name(reference)
            self.definitions[self._names[reference]] = schema
            self._reaches[self._names[reference]] = set(reached)
        else:
            self._uses[reference] = schema

    def _schema(self, raw: Any) -> JsonObject:
        if not isinstance(raw, dict):
            if raw not in (None, True, False):
                self._flaw(f"{brief(str(raw), 40)} in place of a schema")
            return {"not": {}} if raw is False else {}
        schema = self._values(raw) | self._members(raw)
        parts = [self._schema(each) for each in part(raw, "allOf", list)]
        for union in ("oneOf", "anyOf"):
            # Real descriptions overlap their alternatives, so `oneOf` would refuse what the server takes.
            if branches := part(raw, union, list):
                parts.append({"anyOf": [self._schema(each) for each in branches]})
        if reference := part(raw, "$ref", str):
            parts.insert(0, self._referred(reference))
        if parts:
            schema = self._merged([*parts, schema])
        if ("properties" in schema or "required" in schema) and (dropped := self._read_only(raw, set())):
            schema = _without(schema, dropped)
        return _nullable(schema) if raw.get("nullable") is True or raw.get("x-nullable") is True else schema

    def _values(self, raw: JsonObject) -> JsonObject:
        """The keywords that hold no schema."""
        schema = self._type(raw)
        for key, value in raw.items():
            if key in _VALUES and _VALUES[key](value):
                schema[key] = value
            elif key in _VALUES and not (key.startswith("exclusive") and isinstance(value, bool)):
                self._flaw(f'"{key}": {brief(json.dumps(value), 60)}')
        for flag, limit in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if raw.get(flag) is True and limit in schema:
                schema[flag] = schema.pop(limit)
        if description := part(raw, "description", str) or part(raw, "title", str):
            schema["description"] = brief(description, DESCRIPTION_CHARS)
        if required := [each for each in part(raw, "required", list) if isinstance(each, str)]:
            schema["required"] = list(dict.fromkeys(required))
        return _with_fitting_enum(schema) if "enum" in schema else schema

    def _type(self, raw: JsonObject) -> JsonObject:
        if (written := raw.get("type")) is None:
            return {}
        if written == "file":
            return {"type": "string", "format": "binary"}
        names = ["null" if each is None else str(each).lower() for each in _as_list(written)]
        if not names or not _TYPES.keys() >= set(names):
            self._flaw(f'"type": {brief(json.dumps(written), 60)}')
            return {}
        names = list(dict.fromkeys(names))
        return {"type": names if len(names) > 1 else names[0]} | ({"items": {}} if "array" in names else {})

    def _members(self, raw: JsonObject) -> JsonObject:
        schema: JsonObject = {}
        for key in _ONE_SCHEMA:
            if key == "additionalProperties" and isinstance(raw.get(key), bool):
                schema[key] = raw[key]
            elif key in raw and not isinstance(raw[key], list) and (one := self._schema(raw[key])):
                schema[key] = one
            elif key == "additionalProperties" and key in raw:
                schema[key] = True
        if leading := part(raw, "prefixItems", list) or part(raw, "items", list):
            schema["prefixItems"] = [self._schema(each) for each in leading]
        for key in ("properties", "patternProperties"):
            if not isinstance(raw.get(key) or {}, dict):
                self._flaw(f'"{key}" that are no mapping')
            members = {
                name: self._schema(each)
                for name, each in part(raw, key, dict).items()
                if (not self._is_read_only(each) if key == "properties" else is_portable(name))
            }
            if members or (key == "properties" and part(raw, key, dict)):
                schema[key] = members
        return schema

    def _merged(self, parts: list[JsonObject]) -> JsonObject:
        """One schema for several that all apply, since a model reads that far better than `allOf`."""
        notes = ("description", "default", "deprecated")
        if sum(bool(each.keys() - notes) for each in parts) > 1:
            parts = [self.whole(each) for each in parts]
        merged: JsonObject = {}
        for each in parts:
            for key, value in each.items():
                old = merged.get(key)
                if old is None or old == value:
                    merged[key] = value
                elif key == "properties":
                    merged[key] = old | {name: _refined(old.get(name), one) for name, one in value.items()}
                elif key == "required":
                    merged[key] = list(dict.fromkeys(old + value))
                elif key in ("$ref", *_BRANCHES):
                    merged["allOf"] = [*merged.get("allOf", ()), {key: value}]
                elif value != {}:
                    merged[key] = value
        return merged

    def _is_read_only(self, raw: Any) -> bool:
        raw = self._document.follow(raw)
        wrapped = map(self._document.follow, part(raw, "allOf", list))
        return raw.get("readOnly") is True or any(each.get("readOnly") is True for each in wrapped)

    def _read_only(self, raw: Any, seen: set[str]) -> set[str]:
        """The properties that this schema, or one that it extends, marks as read-only."""
        names = {name for name, each in part(raw, "properties", dict).items() if self._is_read_only(each)}
        extended = part(raw, "allOf", list)
        if (reference := part(raw, "$ref", str)) and reference not in seen:
            seen.add(reference)
            extended = [*extended, self._document.target(reference)]
        return names.union(*(self._read_only(each, seen) for each in extended))

    def _flaw(self, what: str) -> None:
        place = self._open[-1] if self._open else "An operation's schema"
        self._document.warn(f"{place} has {what}, which cannot be used and is read as any value.")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refined(old: JsonObject | None, new: JsonObject) -> JsonObject:
    return new if old is None or "$ref" in new or "anyOf" in new else old | new


def _without(schema: JsonObject, names: set[str]) -> JsonObject:
    properties = {name: each for name, each in schema.get("properties", {}).items() if name not in names}
    required = [name for name in schema.get("required", ()) if name not in names]
    rest = {key: each for key, each in schema.items() if key != "required"}
    return rest | {"properties": properties} | ({"required": required} if required else {})


def _nullable(schema: JsonObject) -> JsonObject:
    if schema.keys() & {"$ref", "const", "not", *_BRANCHES}:
        inner = {key: each for key, each in schema.items() if key != "description"}
        outer = {key: each for key, each in schema.items() if key == "description"}
        return {
            "anyOf": [*(inner["anyOf"] if inner.keys() == {"anyOf"} else [inner]), {"type": "null"}]
        } | outer
    schema = dict(schema)
    for key, null in (("type", "null"), ("enum", None)):
        if key in schema and null not in _as_list(schema[key]):
            schema[key] = [*_as_list(schema[key]), null]
    return schema


def _with_fitting_enum(schema: JsonObject) -> JsonObject:
    """An enum that no value of its type is in would leave nothing to send."""
    kinds = _as_list(schema.get("type", list(_TYPES)))
    if "string" in kinds and len(set(kinds) - {"null"}) == 1:
        texts = [
            each if each is None or isinstance(each, str) else json.dumps(each) for each in schema["enum"]
        ]
        return schema | {"enum": texts}
    if any(type(each) in _TYPES[kind] for each in schema["enum"] for kind in kinds):
        return schema
    if "array" in kinds:
        return {key: each for key, each in schema.items() if key != "enum"}
    return {key: each for key, each in schema.items() if key != "type"}


def _same_value(schema: Mapping[str, Any]) -> Iterator[Any]:
    """The schema, and those in it that apply to the very same value."""
    yield schema
    for key in (*_BRANCHES, "not", "if", "then", "else"):
        for each in _as_list(schema.get(key, [])):
            yield from _same_value(each)
