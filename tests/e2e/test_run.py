import json
import os
import signal

import pytest

from tests.support.scripted import Failure, call
from tests.support.waiting import is_running, until


def statuses(result):
    return [(each["tool"], each["status"]) for each in result["calls"]]


def test_a_task_reads_a_file_and_answers(memagen, model, workspace):
    (workspace / "notes.txt").write_text("The code is 4711.\n")
    model.says(call("fs_read", path="notes.txt"), "It is 4711.")
    result = memagen.json("run", "What is the code?")
    assert result["answer"] == "It is 4711."
    assert result["calls"] == [{"tool": "fs_read", "arguments": {"path": "notes.txt"}, "status": "ok"}]
    assert result["usage"]["output_tokens"] == 10
    assert model.last_message == "The code is 4711.\n"


def test_only_the_answer_goes_to_standard_output_and_it_stays_text(memagen, model):
    model.says(call("fs_read", path="."), "\nPlain \x1b[2Jtext.\n")
    done = memagen("run", stdin="Look around.")
    assert done.stdout == "Plain \\x1b[2Jtext.\n"
    assert "fs_read" in done.stderr


def test_a_write_is_denied_with_nobody_to_ask_and_the_answer_is_still_printed(memagen, model, workspace):
    model.says(call("fs_write", path="a.txt", content="a"), "I may not.")
    done = memagen("run", "Write it.", status=3)
    assert done.stdout == "I may not.\n"
    assert "--allow" in done.stderr
    assert not (workspace / "a.txt").exists()


def test_an_endpoint_that_refuses_tools_gets_them_in_the_prompt(memagen, model, workspace):
    model.refuses_tools = True
    model.says(
        '<tool_call>{"name": "write_file", "arguments": {"file_path": "a", "content": "b"}}</tool_call>',
        "Ok.",
    )
    assert statuses(memagen.json("run", "Write it.", "--allow", "fs_write")) == [("fs_write", "ok")]
    assert (workspace / "a").read_text() == "b"
    assert model.requests[-1]["messages"][-1]["role"] == "user"


def test_the_first_request_is_small_even_in_a_large_workspace(memagen, model, workspace):
    for number in range(300):
        (workspace / f"a rather long file name, number {number}.txt").touch()
    model.says("Hello.")
    memagen("run", "Hello")
    assert "a rather long file name" in model.requests[0]["messages"][0]["content"]
    assert len(json.dumps(model.requests[0])) / 4 <= 800


def test_the_prefix_is_stable_across_steps_and_processes(memagen, model, workspace):
    model.says(call("fs_write", path="new.txt", content="x"), "One.", "Two.")
    first = memagen.json("run", "First", "--allow", "fs_write")
    assert memagen.json("run", "Second", "--continue")["session"] == first["session"]
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_steps_are_limited(memagen, model):
    model.says(*(call("fs_read", path=f"{number}") for number in range(5)))
    result = memagen.json("run", "Go", "--max-steps", 3, status=1)
    assert (len(model.requests), result["ending"]) == (3, "step_limit")


def start_a_long_command(memagen, model, workspace):
    model.says(
        call("shell_execute", command="echo ran >> runs; (while :; do echo >> beat; sleep 0.05; done) & wait")
    )
    # As a script's background job is started.
    before = signal.signal(signal.SIGINT, signal.SIG_IGN), signal.signal(signal.SIGHUP, signal.SIG_DFL)
    process = memagen.start("run", "Wait.", "--allow", "shell_execute")
    signal.signal(signal.SIGINT, before[0])
    signal.signal(signal.SIGHUP, before[1])
    until((workspace / "beat").exists)
    return process


@pytest.mark.parametrize(
    ("sent", "status", "told"),
    [
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, 130, "interrupted"),
        (signal.SIGHUP, 130, "interrupted"),
        (signal.SIGKILL, -9, "Outcome unknown"),
    ],
)
def test_a_stopped_run_ends_its_command_and_can_be_continued(memagen, model, workspace, sent, status, told):
    with start_a_long_command(memagen, model, workspace) as process:
        os.kill(process.pid, sent)
        assert process.wait() == status
    until(lambda: not is_running(workspace / "beat"))

    model.says("Going on.")
    memagen("run", "Go on.", "--continue", "--allow", "shell_execute")
    *_, asked, result, message = model.requests[-1]["messages"]
    assert result["tool_call_id"] == asked["tool_calls"][0]["id"]
    assert told in result["content"]
    assert message["content"] == "Go on."
    assert (workspace / "runs").read_text() == "ran\n"


