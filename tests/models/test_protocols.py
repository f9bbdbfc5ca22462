import json

import pytest

from memagen.core.events import ReasoningDelta
from memagen.core.messages import AssistantMessage, Call, Image, ResultMessage, Usage, UserMessage
from memagen.models.exchange import ModelError, Profile, Unusable
from tests.models.stage import HELLO, Answer, answered, ask, calls_of, chat, only, sse, text_of

READ = [("fs_read", {"path": "a"})]


def claude(*blocks, reason="end_turn"):
    frames = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 3, "cache_read_input_tokens": 7}}}
    ]
    for index, (start, *deltas) in enumerate(blocks):
        frames.append({"type": "content_block_start", "index": index, "content_block": start})
        frames += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
    end = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 2}}
    return sse(*frames, {"type": "ping"}, end, {"type": "message_stop"})


def gemini(*parts, reason="STOP"):
    counts = {"promptTokenCount": 10, "candidatesTokenCount": 1, "thoughtsTokenCount": 1}
    frames = [{"candidates": [{"content": {"parts": [part]}}]} for part in parts]
    return sse(*frames, {"candidates": [{"finishReason": reason}], "usageMetadata": counts})


def responses(text, *items):
    frames = [{"type": "response.output_item.done", "item": item} for item in items]
    end = {"type": "response.completed", "response": {"usage": {"input_tokens": 10, "output_tokens": 2}}}
    return sse({"type": "response.output_text.delta", "delta": text}, *frames, end)


def ollama(*messages):
    frames = [{"message": message, "done": False} for message in messages]
    frames.append({"done": True, "done_reason": "stop", "prompt_eval_count": 10, "eval_count": 2})
    return Answer("".join(json.dumps(frame) + "\n" for frame in frames))


HI = {
    "openai_compatible": chat("Hi"),
    "openai_responses": responses("Hi"),
    "anthropic": claude([{"type": "text", "text": ""}, {"text": "Hi"}]),
    "gemini": gemini({"text": "Hi"}),
    "ollama": ollama({"content": "Hi"}),
}


@pytest.mark.parametrize("kind", HI)
async def test_adjacent_messages_of_the_person_become_one(speaking, server, kind):
    server.says(HI[kind])
    messages = [UserMessage("One"), AssistantMessage(""), UserMessage("Two \udcff")]
    assert text_of(await ask(await speaking(kind), messages)) == "Hi"
    assert rb'"One\n\nTwo ?"' in server.received[0].raw


@pytest.mark.parametrize("kind", HI)
@pytest.mark.parametrize("sees", [True, False])
async def test_an_image_reaches_only_a_model_that_sees(speaking, server, kind, sees):
    server.says(HI[kind])
    model = await speaking(kind, f'[models."p/m"]\nsees_images = {str(sees).lower()}')
    result = ResultMessage("c", "fs_read", "A picture.", images=(Image("image/png", "UElYRUxT"),))
    await ask(model, [*HELLO, AssistantMessage("", (Call("c", "fs_read", {}),)), result])
    raw = server.received[0].raw
    assert (b"UElYRUxT" in raw, b"cannot see images" in raw) == (sees, not sees)


@pytest.mark.parametrize("kind", HI)
async def test_no_secret_reaches_a_request_even_one_stored_later(speaking, server, vault, kind):
    server.says(HI[kind], HI[kind])
    secret = 'hunter"two'
    call = Call("c", "fs_read", {"path": [secret], secret: 1})
    messages = [UserMessage(secret), AssistantMessage(secret, (call,)), ResultMessage("c", "fs_read", secret)]
    model = await speaking(kind)
    await ask(model, messages)
    vault.update(password=secret, system="brief", described="A tool")
    await ask(model, messages)
    for word in (b"hunter", b"brief", b"A tool"):
        assert [word in request.raw for request in server.received] == [True, False]


