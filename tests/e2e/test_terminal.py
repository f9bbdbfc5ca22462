"""The command's manners in a terminal: help, completion, progress, colour and pipes."""

import os
import re
import subprocess
import sys
import time

import click
import pexpect
import pytest
from click.shell_completion import ShellComplete

from memagen.cli import cli
from memagen.cli.progress import working
from tests.support.command_tree import all_commands
from tests.support.scripted import call


def completions(line):
    *words, typed = line.split(" ")
    found = ShellComplete(cli, {}, "memagen", "_MEMAGEN_COMPLETE").get_completions(words, typed)
    return [each.value if each.type == "plain" else f"<{each.type}>" for each in found]


def test_no_list_of_commands_cuts_a_sentence_short():
    groups = [each for each in all_commands() if isinstance(each.command, click.Group)]
    lists = [each.get_help().partition("Commands:")[2] for each in groups]
    assert all(lists) and [each for each in lists if "..." in each] == []


def test_help_is_also_a_word(memagen):
    assert memagen("help").stdout == memagen("--help").stdout
    assert memagen("help", "vault", "set").stdout.startswith("Usage: memagen vault set")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rec", ["recipes"]),
        ("audit ver", ["verify"]),
        ("--mod", ["--model"]),
        ("--model small --all", ["--allow"]),
        ("toggles loosen code.auto_", ["code.auto_commit", "code.auto_push"]),
        ("run --workspace s", ["<dir>"]),
        ("web add s", ["<file>"]),
        ("recipes run s", ["<file>"]),
        ("apps run shop s", ["<file>"]),
        ("selfmod check s", ["<file>"]),
    ],
)
def test_the_shell_completes(line, expected):
    assert completions(line) == expected


@pytest.mark.parametrize(
    ("arguments", "status"), [("toggles list", 1), ("sessions show nothing", 2), ("nonsense", 2)]
)
def test_a_reader_that_has_left_does_not_garble_the_exit_status(memagen, arguments, status):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*memagen.argv, *arguments.split()], stdout=pipe, stderr=pipe)
    assert done.returncode == status


def test_closed_standard_streams_are_no_failure(memagen):
    assert subprocess.run(["sh", "-c", '"$@" toggles list <&- >&- 2>&-', "sh", *memagen.argv]).returncode == 0


def test_slow_work_is_told_of_only_in_a_terminal(capsys, monkeypatch):
    with working("Importing", first=0):
        time.sleep(0.05)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with working("Importing", first=60):
        pass
    assert capsys.readouterr().err == ""

    told = ""
    with working("Importing", first=0, every=0.01):
        while told.count("\n") < 2:
            time.sleep(0.01)
            told += capsys.readouterr().err
    assert re.match(r"Importing… \(\d+ s\)\n", told)


def test_a_failed_command_is_shown_by_its_last_lines(memagen, model):
    model.says(call("shell_execute", command="seq 1000 1900; echo 1 failed; exit 7"), "It fails.")
    shown = memagen("run", "Try it.", "--allow", "shell_execute").stderr
    assert "  1900\n  1 failed\n  [Exit status 7.]\n" in shown and "1001" not in shown


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_takes_the_colours_out_of_the_chat(memagen, model, workspace, no_color):
    model.says(call("fs_write", path="a.py", content="a = 1\n"), "Wrote `a`:\n\n```python\na = 1\n```\nEnd.")
    environ = os.environ | {"NO_COLOR": no_color, "TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
    program, *arguments = memagen.argv
    with pexpect.spawn(program, arguments, cwd=workspace, env=environ, encoding="utf-8", timeout=60) as chat:
        shown = ""
        for awaited, typed in ((">", "Write it.\r"), (r"Allow\?", "y\r"), (r"End\.", "/exit\r")):
            chat.expect(awaited)
            shown += chat.before
            chat.send(typed)
    assert bool(re.search(r"\x1b\[(\d+;)*([34][0-8]|9[0-7])(;\d+)*m", shown)) != bool(no_color)
