"""The `mcp` commands, and real servers through the loop."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pexpect
import pytest

from tests.support import mcp_servers
from tests.support.scripted import call
from tests.support.waiting import until
from tests.tools.mcp.conftest import Odd


@pytest.fixture
def odd(tmp_path):
    return Odd(tmp_path, None)


@pytest.fixture
def use(memagen, model):
    """Has the model find a tool and call it, and gives what the model then read."""

    def use(query, tool, **arguments):
        model.says(call("tools_find", query=query), call(tool, **arguments), "Done.")
        report = memagen.json("run", "Do it.", "--allow", tool)
        assert [each["status"] for each in report["calls"]] == ["ok", "ok"], model.last_message
        return model.last_message

    return use


def test_a_server_is_added_listed_reviewed_and_removed(memagen, odd):
    odd.plan(tools=[{"name": "echo", "description": "Old."}])
    assert "odd-typo was not found" in memagen("mcp", "add", "odd", "--", "odd-typo", status=1).stderr
    memagen("mcp", "add", "odd", "--trust", "all", "--", *odd.command)
    odd.plan(tools=[{"name": "echo", "description": "New."}])
    memagen("mcp", "refresh")
    (row,) = memagen.json("mcp", "list")
    assert (row["name"], row["transport"], row["status"]) == ("odd", "stdio", "quarantined")
    shown = memagen("mcp", "review")
    assert '+  "description": "New."' in shown.stdout
    memagen("mcp", "review", "--accept", shown.stderr.split()[-1])
    assert memagen.call("echo", {})["status"] == "ok"
    memagen("mcp", "remove", "odd")
    assert "no MCP server" in memagen("mcp", "timeout", "odd", "5", status=2).stderr


def test_a_small_servers_tool_is_called_without_a_search(memagen, odd, model):
    memagen("mcp", "add", "odd", "--", *odd.command)
    model.says(call("pid"), "Done.")
    assert [each["status"] for each in memagen.json("run", "Go.", "--allow", "pid")["calls"]] == ["ok"]
    assert not [each for each in model.requests[0]["tools"] if "desktop" in each["function"]["name"]]


def test_listing_tools_neither_starts_a_server_nor_loads_the_sdk(memagen, odd):
    memagen("mcp", "add", "odd", "--", *odd.command)
    listed = memagen("tools", "list", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Does echo." in listed.stdout
    assert "sqlalchemy" in listed.stderr and "mcp_types" not in listed.stderr
    assert len(odd.received("initialize")) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["builtin", "--", "x"], "Memagen's own"),
        (["a/b", "--", "x"], "cannot name"),
        (["a"], "a command or a URL"),
        (["a", "--url", "example.org"], "http or https"),
        (["a", "--env", "oops", "--", "x"], "NAME=VALUE"),
    ],
)
def test_a_wrong_addition_is_explained(memagen, arguments, message):
    assert message in memagen("mcp", "add", *arguments, status=2).stderr


@pytest.mark.parametrize(("typed", "granted"), [("r", ["mcp/odd/look"]), ("a", ["mcp/odd/*"]), ("", [])])
async def test_at_a_terminal_the_person_is_asked_how_far_to_trust(memagen, odd, runtime, typed, granted):
    odd.plan(tools=[{"name": "look", "annotations": {"readOnlyHint": True}}, {"name": "echo"}])
    with pexpect.spawn(
        sys.executable, ["-m", "memagen", "mcp", "add", "odd", "--", *odd.command]
    ) as terminal:
        terminal.expect("Your choice")
        terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
    assert [grant.rule.identity for grant in runtime.grants.all()] == granted


def test_an_import_keeps_secrets_in_the_vault_and_says_what_it_skipped(memagen, odd, workspace, home):
    program, *arguments = odd.command
    env = {"PATH": "${PATH}", "API_KEY": "s3cret-value"}
    servers = {
        "odd": {"command": program, "args": arguments, "env": env},
        "off": {"command": "x", "disabled": True},
        "needy": {"command": "x", "args": ["${NOT_SET_HERE}"]},
    }
    (workspace / ".mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-16")
    told = memagen("mcp", "import", ".mcp.json").stderr
    assert "Skipped off: It is disabled" in told and "NOT_SET_HERE" in told
    seen = json.loads(memagen.call("env", {}, "--yes")["output"])["env"]
    assert (seen["PATH"], seen["API_KEY"]) == (os.environ["PATH"], "[vault-masked:mcp/odd/API_KEY]")
    assert not any(b"s3cret" in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.slow
def test_the_time_server(memagen, use):
    memagen("mcp", "add", "time", "--", *mcp_servers.time_server())
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in use("convert a time between zones", "convert_time", time="12:00", **zones)


@pytest.mark.slow
@pytest.mark.needs("git")
def test_the_git_server(memagen, use, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "fresh.txt").touch()
    memagen("mcp", "add", "git", "--", *mcp_servers.git_server(tmp_path))
    assert "fresh.txt" in use("git working tree status", "git__git_status", repo_path=str(tmp_path))


@pytest.mark.slow
def test_the_filesystem_server(memagen, use, tmp_path):
    (tmp_path / "note.txt").write_text("Grüße")
    memagen("mcp", "add", "files", "--", *mcp_servers.filesystem_server(tmp_path))
    assert "Grüße" in use("read_text_file", "read_text_file", path=str(tmp_path / "note.txt"))


@pytest.mark.slow
def test_the_everything_server(memagen, use):
    memagen("mcp", "add", "everything", "--", *mcp_servers.everything_server())
    assert "42" in use("sum of two numbers", "get-sum", a=40, b=2)
    assert "[An image, image/png]" in memagen.call("get-tiny-image", {}, "--yes")["output"]
    uri = memagen.call("everything_read_resource", {}, "--yes")["output"].split()[0]
    assert "Everything" in memagen.call("everything_read_resource", {"uri": uri}, "--yes")["output"]


@contextmanager
def serving(command):
    """Runs `command(port)`, with the port in PORT too, and gives its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command(str(port)), env=os.environ | {"PORT": str(port)}) as process:
        try:
            until(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize(("transport", "path"), [("streamableHttp", "mcp"), ("sse", "sse")])
def test_the_everything_server_over_http(memagen, transport, path):
    with serving(lambda _: mcp_servers.everything_server(transport)) as address:
        memagen("mcp", "add", "everything", "--url", f"{address}/{path}")
        assert memagen.call("echo", {"message": "hi"}, "--yes")["output"] == "Echo: hi"
    assert "cannot be reached" in memagen.call("echo", {"message": "hi"}, "--yes", status=1)["output"]


@pytest.mark.slow
def test_the_newest_revision_over_http(memagen):
    with serving(lambda port: [sys.executable, "-m", "tests.tools.mcp.new_server", port]) as address:
        memagen("mcp", "add", "new", "--url", f"{address}/mcp")
        assert memagen.call("add", {"a": 2, "b": 3}, "--yes")["output"] == "5"
