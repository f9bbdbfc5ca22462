"""OpenAI's Chat Completions, as the many servers that imitate it really speak it."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from typing import Any

from memagen.core.events import ReasoningDelta, TextDelta
from memagen.core.messages import JsonObject, ToolSpec, Usage
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ModelError
from memagen.models.failures import blocked, failure_in_stream
from memagen.models.http import END, Http, bearer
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
    data_url,
    encode_body,
    extend,
    present,
    to_json,
)

_WINDOW_FIELDS = (
    "loaded_context_length",
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
    "n_ctx",
)
_OLLAMA_DEFAULT_WINDOW = 4096


class ChatCompletions:
    def __init__(self, endpoint: Endpoint, http: Http) -> None:
        self._endpoint = endpoint
        self._http = http
        self._is_ollama = False

    def stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        if self._is_ollama and "no_tools" in prompt.quirks:
            # Only its own protocol can turn off the penalty that spoils calls in text.
            from memagen.models.protocols.ollama import Ollama

            return Ollama(self._endpoint, self._http).stream(prompt)
        return self._stream(prompt)

    async def _stream(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        endpoint, calls, usage, reason = self._endpoint, _Calls(), Usage(), ""
        reasoning: list[str] = []
        details: list[JsonObject] = []
        begun = False
        request = self._http.frames(endpoint, "/chat/completions", bearer(endpoint), self._body(prompt))
        async with aclosing(request) as frames:
            async for frame in frames:
                # A frame of nothing but usage also comes only after the whole reply.
                if begun and (END in frame or (frame.get("usage") and not frame.get("choices"))):
                    reason = reason or "stop"
                if counts := frame.get("usage") or (frame.get("x_groq") or {}).get("usage"):
                    usage = _usage(counts)
                for choice in (frame.get("choices") or ())[:1]:
                    if choice.get("error") or choice.get("finish_reason") == "error":
                        raise failure_in_stream(endpoint, choice.get("error") or "the reply failed")
                    begun = True
                    # A server that does not stream sends the whole message at once.
                    delta = choice.get("delta") or choice.get("message") or {}
                    reason = choice.get("finish_reason") or reason or ("stop" if "message" in choice else "")
                    reasoning.append(delta.get("reasoning_content") or "")
                    _add_details(details, delta.get("reasoning_details") or ())
                    calls.add(delta)
                    for event in _said(delta):
                        yield event
        if reason == "content_filter":
            raise blocked(endpoint, reason)
        if reason:
            opaque = present({"reasoning_content": "".join(reasoning), "reasoning_details": details})
            yield Finish(usage, calls.all, reason in {"length", "model_length"}, opaque)

    async def models(self) -> list[str]:
        return [entry["id"] for entry in await self._listing()]

    async def facts(self) -> Facts:
        listing = await self._listing()
        names = {self._endpoint.model, f"{self._endpoint.model}:latest"}
        only = listing[0] if len(listing) == 1 else {}
        entry = next((entry for entry in listing if entry["id"] in names), only)
        window = _window({**(entry.get("meta") or {}), **entry})
        if window is None and self._endpoint.local:
            with suppress(ModelError):
                window = await self._loaded_window(entry)
        inputs = (entry.get("architecture") or {}).get("input_modalities", ["image"])
        return Facts(window, frozenset(() if "image" in inputs else ["no_images"]))

    async def _listing(self) -> list[JsonObject]:
        listing = await self._get(self._endpoint.url("/models"))
        entries: list[JsonObject] = listing if isinstance(listing, list) else listing["data"] or []
        return entries

    async def _loaded_window(self, entry: JsonObject) -> int | None:
        """Local servers tell the size that they loaded a model with only outside OpenAI's API."""
        root = self._endpoint.base_url.removesuffix("/v1")
        match entry.get("owned_by"):
            case "library":
                running = (await self._get(f"{root}/api/ps"))["models"]
                self._is_ollama = True
                loaded = (_window(model) for model in running if model["name"] == entry["id"])
                return next(loaded, None) or _OLLAMA_DEFAULT_WINDOW
            case "organization_owner":
                return _window(await self._get(f"{root}/api/v0/models/{entry['id']}"))
            case _:
                return _window((await self._get(f"{root}/props")).get("default_generation_settings", {}))

    async def _get(self, url: str) -> Any:
        return await self._http.json(self._endpoint, url, bearer(self._endpoint))

    def _body(self, prompt: Prompt) -> bytes:
        limit = "max_completion_tokens" if "max_completion_tokens" in prompt.quirks else "max_tokens"
        fields = {
            **prompt.options,
            "model": self._endpoint.model,
            "stream": True,
            "stream_options": None if "no_stream_options" in prompt.quirks else {"include_usage": True},
            "temperature": prompt.temperature,
            limit: prompt.max_output_tokens,
            "tools": [function_tool(tool) for tool in prompt.tools],
            "tool_choice": "required" if prompt.must_call else None,
        }
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        encode = _bridged if "no_user_after_tool" in prompt.quirks else _messages
        return encode_body(fields, "messages", prompt.turns, encode, system)


