import json
from contextlib import aclosing
from functools import partial, wraps

import pytest

from memagen import Agent
from memagen.core.events import Notice, UserSaid
from memagen.core.messages import Image
from memagen.runtime import Runtime
from tests.support.scripted import Failure, call


@pytest.fixture(autouse=True)
def in_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace)


def scale(number: int, /, by: int) -> int:
    return number * by


async def double(number: int) -> int:
    return number * 2


class Twice:
    def __call__(self, number: int) -> int:
        return number * 2


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("scale", partial(scale, by=2)),
        ("Twice", Twice()),
        ("double", wraps(double)(lambda **given: double(**given))),
    ],
)
async def test_any_callable_is_a_tool(model, name, function):
    model.says(call(name, number="4"), "Eight.")
    await Agent(tools=[function], allow=[name]).run("Go")
    assert model.last_message == "8"


async def test_a_session_goes_on_after_its_only_message_was_erased(model, runtime):
    model.says("Noted.", "Hello.")
    session = (await Agent().run("A regret")).session
    runtime.log.redact(
        entry.id for entry in runtime.log.entries(session) if isinstance(entry.event, UserSaid)
    )
    assert (await Agent().run("Hi", session=session)).answer == "Hello."
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]


async def test_a_subagent_whose_model_fails_is_still_counted_and_erased(model, runtime):
    model.says(call("tools_find", query="delegate"), call("delegate", task="A private part."))
    model.says(call("fs_read", path="."), Failure(400, "no more"), "It failed.")
    result = await Agent().run("Go")
    assert "no more" in model.last_message
    assert (result.calls[-1].status, result.usage.output_tokens) == ("error", 20)
    runtime.erase_session(result.session)
    assert not runtime.log.sessions(None)


async def test_the_person_is_told_too_when_a_model_cannot_see(model, home):
    (home / "config.toml").write_text("[models.scripted]\nsees_images = false\n")
    runtime, events = Runtime(), []
    model.says("I cannot.")
    async with runtime.closing, aclosing(await runtime.conversation(runtime.caller(), events.append)) as talk:
        await talk.send("Look.", [Image("image/png", "UElYRUxT")])
    runtime.close()
    assert Notice("scripted cannot see images, so it is only told of them.") in events


@pytest.mark.parametrize("refuses_tools", [False, True])
@pytest.mark.parametrize("chars", [3_000, 6_000, 6_500])
async def test_a_task_that_fills_most_of_the_window_is_finished(model, workspace, chars, refuses_tools):
    task = ("Keep to the brief. " * 400)[:chars]
    for number in range(6):
        (workspace / f"{number}.txt").write_text(f"Line of {number}.\n" * 900)
    reads = iter(range(6))

    def reply(request):
        if "Summarise" in request["messages"][0]["content"]:
            return "So far, so good. " * 500
        number = next(reads, None)
        return "Finished." if number is None else call("fs_read", path=f"{number}.txt")

    model.refuses_tools = refuses_tools
    model.says(*[reply] * 30)
    assert (await Agent(context_window=4_096).run(task)).answer == "Finished."
    assert task in json.dumps(model.requests[-1])
    assert all(len(json.dumps(request)) / 4 <= 4_096 for request in model.requests)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("They want a sum.\n</think>\n\nFive.", "Five."),
        ("Five.</think>", "Five."),
        ("<think>Hm.</think>Five.</think> Surely.", "Five. Surely."),
        ("Qwen ends with </think> and answers.", "Qwen ends with </think> and answers."),
    ],
)
async def test_reasoning_that_the_prompt_opened_is_no_part_of_the_answer(model, reply, answer):
    model.says(reply)
    assert (await Agent().run("Go")).answer == answer


async def test_instructions_in_any_script_leave_room_for_the_task(model, workspace):
    (workspace / "AGENTS.md").write_text("请用中文回答。" * 2_000, encoding="utf-8")
    model.says("好。")
    assert (await Agent(context_window=4_096).run("Hello")).answer == "好。"
    assert "请用中文回答。" in model.requests[0]["messages"][0]["content"]