async def test_anthropic_gets_its_signed_thoughts_back_in_place_and_cache_breakpoints(speaking, server):
    server.pages["/v1/models/m"] = {"max_input_tokens": 200_000, "max_tokens": 4096}
    hidden = {"type": "redacted_thinking", "data": "xyz"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "fs_read", "input": {}}
    server.says(
        claude(
            [
                {"type": "thinking", "thinking": ""},
                {"thinking": "Hm"},
                {"thinking": "m."},
                {"signature": "sig"},
            ],
            [{"type": "text", "text": ""}, {"text": "Looking."}],
            [hidden],
            [use, {"partial_json": '{"path"'}, {"partial_json": ':"a"}'}],
            reason="tool_use",
        ),
        HI["anthropic"],
        HI["anthropic"],
    )
    model = await speaking("anthropic")
    events = await ask(model)
    assert (text_of(events, ReasoningDelta), calls_of(events)) == ("Hmm.", READ)
    assert only(Usage, events) == [Usage(10, 2, 7)]
    await ask(model, answered(events))
    sent = server.last
    assert sent["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "Hmm.", "signature": "sig"},
        {"type": "text", "text": "Looking."},
        hidden,
        {**use, "input": {"path": "a"}},
    ]
    assert sent["messages"][2]["content"][0]["tool_use_id"] == "toolu_1"
    assert "cache_control" in sent["system"][0] and "cache_control" in sent["messages"][2]["content"][0]
    assert server.received[-1].raw.count(b"cache_control") == 2
    assert (server.received[-1].path, sent["max_tokens"]) == ("/v1/messages", 4096)
    assert not sent.keys() & {"temperature", "top_p"}
    assert (await model.profile()).context_window == 200_000
    await ask(await speaking("anthropic", name="other"), answered(events))
    assert b"thinking" not in server.received[-1].raw


async def test_gemini_gets_its_signature_back_on_the_call(speaking, server):
    call = {"functionCall": {"name": "fs_read", "args": {"path": "a"}}, "thoughtSignature": "sig"}
    server.says(gemini({"text": "Hm.", "thought": True}, call), HI["gemini"], HI["gemini"])
    model = await speaking("gemini")
    events = await ask(model)
    assert (text_of(events, ReasoningDelta), calls_of(events), only(Usage, events)) == (
        "Hm.",
        READ,
        [Usage(10, 2)],
    )
    await ask(model, answered(events))
    assert server.received[-1].path == "/models/m:streamGenerateContent?alt=sse"
    _, made, result = server.last["contents"]
    assert (made["role"], made["parts"][0]["thoughtSignature"]) == ("model", "sig")
    assert result["parts"][0]["functionResponse"]["response"] == {"output": "result"}
    await ask(await speaking("gemini", name="other"), answered(events))
    assert server.last["contents"][1]["parts"][0]["thoughtSignature"] == "skip_thought_signature_validator"


async def test_a_call_that_gemini_could_not_form_is_asked_for_again(speaking, server):
    server.says(gemini(reason="MALFORMED_FUNCTION_CALL"))
    assert [problem.kind for problem in only(Unusable, await ask(await speaking("gemini")))] == ["malformed"]


async def test_responses_replays_encrypted_reasoning_and_stores_nothing(speaking, server):
    reasoning = {"type": "reasoning", "summary": [], "encrypted_content": "xyz"}
    call = {"type": "function_call", "call_id": "call_1", "name": "fs_read", "arguments": '{"path":"a"}'}
    server.says(responses("Looking.", {**reasoning, "id": "rs_1"}, {**call, "id": "fc_1"}), responses("Hi"))
    model = await speaking("openai_responses")
    events = await ask(model)
    assert (calls_of(events), only(Usage, events)) == (READ, [Usage(10, 2)])
    await ask(model, answered(events))
    result = {"type": "function_call_output", "call_id": "call_1", "output": "result"}
    assert server.last["input"][1:] == [
        reasoning,
        {"type": "message", "role": "assistant", "content": "Looking."},
        call,
        result,
    ]
    assert server.last["store"] is False and server.last["tools"][0]["strict"] is False


