import json

import pytest

from memagen import Agent
from memagen.core.tokens import estimate
from memagen.models.text_mode import overhead_tokens
from tests.support.scripted import call


@pytest.fixture(autouse=True)
def in_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace)


async def test_in_text_mode_only_the_last_message_depends_on_the_workspace(model, workspace):
    model.refuses_tools = True
    model.says("Hi.", "Hi.")
    await Agent().run("Hello")
    (workspace / "plan.txt").write_text("x")
    await Agent().run("Hello")
    empty, filled = (request["messages"] for request in model.requests)
    assert empty[:-1] == filled[:-1]
    assert filled[-1]["content"] == "Workspace files:\nplan.txt\n\nHello"


@pytest.mark.parametrize(
    ("refuses_tools", "window", "tokens"), [(False, None, 800), (True, 4_096, 800), (True, None, 1_300)]
)
async def test_the_first_request_is_small(model, workspace, refuses_tools, window, tokens):
    for number in range(10):
        (workspace / f"notes-{number}.txt").write_text("x")
    model.refuses_tools = refuses_tools
    model.says("Hi.")
    await Agent(context_window=window).run("Hello")
    assert len(json.dumps(model.requests[0])) / 4 <= tokens


@pytest.mark.parametrize("window", [4_096, 8_192])
async def test_the_room_kept_for_text_mode_is_what_it_takes(model, window):
    for model.refuses_tools in (False, True):
        model.says("Hi.")
        await Agent(context_window=window).run("Hello")
    added = estimate(model.requests[-1]) - estimate(model.requests[0])
    assert overhead_tokens(window) - 150 < added < overhead_tokens(window)


async def test_an_alias_resolves_although_only_the_tool_can_mend_its_arguments(model):
    model.says(call("shell", command=["echo", "a b"]), "Done.")
    [made] = (await Agent(allow=["shell_execute"]).run("Go")).calls
    assert (made.tool, made.output) == ("shell_execute", "a b\n")


@pytest.mark.parametrize("refuses_tools", [False, True])
async def test_only_a_failure_in_text_mode_is_followed_by_a_request_to_correct_it(model, refuses_tools):
    model.refuses_tools = refuses_tools
    model.says(call("fs_read", path="."), call("fs_read", path="absent"), "No.")
    await Agent().run("Read")
    asked = ["corrected tool call" in request["messages"][-1]["content"] for request in model.requests]
    assert asked == [False, False, refuses_tools]
