"""Says what a routine's steps would ask for, before any of them runs."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from memagen.automation.steps.calls import attempt_of, fill
from memagen.automation.steps.model import Routine, Step, leaves
from memagen.automation.steps.nesting import routine_of
from memagen.automation.steps.templates import TemplateError, render
from memagen.catalog.context import Context
from memagen.core.errors import MemagenError
from memagen.parsing.arguments import coerce
from memagen.safety.outward import sends
from memagen.safety.remedies import shown_target

_UNKNOWN = "not-yet-known"
_MAY_NEED_A_RULE = "Where it goes is known only as it runs, and it may need a rule that names that place."


@dataclass(frozen=True)
class Foreseen:
    step: str
    does: str
    obstacle: str = ""
    """What would stop the step or ask about it. It is empty when the step would run unasked."""
    certain: bool = True
    """False when the step may not run, or what it needs is known only once others have."""
    forbidden: bool = False
    """No answer of the person's would let it run."""


def foresee(
    routine: Routine, scope: Mapping[str, Any], context: Context, inside: Collection[str] = ()
) -> Iterator[Foreseen]:
    """`scope` comes from `scope_of`. It looks into the routines that are called too, and has no effect."""
    for name, step in leaves(routine.steps):
        sure = step.when is True and step.for_each is None
        if step.approval:
            yield Foreseen(name, "approval", "It waits for a person each time.", sure)
        elif step.tools:
            obstacle = "Each call that the model makes needs a rule, unless it only reads."
            yield Foreseen(name, f"agent task with {', '.join(step.tools)}", obstacle, certain=False)
        elif step.prompt:
            yield Foreseen(name, "agent task with no tools")
        else:
            found = _of_call(name, step, scope, context)
            yield replace(found, certain=found.certain and sure)
            for each in _within(step, scope, context, inside):
                yield replace(each, step=f"{name} > {each.step}", certain=each.certain and sure)


def _within(
    step: Step, scope: Mapping[str, Any], context: Context, inside: Collection[str]
) -> Iterator[Foreseen]:
    entry = context.dispatcher.catalog.get(step.tool)
    if entry and entry.name not in inside and (inner := routine_of(entry)):
        known = {key: render(each, scope) for key, each in step.args.items() if _known(each, scope) == each}
        values = inner.with_defaults(coerce(known, entry.spec)[0])
        # A value that is not known yet is left out, and so is not known inside either.
        given = {key: each for key, each in values.items() if key in known or key not in step.args}
        times = {key: scope[key] for key in ("now", "today")}
        yield from foresee(inner, times | given | {"steps": {}}, context, {*inside, entry.name})


def _of_call(name: str, step: Step, scope: Mapping[str, Any], context: Context) -> Foreseen:
    entry, known = context.dispatcher.catalog.get(step.tool), _known(step.args, scope)
    partial, gate = known != step.args, context.dispatcher.gate
    try:
        arguments = {key: fill(entry, key, value, scope) for key, value in known.items()}
        attempt = attempt_of(step.tool, arguments, context, partial=partial)
    except MemagenError as error:
        if partial and entry:
            return Foreseen(name, step.tool, _MAY_NEED_A_RULE, certain=False)
        return Foreseen(name, step.tool, str(error))
    targets = (shown_target(need, context.workspace) for need in attempt.needs if need.kind != "tool_call")
    does = f"{attempt.tool} {', '.join(dict.fromkeys(targets))}".strip()
    obstacle = gate.foresee(attempt, context.caller) or ""
    if _UNKNOWN not in does:
        return Foreseen(
            name, does, obstacle, forbidden=bool(obstacle) and gate.forbids(attempt, context.caller)
        )
    if not obstacle and any(sends(need, attempt) for need in attempt.needs):
        obstacle = _MAY_NEED_A_RULE
    return Foreseen(name, does.replace(_UNKNOWN, "*"), obstacle.replace(_UNKNOWN, "*"), certain=False)


def _known(value: Any, scope: Mapping[str, Any]) -> Any:
    """The value with a word in place of each expression that cannot be worked out yet."""
    if isinstance(value, dict):
        return {key: _known(each, scope) for key, each in value.items()}
    if isinstance(value, list):
        return [_known(each, scope) for each in value]
    try:
        render(value, scope)
    except TemplateError:
        pieces = re.split(r"(\{\{.*?\}\})", value, flags=re.DOTALL)
        if "{%" in value or sum(map(bool, pieces)) == 1:
            return _UNKNOWN
        return "".join(_known(piece, scope) for piece in pieces)
    return value
