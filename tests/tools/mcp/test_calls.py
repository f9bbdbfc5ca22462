"""A server's tools work, and go on working whatever the server does."""

import asyncio
import base64
import json
import os
import sys
from pathlib import Path

import pytest

from memagen.tools.mcp.definition import LONGEST_MESSAGE, Definition
from tests.support.waiting import is_running, until

NEW_SERVER = (sys.executable, str(Path(__file__).with_name("new_server.py")))
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n....").decode()


async def eventually(condition):
    await asyncio.to_thread(until, condition)


def with_a_person(call, values, seconds=0):
    """Like `call`, with someone there who answers each question with these values."""

    class Person(type(call)):
        async def __call__(self, tool, **arguments):
            self.answer = self.reply
            return await super().__call__(tool, **arguments)

        async def reply(self, question):
            self.asked.append(question)
            await asyncio.sleep(seconds)
            return values

    return Person(call.runtime, call.workspace)


async def test_a_server_starts_at_its_first_call_and_stays(odd, call, runtime):
    await odd.add()
    assert runtime.catalog.get("echo").source.origin == "odd"
    assert len(odd.received("initialize")) == 1
    first, second = await asyncio.gather(call("pid"), call("pid"))
    assert first.output == second.output == (await call("pid")).output
    assert first.outside
    assert len(odd.received("initialize")) == 2


async def test_the_catalog_changes_only_when_a_list_does(odd, call, runtime):
    await odd.add()
    entries = runtime.catalog.entries
    await call("echo")
    runtime.catalog.refresh()
    assert runtime.catalog.entries is entries


async def test_arguments_arrive_as_they_were_written(odd, call):
    await odd.add()
    arguments = {"empty": None, "text": "é\n\u2028😀", "deep": {"a": [None, 1.5]}}
    assert json.loads((await call("echo", **arguments)).output)["arguments"] == arguments


async def test_an_exit_at_the_start_is_reported_with_its_last_words(servers):
    servers.add(Definition("bad", command=("sh", "-c", "echo no database >&2; exit 4"), start_timeout=600))
    (status,) = await servers.refresh(["bad"])
    assert status.status == "failed"
    assert "status 4" in status.problem and "no database" in status.problem


async def test_a_server_that_never_answers_meets_a_deadline(odd):
    odd.plan(mute=True)
    assert "did not answer within 0.3 s" in (await odd.add(start_timeout=0.3)).problem


async def test_a_server_that_exits_when_asked_for_its_revision_is_started_the_old_way(odd, call):
    odd.plan(strict=True, revision="2024-11-05")
    assert (await odd.add()).status == "ok"
    await call("echo")
    assert len(odd.received("server/discover")) == 1


async def test_a_silent_call_is_cancelled_and_the_server_lives_on(odd, call):
    await odd.add(timeout=1)
    pid = (await call("pid")).output
    assert "within 1 s" in (await call("hang", "error")).output
    assert (await call("pid")).output == pid
    assert len(odd.received("notifications/cancelled")) == 1


async def test_progress_keeps_a_long_call_alive(odd, call):
    await odd.add(timeout=1)
    assert (await call("slowly")).output == "done"


async def test_progress_does_not_keep_a_call_alive_for_ever(odd, call, monkeypatch):
    monkeypatch.setattr("memagen.tools.mcp.waiting._MOST_DEADLINES", 0)
    await odd.add(timeout=1)
    assert "was cancelled" in (await call("slowly", "error")).output


async def test_cancelling_a_call_cancels_only_that_request(odd, call):
    await odd.add()
    pid = (await call("pid")).output
    hanging = asyncio.create_task(call("hang"))
    await eventually(lambda: len(odd.received("tools/call")) == 2)
    hanging.cancel()
    await asyncio.wait([hanging])
    assert (await call("pid")).output == pid
    (cancelled,) = odd.received("notifications/cancelled")
    assert cancelled["params"]["requestId"] == odd.received("tools/call")[1]["id"]