@pytest.mark.parametrize(
    ("own", "config", "sent"),
    [(8192, "", 8192), (131_072, "", 16_384), (131_072, "context_window = 40000", 40_000)],
)
async def test_ollama_is_sent_one_constant_context_size(speaking, server, own, config, sent):
    server.pages["/api/show"] = {"model_info": {"llama.context_length": own}, "capabilities": ["tools"]}
    server.says(
        ollama({"tool_calls": [{"function": {"name": "fs_read", "arguments": {"path": "a"}}}]}), HI["ollama"]
    )
    model = await speaking("ollama", config)
    events = await ask(model)
    assert calls_of(events) == READ
    await ask(model, answered(events))
    assert [json.loads(request.raw)["options"] for request in server.received] == [{"num_ctx": sent}] * 2
    assert server.last["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"path": "a"}
    assert await model.profile() == Profile(sent, sees_images=False)


async def test_ollama_is_not_offered_tools_that_it_says_it_cannot_take(speaking, server):
    server.pages["/api/show"] = {"capabilities": ["completion"]}
    server.says(HI["ollama"])
    await ask(await speaking("ollama"))
    assert "tools" not in server.last and "fs_write" in server.last["messages"][0]["content"]


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        ("gemini", gemini(reason="SAFETY"), r"safety filter blocked it \(SAFETY\)"),
        ("gemini", sse({"promptFeedback": {"blockReason": "BLOCKLIST"}}), "safety filter"),
        ("anthropic", claude(reason="refusal"), "safety filter"),
        (
            "anthropic",
            sse(
                {
                    "type": "content_block_start",
                    "index": 0,
                    "content_block": {"type": "text", "text": "So far "},
                },
                {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
            ),
            r"Overloaded \(overloaded_error\)",
        ),
        (
            "openai_responses",
            sse({"type": "response.failed", "response": {"error": {"message": "Oops"}}}),
            "Oops",
        ),
        ("ollama", Answer('{"error":"model \'m\' not found"}', 404), "ollama pull m"),
    ],
)
async def test_a_block_or_an_error_is_a_clear_message(speaking, server, kind, answer, message):
    server.says(*[answer] * 4)
    with pytest.raises(ModelError, match=message):
        await ask(await speaking(kind))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("openai_compatible", [b'"top_p":0.5', b'"stop":"END"', b'"tool_choice":"required"']),
        ("openai_responses", [b'"top_p":0.5', b'"tool_choice":"required"']),
        ("anthropic", [b'"top_p":0.5', b'"stop_sequences":["END"]', b'"tool_choice":{"type":"any"}']),
        ("gemini", [b'"topP":0.5', b'"stopSequences":["END"]', b'"mode":"ANY"']),
        ("ollama", [b'"top_p":0.5', b'"stop":["END"]']),
    ],
)
async def test_options_go_under_the_protocols_own_names(speaking, server, kind, expected):
    server.says(HI[kind])
    await ask(await speaking(kind), must_call=True, options={"top_p": 0.5, "stop": "END"})
    assert [field for field in expected if field not in server.received[0].raw] == []


WHOLE = {
    "anthropic": {
        "type": "message",
        "content": [
            {"type": "text", "text": "Hi"},
            {"type": "tool_use", "name": "fs_read", "input": {"path": "a"}},
        ],
        "usage": {"input_tokens": 10, "cache_read_input_tokens": None},
    },
    "openai_responses": {
        "output": [
            {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]},
            {"type": "function_call", "call_id": "c", "name": "fs_read", "arguments": '{"path": "a"}'},
        ],
        "usage": {"input_tokens": 10},
    },
    "ollama": {
        "message": {
            "content": "Hi",
            "tool_calls": [{"function": {"name": "fs_read", "arguments": {"path": "a"}}}],
        },
        "done": True,
        "prompt_eval_count": 10,
        "eval_count": None,
    },
}


@pytest.mark.parametrize("kind", WHOLE)
async def test_one_document_in_place_of_a_stream_is_understood(speaking, server, kind):
    server.says(Answer(json.dumps(WHOLE[kind], indent=2)))
    events = await ask(await speaking(kind))
    assert (text_of(events), calls_of(events), only(Usage, events)) == ("Hi", READ, [Usage(10)])
