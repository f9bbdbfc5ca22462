"""OpenAI's Responses protocol, used statelessly: nothing is stored at the provider."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, Usage
from memagen.models.failures import blocked, failure_in_stream
from memagen.models.http import bearer
from memagen.models.protocols.chat_completions import ChatCompletions, function_tool
from memagen.models.wire import (
    Finish,
    NativeCall,
    Prompt,
    Turn,
    WireEvent,
    arguments_text,
    count,
    data_url,
    encode_body,
    present,
    to_json,
)


class Responses(ChatCompletions):
    """Models are listed and described as they are for Chat Completions."""

    async def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        endpoint = self._endpoint
        items: list[JsonObject] = []
        response = None
        async with aclosing(
            self._http.frames(endpoint, "/responses", bearer(endpoint), self._body(prompt))
        ) as frames:
            async for frame in frames:
                match frame.get("type", "").removeprefix("response."):
                    case "output_text.delta" | "refusal.delta":
                        yield TextDelta(frame["delta"])
                    case "reasoning_summary_text.delta" | "reasoning_text.delta":
                        yield ReasoningDelta(frame["delta"])
                    case "output_item.done":
                        items.append(frame["item"])
                    case "completed" | "incomplete":
                        response = frame["response"]
                    case "" if "output" in frame:  # A server that does not stream sends it whole.
                        response = frame
                        for part in (part for item in frame["output"] for part in item.get("content") or ()):
                            if part.get("type") in ("output_text", "refusal"):
                                yield TextDelta(part.get("text") or part.get("refusal") or "")
                    case "failed" | "error":
                        raise failure_in_stream(endpoint, frame.get("response", {}).get("error") or frame)
        if response is not None:
            reason = (response.get("incomplete_details") or {}).get("reason")
            if reason == "content_filter":
                raise blocked(endpoint, reason)
            yield _finish(response.get("output") or items, response.get("usage") or {}, bool(reason))

    def _body(self, prompt: Prompt) -> bytes:
        # Tools are strict here unless told otherwise, which would make every parameter required.
        tools = [
            {"type": "function", **function_tool(tool)["function"], "strict": False} for tool in prompt.tools
        ]
        fields = {
            "model": self._endpoint.model,
            "stream": True,
            "store": False,
            "include": None if "no_encrypted_reasoning" in prompt.quirks else ["reasoning.encrypted_content"],
            "instructions": prompt.system,
            "temperature": prompt.temperature,
            "max_output_tokens": prompt.max_output_tokens,
            "tools": tools,
            "tool_choice": "required" if prompt.must_call else None,
            "reasoning": prompt.options_as(reasoning_effort="effort"),
            **prompt.options_as("top_p"),
        }
        return encode_body(fields, "input", prompt.turns, _items)


def _items(turn: Turn) -> list[JsonObject]:
    items: list[JsonObject] = list(turn.opaque.get("reasoning", ()))
    items += [{"type": "function_call_output", "call_id": r.call_id, "output": r.text} for r in turn.results]
    if turn.images:
        parts = [{"type": "input_text", "text": turn.text}] if turn.text else []
        parts += [{"type": "input_image", "image_url": data_url(i), "detail": "auto"} for i in turn.images]
        items.append({"type": "message", "role": turn.role, "content": parts})
    elif turn.text:
        phase = present({"phase": turn.opaque.get("phase")})
        items.append({"type": "message", "role": turn.role, "content": turn.text, **phase})
    return items + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": to_json(call.arguments)}
        for call in turn.calls
    ]


def _finish(items: list[JsonObject], counts: JsonObject, cut_off: bool) -> Finish:
    calls = [
        NativeCall(item["call_id"], item["name"], arguments_text(item.get("arguments")))
        for item in items
        if item["type"] == "function_call"
    ]
    # Without its id, an item is neither looked up in the provider's store nor tied to the next item's id.
    reasoning = [
        {
            "type": "reasoning",
            "summary": item.get("summary", []),
            "encrypted_content": item["encrypted_content"],
        }
        for item in items
        if item["type"] == "reasoning" and item.get("encrypted_content")
    ]
    phase = next((item["phase"] for item in reversed(items) if item.get("phase")), None)
    cached = (counts.get("input_tokens_details") or {}).get("cached_tokens")
    usage = Usage(count(counts.get("input_tokens")), count(counts.get("output_tokens")), count(cached))
    return Finish(usage, calls, cut_off, present({"reasoning": reasoning, "phase": phase}))
