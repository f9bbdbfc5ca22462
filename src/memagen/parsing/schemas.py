"""Reads a JSON Schema as a list of plain alternatives, however it is spelled and even if it is broken."""

from typing import Any
from urllib.parse import unquote

from memagen.core.messages import JsonObject

KINDS = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
MAX_ALTERNATIVES = 256


def part(schema: JsonObject, key: str, kind: type) -> Any:
    """A keyword's value, or an empty one if it is absent or of the wrong kind."""
    value = schema.get(key)
    return value if isinstance(value, kind) else kind()


def required(schema: JsonObject) -> list[str]:
    return [key for key in part(schema, "required", list) if isinstance(key, str)]


def choices(schema: JsonObject) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(part(schema, "enum", list))


def kinds(schema: JsonObject) -> list[str]:
    """The types that one alternative allows. None at all means any."""
    declared = schema.get("type")
    named: list[Any] = [
        kind for kind in (declared if isinstance(declared, list) else [declared]) if kind in KINDS.values()
    ]
    if not named and ("properties" in schema or "items" in schema):
        named = ["object" if "properties" in schema else "array"]
    named = named or list(dict.fromkeys(KINDS.get(type(choice), "string") for choice in choices(schema)))
    return [*named, "null"] if named and schema.get("nullable") is True else named


def target(reference: str, root: JsonObject) -> Any:
    """What a local `$ref` points to. Any other allows every value, and is never fetched."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    node: Any = root
    for step in unquote(reference).split("/")[1:]:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(step.replace("~1", "/").replace("~0", "~"), {}) if isinstance(node, dict) else {}
    return node


def alternatives(schema: Any, root: JsonObject, inside: tuple[str, ...] = ()) -> list[JsonObject]:
    """The schema with its own `$ref`, `allOf`, `anyOf` and `oneOf` multiplied out."""
    if not isinstance(schema, dict):
        return [{}]
    factors = [alternatives(member, root, inside) for member in part(schema, "allOf", list)]
    if (reference := part(schema, "$ref", str)) and reference not in inside:
        factors.append(alternatives(target(reference, root), root, (*inside, reference)))
    for keyword in ("anyOf", "oneOf"):
        if members := part(schema, keyword, list):
            factors.append([one for member in members for one in alternatives(member, root, inside)])
    found = [schema]
    for factor in factors:
        if len(found) > 1 and len(found) * len(factor) > MAX_ALTERNATIVES:
            break
        found = [_merged(one, other) for one in found for other in factor]
    return found


def _merged(one: JsonObject, other: JsonObject) -> JsonObject:
    merged = {
        key: value for key, value in (one | other).items() if key not in ("$ref", "allOf", "anyOf", "oneOf")
    }
    if "properties" in one and "properties" in other:
        ours, theirs = part(one, "properties", dict), part(other, "properties", dict)
        both = {key: {"allOf": [ours[key], theirs[key]]} for key in ours if key in theirs}
        merged["properties"] = ours | theirs | both
    if "required" in merged:
        merged["required"] = required(one) + required(other)
    return merged
