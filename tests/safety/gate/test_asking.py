"""When the person is asked, what they see, and what an answer remembers."""

import asyncio

import pytest

from memagen.safety.calls import Attempt, Need
from memagen.safety.rules import Rule


async def test_reading_the_workspace_and_searching_for_tools_ask_nothing(desk):
    (desk.workspace / "notes.txt").write_text("hello")
    assert await desk.runs("fs_read", path="notes.txt")
    assert await desk.runs("tools_find", query="move a file")


async def test_a_secret_like_file_is_asked_about_and_remembered_alone(desk):
    for name in (".env", "server.key"):
        (desk.workspace / name).write_text("A=1")
    person = desk.person("session")
    for name in (".env", ".env", "server.key"):
        assert await desk.runs("fs_read", path=name)
    assert [request.targets for request in person.asked] == [(".env",), ("server.key",)]


async def test_the_prompt_shows_the_diff_and_the_rule_that_it_would_store(desk):
    (desk.workspace / "a.txt").write_text("old\n")
    person = desk.person("once")
    assert await desk.writes("a.txt", "new\n")
    (request,) = person.asked
    assert "-old\n+new" in request.preview
    assert request.rule == "all writes in this workspace"
    assert not desk.runtime.grants.all()


@pytest.mark.parametrize(("answer", "in_another_session"), [("session", False), ("always", True)])
async def test_a_remembered_answer_covers_every_writing_tool_after_a_restart(
    desk, answer, in_another_session
):
    desk.person(answer)
    assert await desk.writes("a.txt", "one")
    desk.restart()
    assert await desk.runs("fs_edit", path="a.txt", old="one", new="two")
    assert await desk.writes("deep/b.txt")
    desk.be(session="another")
    assert await desk.writes() == in_another_session


async def test_always_is_bound_to_the_workspace(desk, tmp_path):
    desk.person("always")
    assert await desk.writes()
    desk.be(workspace=tmp_path, approver=None)
    assert not await desk.writes()


async def test_no_gives_the_model_the_note(desk):
    desk.person("no", "Use b.txt.")
    result = await desk.call("fs_write", path="a.txt", content="x")
    assert (result.status, result.output) == ("denied", "fs_write was denied. The person said no. Use b.txt.")
    assert not (desk.workspace / "a.txt").exists()


async def test_parallel_calls_ask_one_at_a_time_and_share_the_answer(desk):
    person = desk.person("session")
    assert all(await asyncio.gather(*(desk.writes(f"{number}.txt") for number in range(5))))
    assert len(person.asked) == 1
    assert [row.grant for row in desk.calls()] == [desk.runtime.grants.all()[0].id] * 5


async def test_an_approver_that_never_answers_does_not_hold_up_another(desk):
    asked = asyncio.Event()

    async def never(request):
        asked.set()
        await asyncio.Future()

    desk.person("once").decide = never
    stuck = asyncio.create_task(desk.writes("a.txt"))
    await asked.wait()
    desk.person("once")
    assert await desk.writes("b.txt")
    stuck.cancel()
    await asyncio.wait([stuck])


async def test_a_confirmation_is_never_remembered(desk):
    desk.add("delete_note", server="notes")
    person = desk.person("always")
    assert await desk.runs("delete_note") and await desk.runs("delete_note")
    assert [request.rule for request in person.asked] == ["", ""]
    assert not desk.runtime.grants.all()


async def test_a_remembered_tool_does_not_pass_to_a_newcomer_with_its_name(desk):
    desk.add("lookup", server="first")
    desk.person("always")
    assert await desk.runs("lookup")
    desk.be(approver=None)
    assert await desk.runs("lookup")
    desk.sources.pop()
    desk.add("lookup", server="second")
    assert not await desk.runs("lookup")


async def test_nobody_is_asked_about_what_is_forbidden_and_yes_does_not_pass_it(desk):
    person = desk.person("once")
    desk.allow("*")
    for path in ("../beside.txt", ".git/hooks/pre-commit", str(desk.runtime.home / "config.toml")):
        assert not await desk.runs("fs_write", path=path, content="x", confirmed=True)
    assert not person.asked


