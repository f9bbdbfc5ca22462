"""Google's own protocol for Gemini."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, ToolSpec, Usage
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ModelError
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
    arguments_text,
    count,
    encode_body,
    present,
)

_BLOCKS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")
_BAD_CALLS = {"MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"}
_UNSIGNED = "skip_thought_signature_validator"
"""What Google documents for a call that another model made."""


class Gemini:
    def __init__(self, endpoint: Endpoint, http: Http) -> None:
        self._endpoint = endpoint
        self._http = http
        self._path = f"/models/{endpoint.model.removeprefix('models/')}"
        self._headers = present({"x-goog-api-key": endpoint.key})

    async def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        endpoint, reason = self._endpoint, ""
        calls: list[NativeCall] = []
        counts: JsonObject = {}
        opaque: JsonObject = {}
        path = f"{self._path}:streamGenerateContent?alt=sse"
        async with aclosing(self._http.frames(endpoint, path, self._headers, _body(prompt))) as frames:
            async for frame in frames:
                if block := (frame.get("promptFeedback") or {}).get("blockReason"):
                    raise blocked(endpoint, block)
                counts = frame.get("usageMetadata") or counts
                candidate = (frame.get("candidates") or [{}])[0]
                reason = candidate.get("finishReason") or reason
                for part in (candidate.get("content") or {}).get("parts", ()):
                    signature = part.get("thoughtSignature")
                    if call := part.get("functionCall"):
                        arguments = arguments_text(call.get("args", {}))
                        calls.append(NativeCall(call.get("id") or "", call["name"], arguments, signature))
                    elif signature:
                        opaque["signature"] = signature
                    if part.get("text"):
                        yield (ReasoningDelta if part.get("thought") else TextDelta)(part["text"])
        if reason.endswith(_BLOCKS):
            raise blocked(endpoint, reason)
        if reason in _BAD_CALLS:
            calls.append(NativeCall())  # A call without a name is reported to the model as malformed.
        elif reason not in {"", "STOP", "MAX_TOKENS"}:
            raise ModelError(f"{endpoint.name} stopped for the reason {reason}. Reword the request.")
        if reason:
            read, said, thought, cached = (
                count(counts.get(f"{kind}TokenCount"))
                for kind in ("prompt", "candidates", "thoughts", "cachedContent")
            )
            usage = Usage(read, said + thought, cached)
            yield Finish(usage, calls, reason == "MAX_TOKENS", opaque)

    async def models(self) -> list[str]:
        return [
            entry["name"].removeprefix("models/")
            for entry in (await self._get("/models?pageSize=1000"))["models"]
            if "generateContent" in entry.get("supportedGenerationMethods", ())
        ]

    async def facts(self) -> Facts:
        return Facts((await self._get(self._path)).get("inputTokenLimit"))

    async def _get(self, path: str) -> Any:
        return await self._http.json(self._endpoint, self._endpoint.url(path), self._headers)


def _body(prompt: Prompt) -> bytes:
    limits = {"temperature": prompt.temperature, "maxOutputTokens": prompt.max_output_tokens}
    limits |= prompt.options_as("seed", top_p="topP", top_k="topK", stop="stopSequences")
    fields = {
        "toolConfig": {"functionCallingConfig": {"mode": "ANY"}} if prompt.must_call else None,
        "systemInstruction": prompt.system and {"parts": [{"text": prompt.system}]},
        "generationConfig": present(limits),
        "tools": [{"functionDeclarations": [_tool(tool) for tool in prompt.tools]}] if prompt.tools else None,
    }
    return encode_body(fields, "contents", prompt.turns, _contents)


def _tool(tool: ToolSpec) -> JsonObject:
    # `parameters` would take only a subset of OpenAPI, where this field takes JSON Schema.
    return {"name": tool.name, "description": tool.description, "parametersJsonSchema": object_schema(tool)}


def _contents(turn: Turn) -> list[JsonObject]:
    parts: list[JsonObject] = [
        {
            "functionResponse": {
                "id": r.call_id,
                "name": r.name,
                "response": {"error" if r.failed else "output": r.text},
            }
        }
        for r in turn.results
    ]
    parts += [{"inlineData": {"mimeType": image.media_type, "data": image.base64}} for image in turn.images]
    if turn.text:
        parts.append(present({"text": turn.text, "thoughtSignature": turn.opaque.get("signature")}))
    signatures = turn.opaque.get("calls", {})
    for call in turn.calls:
        # Of parallel calls, only the first is signed.
        signature = signatures.get(call.id, _UNSIGNED if call is turn.calls[0] else None)
        made = {"id": call.id, "name": call.name, "args": call.arguments}
        parts.append(present({"functionCall": made, "thoughtSignature": signature}))
    return [
        {"role": "model" if turn.role == "assistant" else "user", "parts": parts or [{"text": "(empty)"}]}
    ]
