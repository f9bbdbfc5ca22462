"""Reads the shapes in which models really write the widget tools' arguments."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject

KINDS = {
    "markdown": ("text", "md", "note"),
    "table": ("grid",),
    "chart": ("bar", "line", "graph", "plot", "bar_chart", "line_chart"),
    "metric": ("stat", "number", "kpi"),
    "form": (),
    "button": ("action",),
}
"""Each with what else it is called."""


def coerce_widget(arguments: JsonObject, _: Sequence[CallFinished]) -> JsonObject:
    """Wherever the kind and the props were put, they end up in `spec`."""
    flat = dict(arguments)
    spec = _parsed(take(flat, "spec", "widget"))
    if spec is not None and not isinstance(spec, dict):
        return arguments
    flat |= spec or {}
    props = _parsed(take(flat, "props", "properties"))
    name = take(flat, "name", "widget_name")
    follows = take(flat, "follows", "memory_id", "node_id")
    written = str(take(flat, "kind", "type") or "markdown" * ("text" in flat)).strip().lower()
    kind = next((kind for kind, others in KINDS.items() if written in (kind, *others)), written)
    if not kind or (props is not None and not isinstance(props, dict)):
        return arguments
    if kind == "chart" and written.startswith("line"):
        flat.setdefault("type", "line")
    given = {"name": name, "spec": {"kind": kind, "props": flat | (props or {})}, "follows": follows}
    return {key: value for key, value in given.items() if value is not None}


def coerce_workspace(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    """With no widgets named, it means those that were just made."""
    rest = dict(arguments)
    name = take(rest, "name", "title")
    members = _parsed(take(rest, "widget_ids", "widgets", "widget_names", "ids"))
    if members is None:
        members = [call.details["id"] for call in _succeeded(earlier, "widget_create")]
    if isinstance(members, list):
        members = [each.get("id", each.get("name")) if isinstance(each, dict) else each for each in members]
    return rest | {"widget_ids": members} | ({} if name is None else {"name": name})


def coerce_apply(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    """With no name, it means the workspace that was just made."""
    rest = dict(arguments)
    name = take(rest, "name", "workspace", "workspace_id", "workspace_name", "id")
    if name is None and (made := _succeeded(earlier, "workspace_create")):
        name = made[-1].details["workspace"]
    return arguments if name is None else rest | {"name": str(name)}


def take(values: JsonObject, *spellings: str) -> Any:
    """Removes the first of these keys that is there, and gives its value."""
    return next((values.pop(key) for key in spellings if key in values), None)


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _succeeded(earlier: Sequence[CallFinished], tool: str) -> list[CallFinished]:
    return [call for call in earlier if call.tool == tool and call.status == "ok"]
