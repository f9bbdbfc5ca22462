"""Turns a model's reply into Chat Completions deltas, in which every tool call is whole and native."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace

from memagen.core.events import Notice, ReasoningDelta, TextDelta
from memagen.core.messages import AssistantMessage, Call, JsonObject, Opaque, Usage, UserMessage
from memagen.models.exchange import Done, ReplyEvent, Request, Unusable
from memagen.models.wire import present, to_json
from memagen.parsing import Rejected
from memagen.parsing.arguments import check
from memagen.parsing.drafts import Draft, Offer

_REPLIES_KEPT = 2_000


class Answer:
    def __init__(self, request: Request, *, parallel: bool) -> None:
        self._offer = Offer(request.tools)
        self._must_call = request.must_call
        self._parallel = parallel
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[Call] = []
        self._withheld: list[str] = []
        self._told = 0
        self._usage = Usage()
        self._done = Done("")
        self.report: list[JsonObject] = []
        """All that was changed, withheld or found wrong."""

    def feed(self, event: ReplyEvent) -> Iterator[JsonObject]:
        match event:
            case TextDelta(text):
                self._text.append(text)
                yield {"content": text}
            case ReasoningDelta(text):
                self._reasoning.append(text)
                yield {"reasoning_content": text}
            case Call():
                self._take(event)
            case Unusable("invented_result", advice) if self._calls:
                # The client now gives the real result, so its model needs no telling.
                self._note("invented_result", advice)
            case Unusable(kind, advice):
                self._withhold(kind, advice)
            case Notice(text):
                self._note("notice", text)
            case Usage():
                self._usage += event
            case Done():
                self._done = event
                del self._withheld[: self._told]

    def second_try(self, request: Request) -> Request | None:
        """A request that tells the model what went wrong, if its reply left the client nothing to use."""
        faults = {note["kind"] for note in self.report}
        # Under the same limit, a call that was cut off would be cut off again.
        if not self._withheld or self._calls or self.said.text.strip() or "cut_off" in faults:
            return None
        self._note("retried", "The reply held nothing usable, so the model was told why and asked again.")
        self._told = len(self._withheld)
        messages = [*request.messages, UserMessage("\n".join(self._withheld))]
        return replace(request, messages=messages, must_call=request.must_call or "invented_result" in faults)

    @property
    def model(self) -> str:
        return self._done.model

    @property
    def said(self) -> AssistantMessage:
        return AssistantMessage("".join(self._text), tuple(self._calls), self._done.opaque)

    @property
    def message(self) -> JsonObject:
        rest = {"reasoning_content": "".join(self._reasoning), "tool_calls": self._tool_calls()}
        content = self.said.text or (None if self._calls else "")
        return {"role": "assistant", "content": content, **present(rest), **self._details()}

    @property
    def finish_reason(self) -> str:
        """A client runs calls only under `tool_calls`, and those that are given out are whole."""
        return "tool_calls" if self._calls else self._done.finish

    @property
    def usage(self) -> JsonObject:
        usage = self._usage
        return {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        }

    def _take(self, call: Call) -> None:
        judged = self._offer.judge(Draft(call.name, call.arguments))
        if isinstance(judged, Rejected):
            return self._withhold(judged.reason, judged.message)
        if self._calls and not self._parallel:
            return self._withhold(
                "parallel",
                f"The call to {judged.name} did not run, since only one call may be made at a time.",
            )
        self._calls.append(Call(call.id, judged.name, judged.arguments))
        for repair in dict.fromkeys(call.repairs + judged.repairs):
            self._note("repaired", f"{judged.name}: {repair}")
        # It goes out all the same: the client's own error keeps its loop going, where a note would end it.
        if (spec := self._offer.find(judged.name)) and (problem := check(judged.arguments, spec)):
            self._note("invalid_arguments", problem)
        return None

    def last_deltas(self) -> Iterator[JsonObject]:
        if self._withheld:
            # In the content, any client shows it, and the model reads it at its next turn.
            notes = "\n".join(f"[memagen: {advice}]" for advice in self._withheld)
            yield from self.feed(TextDelta(f"\n\n{notes}" if self.said.text.strip() else notes))
        if self._must_call and not self._calls:
            self._note("no_call", "tool_choice asked for a call, and the model made none.")
        if details := self._details():
            yield details
        for index, call in enumerate(self._tool_calls()):
            yield {"tool_calls": [{"index": index, **call}]}

    def _tool_calls(self) -> list[JsonObject]:
        extras = self._opaque().get("calls", {})
        return [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": to_json(call.arguments)},
                **present({"extra_content": extras.get(call.id)}),
            }
            for call in self._calls
        ]

    def _details(self) -> JsonObject:
        return present({"reasoning_details": self._opaque().get("reasoning_details")})

    def _opaque(self) -> JsonObject:
        return self._done.opaque.data if self._done.opaque else {}

    def _withhold(self, kind: str, advice: str) -> None:
        self._withheld.append(advice)
        self._note(kind, advice)

    def _note(self, kind: str, message: str) -> None:
        self.report.append({"kind": kind, "message": message})


class Replies:
    """The provider's data of recent replies, such as thinking signatures, which most clients drop."""

    def __init__(self) -> None:
        self._opaque: dict[bytes, Opaque | None] = {}

    def keep(self, reply: AssistantMessage) -> None:
        self._opaque[_fingerprint(reply)] = reply.opaque
        if len(self._opaque) > _REPLIES_KEPT:
            del self._opaque[next(iter(self._opaque))]

    def recall(self, reply: AssistantMessage) -> AssistantMessage:
        return replace(reply, opaque=self._opaque.get(_fingerprint(reply), reply.opaque))


def _fingerprint(reply: AssistantMessage) -> bytes:
    calls = [[call.id, call.name, call.arguments] for call in reply.calls]
    return hashlib.sha256(json.dumps(calls or reply.text.strip(), sort_keys=True).encode()).digest()
