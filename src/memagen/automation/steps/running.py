"""Runs a routine's steps, each through the dispatcher, and skips those that its journal has seen end."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from memagen.agent.parts import Parts
from memagen.automation.steps.actions import ask_person, call_tool, give_task
from memagen.automation.steps.calls import is_safe_to_repeat
from memagen.automation.steps.model import Routine, Step, leaves, numbered
from memagen.automation.steps.outcome import Fields, Journal, Outcome
from memagen.automation.steps.templates import TemplateError, as_text, braced, render, render_text
from memagen.catalog.context import Context
from memagen.core.errors import MemagenError
from memagen.core.events import CallStarted, Event
from memagen.core.messages import JsonObject
from memagen.store.database import StoreError

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60
_NO_OUTCOME = "It began and has no outcome, and it is not safe to repeat."


@dataclass(frozen=True)
class Ending:
    """`stops` holds the steps at which the routine stopped short. Parallel steps can stop together."""

    output: str = ""
    stops: Mapping[str, Outcome] = field(default_factory=dict)

    @property
    def reason(self) -> str:
        verbs = {"error": "failed", "denied": "was refused", "waiting": "waits", "unknown": "waits"}
        return "\n".join(
            f"Step {key} {verbs[each.status]}: {each.output}" for key, each in self.stops.items()
        )


def scope_of(routine: Routine, values: JsonObject, started: float) -> dict[str, Any]:
    """What the first step's templates can read."""
    moment = datetime.fromtimestamp(started).astimezone()
    times = {"now": moment.isoformat(timespec="seconds"), "today": moment.date().isoformat()}
    return times | routine.with_defaults(values) | {"steps": {}}


@dataclass
class Runner:
    routine: Routine
    scope: dict[str, Any]
    context: Context
    parts: Parts
    journal: Journal = field(default_factory=dict[str, Outcome])
    _stops: dict[str, Outcome] = field(default_factory=dict)
    _last: Any = ""

    async def run(self) -> Ending:
        for name, step in numbered(self.routine.steps):
            await self._step(name, step)
            if self._stops:
                return Ending(stops=self._stops)
        try:
            output = self.routine.output
            return Ending(render_text(output, self.scope) if output else as_text(self._last))
        except TemplateError as error:
            return Ending(stops={"output": Outcome("error", str(error))})

    async def _step(self, name: str, step: Step) -> None:
        if step.parallel:
            await self._together(name, step)
            return
        if step.for_each is None:
            outcome = await self._once(name, step, self.scope)
            self.scope["steps"][name] = Fields(outcome)
            self._last = self._last if outcome.status == "skipped" else outcome.output
            return
        outcomes: list[Outcome] = []
        for index, item in enumerate(self._items(name, step)):
            outcomes.append(await self._once(f"{name}[{index}]", step, self.scope | {"item": item}))
            if f"{name}[{index}]" in self._stops:
                return
        self.scope["steps"][name] = Fields(outcomes)
        self._last = "\n".join(Fields(outcomes)["output"])

    async def _together(self, name: str, group: Step) -> None:
        """One that stops lets the others end, since a step that is cut short has no outcome."""
        members, names = numbered(group.parallel, f"{name}."), dict(leaves(group.parallel, f"{name}."))
        ends = await asyncio.gather(*(self._step(*member) for member in members), return_exceptions=True)
        for error in filter(None, ends):
            raise error
        self._last = "\n".join(as_text(self.scope["steps"].get(key, {}).get("output")) for key in names)
        self.scope["steps"][name] = Fields(Outcome("ok", self._last))

    def _items(self, name: str, step: Step) -> list[Any]:
        if (earlier := self.journal.get(name)) and earlier.status == "skipped":  # With --skip.
            return []
        try:
            items = render(
                braced(step.for_each) if isinstance(step.for_each, str) else step.for_each, self.scope
            )
            if isinstance(items, list):
                return items
            problem = "for_each needs a list. A step's `.lines` or `.json` can give one."
        except TemplateError as error:
            problem = str(error)
        self.journal[name] = self._stops[name] = Outcome("error", problem)
        return []

    async def _once(self, key: str, step: Step, scope: dict[str, Any]) -> Outcome:
        outcome = self.journal.get(key)
        if outcome is None or outcome.status == "waiting":
            waited = outcome
            for tries in range(step.retries + 1):
                if tries:
                    await asyncio.sleep(min(FIRST_PAUSE * 2 ** (tries - 1), LONGEST_PAUSE))
                outcome = await self._try(key, step, scope, None if tries else waited)
                if outcome.status != "error":
                    break
            assert outcome
            self.journal[key] = outcome
        tolerated = outcome.status == "error" and step.on_error == "continue"
        if outcome.status not in {"ok", "skipped"} and not tolerated:
            self._stops[key] = outcome
        return outcome

    async def _try(self, key: str, step: Step, scope: dict[str, Any], waited: Outcome | None) -> Outcome:
        # A call's time counts from when it has passed the gate, where it may have waited for the person.
        limit, unsafe = asyncio.timeout(step.timeout if step.prompt else None), False

        def watch(event: Event) -> None:
            """The dispatcher tells of each call, nested ones too, after the gate and before its effect."""
            nonlocal unsafe
            if isinstance(event, CallStarted):
                if step.timeout and limit.when() is None:
                    limit.reschedule(asyncio.get_running_loop().time() + step.timeout)
                if not (unsafe or is_safe_to_repeat(event, self.context)):
                    self.journal[key] = Outcome("unknown", _NO_OUTCOME)
                    unsafe = True
            self.context.emit(event)

        context = replace(self.context, emit=watch)
        try:
            async with limit:
                if not _holds(step.when, scope):
                    return Outcome("skipped")
                if step.prompt:
                    return await give_task(step, scope, context, self.parts, waited)
                if step.approval:
                    return await ask_person(step, scope, context, self.routine.name, key)
                outcome = await call_tool(step, scope, context)
        except TimeoutError:
            return Outcome("error", f"It did not end within {step.timeout:g} seconds.")
        except StoreError:
            raise
        except MemagenError as error:
            return Outcome("error", self.parts.scrubber.mask(str(error)))
        if outcome.status == "waiting" and unsafe:
            return Outcome("unknown", f"{outcome.output} To go on, it must run again from its start.")
        return outcome


def _holds(condition: bool | str, scope: Mapping[str, Any]) -> bool:
    value = render(braced(condition), scope) if isinstance(condition, str) else condition
    return value.strip().lower() not in {"", "false"} if isinstance(value, str) else bool(value)
