"""Calls as they were written, and the verdict on each: run it, or tell the model why not."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.arguments import check, read_arguments
from memagen.parsing.coercion import Coercer
from memagen.parsing.dialects import ARGUMENT_KEYS, IDLE_KEYS, NAME_KEYS, WRAPPER_KEYS
from memagen.parsing.events import Reason, Rejected, ToolCall
from memagen.parsing.literals import Unreadable
from memagen.parsing.names import (
    MAX_NAME_LENGTH,
    is_destructive,
    nearest_names,
    resembling,
    resolve_name,
    spelled_like,
    undecorated,
)
from memagen.parsing.schemas import part
from memagen.parsing.signature import signature

MAX_CALL_BYTES = 8 * 1024 * 1024
MESSAGES: dict[Reason, str] = {
    "unknown_tool": "There is no tool named {name}.",
    "cut_off": "The call to {name} was cut off before its end, so it did not run. "
    "Make it again, in smaller parts if it is long.",
    "malformed": "The call to {name} could not be read, so it did not run: {detail}.",
    "too_large": "The call to {name} is larger than 8 MB, so it did not run. Split it into smaller calls.",
    "drafted_in_reasoning": "The call to {name} was only written in your reasoning, so it did not run. "
    "Make the call now, outside the reasoning.",
}


@dataclass(frozen=True)
class Draft:
    name: str
    arguments: JsonObject = field(default_factory=dict)
    fault: Reason | None = None
    detail: str = ""
    open_ended: bool = False  # The reply ended where more arguments could have followed.


class Offer:
    """The tools of one request. They are not looked at until a reply seems to call one."""

    def __init__(self, tools: Iterable[ToolSpec | Mapping[str, Any]]) -> None:
        self._given = tuple(tools)
        self._by_initial: dict[str, list[str]] = {}
        self._found: dict[str, ToolSpec | None] = {"": None}

    @cached_property
    def _tools(self) -> dict[str, ToolSpec]:
        return {spec.name: spec for spec in map(_spec, self._given)}

    def names_from(self, initial: str) -> list[str]:
        if initial not in self._by_initial:
            names = (tool.name if isinstance(tool, ToolSpec) else tool["name"] for tool in self._given)
            self._by_initial[initial] = [name for name in names if name.startswith(initial)]
        return self._by_initial[initial]

    def find(self, written: str) -> ToolSpec | None:
        """The tool that a name spells, without any guess."""
        if written not in self._found:
            name = undecorated(written)
            exact = self._tools.get(written) or self._tools.get(name)
            alike = [exact] if exact else spelled_like(name, self._tools.values())
            self._found[written] = alike[0] if len(alike) == 1 else None
        return self._found[written]

    def may_mean(self, written: str) -> bool:
        return bool(self.find(written) or resembling(undecorated(written), self._tools.values()))

    def knows(self, draft: Draft) -> bool:
        if draft.fault:
            return self.find(draft.name) is not None
        return resolve_name(draft.name, self._tools.values(), draft.arguments) is not None

    def is_harmless(self, draft: Draft) -> bool:
        return (tool := self.find(draft.name)) is not None and not is_destructive(tool)

    def parameters(self, written: str) -> set[str]:
        tool = self.find(written)
        return {*part(tool.parameters, "properties", dict), *tool.parameter_aliases} if tool else set()

    def takes_nothing(self, written: str) -> bool:
        return self.find(written) is not None and not self.parameters(written)

    def judge(self, draft: Draft) -> ToolCall | Rejected:
        written = draft.name if draft.name in self._tools else undecorated(draft.name)
        name = None if draft.fault else resolve_name(written, self._tools.values(), draft.arguments)
        if name is not None:
            return self._typed(draft, written, self._tools[name])
        reason = draft.fault or "unknown_tool"
        message = MESSAGES[reason].format(name=written[:MAX_NAME_LENGTH] or "a tool", detail=draft.detail)
        if reason == "malformed" and (tool := self.find(written)):
            message += f" Expected {signature(tool)}"
        elif reason == "unknown_tool" and (near := nearest_names(written, self._tools)):
            message += f" The nearest: {'; '.join(signature(self._tools[name]) for name in near)}"
        return Rejected(written, draft.arguments, reason, message)

    def _typed(self, draft: Draft, written: str, tool: ToolSpec) -> ToolCall | Rejected:
        coercer = Coercer(tool)
        arguments = coercer.repair(draft.arguments)
        if (draft.open_ended or coercer.mistyped) and (problem := check(arguments, tool)):
            if draft.open_ended:
                return self.judge(replace(draft, fault="cut_off"))
            return Rejected(written, draft.arguments, "mistyped", problem)
        renamed = () if tool.name == written else (f"read {written} as {tool.name}",)
        return ToolCall(tool.name, arguments, (*renamed, *coercer.repairs), written)

    def drafts_in(self, value: Any, *, marked: bool) -> list[Draft]:
        """The calls that a JSON value spells. With no marker, it must have a call's shape and no more."""
        if not isinstance(value, dict):
            return []
        rest = {key: member for key, member in value.items() if key not in IDLE_KEYS}
        for key in WRAPPER_KEYS:
            if isinstance(inner := rest.get(key), dict | list) and (marked or len(rest) == 1):
                members = inner if isinstance(inner, list) else [inner]
                return [draft for member in members for draft in self.drafts_in(member, marked=marked)]
        name_key = next((key for key in NAME_KEYS if isinstance(rest.get(key), str)), None)
        if name_key is None:
            keyed = [Draft(key, member) for key, member in rest.items() if isinstance(member, dict)]
            return keyed if marked and len(keyed) == len(rest) == 1 else []
        name = rest.pop(name_key)
        known = self.parameters(name)
        argument_key = next((key for key in ARGUMENT_KEYS if key in rest), None)
        if argument_key in known and not isinstance(rest[argument_key], dict) and argument_key != "arguments":
            argument_key = None
        if argument_key is None:
            beside = rest | {key: value[key] for key in IDLE_KEYS if key in value and key in known}
            return [Draft(name, beside)] if marked or (len(value) == 1 and self.takes_nothing(name)) else []
        given = rest.pop(argument_key)
        if not marked and (rest or _is_schema(given) or (isinstance(given, list) and given)):
            return []
        misplaced = {key: member for key, member in rest.items() if key in known}
        try:
            return [Draft(name, misplaced | as_arguments(given))]
        except Unreadable as fault:
            return [Draft(name, {}, fault.reason, str(fault))]


def as_arguments(value: Any) -> JsonObject:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return read_arguments(value)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return value[0]
    if value in (None, []):
        return {}
    raise Unreadable("malformed", "the arguments are not an object")


def _is_schema(value: Any) -> bool:
    """A tool's definition has a name and parameters too."""
    return isinstance(value, dict) and value.get("type") == "object" and "properties" in value


def _spec(tool: ToolSpec | Mapping[str, Any]) -> ToolSpec:
    if isinstance(tool, ToolSpec):
        return tool
    return ToolSpec(
        tool["name"],
        tool.get("description") or "",
        tool.get("parameters") or {},
        tuple(tool.get("aliases", ())),
        tool.get("parameter_aliases", {}),
        bool(tool.get("destructive")),
    )
