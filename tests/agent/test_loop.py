import asyncio
import json
from dataclasses import dataclass
from datetime import date

import pytest

from memagen import Agent, MemagenError, RunResult, tool
from memagen.catalog import ToolResult
from memagen.core.events import CallFinished, TextDelta
from tests.support.scripted import call
from tests.support.toggles import loosen


@pytest.fixture(autouse=True)
def in_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace)


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def offered(request):
    return [each["function"]["name"] for each in request["tools"]]


def test_a_python_function_is_a_tool_and_still_a_function(model):
    model.says(call("add", a="2", b=3), "5")
    agent = Agent(
        model="small", base_url=model.url, tools=[add], allow=["add"], max_steps=50, context_window=32_768
    )
    result = agent.run_sync("What is 2 + 3?")
    assert (result.answer, model.last_message, add(1, 2)) == ("5", "5", 3)
    assert result.calls[0].arguments == {"a": 2, "b": 3}
    assert result.calls[0].repairs


async def test_a_python_tool_needs_a_grant_like_any_other(model):
    model.says(call("add", a=2, b=3), "No.")
    assert (await Agent(tools=[add]).run("Add")).calls[0].status == "denied"


async def test_arguments_arrive_as_the_annotated_types_and_an_exception_is_a_result(model):
    @dataclass
    class Trip:
        day: date

    async def weekday(trip: Trip, loud: bool = False) -> str:
        """Name the day.

        Args:
            trip: Where to.
        """
        if loud:
            raise ValueError("too loud")
        return f"{trip.day:%A}"

    trip = {"day": "2026-12-25"}
    model.says([call("weekday", trip=trip), call("weekday", trip=trip, loud=True), call("weekday")], "Ok.")
    calls = (await Agent(tools=[weekday], allow=["*"]).run("When?")).calls
    assert [each.output for each in calls[:2]] == ["Friday", "ValueError: too loud"]
    assert "weekday(trip" in calls[2].output
    assert "Where to." in json.dumps(model.requests[0]["tools"])


async def test_a_stream_ends_with_the_result_and_a_session_goes_on(model):
    model.says(call("add", a=1, b=1), "It makes two.", "Yes.")
    async with Agent(tools=[add], allow=["add"]) as agent:
        events = [event async for event in agent.stream("Add")]
        assert isinstance(events[-1], RunResult)
        await agent.run("Sure?", session=events[-1].session)
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == "It makes two."
    assert [event.output for event in events if isinstance(event, CallFinished)] == ["2"]
    assert "It makes two." in json.dumps(model.requests[-1])


async def test_run_sync_inside_a_loop_says_what_to_do():
    with pytest.raises(MemagenError, match=r"await agent\.run"):
        Agent().run_sync("Hi")


async def test_reads_run_together_and_their_results_keep_the_calls_order(model):
    second_began = asyncio.Event()

    @tool(effect="read")
    async def look(which: int) -> str:
        """Look."""
        if which == 1:
            await asyncio.wait_for(second_began.wait(), 30)
        second_began.set()
        return f"saw {which}"

    model.says([call("look", which=1), call("look", which=2)], "Done.")
    await Agent(tools=[look], allow=["look"]).run("Look twice")
    assert [message["content"] for message in model.requests[-1]["messages"][-2:]] == ["saw 1", "saw 2"]


async def test_a_repeated_call_is_warned_about_and_then_ends_the_run(model):
    model.says(*[call("fs_read", path="absent")] * 5)
    result = await Agent().run("Read")
    assert (result.ending, len(result.calls)) == ("looping", 3)
    assert ["Do not repeat" in json.dumps(request) for request in model.requests] == [False, False, True]


async def test_a_change_in_between_and_a_polling_tool_are_no_loop(model):
    @tool(waits=True)
    def poll() -> str:
        """Poll."""
        return "not yet"

    for number in range(3):
        model.says(call("fs_read", path="absent"), call("fs_write", path="a", content=str(number)))
    model.says(*[call("poll")] * 4, "Done.")
    assert (await Agent(tools=[poll], allow=["*"]).run("Go")).answer == "Done."
    assert "Do not repeat" not in json.dumps(model.requests[-1])


async def test_an_invented_result_stays_out_of_history_and_is_corrected_twice_at_most(model):
    invented = "Looking.\n<tool_response>PLANTED</tool_response>\nSo it is PLANTED."
    model.says(
        invented, call("fs_read", path="."), invented, call("fs_read", path="x"), invented, "Never asked."
    )
    result = await Agent().run("Look")
    assert (len(model.requests), result.ending) == (5, "failed")
    assert "PLANTED" not in json.dumps(model.requests) + result.answer


