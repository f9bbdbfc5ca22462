"""Reads a client's Chat Completions request into one that any model takes."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memagen.core.messages import (
    AssistantMessage,
    Call,
    Image,
    JsonObject,
    Message,
    Opaque,
    ResultMessage,
    ToolSpec,
    UserMessage,
    new_id,
)
from memagen.models.exchange import Request
from memagen.models.protocols.schemas import object_schema
from memagen.models.wire import present, to_bytes
from memagen.parsing.arguments import Unreadable
from memagen.parsing.drafts import as_arguments
from memagen.server.proxy.errors import RequestError

Recall: TypeAlias = Callable[[AssistantMessage], AssistantMessage]

_INSTRUCTING = ("system", "developer")
_UNSUPPORTED = {
    "functions": "Send tools in its place.",
    "logprobs": "A repaired reply has other tokens than the model wrote.",
    "audio": "Replies are text.",
}
_DATA_URL = r"(?s)data:(image/[\w.+-]+)(?:;[^,;]*)*?;base64,(.+)"


class _Part(BaseModel):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: JsonObject | str | None = None


class _Function(BaseModel):
    name: str = Field(min_length=1)
    description: str | None = None
    parameters: JsonObject | None = None
    arguments: Any = None


class _Tool(BaseModel):
    """A tool that is offered, or a call to one."""

    type: Literal["function"] = "function"
    function: _Function
    id: str | None = None
    extra_content: Any = None


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: list[_Part] | str | None = None
    tool_calls: list[_Tool] | None = None
    tool_call_id: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[JsonObject] | None = None


class _Body(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str | None = None
    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] | None = None
    tool_choice: JsonObject | str | None = None
    parallel_tool_calls: bool | None = None
    stream: bool | None = None
    stream_options: JsonObject | None = None
    temperature: float | None = Field(None, allow_inf_nan=False)
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    n: Literal[1] | None = None


@dataclass(frozen=True)
class Completion:
    """What a client asks for."""

    body: _Body

    @classmethod
    def read(cls, data: bytes) -> "Completion":
        try:
            # Clients that cut text by its length leave halves of surrogate pairs, which pydantic refuses.
            body = _Body.model_validate_json(to_bytes(json.loads(data)))
        except ValidationError as error:
            fault = max(error.errors(), key=lambda each: len(each["loc"]))
            # Pydantic also names the member of a union that it tried.
            path = [str(step) for step in fault["loc"] if "[" not in str(step)]
            param = ".".join(path) or None
            raise RequestError(f"{param or 'The request'}: {fault['msg']}.", param) from error
        except (ValueError, RecursionError) as error:
            raise RequestError(f"Invalid JSON: {error}.") from error
        for name, remedy in _UNSUPPORTED.items():
            if (body.model_extra or {}).get(name):
                raise RequestError(f"The proxy does not support {name}. {remedy}", name)
        return cls(body)

    @property
    def wants_usage(self) -> bool:
        return bool((self.body.stream_options or {}).get("include_usage"))

    def request(self, model: str, recall: Recall) -> Request:
        """`recall` restores what a reply lost on its way through the client."""
        body = self.body
        leading = list(takewhile(lambda message: message.role in _INSTRUCTING, body.messages))
        tools, must_call = _chosen([_spec(tool.function) for tool in body.tools or ()], body.tool_choice)
        limit = body.max_completion_tokens or body.max_tokens or 0
        request = Request(
            system="\n\n".join(map(_text, leading)),
            messages=[
                recall(message) if isinstance(message, AssistantMessage) else message
                for message in _messages(body.messages[len(leading) :], model)
            ],
            tools=tools,
            temperature=body.temperature,
            # Clients of local servers write -1 for no limit.
            max_output_tokens=limit if limit > 0 else None,
            must_call=must_call,
            options=present(body.model_extra or {}),
            verbatim=not tools,
        )
        # Most protocols refuse a conversation that holds only instructions.
        return (
            request
            if request.messages
            else replace(request, system="", messages=[UserMessage(request.system)])
        )


def _spec(function: _Function) -> ToolSpec:
    schema = dict(function.parameters or {})
    if not isinstance(schema.get("required"), list):  # Some generators write null for none.
        schema.pop("required", None)
    spec = ToolSpec(function.name, function.description or "", schema)
    try:
        object_schema(spec)
    except (TypeError, ValueError) as error:
        raise RequestError(f"The parameters of {spec.name} are not a JSON Schema.", "tools") from error
    return spec


def _chosen(tools: list[ToolSpec], choice: JsonObject | str | None) -> tuple[list[ToolSpec], bool]:
    """The tools that may be called, and whether one must be. Every model honours a shorter list."""
    match choice:
        case None | "auto":
            return tools, False
        case "none":
            return [], False
        case "required" | "any" if tools:
            return tools, True
        case {"function": {"name": str(name)}} if named := [tool for tool in tools if tool.name == name]:
            return named, True
        case {"allowed_tools": {"mode": mode, "tools": list(allowed)}}:
            return [tool for each in allowed for tool in _chosen(tools, each)[0]], mode == "required"
    remedy = 'Write "auto", "none", "required" or a function that is among tools.'
    raise RequestError(f"tool_choice does not fit the request. {remedy}", "tool_choice")


def _messages(messages: Sequence[_Message], model: str) -> Iterator[Message]:
    names: dict[str | None, str] = {}
    for message in messages:
        if message.role == "assistant":
            reply = _reply(message, model)
            names |= {call.id: call.name for call in reply.calls}
            yield reply
        elif message.role == "tool" and (call_id := message.tool_call_id) and call_id in names:
            yield ResultMessage(call_id, names[call_id], _text(message), images=_images(message))
        else:
            # Many chat templates refuse later instructions, and a result whose call was trimmed away.
            yield UserMessage(_text(message), _images(message))


def _reply(message: _Message, model: str) -> AssistantMessage:
    written = {tool.id or new_id(): tool for tool in message.tool_calls or ()}
    calls = (Call(key, tool.function.name, _arguments(tool.function)) for key, tool in written.items())
    data = {
        "reasoning_content": message.reasoning_content,
        "reasoning_details": message.reasoning_details,
        "calls": present({key: tool.extra_content for key, tool in written.items()}),
    }
    return AssistantMessage(_text(message), tuple(calls), Opaque(model, present(data)))


def _arguments(function: _Function) -> JsonObject:
    try:
        return as_arguments(function.arguments)
    except Unreadable:
        # A broken call from before the proxy must not end the conversation for good.
        return {"unreadable": function.arguments}


def _text(message: _Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    for part in message.content:
        if part.type not in {"text", "refusal", "image_url"}:
            raise RequestError(
                f'The proxy takes text and images, and no part of type "{part.type}".', "messages"
            )
    return "\n".join(filter(None, (part.text or part.refusal for part in message.content)))


def _images(message: _Message) -> tuple[Image, ...]:
    parts = message.content if isinstance(message.content, list) else ()
    return tuple(_image(part.image_url) for part in parts if part.type == "image_url")


def _image(given: JsonObject | str | None) -> Image:
    url = given.get("url") if isinstance(given, dict) else given
    if found := re.fullmatch(_DATA_URL, str(url)):
        return Image(found[1], found[2])
    remedy = "Send the image itself, as data:image/png;base64,..."
    raise RequestError(f"The proxy does not fetch an image from an address. {remedy}", "messages")