def function_tool(tool: ToolSpec) -> JsonObject:
    function = {"name": tool.name, "description": tool.description, "parameters": object_schema(tool)}
    return {"type": "function", "function": present(function)}


def _messages(turn: Turn) -> list[JsonObject]:
    if turn.role == "assistant":
        extras = turn.opaque.get("calls", {})
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": to_json(call.arguments)},
                **present({"extra_content": extras.get(call.id)}),
            }
            for call in turn.calls
        ]
        kept = {name: turn.opaque.get(name) for name in ("reasoning_content", "reasoning_details")}
        return [{"role": "assistant", "content": turn.text, **present({"tool_calls": calls, **kept})}]
    messages: list[JsonObject] = [
        {"role": "tool", "tool_call_id": result.call_id, "content": result.text} for result in turn.results
    ]
    if turn.images:
        parts: list[JsonObject] = [{"type": "text", "text": turn.text}] if turn.text else []
        parts += [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in turn.images]
        messages.append({"role": "user", "content": parts})
    elif turn.text:
        messages.append({"role": "user", "content": turn.text})
    return messages


def _bridged(turn: Turn) -> list[JsonObject]:
    """Mistral's templates demand a word from the model between a result and the person's next message."""
    messages = _messages(turn)
    if 0 < len(turn.results) < len(messages):
        messages.insert(-1, {"role": "assistant", "content": "I have the result."})
    return messages


def _said(delta: JsonObject) -> Iterator[WireEvent]:
    if thought := delta.get("reasoning_content") or delta.get("reasoning"):
        yield ReasoningDelta(thought)
    content = delta.get("content") or delta.get("refusal")
    if isinstance(content, str):
        yield TextDelta(content)
        return
    for part in content or ():
        yield from (ReasoningDelta(thought.get("text", "")) for thought in part.get("thinking", ()))
        if part.get("text"):
            yield TextDelta(part["text"])


def _add_details(details: list[JsonObject], pieces: Any) -> None:
    """OpenRouter streams a signed block in pieces, and wants it back whole."""
    for piece in pieces:
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type"))
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            last.update(present({**piece, field: None}))
            extend(last, field, piece.get(field) or "")
        else:
            details.append(piece)


def _usage(counts: JsonObject) -> Usage:
    cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens")
    cost = counts.get("cost")
    return Usage(
        count(counts.get("prompt_tokens")),
        count(counts.get("completion_tokens")),
        count(cached or counts.get("prompt_cache_hit_tokens")),
        cost if isinstance(cost, int | float) and 0 < cost < 2**53 else 0.0,
    )


def _window(entry: JsonObject) -> int | None:
    sizes = (entry.get(name) for name in _WINDOW_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


class _Calls:
    """Joins fragments into calls, though `index` and `id` may each be missing, repeated or wrong."""

    def __init__(self) -> None:
        self.all: list[NativeCall] = []
        self._by_index: dict[int | None, NativeCall] = {}

    def add(self, delta: JsonObject) -> None:
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for fragment in delta.get("tool_calls") or legacy:
            function = fragment.get("function") or {}
            new = NativeCall(
                str(fragment.get("id") or ""),
                function.get("name") or "",
                arguments_text(function.get("arguments")),
            )
            index = fragment.get("index")
            call = self._continued(index, new)
            if call is None or _starts_another(call, new):
                call = NativeCall(name=new.name or (call.name if call else ""))
                self.all.append(call)
            self._by_index[index] = call
            call.id, call.name = call.id or new.id, call.name or new.name
            call.opaque = call.opaque or fragment.get("extra_content")
            if new.arguments.strip() and call.arguments == "{}":
                call.arguments = ""
            extend(vars(call), "arguments", new.arguments)

    def _continued(self, index: int | None, new: NativeCall) -> NativeCall | None:
        indexed = None if index is None else self._by_index.get(index)
        same_id = next((call for call in reversed(self.all) if new.id and call.id == new.id), None)
        if indexed:
            return same_id if same_id and indexed.id != new.id else indexed
        if same_id:
            return None if new.name and index is not None and _is_whole(same_id.arguments) else same_id
        announced = new.name if index is not None else new.name and new.id
        return None if announced or (new.id and not new.arguments) or not self.all else self.all[-1]


def _starts_another(call: NativeCall, new: NativeCall) -> bool:
    if new.name and call.name and new.name != call.name:
        return True
    renamed = bool(new.name and call.name and new.id and new.id != call.id)
    if call.arguments in ("", "{}"):
        return renamed and bool(call.arguments)
    return (renamed or new.arguments.lstrip().startswith("{")) and _is_whole(call.arguments)


def _is_whole(arguments: str) -> bool:
    if not arguments[-80:].rstrip().endswith("}"):
        return False
    try:
        json.loads(arguments, strict=False)
    except ValueError:
        return False
    return True
