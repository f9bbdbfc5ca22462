"""The three things that a step can do: call a tool, give an agent a task, or ask the person."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from memagen.agent.conversation import Conversation
from memagen.agent.parts import Parts
from memagen.automation.steps.calls import fill, is_chosen
from memagen.automation.steps.model import Step
from memagen.automation.steps.outcome import Outcome
from memagen.automation.steps.templates import render_text
from memagen.catalog.context import Context
from memagen.core.approval import ApprovalRequest
from memagen.core.events import CallFinished, CallStarted, Event, Notice
from memagen.store.sessions import new_session_id

_NO_OUTPUT = "(no output)"  # What the shell tells a model, and no line for a loop to take.
_ANSWERED = "The person has looked at your request. Make the same call again, and finish the task."


async def call_tool(step: Step, scope: Mapping[str, Any], context: Context) -> Outcome:
    entry = context.dispatcher.catalog.get(step.tool)
    arguments = {key: fill(entry, key, value, scope) for key, value in step.args.items()}
    # Who chose the destination matters only once outside content has come in.
    chosen = context.caller.exposure.exposed and is_chosen(step, arguments, context)
    call = await replace(context, for_a_step=True).call(step.tool, arguments, chosen_by_person=chosen)
    output = "" if call.output == _NO_OUTPUT else call.output
    waits = call.status != "ok" and "request" in call.details
    return Outcome("waiting" if waits else call.status, output, call.details)


async def give_task(
    step: Step, scope: Mapping[str, Any], context: Context, parts: Parts, waited: Outcome | None
) -> Outcome:
    """A task that waited for an approval goes on in its own session, so that it repeats nothing."""
    pending = context.dispatcher.gate.inbox.all() if waited and not context.caller.approver else ()
    if waited and any(each.id == waited.details["request"] for each in pending):
        return waited
    role, parent = step.role or "executor", context.resources.find(Conversation)
    inherits = parent is not None and not parts.router.has_role(role)
    model = parent.session.model if parent and inherits else await parts.router.role(role)
    only = tuple(entry.name if (entry := parts.catalog.get(name)) else name for name in step.tools)
    session = waited.details["session"] if waited else new_session_id()
    only = (*only, "result_read") if only else ()
    caller = replace(context.caller, session=session, parent=context.caller, only=only)

    def forward(event: Event) -> None:
        if isinstance(event, CallStarted | CallFinished):
            context.emit(replace(event, parent=event.parent or context.ref))
        elif isinstance(event, Notice):
            context.emit(event)

    async with aclosing(await Conversation.open(parts, caller, model, forward)) as child:
        child.session.context = replace(child.session.context, turn=context.turn)
        result = await child.send(_ANSWERED if child.session.has_begun else render_text(step.prompt, scope))
    if parent:
        parent.spend(result.usage)
    for call in result.calls:
        if call.status == "denied" and "request" in call.details:
            return Outcome("waiting", call.output, {"session": session, "request": call.details["request"]})
    if result.ending != "answered":
        return Outcome("error", result.reason, {"session": session})
    return Outcome("ok", result.answer, {"session": session})


async def ask_person(step: Step, scope: Mapping[str, Any], context: Context, name: str, key: str) -> Outcome:
    """No rule or grant stands in for the answer."""
    gate, caller = context.dispatcher.gate, context.caller
    question = gate.scrubber.mask(render_text(step.approval, scope))
    request = ApprovalRequest(name, "approval", (question.partition("\n")[0][:200],), question)
    request = replace(request, reasons=("It asks for your go-ahead.",), session=caller.session)
    identity = gate.audit.fingerprint(repr((caller.session, name, key, question)))
    if answer := gate.inbox.take(identity):
        approved, note = answer.status == "approved", answer.note
    elif caller.approver:
        decision = await caller.approver.decide(request)
        approved, note = decision.answer != "no", decision.note
        verdict = "allowed" if approved else "denied"
        gate.audit.append(
            "approval", actor=caller.root.actor, session=caller.session, tool=name, decision=verdict
        )
    elif caller.root.inbox or caller.root.background:
        posted = gate.inbox.post(identity, request)
        text = f"{question}\nTo say yes: memagen approvals approve {posted}"
        return Outcome("waiting", text, {"request": posted})
    else:
        return Outcome("denied", f"Only a person can approve this, and nobody is there to ask: {question}")
    return Outcome("ok", note) if approved else Outcome("denied", f"The person said no. {note}".strip())
