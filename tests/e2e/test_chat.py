import json
import os
import re
import threading

import pexpect
import pytest

from tests.support.command import Command
from tests.support.scripted import Failure, call
from tests.support.waiting import until


@pytest.fixture
def terminal(workspace):
    started = []

    def start(*arguments):
        program, *rest = Command.argv
        env = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
        child = pexpect.spawn(
            program, [*rest, *arguments], cwd=workspace, env=env, encoding="utf-8", timeout=40
        )
        child.setwinsize(40, 160)
        started.append(child)
        return child

    yield start
    for child in started:
        child.close(force=True)


@pytest.fixture
def chat(terminal, model):
    child = terminal()
    child.expect("/help lists")
    child.expect(">")
    return child


def enter(child, line, then):
    child.send(line + "\r")
    child.expect_exact(then)


def leave(child):
    child.send("\x04")
    child.expect(pexpect.EOF)
    return child.wait()


def test_a_write_shows_its_diff_and_one_answer_covers_the_session(chat, model, workspace):
    model.says(
        call("fs_write", path="a.txt", content="first\n"),
        call("fs_write", path="b.txt", content="b"),
        "**Both** done.",
    )
    enter(chat, "Write two files", then="+first")
    chat.expect_exact("Allow?")
    assert not (workspace / "a.txt").exists()
    enter(chat, "s", then=" done.")
    assert (workspace / "b.txt").read_text() == "b"

    enter(chat, "/grants", then="all writes in")
    chat.expect(r"\(this\s+session\)")  # The workspace's path may make the line wrap.
    enter(chat, "/undo", then="Removed b.txt")
    assert not list(workspace.iterdir())
    assert leave(chat) == 0


def test_a_refusal_carries_its_note_and_a_sentence_is_no_approval(chat, model, workspace):
    model.says(call("shell_execute", command="touch made"), "As you wish.")
    enter(chat, "Make it", then="Allow?")
    enter(chat, "a better idea", then="[y] yes")
    enter(chat, "no use Python", then="As you wish.")
    assert "use Python" in model.last_message
    assert not (workspace / "made").exists()


def test_run_asks_at_a_terminal_too(terminal, model, workspace):
    model.says(call("shell_execute", command="touch made"), "Made.")
    child = terminal("run", "Make it")
    child.expect_exact("touch made")
    child.expect_exact("Allow?")
    enter(child, "y", then="Made.")
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    assert (workspace / "made").exists()


def test_typing_steers_the_running_turn(chat, model):
    typed = threading.Event()
    model.says(lambda _: typed.wait(60) and call("fs_read", path="."), "Steered.")
    chat.send("Begin\r")
    until(lambda: model.requests)
    chat.send("Be brief\r")
    chat.expect(re.compile(r"> Be brief(\x1b\[0m)?\r*\n"))
    typed.set()
    chat.expect_exact("Steered.")
    assert [message["role"] for message in model.requests[1]["messages"][-3:]] == [
        "assistant",
        "tool",
        "user",
    ]
    assert model.last_message == "Be brief"


def test_a_file_attached_during_a_turn_is_not_lost(chat, model, workspace):
    (workspace / "plan.txt").write_text("Sail at dawn.")
    typed = threading.Event()
    model.says(lambda _: typed.wait(60) and "First.", "Second.")
    chat.send("Begin\r")
    until(lambda: model.requests)
    enter(chat, "See @plan.txt", then="when the turn ends")
    typed.set()
    chat.expect_exact("Second.")
    assert "Sail at dawn." in model.last_message


def test_a_model_chosen_before_the_first_message_brings_its_window(terminal, model, home):
    (home / "config.toml").write_text("[models.tiny]\ncontext_window = 4096\n")
    child = terminal()
    child.expect("/help lists")
    enter(child, "/model tiny", then="The model is tiny.")
    enter(child, "/cost", then="window's 4,096")


def test_the_chat_outlives_an_interrupt_and_a_failure(chat, model):
    model.says(call("shell_execute", command="touch x"), Failure(401, "bad key"), "Still here.")
    enter(chat, "Go", then="Allow?")
    chat.send("\x03")
    chat.expect_exact("Interrupted.")
    enter(chat, "Again", then="Error:")
    enter(chat, "Once more", then="Still here.")


def test_commands_lines_history_and_attachments(chat, model, workspace):
    (workspace / "my notes.txt").write_text("Buy <b>milk</b>.")
    model.says("Saw <b>it</b> [red].", "A summary.", "Anew.")
    enter(chat, "/help", then="/compact")
    enter(chat, "/modle", then='Did you mean "/model"?')
    enter(chat, 'Two\\\rlines @"my notes.txt"', then="Saw <b>it</b> [red].")
    assert "Buy <b>milk</b>." in model.last_message
    assert model.last_message.endswith('Two\nlines @"my notes.txt"')
    enter(chat, "/cost", then="5 out")
    enter(chat, "/tools", then="fs_edit")
    enter(chat, "/compact", then="and now takes")
    enter(chat, "/model other", then="The model is other.")
    enter(chat, "/new", then="new session")
    enter(chat, "Hello", then="Anew.")
    assert model.requests[-1]["model"] == "other"
    assert len(model.requests[-1]["messages"]) == 2
    assert leave(chat) == 0


def test_an_earlier_chat_is_in_the_history(terminal, memagen, model):
    model.says("One.", "Two.")
    memagen("run", "An earlier message")
    child = terminal()
    child.expect("/help lists")
    child.expect(">")
    child.send("\x1b[A")
    child.expect_exact("An earlier message")
    enter(child, "", then="Two.")
    assert "An earlier message" in json.dumps(model.requests[-1])
