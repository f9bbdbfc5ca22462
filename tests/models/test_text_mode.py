import json

import pytest

from memagen.core.events import ReasoningDelta
from memagen.core.messages import Call, Image, ToolSpec, UserMessage
from memagen.models.exchange import ModelError, Unusable
from tests.models.stage import Answer, answered, ask, calls_of, chat, fragment, only, refusal, spec, text_of

WRITTEN = '<tool_call>{"name": "fs_read", "arguments": {"path": "a"}}</tool_call>'
A, B = ("fs_read", {"path": "a"}), ("fs_read", {"path": "b"})
REPLIES = {
    "in the text": ([WRITTEN[:9], WRITTEN[9:]], [A], []),
    "a copy of a native call": ([WRITTEN, fragment("fs_read", '{"path":"a"}')], [A], []),
    "beside another native call": ([WRITTEN, fragment("fs_read", '{"path":"b"}')], [B, A], []),
    "beside an empty native call": ([WRITTEN, fragment("fs_read", "{}")], [A], []),
    "beside a broken native call": ([WRITTEN, fragment("fs_read", '{"pa')], [A], []),
    "a broken copy": ([WRITTEN[:-16], fragment("fs_read", '{"path":"a"}')], [A], []),
    "an unknown tool": ([WRITTEN.replace("fs_read", "teleport")], [("teleport", {"path": "a"})], []),
    "cut off": ([WRITTEN[:-15]], [], ["cut_off"]),
    "an invented result": (
        [WRITTEN, "\n<tool_response>42</tool_response> It is 42."],
        [A],
        ["invented_result"],
    ),
    "only drafted": ([f"<think>{WRITTEN}</think>"], [], ["drafted_in_reasoning"]),
    "only in the reasoning field": ([{"reasoning": WRITTEN}], [], ["drafted_in_reasoning"]),
    "drafted, then made": ([f"<think>{WRITTEN}</think>", fragment("fs_read", '{"path":"b"}')], [B], []),
}


@pytest.mark.parametrize(("deltas", "calls", "problems"), REPLIES.values(), ids=REPLIES)
async def test_each_call_runs_once_or_is_reported_and_no_markup_shows(
    speaking, server, deltas, calls, problems
):
    server.says(chat(*deltas))
    events = await ask(await speaking())
    assert calls_of(events) == calls
    assert [problem.kind for problem in only(Unusable, events)] == problems
    assert not text_of(events).strip()


async def test_a_draft_beside_an_answer_is_only_reasoning(speaking, server):
    server.says(chat({"reasoning": WRITTEN}, "No need."))
    events = await ask(await speaking())
    assert (text_of(events), text_of(events, ReasoningDelta)) == ("No need.", WRITTEN)
    assert not only(Call | Unusable, events)


async def test_a_call_to_an_unlisted_tool_is_recognised_and_keeps_its_repairs(speaking, server):
    server.says(chat('{"name": "Net_Fetch", "arguments": {"url": "u"}}'))
    [call] = only(Call, await ask(await speaking(), unlisted=[spec("net_fetch", "url")]))
    assert call.name == "net_fetch" and call.repairs


