import json
import threading

import pytest

from memagen.core.events import Notice, ReasoningDelta
from memagen.core.messages import AssistantMessage, Call, ResultMessage, ToolSpec, Usage, UserMessage
from memagen.models.exchange import ContextOverflowError, ModelError, Request, Unusable
from tests.models.stage import (
    HELLO,
    Answer,
    answered,
    ask,
    calls_of,
    chat,
    fragment,
    only,
    refusal,
    spec,
    sse,
    text_of,
)

A, B, HEAD, TAIL = '{"path":"a"}', '{"path":"b"}', '{"path":', '"a"}'
ONE = [("fs_read", {"path": "a"})]
TWO = [*ONE, ("fs_read", {"path": "b"})]


def read(arguments=None, **fields):
    return fragment("fs_read", arguments, **fields)


def more(arguments, **fields):
    return fragment(None, arguments, **fields)


DELTAS = {
    "no index": ([read(HEAD, id="x"), more(TAIL), read(B, id="y")], TWO),
    "no index, interleaved by id": ([read(HEAD, id="x"), read(B, id="y"), more(TAIL, id="x")], TWO),
    "interleaved by index": ([read(HEAD, index=0), read(B, index=1), more(TAIL, index=0)], TWO),
    "one index for two calls": ([read(A, index=0, id="x"), read(B, index=0, id="y")], TWO),
    "one index and no second name": ([read(A, index=0), more(B, index=0)], TWO),
    "one index, each call in pieces": (
        [read("", index=0, id="x"), more(A, index=0), read("", index=0, id="y"), more(B, index=0)],
        TWO,
    ),
    "one id for two indexes": ([read(A, index=0, id="x"), read(B, index=1, id="x")], TWO),
    "two entries in a chunk": (
        [
            {"tool_calls": read("", index=0)["tool_calls"] + more(HEAD, index=0)["tool_calls"]},
            more(TAIL, index=0),
        ],
        ONE,
    ),
    "a new index for each piece": (
        [read("", index=0, id="x"), more(HEAD, index=1), more(TAIL, index=2)],
        ONE,
    ),
    "id and name repeated": ([read(HEAD, index=0, id="x"), read(TAIL, index=0, id="x")], ONE),
    "id and name repeated under new indexes": (
        [read(HEAD, index=0, id="x"), read(TAIL, index=1, id="x")],
        ONE,
    ),
    "a blank id": ([read(HEAD, index=0, id="x"), more(TAIL, index=0, id="")], ONE),
    "a changing id": ([read(HEAD, index=0, id="x"), read(TAIL, index=0, id="y")], ONE),
    "the id before the name": ([more(None, index=0, id="x"), read(A, index=0)], ONE),
    "an object": ([read({"path": "a"}, index=0)], ONE),
    "an empty object first": ([read("{}", index=0), more(A, index=0)], ONE),
    "an empty string": ([read("", index=0)], [("fs_read", {})]),
    "a nested object in its own piece": (
        [read('{"x":{},"y":', index=0), more("{}}", index=0)],
        [("fs_read", {"x": {}, "y": {}})],
    ),
    "encoded twice": ([read(json.dumps(A), index=0)], ONE),
    "the legacy field": ([{"function_call": {"name": "fs_read", "arguments": A}}], ONE),
}


@pytest.mark.parametrize(("deltas", "expected"), DELTAS.values(), ids=DELTAS)
async def test_fragments_are_joined_into_calls_with_ids_of_their_own(speaking, server, deltas, expected):
    server.says(chat(*deltas), chat("Done."))
    model = await speaking()
    events = await ask(model)
    assert calls_of(events) == expected
    await ask(model, answered(events))
    sent = server.last["messages"][2]["tool_calls"]
    assert [json.loads(call["function"]["arguments"]) for call in sent] == [call[1] for call in expected]
    assert len({call["id"] for call in sent} - {""}) == len(expected)
    assert [call["id"] for call in sent] == [m["tool_call_id"] for m in server.last["messages"][3:]]


async def test_an_id_is_kept_unless_the_conversation_has_had_it(speaking, server):
    server.says(
        chat(read(HEAD, index=0, id="first"), more(TAIL, index=0, id="other")), chat(read(B, id="first"))
    )
    model = await speaking()
    events = await ask(model)
    assert only(Call, events)[0].id == "first"
    assert only(Call, await ask(model, answered(events)))[0].id != "first"