def test_sessions_are_listed_shown_exported_and_erased(memagen, model, home):
    model.says("A lighthouse keeper.")
    session = memagen.json("run", "Who is Ottoline?")["session"]
    assert [(row["id"], row["title"]) for row in memagen.json("sessions", "list")] == [
        (session, "Who is Ottoline?")
    ]
    assert "A lighthouse keeper." in memagen("sessions", "show", session[:6]).stdout
    assert "UserSaid" in [event["type"] for event in memagen.json("sessions", "export", session)["events"]]

    memagen("sessions", "delete", session)
    assert memagen.json("sessions", "list") == []
    assert not [path for path in home.iterdir() if path.is_file() and b"Ottoline" in path.read_bytes()]
    assert "no session" in memagen("run", "Hi", "--session", session, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["run", " "], "empty"),
        (["run", "Hi", "--continue"], "no session"),
        (["run", "Hi", "--workspace", "nowhere"], "not a folder"),
        (["run", "Hi", "--allow", ""], "rule"),
        (["run", "Hi", "--image", "absent.png"], "absent.png"),
        (["run", "word " * 5_000, "--context-window", 4_096], "window"),
        (["tools", "show", "fs_raed"], "fs_read"),
        (["tools", "call", "fs_read", "{path"], "not valid JSON"),
        (["rnu"], "run"),
        ([], "needs a terminal"),
    ],
)
def test_wrong_usage_names_its_cause_and_calls_no_model(memagen, model, arguments, named):
    assert named in memagen(*arguments, status=2).stderr
    assert not model.requests


def test_a_failed_model_call_loses_nothing(memagen, model):
    model.says(Failure(401, "bad key"), "Now it works.")
    assert "key" in memagen("run", "Remember the milk.", status=1).stderr
    memagen("run", "Again.", "--continue")
    assert "Remember the milk." in json.dumps(model.requests[-1])


def test_a_failed_run_still_reports_its_session_and_calls(memagen, model):
    model.says(call("fs_read", path="."), Failure(401, "bad key"))
    result = memagen.json("run", "Look.", status=1)
    assert (result["ending"], statuses(result)) == ("failed", [("fs_read", "ok")])
    assert "bad key" in result["reason"]


def test_a_subagents_refused_call_sets_the_exit_status(memagen, model):
    model.says(call("tools_find", query="delegate"), call("delegate", task="Write."))
    model.says(call("fs_write", path="a", content="a"), "I may not.", "It may not.")
    assert memagen.json("run", "Go.", status=3)["answer"] == "It may not."


def test_bytes_that_are_not_utf8_in_a_prompt_or_a_reply_are_kept(memagen, model):
    model.says("Half \ud83d a pair.", "Yes.")
    assert memagen.json("run", "caf\udce9")["answer"] == "Half \ud83d a pair."
    assert memagen("run", "Still there?", "--continue").stdout == "Yes.\n"


def test_a_damaged_event_is_named(memagen, model, store):
    model.says("Hello.")
    memagen("run", "Hi")
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE events SET data = '{' WHERE type = 'ModelSaid'")
    assert "damaged" in memagen("run", "Again", "--continue", status=1).stderr


def test_doctor_passes_a_server_that_lists_no_models(memagen, model):
    checks = memagen.json("doctor", env={"MEMAGEN_BASE_URL": f"{model.url}/bare"})
    assert "lists no models" in checks[-1]["detail"]


def test_a_damaged_database_is_reported_and_left_alone(memagen, model, home):
    (home / "memagen.db").write_bytes(b"not a database" * 100)
    assert "damaged" in memagen("run", "Hi", status=1).stderr
    assert [check["name"] for check in memagen.json("doctor", status=1) if not check["ok"]] == ["database"]
    assert (home / "memagen.db").read_bytes() == b"not a database" * 100


def test_doctor_passes_a_sound_home_without_calling_the_model(memagen, model):
    assert {"model", "sandbox", "audit", "database"} <= {check["name"] for check in memagen.json("doctor")}
    assert not model.requests


def test_init_tries_the_model_then_keeps_the_choice_and_puts_the_key_in_the_vault(
    memagen, model, home, monkeypatch
):
    (home / "config.toml").write_text("# Mine.\nmax_steps = 7\n")
    model.says("Hello there.", "Saved.")
    memagen("init", stdin=f"3\n{model.url}\nscripted\nkey-for-this-test\n")
    saved = (home / "config.toml").read_text()
    assert "# Mine." in saved
    assert "key-for-this-test" not in saved
    monkeypatch.delenv("MEMAGEN_MODEL")
    monkeypatch.delenv("MEMAGEN_BASE_URL")
    assert memagen("run", "Hi").stdout == "Saved.\n"
    assert model.keys == ["Bearer key-for-this-test"] * 2


def test_init_saves_nothing_when_the_test_call_fails(memagen, model, home):
    model.says(Failure(404, "no such model"))
    memagen("init", "--model", "absent", "--base-url", model.url, status=1)
    assert not (home / "config.toml").exists()
