import json
import re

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
    ("refuses_tools", "window", "tokens"), [(False, None, 800), (True, 4_096, 800), (True, None, 800)]
)
async def test_the_first_request_is_small(model, workspace, refuses_tools, window, tokens):
    for number in range(10):
        (workspace / f"notes-{number}.txt").write_text("x")
    model.refuses_tools = refuses_tools
    model.says("Hi.")
    await Agent(context_window=window).run("Hello")
    assert len(json.dumps(model.requests[0])) / 4 <= tokens


@pytest.mark.parametrize("window", [4_096, 8_192])
async def test_the_room_kept_for_text_mode_is_what_it_takes(model, workspace, monkeypatch, window):
    monkeypatch.setenv("MEMAGEN_LITE_MODE", "1")
    (workspace / "config.py").write_text("x = 0")
    for model.refuses_tools in (False, True):
        model.says("Hi.")
        await Agent(context_window=window).run("Set x to 1 in the config, then run it.")
    added = estimate(model.requests[-1]) - estimate(model.requests[0])
    assert overhead_tokens(window) // 2 < added < overhead_tokens(window)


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


@pytest.mark.parametrize(
    ("prompt", "tools"),
    [
        ("Who wrote Dracula?", []),
        ("What does the plan say?", ["fs_read"]),
        ("Save Hello in greeting.txt.", ["fs_write"]),
        ("Replace x with y in plan.txt.", ["fs_read", "fs_edit"]),
        ("In plan.txt change x to y.", ["fs_read", "fs_edit"]),
        ("Copy the date in plan.txt to date.txt.", ["fs_read", "fs_write"]),
        ("Run make.", ["shell_execute"]),
        ("Write hello.sh, then run it.", ["fs_write", "shell_execute"]),
        ("Run cat plan.txt and save that in copy.txt.", ["shell_execute", "fs_write"]),
    ],
)
async def test_the_last_example_takes_the_steps_that_the_request_needs(model, workspace, prompt, tools):
    (workspace / "plan.txt").write_text("x")
    model.refuses_tools = True
    model.says("Hi.")
    await Agent().run(prompt)
    *shown, _ = (message["content"] for message in model.requests[-1]["messages"])
    last = "".join(shown).rpartition("Workspace files:")[2]
    assert re.findall(r'<tool_call>{"name":"(\w+)"', last) == tools


@pytest.mark.parametrize(
    ("text", "old", "new", "left"),
    [
        ("side = 5\n", "side  = 5", "side  = 9  # wide", "side = 9  # wide\n"),
        ("a  = 1\na = 1\n", "a  = 1", "a  = 2", "a  = 2\na = 1\n"),
        ("a = 1\na = 1\n", "a  = 1", "a  = 2", "a = 1\na = 1\n"),
        ("if a:\n b\n", "if a:\n    b", "pass", "if a:\n b\n"),
    ],
)
async def test_a_doubled_space_in_an_edit_is_mended_only_where_that_is_clear(
    model, workspace, text, old, new, left
):
    (workspace / "a.py").write_text(text)
    model.says(call("fs_read", path="a.py"), call("fs_edit", path="a.py", old=old, new=new), "Done.")
    await Agent(allow=["fs_edit"]).run("Go")
    assert (workspace / "a.py").read_text() == left