async def test_a_stop_while_the_question_is_open_still_stops_the_call(desk):
    desk.person("once").meanwhile = (desk.runtime.home / "STOP").touch
    result = await desk.call("fs_write", path="a.txt", content="x")
    assert result.status == "denied" and "memagen start" in result.output


async def test_an_interrupted_question_is_audited_as_a_denial(desk):
    person = desk.person("once")
    calling = asyncio.create_task(desk.writes())

    def interrupt():
        raise asyncio.CancelledError

    person.meanwhile = interrupt
    await asyncio.wait([calling])
    assert [row.decision for row in desk.calls()] == ["denied"]


async def test_each_call_has_one_row_with_its_outcome_and_no_content(desk):
    await desk.writes(content="private words")
    desk.allow("*")
    await desk.writes(content="private words")
    await desk.call("fs_read", path="absent.txt")
    await desk.shell("cat > b.txt <<EOF\nprivate words\nEOF")
    rows = desk.calls()
    assert [(row.decision, row.outcome) for row in rows[1:3]] == [("allowed", "ok"), ("allowed", "error")]
    assert len(rows) == 4 and rows[0].decision == "denied"
    assert "private words" not in repr(desk.runtime.audit.records())


async def test_the_audit_names_every_command_of_a_script(desk):
    await desk.shell("ls\ncat > b.txt <<EOF\nprivate words\nEOF\ntouch c.txt")
    assert desk.calls()[0].target == "ls; cat > b.txt <<EOF; touch c.txt"


@pytest.mark.sqlite
async def test_if_the_audit_write_fails_nothing_runs_and_no_use_is_spent(desk):
    grant = desk.runtime.grants.add(Rule("fs_write"), uses=1)
    with desk.runtime.store.write() as connection:
        connection.exec_driver_sql("CREATE TRIGGER broken BEFORE INSERT ON audit BEGIN SELECT absent(); END")
    result = await desk.call("fs_write", path="a.txt", content="")
    assert result.status == "denied" and "audit_logging" in result.output
    assert not (desk.workspace / "a.txt").exists()
    assert desk.runtime.grants.get(grant.id).uses_left == 1


async def test_a_subagent_has_its_parents_rules_and_only_its_own_tools(desk):
    desk.allow("fs_write:*.txt", "reach")
    desk.be(session="child", parent=desk.caller, only=("fs_*",), rules=("*",))
    assert await desk.writes("a.txt")
    assert not await desk.writes("a.py")
    assert not await desk.runs("reach", url="https://example.org/")


async def test_foreseeing_spends_nothing_and_records_nothing(desk):
    attempt = Attempt("job", "python/python/job", "python", "write", {}, (Need("tool_call", "job"),), str)
    gate = desk.runtime.gate
    assert "--allow job" in gate.foresee(attempt, desk.caller)
    desk.runtime.grants.add(Rule("job"), uses=1)
    assert [gate.foresee(attempt, desk.caller) for _ in range(2)] == [None, None]
    assert not desk.calls()


async def test_an_approval_in_the_inbox_covers_one_identical_call(desk):
    desk.be(background=True)
    first, again = [await desk.call("fs_write", path="a.txt", content="text") for _ in range(2)]
    key = first.details["request"]
    assert key in first.output and again.details["request"] == key
    desk.runtime.inbox.answer(key, approve=True)
    assert not await desk.writes("a.txt", "other text")
    assert [await desk.writes("a.txt", "text") for _ in range(2)] == [True, False]


async def test_a_denial_in_the_inbox_reaches_the_model_and_can_take_back_an_approval(desk):
    desk.be(inbox=True)
    key = (await desk.call("fs_write", path="a.txt", content="text")).details["request"]
    desk.runtime.inbox.answer(key, approve=True)
    desk.runtime.inbox.answer(key, approve=False, note="Not today.")
    assert "Not today." in (await desk.call("fs_write", path="a.txt", content="text")).output


async def test_what_is_forbidden_does_not_wait_in_the_inbox(desk):
    desk.be(inbox=True)
    assert not await desk.writes("../beside.txt")
    assert not desk.runtime.inbox.all()
