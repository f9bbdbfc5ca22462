"""Tool calling in plain text, for an endpoint that refuses `tools`."""

import json
from collections.abc import Sequence
from typing import Any

from memagen.core.messages import Call, JsonObject, ResultMessage, ToolSpec
from memagen.models.wire import Turn

TEMPERATURE = 0.1
"""For a local model. Nothing constrains a call in text, and servers default to a heat meant for prose."""

_INSTRUCTIONS = """\
You have these tools:
<tools>
{tools}
</tools>
To use a tool, reply with only this, then wait for its result:
<tool_call>{{"name": "TOOL_NAME", "arguments": {{"PARAMETER": "VALUE"}}}}</tool_call>
When you have what you need, or need no tool, answer in plain words."""

_SAMPLES: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def describe(tools: Sequence[ToolSpec], must_call: bool) -> str:
    lines = (
        _json({"name": tool.name, "description": tool.description, "parameters": tool.parameters})
        for tool in tools
    )
    demand = "\nYou must call a tool in this reply." if must_call else ""
    return _INSTRUCTIONS.format(tools="\n".join(lines)) + demand


def worked_exchange(tools: Sequence[ToolSpec]) -> list[Turn]:
    """Small models follow what they see done far better than what they are told."""
    if any(tool.name == "fs_read" for tool in tools):
        call = Call("", "fs_read", {"path": "example.txt"})
        question, result, answer = "What does example.txt say?", "Good morning", 'It says "Good morning".'
    else:
        call = Call("", tools[0].name, _sample(tools[0].parameters))
        question, result, answer = f"As an example, call {call.name}.", "ok", 'It answered "ok".'
    return [
        Turn("user", question),
        as_text(Turn("assistant", "", calls=(call,))),
        as_text(Turn("user", "", results=(ResultMessage("", call.name, result),))),
        Turn("assistant", answer),
    ]


def as_text(turn: Turn) -> Turn:
    """The same turn with its calls and results written out."""
    calls = [
        f"<tool_call>{_json({'name': c.name, 'arguments': c.arguments})}</tool_call>" for c in turn.calls
    ]
    results = [_result(result) for result in turn.results]
    return Turn(turn.role, "\n".join(filter(None, [*results, turn.text, *calls])), turn.images)


def _result(result: ResultMessage) -> str:
    # A result must not be able to end its own block and go on in the person's voice.
    text = result.text.replace("</tool_response", "<\\/tool_response")
    return f"<tool_response>\n{text}\n</tool_response>"


def _sample(schema: JsonObject) -> JsonObject:
    arguments = {}
    for name in schema.get("required", ()):
        member = schema.get("properties", {}).get(name)
        member = member if isinstance(member, dict) else {}
        arguments[name] = (member.get("enum") or [_SAMPLES.get(str(member.get("type")), "example")])[0]
    return arguments


def _json(value: JsonObject) -> str:
    return json.dumps(value, ensure_ascii=False)
