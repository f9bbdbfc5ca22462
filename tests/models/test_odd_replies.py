"""Replies with the wrong kind of value in them, as `benchmarks/fuzz` finds them."""

import pytest

from memagen.core.messages import Usage
from memagen.models.exchange import ModelError, Profile
from tests.models.stage import Answer, ask, calls_of, chat, fragment, only, sse


def completed(**response):
    return sse({"type": "response.completed", "response": response})


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("openai_compatible", chat({"reasoning": ["Hm"]})),
        ("openai_compatible", chat(fragment(7, "{}"))),
        ("openai_compatible", Answer("data: " + '{"a":' * 100_000)),
        ("openai_responses", sse({"type": "response.output_text.delta", "delta": 7})),
        ("anthropic", sse({"type": "message", "content": [{"type": "tool_use", "id": [1], "name": "a"}]})),
        ("gemini", sse({"candidates": [{"content": {"parts": [{"text": ["Hi"]}]}}]})),
        ("ollama", sse({"message": {"content": {"text": "Hi"}}})),
    ],
)
async def test_another_value_in_place_of_text_is_the_endpoints_fault(speaking, server, kind, answer):
    server.says(answer)
    with pytest.raises(ModelError, match=f"not of the kind {kind}"):
        await ask(await speaking(kind))


@pytest.mark.parametrize("odd", [None, "9", -1, float("nan"), float("inf")])
@pytest.mark.parametrize("kind", ["openai_compatible", "openai_responses", "gemini"])
async def test_a_count_or_cost_that_is_no_amount_is_zero(speaking, server, kind, odd):
    counts = {"promptTokenCount": odd, "candidatesTokenCount": 2}
    answers = {
        "openai_compatible": chat("Hi", usage={"prompt_tokens": odd, "completion_tokens": 2, "cost": odd}),
        "openai_responses": completed(usage={"input_tokens": odd, "output_tokens": 2}),
        "gemini": sse({"candidates": [{"finishReason": "STOP"}], "usageMetadata": counts}),
    }
    server.says(answers[kind])
    assert only(Usage, await ask(await speaking(kind))) == [Usage(0, 2)]


@pytest.mark.parametrize("odd", ["many", -1, [1]])
async def test_a_window_that_is_no_size_is_the_usual_one(speaking, server, odd):
    server.pages["/models/m"] = {"inputTokenLimit": odd}
    assert (await (await speaking("gemini")).profile()).context_window == Profile.context_window


async def test_arguments_may_come_as_an_object(speaking, server):
    item = {"type": "function_call", "call_id": "a", "name": "fs_read", "arguments": {"path": "a"}}
    server.says(completed(output=[item]))
    assert calls_of(await ask(await speaking("openai_responses"))) == [("fs_read", {"path": "a"})]