async def test_after_a_crash_the_call_is_not_repeated_and_the_next_ones_work(odd, call, servers):
    await odd.add()
    output = (await call("crash", "error")).output
    assert "status 1" in output and "out of cheese" in output
    assert (await call("pid")).output == (await call("pid")).output
    assert [each["params"]["name"] for each in odd.received("tools/call")] == ["crash", "pid", "pid"]
    assert servers.status("odd").status == "ok"


async def test_a_server_that_died_while_idle_is_started_again(odd, call):
    await odd.add()
    pid = (await call("pid")).output
    os.kill(int(pid), 9)
    await asyncio.sleep(1)
    assert (await call("pid")).output != pid


@pytest.mark.parametrize("banner", ["Odd server 1.0\n", "no line end ", "\ufeff"])
async def test_banners_and_a_flood_of_logging_do_no_harm(odd, call, banner):
    odd.plan(banner=banner)
    await odd.add(start_timeout=9)
    assert (await call("noisy")).output == "done"


async def test_a_long_line_is_read_and_one_beyond_the_cap_is_an_error(odd, call):
    await odd.add()
    assert (await call("big", size=200_000)).output == "x" * 200_000 + "END"
    assert "more than 32 MiB" in (await call("big", "error", size=LONGEST_MESSAGE)).output
    await call("echo")


async def test_env_lies_over_a_base_without_the_persons_keys(odd, call, runtime, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    monkeypatch.setenv("CHOSEN", "{{secret:door}}")
    runtime.vault.set("door", "open sesame")
    await odd.add(env={"A": "{{secret:door}}", "B": "{{env:CHOSEN}}", "C": "{{env:NOT_SET:-c}}"})
    env = json.loads((await call("env")).output)["env"]
    assert [env[key] for key in "ABC"] == ["[vault-masked:door]", "{{secret:door}}", "c"]
    assert env["PATH"] == os.environ["PATH"]
    assert not {"OPENAI_API_KEY", "MEMAGEN_HOME"} & env.keys()


async def test_a_variable_of_any_name_arrives_and_path_may_extend_itself(odd, call):
    await odd.add(env={"spring.main-mode": "off", "PATH": "/opt/a:${PATH}"})
    env = json.loads((await call("env")).output)["env"]
    assert (env["spring.main-mode"], env["PATH"]) == ("off", f"/opt/a:{os.environ['PATH']}")


async def test_a_file_that_is_no_program_is_named(servers, tmp_path):
    (program := tmp_path / "notes").write_bytes(b"\1\2")
    program.chmod(0o755)
    servers.add(Definition("notes", command=(str(program),)))
    assert f"Cannot run {program}" in (await servers.refresh(["notes"]))[0].problem


@pytest.mark.parametrize(
    "about",
    [
        {},
        {"serverInfo": {"name": "odd"}, "capabilities": {"tools": True}},
        {"capabilities": {"resources": {}}},
    ],
)
async def test_a_careless_greeting_or_silence_on_resources_costs_no_tool(odd, call, monkeypatch, about):
    monkeypatch.setattr("memagen.tools.mcp.paging._SECONDS_TO_LOOK", 0.1)
    odd.plan(about=about, mute_on_resources=True, page=5, numbered=True)
    await odd.add()
    assert "relist" in (await call("relist")).output


@pytest.mark.parametrize("form", ["[{}]\n", "{}"])
async def test_an_answer_may_come_in_a_batch_or_end_the_output_without_a_line_end(odd, call, form):
    await odd.add()
    answer = '{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "hello"}]}}'
    assert (await call("spell", line=form.format(answer))).output == "hello"


async def test_a_server_that_never_started_is_named_and_tried_again(odd, runtime, monkeypatch, caplog):
    monkeypatch.setattr("memagen.tools.mcp.sources._SECONDS_BEFORE_RETRY", 0)
    assert (await odd.add(env={"A": "{{secret:door}}"})).status == "failed"
    runtime.vault.set("door", "open sesame")
    assert runtime.catalog.get("echo") is None
    assert "memagen mcp refresh odd" in caplog.text
    async with asyncio.timeout(60):
        while runtime.catalog.get("echo") is None:
            await asyncio.sleep(0.02)
            runtime.catalog.refresh()


async def test_a_missing_variable_or_secret_is_named(odd):
    assert "NOT_SET" in (await odd.add("one", env={"A": "{{env:NOT_SET}}"})).problem
    assert "vault set door" in (await odd.add("two", env={"A": "{{secret:door}}"})).problem


@pytest.mark.parametrize(
    ("result", "output"),
    [
        ({"content": [], "structuredContent": {"n": 1}}, '{"n": 1}'),
        ({"content": [{"type": "text", "text": '{"n":1}'}], "structuredContent": {"n": 1}}, '{"n":1}'),
        ({"content": [{"type": "text", "text": "One"}], "structuredContent": {"n": 1}}, 'One\n{"n": 1}'),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "inside"}}]}, "inside"),
        ({"content": [{"type": "resource_link", "uri": "a:b", "name": "B"}]}, "[Resource a:b] B"),
        ({"content": [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}]}, "[3 bytes, audio/wav,"),
        ({"content": [{"type": "novel"}, {"type": "text", "text": "kept"}]}, '{"type": "novel"}\nkept'),
        ({}, "(The server's answer is empty.)"),
    ],
)
async def test_each_kind_of_result_is_readable(odd, call, result, output):
    await odd.add()
    read = (await call("raw", result=result)).output
    assert read.removesuffix(" which cannot be shown]") == output


