"""Gathers what one operation takes: its parameters and its body, as properties of one schema."""

import re
from dataclasses import dataclass, field
from typing import Any

from memagen.core.messages import JsonObject
from memagen.tools.web.blueprint import brief, object_schema, plain_name, unused
from memagen.tools.web.openapi.document import Document, part
from memagen.tools.web.openapi.schemas import DESCRIPTION_CHARS, Schemas
from memagen.tools.web.openapi.styles import is_json
from memagen.tools.web.wire import MULTIPART, URLENCODED

PLACES = ("path", "query", "header", "cookie")
_COLLECTIONS = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_FILE = "The path of a workspace file"
_NOT_FLAT = {"anyOf", "allOf", "$ref", "patternProperties", "if", "not"}


@dataclass
class Inputs:
    """Each of `slots` says where one property goes: its `name`, what it is `in`, and how it is written."""

    document: Document
    schemas: Schemas
    properties: JsonObject = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    slots: JsonObject = field(default_factory=dict)
    body: JsonObject = field(default_factory=dict)
    others: Any = False
    """The schema of properties that the body takes without naming them."""

    @property
    def schema(self) -> JsonObject:
        return object_schema(self.properties, self.required) | {"additionalProperties": self.others}

    def add_parameter(self, parameter: JsonObject) -> None:
        place = parameter["in"]
        media_type, media = next(iter(part(parameter, "content", dict).items()), ("", parameter))
        style = {"json": True} if is_json(media_type) else _style(parameter, self.document.is_swagger)
        style |= {"slashes": True} if parameter.get("x-slashes") else {}
        raw = media["schema"] if isinstance(media, dict) and "schema" in media else parameter
        schema = _described(self.schemas.convert(raw), part(parameter, "description", str))
        needed = place == "path" or parameter.get("required") in (True, "true")
        self._add({"name": parameter["name"], "in": place, **style}, schema, needed)

    def add_body(self, body: JsonObject) -> None:
        content = part(body, "content", dict) or {"application/json": {}}
        media_type = min(content, key=_preference)
        media, needed = content[media_type], body.get("required") is True
        given = self.schemas.convert(media.get("schema") if isinstance(media, dict) else None)
        schema = self.schemas.whole(given)
        essence = media_type.partition(";")[0].strip().lower()
        is_form = essence == URLENCODED or essence.startswith("multipart/")
        if "*" in essence:
            media_type = "application/octet-stream" if _is_file(schema, False) else "application/json"
        self.body = {"type": essence if is_form else media_type, "required": needed}
        if is_form:
            self.body["members"] = self._members(schema, part(media, "encoding", dict), essence != URLENCODED)
        elif not is_json(media_type):
            is_text = essence.startswith("text/") or essence.endswith(
                ("xml", "yaml", "ndjson", "jwt", "graphql")
            )
            as_file = _is_file(schema, False) or not (is_text or "type" in schema or "properties" in schema)
            slot = {"name": "body", "in": "whole", "file": as_file}
            outline = f", with {', '.join(schema['properties'])}" if schema.get("properties") else ""
            how = (
                f"{_FILE}, sent as {essence}"
                if as_file
                else f"The text to send, written as {essence}{outline}"
            )
            self._add(slot, _described({"type": "string"}, how, schema.get("description", "")), needed)
            return
        files = {name for name, each in self.body.get("members", {}).items() if each.get("file")}
        if (
            schema.get("properties")
            and "object" in schema.get("type", "object")
            and not schema.keys() & _NOT_FLAT
        ):
            for name in dict.fromkeys([*schema["properties"], *schema.get("required", ())]):
                member = schema["properties"].get(name, {})
                member = _as_path(member) if name in files else member
                if (is_listed := name in schema.get("required", ())) and not needed:
                    member = _described(member, "Required in a body", member.get("description", ""))
                self._add({"name": name, "in": "body"}, member, needed and is_listed)
            self.others = schema.get("additionalProperties", False)
        else:
            whole = _described(given, part(body, "description", str) or given.get("description", "The body"))
            if files:
                whole = _described(
                    whole, whole["description"], f"{_FILE} goes in: {', '.join(sorted(files))}"
                )
            self._add({"name": "body", "in": "whole"}, whole, needed and schema.get("properties") != {})

    def _members(self, schema: JsonObject, encodings: JsonObject, is_multipart: bool) -> JsonObject:
        """How each member of a form body is written, where that is not the usual way."""
        shapes = [schema, *map(self.schemas.whole, schema.get("anyOf", []) + schema.get("allOf", []))]
        members = {}
        for name, member in (each for shape in shapes for each in shape.get("properties", {}).items()):
            encoding = part(encodings, name, dict)
            way = _style(encoding, False)
            if media_type := part(encoding, "contentType", str).partition(",")[0].strip():
                way["type"] = media_type
            if is_multipart and _is_file(self.schemas.whole(member), True):
                way["file"] = True
            if way:
                members[name] = way
        return members

    def _add(self, slot: JsonObject, schema: JsonObject, needed: bool) -> None:
        name, place = slot["name"], slot["in"].replace("whole", "request")
        plain = name if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) else plain_name(name) or "value"
        key = plain if plain not in self.properties and len(plain) <= 64 else ""
        key = key or unused(f"{place}_{plain}", self.properties)
        self.properties[key] = schema
        self.slots[key] = slot
        self.fields[f"{place}.{name}" if name in self.fields else name] = key
        if needed:
            self.required.append(key)


