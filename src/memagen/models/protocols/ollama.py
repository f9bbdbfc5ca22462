"""Ollama's own protocol, the only one of its two that can set the context size."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, Usage
from memagen.models.endpoints import Endpoint
from memagen.models.http import Http, bearer
from memagen.models.protocols.chat_completions import function_tool
from memagen.models.wire import (
    Facts,
    Finish,
    NativeCall,
    Prompt,
    Quirk,
    Turn,
    WireEvent,
    arguments_text,
    count,
    encode_body,
    present,
)

_LACKING: dict[str, Quirk] = {"tools": "no_tools", "vision": "no_images"}


class Ollama:
    def __init__(self, endpoint: Endpoint, http: Http) -> None:
        self._endpoint = replace(endpoint, base_url=endpoint.base_url.removesuffix("/v1"))
        self._http = http
        self._headers = bearer(endpoint)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        calls: list[NativeCall] = []
        thoughts: list[str] = []
        last: JsonObject = {}
        request = self._http.frames(self._endpoint, "/api/chat", self._headers, self._body(prompt))
        async with aclosing(request) as frames:
            async for frame in frames:
                if frame.get("done"):
                    last = frame
                message = frame.get("message") or {}
                if message.get("thinking"):
                    thoughts.append(message["thinking"])
                    yield ReasoningDelta(message["thinking"])
                if message.get("content"):
                    yield TextDelta(message["content"])
                for call in message.get("tool_calls") or ():
                    name, arguments = call["function"]["name"], call["function"].get("arguments")
                    calls.append(NativeCall(call.get("id") or "", name, arguments_text(arguments)))
        if last:
            usage = Usage(count(last.get("prompt_eval_count")), count(last.get("eval_count")))
            opaque = present({"thinking": "".join(thoughts)}) if calls else {}
            yield Finish(usage, calls, last.get("done_reason") == "length", opaque)

    async def models(self) -> list[str]:
        listing = await self._http.json(self._endpoint, self._endpoint.url("/api/tags"), self._headers)
        return [entry["name"] for entry in listing["models"]]

    async def facts(self) -> Facts:
        endpoint = self._endpoint
        shown = await self._http.json(
            endpoint, endpoint.url("/api/show"), self._headers, {"model": endpoint.model}
        )
        sizes = (
            size for key, size in (shown.get("model_info") or {}).items() if key.endswith(".context_length")
        )
        able = shown.get("capabilities") or _LACKING
        return Facts(
            count(next(sizes, 0)), frozenset(q for ability, q in _LACKING.items() if ability not in able)
        )

    def _body(self, prompt: Prompt) -> bytes:
        # Ollama reloads the model whenever `num_ctx` changes, so it is the same in every request.
        options = {
            "num_ctx": prompt.context_window,
            "temperature": prompt.temperature,
            "num_predict": prompt.max_output_tokens,
            # Its usual penalty falls on just what a call in text must repeat: markers, names and quoted text.
            "repeat_penalty": 1 if "no_tools" in prompt.quirks else None,
            **prompt.options_as("top_p", "top_k", "stop", "seed", "presence_penalty", "frequency_penalty"),
        }
        fields = {
            "model": self._endpoint.model,
            "stream": True,
            "options": present(options),
            "tools": [function_tool(tool) for tool in prompt.tools],
        }
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        return encode_body(fields, "messages", prompt.turns, _messages, system)


def _messages(turn: Turn) -> list[JsonObject]:
    messages: list[JsonObject] = [
        {"role": "tool", "tool_call_id": result.call_id, "tool_name": result.name, "content": result.text}
        for result in turn.results
    ]
    more = {
        "thinking": turn.opaque.get("thinking"),
        "images": [image.base64 for image in turn.images],
        "tool_calls": [
            {"id": c.id, "function": {"name": c.name, "arguments": c.arguments}} for c in turn.calls
        ],
    }
    if turn.text or turn.images or turn.calls:
        messages.append({"role": turn.role, "content": turn.text, **present(more)})
    return messages
