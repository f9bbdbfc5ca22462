"""Anthropic's Messages protocol."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, ToolSpec, Usage
from memagen.models.endpoints import Endpoint
from memagen.models.failures import blocked
from memagen.models.http import Http
from memagen.models.protocols.schemas import object_schema
from memagen.models.wire import (
    Facts,
    Finish,
    NativeCall,
    Prompt,
    Turn,
    WireEvent,
    count,
    encode_body,
    extend,
    present,
    to_json,
)

_CACHED = {"cache_control": {"type": "ephemeral"}}
_THOUGHTS = ("thinking", "redacted_thinking")
_SAFE_OUTPUT_LIMIT = 8192
_USUAL_OUTPUT_LIMIT = 32_000


class Anthropic:
    def __init__(self, endpoint: Endpoint, http: Http) -> None:
        self._endpoint = endpoint
        self._http = http
        self._version = "" if endpoint.url("").partition("?")[0].endswith("/v1") else "/v1"
        self._headers = present({"anthropic-version": "2023-06-01", "x-api-key": endpoint.key})
        self._output_limit = _SAFE_OUTPUT_LIMIT

    async def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        blocks: dict[int, JsonObject] = {}
        counts: JsonObject = {}
        reason = None
        request = self._http.frames(
            self._endpoint, f"{self._version}/messages", self._headers, self._body(prompt)
        )
        async with aclosing(request) as frames:
            async for frame in frames:
                delta = frame.get("delta") or frame.get("content_block") or {}
                match frame.get("type"):
                    case "message":  # A server that does not stream sends it whole.
                        blocks = dict(enumerate(frame["content"]))
                        counts, reason = frame.get("usage") or {}, frame.get("stop_reason") or "end_turn"
                        for event in (event for block in blocks.values() for event in _said(block)):
                            yield event
                    case "message_start":
                        counts = present((frame.get("message") or {}).get("usage") or {})
                    case "content_block_start":
                        blocks[frame.get("index", len(blocks))] = dict(delta)
                    case "content_block_delta":
                        block = blocks.setdefault(frame.get("index", len(blocks) - 1), {"type": "text"})
                        for field in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                            extend(block, field, delta[field])
                    case "message_delta":
                        reason = delta.get("stop_reason") or reason
                        counts |= present(frame.get("usage") or {})
                    case "message_stop":
                        reason = reason or "end_turn"
                for event in _said(delta):
                    yield event
        if reason == "refusal":
            raise blocked(self._endpoint, reason)
        if reason:
            yield _finish(list(blocks.values()), counts, reason)

    async def models(self) -> list[str]:
        return [entry["id"] for entry in (await self._get("/models?limit=1000"))["data"]]

    async def facts(self) -> Facts:
        entry = await self._get(f"/models/{self._endpoint.model}")
        self._output_limit = min(count(entry.get("max_tokens")) or _SAFE_OUTPUT_LIMIT, _USUAL_OUTPUT_LIMIT)
        return Facts(entry.get("max_input_tokens"))

    async def _get(self, path: str) -> Any:
        return await self._http.json(self._endpoint, self._endpoint.url(self._version + path), self._headers)

    def _body(self, prompt: Prompt) -> bytes:
        """The cache breakpoints follow the tools and the system prompt, and the last message."""
        fields = {
            "model": self._endpoint.model,
            "stream": True,
            "max_tokens": prompt.max_output_tokens or self._output_limit,
            "temperature": prompt.temperature,
            "tools": [_tool(tool) for tool in prompt.tools],
            "tool_choice": {"type": "any"} if prompt.must_call else None,
            **prompt.options_as("top_p", "top_k", stop="stop_sequences"),
            "system": prompt.system and [{"type": "text", "text": prompt.system, **_CACHED}],
        }
        last = [message for turn in prompt.turns[-1:] for message in _messages(turn)]
        for message in last:
            message["content"][-1] = {**message["content"][-1], **_CACHED}
        return encode_body(fields, "messages", prompt.turns[:-1], _messages, after=last)


def _said(piece: JsonObject) -> Iterator[WireEvent]:
    if piece.get("text"):
        yield TextDelta(piece["text"])
    if piece.get("thinking"):
        yield ReasoningDelta(piece["thinking"])


def _tool(tool: ToolSpec) -> JsonObject:
    return present({"name": tool.name, "description": tool.description, "input_schema": object_schema(tool)})


def _messages(turn: Turn) -> list[JsonObject]:
    content: list[JsonObject] = [
        {"type": "tool_result", "tool_use_id": result.call_id}
        | present({"content": result.text or "(no output)", "is_error": result.failed or None})
        for result in turn.results
    ]
    content += [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in turn.images
    ]
    if turn.text.strip():
        content.append({"type": "text", "text": turn.text})
    content += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in turn.calls]
    for place, thought in turn.opaque.get("thoughts", ()):
        content.insert(place, thought)
    return [{"role": turn.role, "content": content or [{"type": "text", "text": "(empty)"}]}]


def _finish(blocks: list[JsonObject], counts: JsonObject, reason: str) -> Finish:
    calls = [
        NativeCall(block.get("id") or "", block["name"], block.get("partial_json") or _given_whole(block))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    # A thought is replayed in its place, and only with its signature.
    thoughts = [
        [place, block]
        for place, block in enumerate(blocks)
        if block["type"] in _THOUGHTS and (block.get("signature") or block.get("data"))
    ]
    read, written = (count(counts.get(f"cache_{kind}_input_tokens")) for kind in ("read", "creation"))
    usage = Usage(
        count(counts.get("input_tokens")) + read + written, count(counts.get("output_tokens")), read
    )
    cut_off = reason in {"max_tokens", "model_context_window_exceeded"}
    return Finish(usage, calls, cut_off, present({"thoughts": thoughts}), written)


def _given_whole(block: JsonObject) -> str:
    return to_json(block["input"]) if block.get("input") else ""
