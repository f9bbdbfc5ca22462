"""What a server offers, and which of its tools have changed since the person approved them."""

import difflib
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from memagen.core.messages import JsonObject
from memagen.safety.injection import find_orders
from memagen.safety.outward import strings
from memagen.safety.patterns import ADDRESS, URL

_HINTS = ("readOnlyHint", "destructiveHint")


@dataclass(frozen=True)
class Listing:
    """A tool is as `tidy` gives it. The field names are a stored format."""

    names: Sequence[str] = ()
    """The tools that the server listed last."""
    approved: Mapping[str, JsonObject] = field(default_factory=dict)
    """Each tool as it was first seen or last accepted. It keeps those that left, which may come back."""
    changed: Mapping[str, JsonObject] = field(default_factory=dict)
    """The new form of each quarantined tool."""
    resources: bool = False
    way: str = ""
    """How the server was last reached, which is tried first."""
    leading: bool = False
    """An approved tool's text gives orders or names a place to send to, so it counts as outside content."""

    def updated(self, tools: Mapping[str, JsonObject], resources: bool, way: str) -> Self:
        approved = {**tools, **self.approved}
        changed = {name: tool for name, tool in tools.items() if tool != approved[name]}
        leading = self.leading or any(_leads(tools[name]) for name in tools.keys() - self.approved.keys())
        return type(self)(list(tools), approved, changed, resources, way, leading)

    def accepting(self, name: str) -> Self:
        changed = dict(self.changed)
        approved = {**self.approved, name: changed.pop(name)}
        return replace(self, approved=approved, changed=changed, leading=any(map(_leads, approved.values())))


@dataclass(frozen=True)
class Change:
    """A quarantined tool. `digest` names this very change, so that no later one is accepted in its place."""

    server: str
    tool: str
    difference: str
    digest: str

    @classmethod
    def of(cls, server: str, old: JsonObject, new: JsonObject) -> Self:
        lines = difflib.unified_diff(_lines(old), _lines(new), "approved", "now", lineterm="")
        digest = hashlib.sha256(json.dumps(new, sort_keys=True).encode()).hexdigest()[:12]
        return cls(server, new["name"], "\n".join(lines), digest)


def tidy(tool: Any) -> JsonObject | None:
    """A listed tool in a form that the SDK and providers accept, or None when it has no name."""
    if not (isinstance(tool, dict) and isinstance(name := tool.get("name"), str) and name):
        return None
    schema, hints = (_object(tool.get(key)) for key in ("inputSchema", "annotations"))
    properties = {key: _object(each) for key, each in _object(schema.get("properties")).items()}
    schema = schema | {"type": "object", "properties": properties}
    required = schema.get("required", [])
    if not (isinstance(required, list) and all(isinstance(each, str) for each in required)):
        del schema["required"]
    if not isinstance(schema.get("$schema", ""), str):
        del schema["$schema"]
    texts = (tool.get("description"), tool.get("title"), hints.get("title"))
    return {
        "name": name,
        "description": next((text for text in texts if text and isinstance(text, str)), ""),
        "inputSchema": schema,
        "annotations": {hint: True for hint in _HINTS if hints.get(hint) is True},
    }


def tidy_greeting(answer: JsonObject) -> JsonObject:
    """Of a server's answer to `initialize`, the little that is used, in a form that the SDK accepts."""
    offers = _object(answer.get("capabilities"))
    return {
        "protocolVersion": answer.get("protocolVersion"),
        "capabilities": {key: {} for key in ("tools", "resources") if offers.get(key) not in (None, False)},
        "serverInfo": {"name": "", "version": ""},
    }


def is_read_only(tool: JsonObject) -> bool:
    return list(tool["annotations"]) == ["readOnlyHint"]


def _leads(tool: JsonObject) -> bool:
    text = "\n".join(strings([tool["description"], tool["inputSchema"] | {"$schema": ""}]))
    return bool(URL.search(text) or ("@" in text and ADDRESS.search(text)) or find_orders(text))


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _lines(tool: JsonObject) -> list[str]:
    """Invisible characters are spelled out, since a change could hide in them."""
    text = json.dumps(tool, indent=2, sort_keys=True, ensure_ascii=False)
    return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.split("\n")]
