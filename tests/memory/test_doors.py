import json
from pathlib import Path

import pytest

from memagen.catalog.context import Context
from memagen.core.errors import UsageError
from memagen.core.messages import Call
from memagen.safety.calls import Caller


async def call(life, tool, /, *, workspace=None, rules=("*",), exposed=False, **arguments):
    caller = Caller("tools", workspace or life.runtime.home.parent, rules=rules)
    if exposed:
        caller.exposure.took_in("a page")
    dispatcher = life.runtime.dispatcher
    return await dispatcher.dispatch(Call("id", tool, arguments), Context(caller, dispatcher))


async def test_a_model_remembers_searches_and_sees_a_history(life):
    for city in ("Porto", "Oslo"):
        await call(life, "memory_remember", text=f"The user lives in {city}.")
    found = await call(life, "memory_search", rules=(), query="where do I live")
    assert ("Oslo" in found.output, "Porto" in found.output, found.outside) == (True, False, False)
    first, second = (await call(life, "memory_history", rules=(), subject="me")).output.splitlines()
    assert "ended 2026-06-15" in first
    assert "Oslo" in second
    assert "Oslo" in (await call(life, "memory_connections", rules=(), start="me")).output


async def test_changing_memory_needs_a_grant(life):
    assert (await call(life, "memory_remember", rules=(), text="x")).status == "denied"
    assert (await call(life, "memory_forget", rules=(), id=life.memory.note("x"))).status == "denied"


async def test_what_an_exposed_session_remembers_is_outside_content(life):
    await call(life, "memory_remember", exposed=True, subject="me", relation="bank", value="Shady")
    assert (await call(life, "memory_search", query="bank")).outside
    assert life.say("Which is my bank?") == ""


async def test_a_tool_reaches_no_other_workspace(life, workspace):
    await call(life, "memory_remember", workspace=workspace, subject="server", relation="is", value="falcon")
    key = life.memory.facts("server")[0].id
    for tool, arguments in (
        ("search", {"query": "server"}),
        ("history", {"subject": "server"}),
        ("connections", {"start": "server"}),
        ("forget", {"id": key}),
    ):
        assert "falcon" not in (await call(life, f"memory_{tool}", **arguments)).output
    assert life.memory.facts("server")


async def test_a_new_goal_is_shown_how_a_like_one_ended(life):
    await call(life, "memory_goal", text="Migrate the database")
    await call(life, "memory_goal", id=life.memory.cognition.goals()[0].key, status="failed", text="no disk")
    assert "(no disk)" in (await call(life, "memory_goal", text="Migrate the database again")).output


async def test_goals_are_found_by_that_word_and_the_calls_that_set_them_are_not(life):
    await call(life, "memory_goal", text="Learn Welsh", workspace=Path("/one"))
    life.say("Set it", calls=[life.call("memory_goal")])
    assert [hit.text for hit in life.memory.search("my goals")] == ["Learn Welsh"]
    assert 'open goal: "Learn Welsh"' in life.say("What are my goals?")


def test_the_list_holds_what_stands(life, memagen):
    life.say("I live in Porto. I prefer tabs.")
    life.say("I moved to Oslo.")
    assert [row["text"] for row in memagen.json("memory", "list")] == ["I moved to Oslo", "I prefer tabs"]
    assert [node.text for node in life.memory.known(["preference"])] == ["I prefer tabs"]
    with pytest.raises(UsageError, match="goal"):
        life.memory.known(["gaol"])


def test_a_vault_value_is_not_remembered(life):
    life.runtime.vault.set("door", "open-sesame-4417")
    life.memory.tell("The password is open-sesame-4417")
    life.memory.remember("door", "opens with", "open-sesame-4417")
    assert not life.on_disk("sesame")


def test_a_run_is_told_what_an_earlier_one_said_until_it_is_forgotten(memagen, model, home):
    model.says("Fine.", "Fine.", "Orange.")
    memagen("run", "My favourite colour is teal.")
    memagen("run", "Actually, my favourite colour is orange.")
    memagen("run", "What is my favourite colour?")
    sent = json.dumps(model.requests[-1]["messages"])
    assert "orange" in sent
    assert "teal" not in sent
    assert "Add --yes" in memagen("memory", "forget", "orange", status=2).stderr
    memagen("memory", "forget", "orange", "--yes")
    assert not any(b"orange" in file.read_bytes().lower() for file in home.glob("memagen.db*"))


def test_the_commands_carry_a_history_to_another_device(memagen, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        '{"subject": "Ada", "relation": "lives in", "value": "Oslo", "at": "2024-05-01"}'
    )
    memagen("memory", "import", tmp_path / "in.jsonl")
    memagen("memory", "add", "Ada", "lives in", "Porto", "--at", "2020-01-01")
    (tmp_path / "all.jsonl").write_text(memagen("memory", "export").stdout)
    other = {"MEMAGEN_HOME": str(tmp_path / "other"), "MEMAGEN_DATABASE_URL": ""}
    assert memagen.json("memory", "merge", tmp_path / "all.jsonl", env=other)["added"] == 2
    assert [fact["value"] for fact in memagen.json("memory", "history", "ada", env=other)] == [
        "Porto",
        "Oslo",
    ]
    assert (
        memagen.json("memory", "search", "Ada", "--as-of", "2021", env=other)[0]["text"]
        == "Ada lives in Porto"
    )


def test_adding_what_a_tombstone_keeps_out_is_an_error(memagen):
    fact = ("memory", "add", "Ada", "lives in", "Porto", "--at", "2020-01-01")
    memagen("memory", "forget", memagen.json(*fact)["id"])
    assert "another --at" in memagen(*fact, status=2).stderr


def test_lite_mode_has_no_memory(memagen):
    lite = {"MEMAGEN_LITE_MODE": "1"}
    assert "Lite mode" in memagen("memory", "search", "x", env=lite, status=2).stderr
    assert not [tool for tool in memagen.json("tools", "list", env=lite) if "memory" in tool["name"]]
