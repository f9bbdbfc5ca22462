"""Turns a tool step into a call, and tells who chose where it goes and whether it can be made twice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from memagen.automation.steps import RoutineTool
from memagen.automation.steps.model import Step
from memagen.automation.steps.templates import is_template, render
from memagen.catalog.context import Context
from memagen.catalog.namespace import Entry
from memagen.catalog.repair import repair
from memagen.core.errors import MemagenError
from memagen.core.events import CallStarted
from memagen.core.messages import Call, JsonObject, new_id
from memagen.safety.calls import Attempt
from memagen.safety.outward import destinations


def fill(entry: Entry | None, key: str, value: Any, scope: Mapping[str, Any]) -> Any:
    """One argument of a call, with its templates filled in."""
    if not (entry and is_template(value) and _is_a_command(entry, key)):
        return render(value, scope)
    if isinstance(value, list):
        return [fill(entry, key, each, scope) for each in value]
    from memagen.automation.steps.quoting import render_command

    return render_command(str(value), scope)


def attempt_of(tool: str, arguments: JsonObject, context: Context, *, partial: bool = False) -> Attempt:
    """With `partial`, some arguments are stand-ins, which need not fit the schema."""
    repaired = repair(Call("", tool, arguments), context.dispatcher.catalog, context)
    return context.dispatcher.attempt(replace(repaired, problem=None) if partial else repaired, context)


def is_chosen(step: Step, arguments: JsonObject, context: Context) -> bool:
    """Whether the call would go to the same places whatever its templates had given."""
    if not is_template(step.args):
        return True
    try:
        real = attempt_of(step.tool, arguments, context)
        other = attempt_of(step.tool, _stand_in(step.args, new_id()), context, partial=True)
    except MemagenError:
        return False
    return _places(real) <= _places(other)


def is_safe_to_repeat(call: CallStarted, context: Context) -> bool:
    """A macro or a recipe has no effect but those of its steps, which are judged as they start."""
    entry = context.dispatcher.catalog.get(call.tool)
    if entry and entry.built_in and entry.name == "net_fetch":
        method = call.arguments.get("method") or "GET"
        return not call.arguments.get("body") and method.strip().upper() in {"GET", "HEAD"}
    return entry is not None and (entry.tool.repeatable or isinstance(entry.tool, RoutineTool))


def _stand_in(value: Any, word: str) -> Any:
    """The value with each of its templates replaced by a word."""
    if isinstance(value, dict):
        return {key: _stand_in(each, word) for key, each in value.items()}
    if isinstance(value, list):
        return [_stand_in(each, word) for each in value]
    return word if is_template(value) else value


def _places(attempt: Attempt) -> set[tuple[str, str]]:
    sends_blindly = attempt.remote or any(need.kind == "tool_call" for need in attempt.needs)
    needs = [*attempt.needs, *(destinations(attempt) if sends_blindly else ())]
    return {(need.kind, f"{need.target} {need.label}") for need in needs}


def _is_a_command(entry: Entry, key: str) -> bool:
    """A misspelt key is repaired later, so all that the shell tools do not otherwise know counts."""
    if entry.built_in and entry.source.label == "shell":
        key = entry.tool.parameter_aliases.get(key, key)
        return key == "command" or key not in entry.tool.parameters.get("properties", {})
    return False