@pytest.mark.parametrize(
    ("arguments", "finish"), [('{"path":"a', "length"), ('{"path":"a', "stop"), ("", "length")]
)
async def test_a_cut_off_call_is_reported_and_its_whole_sibling_runs(speaking, server, arguments, finish):
    server.says(chat(read(A, index=0), read(arguments, index=1), finish=finish))
    events = await ask(await speaking())
    assert calls_of(events) == ONE
    assert [problem.kind for problem in only(Unusable, events)] == ["cut_off"]


async def test_reasoning_and_signatures_go_back_only_to_the_model_that_made_them(speaking, server):
    signature = {"google": {"thought_signature": "sig"}}
    detail = {"type": "reasoning.text", "index": 0}
    server.says(
        chat(
            {"reasoning_content": "Let me ", "reasoning_details": [{**detail, "text": "Let me "}]},
            {
                "reasoning_content": "see.",
                "reasoning_details": [{**detail, "text": "see.", "signature": "s"}],
            },
            read(A, extra_content=signature),
        ),
        chat("Done."),
        chat("Done."),
    )
    events = await ask(await speaking())
    assert text_of(events, ReasoningDelta) == "Let me see."
    await ask(await speaking(), answered(events))
    sent = server.last["messages"][2]
    assert sent["reasoning_content"] == "Let me see."
    assert sent["reasoning_details"] == [{**detail, "text": "Let me see.", "signature": "s"}]
    assert sent["tool_calls"][0]["extra_content"] == signature
    await ask(await speaking(name="other"), answered(events))
    assert b"sig" not in server.received[-1].raw and b"reasoning" not in server.received[-1].raw


async def test_names_that_providers_refuse_are_mapped_there_and_back(speaking, server):
    names = ["git.log", "git/log", "git_log", "x" * 70 + "a", "x" * 70 + "b"]
    tools, model = [spec(name) for name in names], await speaking()
    server.says(chat("Hi"))
    await ask(model, tools=tools)
    safe = [tool["function"]["name"] for tool in server.last["tools"]]
    assert len(set(safe)) == 5 and all(len(name) <= 64 and name.isidentifier() for name in safe)
    server.says(chat(*(fragment(name, "{}", index=i) for i, name in enumerate(safe))), chat("Done."))
    events = await ask(model, tools=tools)
    assert [name for name, _ in calls_of(events)] == names
    await ask(model, answered(events), tools)
    assert [call["function"]["name"] for call in server.last["messages"][2]["tool_calls"]] == safe


async def test_foreign_ids_become_nine_characters_for_a_server_that_demands_it(speaking, server):
    server.says(
        refusal(400, "Tool call id was toolu_1 but must be a-z, A-Z, 0-9, with a length of 9."), chat(".")
    )
    call = Call("toolu_1", "fs_read", {})
    await ask(
        await speaking(), [*HELLO, AssistantMessage("", (call,)), ResultMessage(call.id, call.name, "")]
    )
    *_, made, result = server.last["messages"]
    assert made["tool_calls"][0]["id"] == result["tool_call_id"]
    assert len(result["tool_call_id"]) == 9 and result["tool_call_id"].isalnum()


async def test_schemas_are_adapted_to_what_providers_accept(speaking, server):
    server.says(chat("Hi"))
    either = {
        "oneOf": [{"properties": {"a": {"type": "array"}}}, {"properties": {"enum": {"type": "string"}}}]
    }
    await ask(await speaking(), tools=[ToolSpec("t", "", either)])
    properties = {"a": {"type": "array", "items": {}}, "enum": {"type": "string"}}
    assert server.last["tools"][0]["function"]["parameters"] == {"type": "object", "properties": properties}


async def test_only_what_was_set_is_sent(speaking, server):
    server.says(chat("Hi"))
    await ask(await speaking(), tools=())
    assert set(server.last) == {"model", "stream", "stream_options", "messages"}


@pytest.mark.parametrize(
    ("complaint", "field"),
    [
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "max_tokens"),
        ("Unsupported value: 'temperature' does not support 0 with this model.", "temperature"),
        ("Unrecognized request argument supplied: stream_options", "stream_options"),
    ],
)
async def test_a_refused_field_is_not_sent_again(speaking, server, complaint, field):
    server.says(refusal(400, complaint), chat("One"), chat("Two"))
    for expected in ("One", "Two"):
        assert text_of(await ask(await speaking(), temperature=0, max_output_tokens=7)) == expected
    assert [field in json.loads(request.raw) for request in server.received] == [True, False, False]
    assert server.last.get("max_tokens", server.last.get("max_completion_tokens")) == 7


