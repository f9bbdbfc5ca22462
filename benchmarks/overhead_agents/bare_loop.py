"""The floor: no validation, no log and no gate."""

import json

import httpx2
from probe import PROMPT, URL, add, report

messages = [{"role": "user", "content": PROMPT}]
numbers = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}
tools = [{"type": "function", "function": {"name": "add", "parameters": numbers}}]
with httpx2.Client(trust_env=False) as client:
    while True:
        body = {"model": "scripted", "messages": messages, "tools": tools}
        reply = client.post(f"{URL}/chat/completions", json=body).json()["choices"][0]["message"]
        if not reply.get("tool_calls"):
            break
        [call] = reply["tool_calls"]
        result = str(add(**json.loads(call["function"]["arguments"])))
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]
report()
