"""Runs a checked script. Each step is a call of its own, which the gate judges and macro mining reads."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from memagen.agent.parts import Parts
from memagen.automation.ui_scripts.checking import Step
from memagen.automation.ui_scripts.runs import Runs, Script
from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence
from memagen.core.events import CallFinished, Status
from memagen.core.messages import Call, JsonObject, new_id
from memagen.tools.apps.actions import Action, actions_of
from memagen.tools.apps.app import App

_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Done:
    line: int
    step: str
    tool: str
    status: Status
    output: str


@dataclass(frozen=True)
class Report:
    id: str
    app: str
    status: Status
    session: str
    steps: Sequence[Done]


@dataclass(frozen=True)
class Runner:
    parts: Parts
    app: App
    context: Context
    confirmed: bool = False
    """The person has confirmed every step beforehand."""
    chosen_by_person: bool = True
    show: Callable[[Done], None] = lambda done: None

    async def run(self, script: Script, steps: Sequence[Step]) -> Report:
        """A denial ends the run, whatever the step's policy."""
        runs, session = Runs(self.parts), self.context.caller.session
        id, variables, done, output = runs.begin(script, session), dict(script.variables), [], ""
        status: Status = "ok"
        for step in (*self._opening(steps), *steps):
            for attempt in range(step.retries + 1):
                await asyncio.sleep(_RETRY_SECONDS * attempt)
                result = await self._step(step, step.arguments(variables), output)
                if result.status != "error":
                    break
            if step.saves:
                variables[step.saves] = result.output.strip() if step.action else result.output
            output = result.output if step.action else output
            mask = self.parts.scrubber.mask
            done.append(replace(result, step=mask(result.step), output=mask(result.output)))
            self.show(done[-1])
            if result.status == "denied" or (result.status == "error" and not step.goes_on):
                status = result.status
                break
        runs.end(id, status)
        return Report(id, self.app.name, status, session, done)

    async def call(self, action: Action, arguments: JsonObject) -> CallFinished:
        # Another source may hold the bare name.
        entry = self.parts.catalog.get(action.tool)
        is_ours = entry and entry.source.precedence is Precedence.APP and entry.source.origin == self.app.name
        return await self.parts.dispatcher.dispatch(
            Call(new_id(), action.tool if is_ours else f"{self.app.name}__{action.tool}", arguments),
            self.context,
            confirmed=self.confirmed,
            chosen_by_person=self.chosen_by_person,
        )

    def _opening(self, steps: Sequence[Step]) -> list[Step]:
        """A web app is opened first, unless the script does so. A phone's app is left as it is."""
        first = next((each.action for each in steps if each.action), None)
        if not (self.app.url and first) or first.verb in {"open", "nav"}:
            return []
        return [Step("nav", next(each for each in actions_of(self.app) if each.name == "open"), text="nav /")]

    async def _step(self, step: Step, arguments: JsonObject, last_output: str) -> Done:
        done = Done(step.line, step.text, "", "ok", "")
        if step.action:
            call = await self.call(step.action, arguments)
            output = "" if call.output == "(no output)" else call.output
            return replace(done, tool=call.tool, status=call.status, output=output)
        if step.verb == "pause":
            await self.parts.dispatcher.kill_switch.watch(asyncio.sleep(float(arguments["seconds"])))
        elif step.verb == "set":
            return replace(done, output=arguments["text"])
        elif (arguments["text"] in last_output) != (step.verb == "assert"):
            holds = "does not hold" if step.verb == "assert" else "holds"
            return replace(done, status="error", output=f'The output {holds} "{arguments["text"]}".')
        return done
