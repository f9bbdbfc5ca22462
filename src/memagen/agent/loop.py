"""The agent loop: ask the model, run its calls, and go on until it answers."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import groupby

from memagen.agent.repeats import WARNING, Repeats
from memagen.agent.session import Session
from memagen.core.events import CallFinished, ModelSaid, Noted, Notice, ReasoningDelta, TextDelta, TurnEnded
from memagen.core.messages import Call, Usage
from memagen.models.exchange import ContextOverflowError, Done, Unusable

_MOST_CORRECTIONS = 2
"""For invented results in a session, and for other unusable replies in a row."""


@dataclass
class Steps:
    """The model calls that a turn may still make. A subagent draws on its parent's."""

    limit: int
    taken: int = 0


@dataclass
class _Reply:
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    unusable: list[Unusable] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    done: Done = field(default_factory=lambda: Done(""))


async def run_turn(session: Session, steps: Steps) -> TurnEnded:
    repeats = Repeats()
    failed_replies = 0
    while steps.taken < steps.limit:
        steps.taken += 1
        session.take_steering()
        try:
            reply = await _ask(session)
        except ContextOverflowError:
            await session.window.shrink()
            reply = await _ask(session)

        results = await _run_calls(session, reply.calls)
        repeated = max((repeats.count(each) for each in results if not session.waits(each.tool)), default=0)
        if repeated >= 3:
            return TurnEnded("looping", "The model made the same call three times, with the same result.")
        if repeated == 2:
            session.record(Noted("repeat", WARNING))

        failed_replies = 0 if reply.calls else failed_replies + 1
        if reply.unusable and failed_replies <= _MOST_CORRECTIONS and _correct(session, reply.unusable):
            continue
        if reply.calls or session.steering:
            continue
        if reply.unusable:
            problem = reply.unusable[0].kind.replace("_", " ")
            return TurnEnded(
                "failed", f"The model's reply could not be used ({problem}), even when corrected."
            )
        if reply.done.finish == "length":
            session.emit(Notice("The answer was cut off at the model's output limit."))
        return TurnEnded("answered")
    return TurnEnded("step_limit", f"Stopped at the limit of {steps.limit} steps. --max-steps raises it.")


async def _ask(session: Session) -> _Reply:
    request = await session.request()
    estimated = session.window.used
    reply = _Reply()
    try:
        async with aclosing(session.model.stream(request)) as events:
            async for event in events:
                match event:
                    case TextDelta():
                        reply.text.append(event.text)
                        session.emit(event)
                    case ReasoningDelta():
                        reply.reasoning.append(event.text)
                        session.emit(event)
                    case Notice():
                        session.emit(event)
                    case Call():
                        reply.calls.append(event)
                    case Unusable():
                        reply.unusable.append(event)
                    case Usage():
                        reply.usage += event
                    case Done():
                        reply.done = event
    except BaseException:
        if reply.text:  # What the person saw is kept, and the calls of a broken reply are not.
            session.record(ModelSaid(session.model.name, "".join(reply.text)))
        raise
    written, done = "".join(reply.text), reply.done
    text, reasoning = written[done.reasoned :].strip(), "".join([*reply.reasoning, written[: done.reasoned]])
    session.record(ModelSaid(done.model, text, tuple(reply.calls), reasoning, done.opaque, reply.usage))
    session.window.learn(estimated, reply.usage.input_tokens)
    return reply


async def _run_calls(session: Session, calls: Sequence[Call]) -> list[CallFinished]:
    """Neighbouring reads run together. Anything else waits for what came before it."""
    results: list[CallFinished] = []
    for reads, group in groupby(calls, lambda call: session.only_reads(call.name)):
        batch = list(group)
        if not reads or len(batch) == 1:
            results += [await session.dispatch(call) for call in batch]
            continue
        for outcome in await asyncio.gather(*map(session.dispatch, batch), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            results.append(outcome)
    return results


def _correct(session: Session, problems: Sequence[Unusable]) -> bool:
    """Tells the model what was wrong with its reply, and says whether it was told anything."""
    told = False
    for problem in dict.fromkeys(problems):
        if problem.kind != "invented_result" or session.notes[problem.kind] < _MOST_CORRECTIONS:
            session.record(Noted(problem.kind, problem.advice))
            told = True
    return told