def swagger_body(parameters: list[JsonObject], consumes: list[Any]) -> JsonObject:
    """Swagger 2.0's body and form parameters, as OpenAPI 3 would write them."""
    types = [each for each in consumes if isinstance(each, str)]
    if body := next((each for each in parameters if each["in"] == "body"), None):
        return body | {"content": dict.fromkeys(types or ["application/json"], body)}
    members = {each["name"]: each for each in parameters if each["in"] == "formData"}
    if not members:
        return {}
    has_file = any(each.get("type") == "file" for each in members.values())
    says_multipart = [each.partition(";")[0] for each in types if "form" in each][:1] == [MULTIPART]
    required = [name for name, each in members.items() if each.get("required") is True]
    media = {
        "schema": {"type": "object", "properties": members, "required": required},
        "encoding": {
            name: _style(each, True) for name, each in members.items() if each.get("type") == "array"
        },
    }
    return {
        "required": bool(required),
        "content": {MULTIPART if has_file or says_multipart else URLENCODED: media},
    }


def _style(parameter: JsonObject, is_swagger: bool) -> JsonObject:
    if not is_swagger:
        kinds = {"style": str, "explode": bool, "allowReserved": bool}
        return {key: parameter[key] for key, kind in kinds.items() if isinstance(parameter.get(key), kind)}
    if parameter.get("type") != "array":
        return {}
    collection = part(parameter, "collectionFormat", str)
    style = {"style": _COLLECTIONS[collection]} if collection in _COLLECTIONS else {}
    return style | {"explode": collection == "multi"}


def _preference(media_type: str) -> int:
    essence = media_type.partition(";")[0].strip().lower()
    order = ["application/json", "application/merge-patch+json", "+json", URLENCODED, MULTIPART, "*/*"]
    key = essence if essence in order or not is_json(essence) else "+json"
    return order.index(key) if key in order else len(order)


def _is_file(schema: JsonObject, several: bool) -> bool:
    media_type = schema.get("contentMediaType", "application/json")
    if schema.get("format") == "binary" or not (is_json(media_type) or "contentEncoding" in schema):
        return True
    inner = [*schema.get("anyOf", ()), *([schema["items"]] if several and "items" in schema else ())]
    return any(_is_file(each, several) for each in inner)


def _as_path(schema: JsonObject) -> JsonObject:
    several = any("items" in each for each in (schema, *schema.get("anyOf", ())))
    path: JsonObject = {"type": "array", "items": {"type": "string"}} if several else {"type": "string"}
    return _described(path, _FILE, schema.get("description", ""))


def _described(schema: JsonObject, *sentences: str) -> JsonObject:
    text = brief(". ".join(filter(None, sentences)), DESCRIPTION_CHARS)
    return schema | {"description": text} if text else schema
