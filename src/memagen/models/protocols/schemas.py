"""Adapts a tool's JSON Schema to what providers accept. The dispatcher still checks the original."""

from typing import Any

from memagen.core.messages import JsonObject, ToolSpec

_COMBINERS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_TOP = {*_COMBINERS, "enum", "not", "$schema", "$id"}
_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")


def object_schema(tool: ToolSpec) -> JsonObject:
    """OpenAI and Anthropic take only a plain object at the top, and OpenAI no array without `items`."""
    schema = tool.parameters
    properties = dict(schema.get("properties") or {})
    for combiner in _COMBINERS:
        for branch in schema.get(combiner, ()):
            if isinstance(branch, dict):
                properties = {**branch.get("properties", {}), **properties}
    kept = {key: value for key, value in schema.items() if key not in _REFUSED_AT_TOP}
    adapted: JsonObject = _with_items({**kept, "type": "object", "properties": properties})
    return adapted


def _with_items(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_items(branch) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    adapted = dict(schema)
    for key, value in schema.items():
        if key in _MAPS_OF_SCHEMAS and isinstance(value, dict):
            adapted[key] = {name: _with_items(member) for name, member in value.items()}
        elif key in _COMBINERS or key == "items":
            adapted[key] = _with_items(value)
    if "array" in str(schema.get("type")):
        adapted.setdefault("items", {})
    return adapted
