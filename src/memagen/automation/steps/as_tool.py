"""Runs a routine as a call of its caller's, as a macro or a recipe in the catalog does."""

from contextvars import ContextVar
from dataclasses import replace

from memagen.agent.parts import Parts
from memagen.automation.steps.model import Routine
from memagen.automation.steps.nesting import PINNED
from memagen.automation.steps.running import Runner, scope_of
from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.events import CallFinished, Event
from memagen.core.messages import JsonObject

_INSIDE: ContextVar[tuple[str, ...]] = ContextVar("inside", default=())
"""The routines that the current task is inside of."""


async def run_as_tool(
    origin: str, routine: Routine, values: JsonObject, context: Context, parts: Parts
) -> ToolResult:
    """`origin` tells a macro from the recipe that was saved under its name."""
    entry = parts.catalog.get(f"{origin}__{routine.name}")
    name = entry.name if entry else routine.name
    routine = PINNED.get({}).get(name, routine)
    calls: list[CallFinished] = []

    def watch(event: Event) -> None:
        if isinstance(event, CallFinished):
            calls.append(event)
        context.emit(event)

    inside = _INSIDE.get()
    if name in inside:
        raise ToolError(f"{name} calls itself, through {' > '.join(inside)}. Break the circle.")
    token = _INSIDE.set((*inside, name))
    try:
        scope = scope_of(routine, values, parts.clock())
        ending = await Runner(routine, scope, replace(context, emit=watch), parts).run()
    finally:
        _INSIDE.reset(token)
    origins = {call.origin for call in calls if call.outside}
    result = ToolResult(
        ending.output or ("" if context.for_a_step else "Done."),
        outside=bool(origins),
        relays=min(origins & {"builtin"} or origins, default=""),
    )
    if not ending.stops:
        return result
    stops = ending.stops.values()
    done = ", ".join(call.tool for call in calls if call.status == "ok") or "none"
    details = next(({"request": each.details["request"]} for each in stops if each.status == "waiting"), {})
    refused = all(each.status in {"denied", "waiting"} for each in stops)
    text = f"{routine.name} stopped. {ending.reason}\nCalls that had succeeded: {done}."
    return replace(result, text=text, failed=True, details=details, refused=refused)