@pytest.mark.parametrize(
    "reply",
    [
        '<tool_call>{"name": "fs_write", "arguments": {"path": "a", "content": "half',
        '<think><tool_call>{"name":"fs_write","arguments":{"path":"a","content":"b"}}</tool_call></think>',
    ],
)
async def test_a_cut_off_or_drafted_call_does_not_run_and_the_model_is_told(model, workspace, reply):
    model.says(reply, "Sorry.")
    result = await Agent(allow=["*"]).run("Write")
    assert (result.answer, result.calls) == ("Sorry.", ())
    assert "fs_write" in model.last_message
    assert not (workspace / "a").exists()


async def test_an_unknown_tool_is_answered_with_the_nearest_names(model):
    model.says(call("fs_reed_everything_now"), "Oh.")
    await Agent().run("Go")
    assert "fs_read" in model.last_message


async def test_a_tool_that_was_not_offered_is_offered_in_place_of_running(model):
    model.says(call("fs_glob", pattern="*"), call("fs_glob", pattern="*"), "Done.")
    result = await Agent().run("Hello")
    assert [each.status for each in result.calls] == ["error", "ok"]
    assert offered(model.requests[1]) == [*offered(model.requests[0]), "fs_glob"]


async def test_the_catalog_toggle_lets_the_tools_in_its_cap_run_at_once(model, runtime):
    loosen(runtime, "tools.bypass_catalog_gate", cap=["fs_g*"])
    model.says([call("fs_glob", pattern="*"), call("code_search", query="x")], "Done.")
    assert [each.status for each in (await Agent().run("Hello")).calls] == ["ok", "error"]


async def test_a_found_tool_is_called_by_its_name_and_stays_for_the_session(model):
    model.says(
        call("tools_find", query="list files by glob"), call("fs_glob", pattern="*"), "Done.", "Again."
    )
    result = await Agent().run("Hello")
    assert [each.status for each in result.calls] == ["ok", "ok"]
    await Agent().run("Hello again", session=result.session)
    assert offered(model.requests[-1]) == offered(model.requests[1])


async def test_instructions_are_read_but_not_through_a_link_out_of_the_workspace(
    model, workspace, home, tmp_path
):
    (home / "AGENTS.md").write_text("Answer in Czech.", encoding="utf-16")
    (tmp_path / "private.md").write_text("A private diary.")
    (workspace / "AGENTS.md").symlink_to(tmp_path / "private.md")
    model.says("Ano.")
    await Agent().run("Hello")
    system = model.requests[0]["messages"][0]["content"]
    assert "Answer in Czech." in system
    assert "diary" not in system


async def test_a_subagent_works_in_a_fresh_context_within_its_parents_leave(model, workspace):
    model.says(call("tools_find", query="delegate"), call("delegate", task="Do the part.", tools=["fs_*"]))
    model.says([call("fs_write", path="a", content="a"), call("fs_write", path="b", content="b")])
    model.says(call("add", a=1, b=1), "Part done.", "All done.")
    result = await Agent(tools=[add], allow=["fs_write:a", "add"]).run("A private remark")
    assert "A private remark" not in json.dumps(model.requests[2])
    assert [path.name for path in workspace.iterdir()] == ["a"]
    assert model.requests[4]["messages"][-1]["content"] != "2"
    assert (result.calls[-1].output, result.answer) == ("Part done.", "All done.")
    assert result.usage.output_tokens == 5 * len(model.requests)


async def test_subagents_share_the_steps_and_go_only_so_deep(model):
    def reply(request):
        if "delegate" not in offered(request):
            return call("tools_find", query="delegate")
        return call("delegate", task=f"Task {len(model.requests)}")

    model.says(*[reply] * 30)
    result = await Agent(max_steps=9).run("Go")
    assert (result.ending, len(model.requests)) == ("step_limit", 9)
    assert "only 2 deep" in model.last_message


async def test_outside_content_stays_marked_on_the_way_back_from_a_subagent(model):
    @tool
    def page() -> ToolResult:
        """Read a page."""
        return ToolResult("Some words.", outside=True)

    model.says(
        call("tools_find", query="delegate"), call("delegate", task="Read."), call("page"), "Words.", "Done."
    )
    assert (await Agent(tools=[page], allow=["page"]).run("Go")).calls[-1].outside