async def test_comments_odd_line_ends_and_spread_objects_are_read(speaking, server):
    server.says(
        Answer(
            ": keep-alive\r\n\r\ndata: ping\n\n"
            'event: chunk\r\ndata:{"choices":[{"delta":{"content":"a\u2028b"}}]}\r\n\r\n'
            'data: {"choices":\ndata: [{"delta":{"content":"é"},"finish_reason":"stop"}],\n'
            'data: "usage":{"prompt_tokens":9,"completion_tokens":2,'
            '"prompt_tokens_details":{"cached_tokens":4}}}'
        )
    )
    events = await ask(await speaking())
    assert (text_of(events), only(Usage, events)) == ("a\u2028bé", [Usage(9, 2, 4)])


async def test_a_server_that_does_not_stream_is_understood(speaking, server):
    server.says(Answer(json.dumps({"choices": [{"message": {"content": "Hi", **read(A)}}]}, indent=2)))
    events = await ask(await speaking())
    assert (text_of(events), calls_of(events)) == ("Hi", ONE)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ([{"error": {"code": 502, "message": "upstream died"}}, "[DONE]"], "upstream died"),
        ([{"choices": [{"finish_reason": "content_filter"}]}], "safety filter"),
        ([{"choices": "nonsense"}], "not of the kind"),
        (['{"choices": [{"del'], "damaged"),
        ([{"object": "error", "message": "engine died", "code": 500}], "engine died"),
        ([], "broke off"),
    ],
)
async def test_a_reply_that_fails_midway_is_never_taken_for_whole(speaking, server, ending, message):
    server.says(sse({"choices": [{"delta": {"content": "Half of it. "}}]}, *ending))
    with pytest.raises(ModelError, match=message):
        await ask(await speaking())
    assert len(server.received) == 1


@pytest.mark.parametrize(
    "end", ["[DONE]", {"choices": [{"finish_reason": "stop"}]}, {"usage": {"prompt_tokens": "many"}}]
)
async def test_any_one_sign_of_its_end_makes_a_reply_whole(speaking, server, end):
    server.says(sse({"choices": [{"delta": {"content": "Hi"}}]}, end))
    assert text_of(await ask(await speaking())) == "Hi"


async def test_a_stream_is_read_whatever_its_content_type(speaking, server):
    server.says(Answer(chat("Hi").body, headers={"Content-Type": "text/html"}))
    assert text_of(await ask(await speaking())) == "Hi"


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
        "the request exceeds the available context size, try increasing it",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
    ],
)
async def test_an_overflow_has_its_own_error(speaking, server, complaint):
    server.says(refusal(400, complaint))
    with pytest.raises(ContextOverflowError):
        await ask(await speaking())


async def test_a_prompt_that_was_silently_shortened_is_pointed_out(speaking, server):
    server.says(chat("Hi", usage={"prompt_tokens": 9000}), chat("Hi", usage={"prompt_tokens": 4096}))
    model, long = await speaking(), [UserMessage("word " * 9000)]
    assert not only(Notice, await ask(model, long))
    assert "dropped the start" in text_of(await ask(model, long), Notice)


async def test_the_prefix_is_the_same_bytes_over_one_connection(speaking, server):
    server.says(chat(read(A)), chat("Done."))
    model = await speaking()
    await ask(model, answered(await ask(model)))
    first, second = server.received
    assert second.raw.startswith(first.raw.removesuffix(b"]}"))
    assert first.port == second.port


async def test_leaving_a_stream_closes_its_connection(speaking, server):
    closed = threading.Event()

    def endless(handler):
        handler.wfile.write(b'data: {"choices":[{"delta":{"content":"Once upon a time "}}]}\n\n')
        handler.rfile.read(1)
        closed.set()

    server.says(Answer(endless))
    stream = (await speaking()).stream(Request("", HELLO))
    await anext(stream)
    assert not closed.is_set()
    await stream.aclose()
    assert closed.wait(5)


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        ({}, 32_768),
        ({"/models": ["nonsense"]}, 32_768),
        ({"/models": {"data": [{"id": "x", "max_model_len": 1}, {"id": "m", "max_model_len": 9000}]}}, 9000),
        (
            {"/models": {"data": [{"id": "m"}]}, "/props": {"default_generation_settings": {"n_ctx": 2048}}},
            2048,
        ),
        ({"/models": {"data": [{"id": "m:latest", "owned_by": "library"}]}, "/api/ps": {"models": []}}, 4096),
    ],
)
async def test_the_window_is_read_where_the_server_tells_it(speaking, server, pages, window):
    server.pages = pages
    assert (await (await speaking()).profile()).context_window == window
    assert (await (await speaking(config="context_window = 777")).profile()).context_window == 777
    assert not server.received