async def test_an_image_reaches_the_model(odd, call):
    await odd.add()
    result = await call("raw", result={"content": [{"type": "image", "data": PNG, "mimeType": "image/png"}]})
    assert [(image.media_type, image.base64) for image in result.images] == [("image/png", PNG)]


async def test_both_kinds_of_error_are_failed_results(odd, call):
    odd.plan(tools=[{"name": "raw"}, {"name": "refuse"}])
    await odd.add()
    failure = {"isError": True, "content": [{"type": "text", "text": "No luck"}]}
    assert (await call("raw", "error", result=failure)).output == "No luck"
    refused = await call("refuse", "error")
    assert "No such thing here" in refused.output and refused.outside


async def test_a_question_goes_to_the_person_whose_time_does_not_count(odd, call):
    await odd.add(timeout=1)
    person = with_a_person(call, {"colour": "teal"}, seconds=1.3)
    assert json.loads((await person("ask")).output) == {"action": "accept", "content": {"colour": "teal"}}
    assert [(each.asker, each.message) for each in person.asked] == [("odd", "Which?")]
    assert "decline" in (await with_a_person(call, None)("ask")).output
    assert "nobody could be asked" in (await call("ask")).output


@pytest.mark.slow
async def test_the_newest_revision_has_calls_questions_resources_and_list_changes(servers, call, runtime):
    servers.add(Definition("new", command=NEW_SERVER))
    await servers.refresh(["new"])
    assert (await call("add", a=2, b=3)).output == "5"
    assert (await with_a_person(call, {"colour": "teal"})("ask")).output == "teal"
    assert (await call("new_read_resource")).output == "note://today The note of the day"
    assert (await call("new_read_resource", uri="note://today")).output == "Water the plants."
    await call("grow")
    await eventually(lambda: servers.status("new").tools == 5)
    assert (await call("sprout")).output == "new here"


@pytest.mark.slow
async def test_closing_ends_a_server_that_will_not_leave(odd, call, runtime):
    await odd.add()
    odd.plan(stubborn=True)
    pid = int((await call("pid")).output)
    await eventually((odd.folder / "grandchild").exists)
    await runtime.closing.aclose()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert not is_running(odd.folder / "grandchild")


@pytest.mark.slow
async def test_no_process_outlives_a_killed_memagen(odd, memagen):
    await odd.add()
    odd.plan(stubborn=True)
    with memagen.start("tools", "call", "hang", "--yes") as process:
        until(lambda: odd.received("tools/call") and (odd.folder / "grandchild").exists())
        process.kill()
    until(lambda: not is_running(odd.folder / "grandchild"))
    assert not ((odd.folder / "child").exists() and is_running(odd.folder / "child"))
