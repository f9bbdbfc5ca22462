"""A tool's parameters on one line, in the notation of TypeScript, which models know well."""

import json
import re
from typing import Any

from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.schemas import alternatives, choices, kinds, part, required, target

SHORT = {"string": "str", "integer": "int", "boolean": "bool"}
# A shared definition longer than this is spelled out once and named afterwards.
WORTH_NAMING = 60


def signature(spec: ToolSpec) -> str:
    """For example `name(path: str, mode?: "a"|"b", items?: {id: int}[])`.

    A definition that is recursive, or long and used again, is written `Name={...}` and then `Name`.
    """
    writer = _Writer(spec.parameters)
    try:
        forms = [writer.members(one) for one in alternatives(spec.parameters, spec.parameters)]
    except RecursionError:
        forms = ["..."]
    return writer.label(f"{spec.name}({' | '.join(dict.fromkeys(forms))})")


class _Writer:
    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._written: dict[str, list[str]] = {}  # The name, and then the forms once they are known.
        self._named: set[str] = set()

    def members(self, schema: JsonObject) -> str:
        needed = required(schema)
        properties = part(schema, "properties", dict)
        members = [
            f"{_key(key)}{'' if key in needed else '?'}: {'|'.join(self._forms(properties.get(key)))}"
            for key in dict.fromkeys([*properties, *needed])
        ]
        others = [
            *part(schema, "patternProperties", dict).values(),
            part(schema, "additionalProperties", dict),
        ]
        members += [f"[key]: {'|'.join(self._forms(other))}" for other in others if other]
        return ", ".join(members)

    def label(self, line: str) -> str:
        """Whether a definition needs its name is known only at the end, so its place was marked."""
        return re.sub("\0(.*?)\0", lambda found: f"{found[1]}=" if found[1] in self._named else "", line)

    def _forms(self, schema: Any) -> list[str]:
        if not isinstance(schema, dict):
            return ["any"]
        if not schema.keys() & {"properties", "required", "items", "enum", "const"}:
            if reference := part(schema, "$ref", str):
                return self._definition(reference)
            members = part(schema, "anyOf", list) + part(schema, "oneOf", list)
            every = part(schema, "allOf", list)
            if bool(members) + len(every) == 1 and (every or "type" not in schema):
                return list(dict.fromkeys(form for one in members or every for form in self._forms(one)))
        # Merging follows references without naming them, so a cycle through it is noticed by identity.
        if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf"}:
            return self._once(json.dumps(schema, default=str), f"T{len(self._written)}", schema, merge=True)
        return self._plain(schema)

    def _definition(self, reference: str) -> list[str]:
        name = re.sub(r"\W+", "_", reference.rpartition("/")[2]).strip("_") or "Self"
        return self._once(reference, name, target(reference, self._root), merge=False)

    def _once(self, identity: str, name: str, schema: Any, *, merge: bool) -> list[str]:
        if identity in self._written:
            name, *forms = self._written[identity]
            if forms and sum(map(len, forms)) <= WORTH_NAMING:
                return forms
            self._named.add(name)
            return [name]
        self._written[identity] = [name]
        if merge:
            merged = alternatives(schema, self._root)
            forms = list(dict.fromkeys(form for one in merged for form in self._plain(one)))
        else:
            forms = self._forms(schema)
        self._written[identity] = [name, *forms]
        return [f"\0{name}\0{forms[0]}", *forms[1:]]

    def _plain(self, schema: JsonObject) -> list[str]:
        if listed := choices(schema):
            return [json.dumps(choice, ensure_ascii=False, default=str) for choice in listed]
        return [self._kind(kind, schema) for kind in kinds(schema)] or ["any"]

    def _kind(self, kind: str, schema: JsonObject) -> str:
        if kind == "object":
            return f"{{{members}}}" if (members := self.members(schema)) else kind
        if kind != "array":
            return SHORT.get(kind, kind)
        if places := part(schema, "prefixItems", list) or part(schema, "items", list):
            return f"[{', '.join('|'.join(self._forms(place)) for place in places)}]"
        forms = self._forms(schema.get("items"))
        return f"{forms[0]}[]" if len(forms) == 1 else f"({'|'.join(forms)})[]"


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[\w$.-]+", str(key)) else json.dumps(key, ensure_ascii=False)
