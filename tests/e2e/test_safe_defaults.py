"""Grants, approvals and secrets, through the real command and the Python door."""

import json

import pytest

from memagen import Agent
from memagen.core.approval import Decision
from memagen.safety.calls import Caller
from tests.support.scripted import call

WRITE = {"path": "a.txt", "content": "text"}


class ForThisSession:
    def __init__(self):
        self.asked = []

    async def decide(self, request):
        self.asked.append(request.rule)
        return Decision("session")


def test_a_whole_task_asks_twice_and_the_answers_hold_after_a_restart(model, memagen, workspace):
    names = ("a.py", "b.py", "c.py")
    for name in names:
        (workspace / name).write_text("value = 1\n")
    tests = "./check"
    (workspace / tests).write_text("#!/bin/sh\ngrep -l 2 *.py > passed\n")
    (workspace / tests).chmod(0o755)
    model.says(
        call("fs_read", path="a.py"),
        call("shell_execute", command="grep -n value *.py | wc -l"),
        call("fs_edit", path="a.py", old="1", new="2"),
        call("shell_execute", command=f"{tests} -q ."),
        [
            call("fs_edit", path="b.py", old="1", new="2"),
            call("fs_write", path="c.py", content="value = 2\n"),
        ],
        call("shell_execute", command=f"{tests} . 2>&1"),
        "Done.",
    )
    person = ForThisSession()
    Agent(workspace=workspace, approver=person).run_sync("Raise the values.")
    assert (workspace / "passed").read_text().split() == list(names)
    assert person.asked == ["all writes in this workspace", f"`{tests} *`"]
    assert {(workspace / name).read_text() for name in names} == {"value = 2\n"}

    for flags, status in ((["--continue"], "ok"), ([], "denied")):
        model.says([call("fs_write", **WRITE), call("shell_execute", command=f"{tests} a.py")], "Done.")
        result = memagen.json("run", "Again.", *flags, status=0 if flags else 3)
        assert [each["status"] for each in result["calls"]] == [status, status]


@pytest.mark.slow
def test_twelve_processes_racing_for_three_uses_get_three(memagen, workspace):
    grant = memagen.json("grants", "add", "fs_write", "--uses", 3)["id"]
    racers = [
        memagen.start("tools", "call", "fs_write", json.dumps({"path": f"{number}.txt", "content": "x"}))
        for number in range(12)
    ]
    for racer in racers:
        racer.communicate()
    assert sorted(racer.returncode for racer in racers) == [0] * 3 + [3] * 9
    assert len(list(workspace.glob("*.txt"))) == 3
    rows = [row for row in memagen.json("audit", "list") if row["kind"] == "call"]
    assert len(rows) == 12
    assert [row["grant"] for row in rows if row["decision"] == "allowed"] == [grant] * 3
    memagen("audit", "verify")


def test_a_grant_is_added_listed_and_revoked_for_good(memagen):
    grant = memagen.json("grants", "add", "fs.write:*.txt", "--uses", 2, "--expires", "2h")["id"]
    assert memagen.call("fs_write", WRITE)["status"] == "ok"
    (row,) = memagen.json("grants", "list")
    assert (row["id"], row["rule"], row["uses_left"]) == (grant, "fs_write:*.txt", 1)
    assert row["constraints"] == {"identity": "built_in/builtin/fs_write"}
    assert [memagen.json("grants", "revoke", grant)["revoked"] for _ in range(2)] == [[grant], []]
    assert memagen.call("fs_write", WRITE, status=3)["status"] == "denied"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("grants", "add", "fs_write:"), "TOOL:PATTERN"),
        (("grants", "add", "fs_write", "--expires", "soon"), "soon"),
        (("grants", "revoke", "absent"), "grants list"),
        (("approvals", "approve", "absent"), "approvals list"),
    ],
)
def test_wrong_usage_names_the_remedy(memagen, arguments, named):
    assert named in memagen(*arguments, status=2).stderr


async def test_a_waiting_call_is_listed_and_approved_from_the_terminal(runtime, memagen, workspace):
    caller = Caller("nightly", workspace, background=True)
    context = runtime.context(caller, "background", "a job")

    def write():
        return context.call("fs_write", WRITE)

    key = (await write()).details["request"]
    assert [(row["id"], row["target"]) for row in memagen.json("approvals", "list")] == [(key, "a.txt")]
    assert "+text" in memagen("approvals", "approve", key).stdout
    assert [(await write()).status for _ in range(2)] == ["ok", "denied"]
    assert "already approved" in memagen("approvals", "deny", key, status=2).stderr


def test_a_planted_secret_appears_nowhere(model, memagen, workspace, home):
    secret = "plum-" + "7391-x" * 5
    memagen("vault", "set", "token", stdin=secret)
    (workspace / "notes.txt").write_text(f"The key is {secret}.")
    halves = "head -c 20 notes.txt; sleep 0.1; tail -c +21 notes.txt"
    model.says(
        [call("fs_read", path="notes.txt"), call("shell_execute", command=halves)],
        [call("fs_read", path=secret), call("fs_write", path=secret, content=secret), call(secret)],
        [f"It is {secret}.", call("shell_execute", command=f"echo {secret}", network=True)],
        f"The server streams {secret} in chunks of seven.",
    )
    done = memagen("run", f"Is it {secret}?", "--allow", "shell_execute", "--verbose", status=3)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert json.dumps(model.requests[1]).count("The key is [vault-masked:token]") == 2
    assert secret not in done.stdout + done.stderr + json.dumps(model.requests)
    assert secret.encode() not in stored
