"""Says what a routine's steps would ask for, before any of them runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from memagen.automation.steps.calls import attempt_of, fill, stand_in
from memagen.automation.steps.model import Routine, Step, leaves
from memagen.automation.steps.templates import TemplateError
from memagen.catalog.context import Context
from memagen.core.errors import MemagenError
from memagen.safety.remedies import shown_target


@dataclass(frozen=True)
class Foreseen:
    step: str
    does: str
    obstacle: str = ""
    """What would stop the step or ask about it. It is empty when the step would run unasked."""
    certain: bool = True
    """False when the step may not run, or what it needs is known only once others have."""


def foresee(routine: Routine, scope: Mapping[str, Any], context: Context) -> Iterator[Foreseen]:
    """`scope` comes from `scope_of`. This has no effect."""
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


def _of_call(name: str, step: Step, scope: Mapping[str, Any], context: Context) -> Foreseen:
    entry, arguments, partial = context.dispatcher.catalog.get(step.tool), {}, False
    for key, value in step.args.items():
        try:
            arguments[key] = fill(entry, key, value, scope)
        except TemplateError:
            arguments[key], partial = stand_in(value, "UNKNOWN"), True
    unknown = Foreseen(name, step.tool, "Its target is known only as it runs, and may need a rule.", False)
    try:
        attempt = attempt_of(step.tool, arguments, context, partial=partial)
    except MemagenError as error:
        return unknown if partial and entry else Foreseen(name, step.tool, str(error))
    if partial and any("unknown" in need.target.lower() for need in attempt.needs):
        return unknown
    targets = (shown_target(need, context.workspace) for need in attempt.needs if need.kind != "tool_call")
    does = f"{attempt.tool} {', '.join(dict.fromkeys(targets))}".strip()
    return Foreseen(name, does, context.dispatcher.gate.foresee(attempt, context.caller) or "")