@pytest.mark.parametrize(
    "answer",
    [
        refusal(400, "library/m:latest does not support tools"),
        refusal(500, "tools param requires --jinja flag"),
        refusal(
            400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
        ),
        refusal(404, "No endpoints found that support tool use."),
        refusal(400, "Function calling is not enabled for models/gemma"),
        refusal(422, "Unknown parameter: 'tools'."),
    ],
)
async def test_a_refusal_of_tools_moves_them_into_the_prompt_for_good(speaking, server, answer):
    server.says(answer, chat(WRITTEN), chat("Done."), chat("Hi"))
    events = await ask(await speaking())
    assert calls_of(events) == [A]
    later = await speaking()
    assert (await later.profile()).overhead_tokens > 0
    await ask(later, answered(events))
    system, *messages = server.last["messages"]
    assert "tools" not in server.last and "fs_write" in system["content"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 3 + ["user"]
    assert "<tool_call>" in messages[1]["content"]
    assert [m["content"] for m in messages[-2:]] == [
        WRITTEN.replace(" ", ""),
        "<tool_response>\nresult\n</tool_response>\nIf that is enough, use it to answer: Hello",
    ]
    await ask(await speaking(name="other"))
    assert "tools" in server.last


async def test_native_tools_are_tried_again_after_a_month(speaking, server, clock):
    server.says(refusal(400, "m does not support tools"), chat("Hi"), chat("Hi"))
    await ask(await speaking())
    clock.now += 31 * 86_400
    await ask(await speaking())
    assert "tools" in server.last


async def test_nothing_is_remembered_when_the_second_try_fails_too(speaking, server):
    server.says(refusal(400, "tools are not supported"), refusal(400, "still no"), chat("Hi"))
    with pytest.raises(ModelError, match="still no"):
        await ask(await speaking())
    await ask(await speaking())
    assert "tools" in server.last


async def test_a_complaint_about_one_schema_is_no_refusal_of_tools(speaking, server):
    server.says(refusal(400, "Invalid schema for tools[0]: 'format' is not supported"), chat("Hi"))
    with pytest.raises(ModelError, match="Invalid schema"):
        await ask(await speaking())


async def test_other_tools_are_described_in_full_and_no_file_tool_is_shown(speaking, server):
    city = {"type": "string", "description": "In English"}
    weather = ToolSpec("weather", "Forecast.", {"type": "object", "properties": {"city": city}})
    server.says(chat("Hi"))
    await ask(await speaking(config='[models."p/m"]\ntools = "text"'), tools=[weather])
    system, _, shown, *_, last = (message["content"] for message in server.last["messages"])
    assert "weather(city?: str) Forecast." in system and "In English" in system
    assert "<tool_call>" in shown and "fs_" not in json.dumps(server.last)
    assert last == "Hello"


async def test_a_model_that_refuses_images_is_told_that_it_cannot_see(speaking, server):
    server.says(refusal(400, "This model does not support image input"), chat("Hi"))
    model = await speaking()
    await ask(model, [UserMessage("Look", (Image("image/png", "AAAA"),))])
    assert "cannot see images" in server.last["messages"][-1]["content"]
    assert not (await model.profile()).sees_images


async def test_the_system_prompt_joins_the_first_message_where_the_role_is_refused(speaking, server):
    server.says(refusal(400, "System role not supported"), chat("Hi"))
    await ask(await speaking())
    assert server.last["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


async def test_a_note_after_a_result_is_bridged_where_the_order_is_refused(speaking, server):
    server.says(chat(WRITTEN), refusal(400, "Unexpected role 'user' after role 'tool'"), chat("Hi"))
    model = await speaking()
    await ask(model, [*answered(await ask(model)), UserMessage("A note")])
    assert [message["role"] for message in server.last["messages"][-3:]] == ["tool", "assistant", "user"]


async def test_one_bad_image_does_not_leave_the_model_blind(speaking, server):
    server.says(refusal(400, "image exceeds 5 MB maximum"), chat("Hi"))
    model = await speaking()
    assert text_of(await ask(model, [UserMessage("Look", (Image("image/png", "AAAA"),))])) == "Hi"
    assert (await model.profile()).sees_images


async def test_a_call_that_the_server_could_not_parse_is_recovered_from_its_error(speaking, server):
    error = {"code": "tool_use_failed", "failed_generation": '<function=fs_read>{"path": "a"}</function>'}
    server.says(Answer(json.dumps({"error": error}), 400))
    assert calls_of(await ask(await speaking())) == [A]


async def test_a_value_of_the_wrong_type_is_left_for_the_dispatcher(speaking, server):
    wait = ToolSpec("wait", "", {"type": "object", "properties": {"seconds": {"type": "integer"}}})
    server.says(chat('<tool_call>{"name": "wait", "arguments": {"seconds": "a while"}}</tool_call>'))
    assert calls_of(await ask(await speaking(), tools=[wait])) == [("wait", {"seconds": "a while"})]


async def test_a_verbatim_reply_keeps_its_markup(speaking, server):
    server.says(chat(WRITTEN))
    events = await ask(await speaking(), tools=(), verbatim=True)
    assert (text_of(events), calls_of(events)) == (WRITTEN, [])


async def test_a_forced_call_is_demanded_in_words(speaking, server):
    server.says(chat(WRITTEN))
    await ask(await speaking(config='[models."p/m"]\ntools = "text"'), must_call=True)
    assert "must call a tool" in server.last["messages"][0]["content"] and "tool_choice" not in server.last
