"""`memagen mcp serve` over real pipes and sockets, in front of real servers."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from tests.server.doors import environment, opened
from tests.support import mcp_servers
from tests.support.command import Command

MODES = ("legacy", "auto")
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-image",
    "tools-call-audio",
    "tools-call-embedded-resource",
    "tools-call-mixed-content",
    "tools-call-error",
    "tools-call-elicitation",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


def over_stdio(workspace, *flags, **options):
    program, *arguments = [*Command.argv, "mcp", "serve", *flags]
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=workspace)
    return Client(server, **options)


async def agree(*_):
    return ElicitResult(action="accept", content={})


async def call(client, name, /, **arguments):
    result = await client.call_tool("tools_call", {"name": name, "arguments": arguments})
    assert not result.is_error, result.content
    return result


@pytest.fixture(autouse=True)
def lite(monkeypatch):
    monkeypatch.setenv("MEMAGEN_LITE_MODE", "1")


@pytest.mark.parametrize("mode", MODES)
async def test_with_builtin_a_file_is_written_once_the_person_agrees(workspace, mode):
    async with over_stdio(workspace, "--builtin", mode=mode, elicitation_callback=agree) as client:
        await call(client, "fs_write", path="note.txt", content="Hello")
    assert (workspace / "note.txt").read_text() == "Hello"


@pytest.mark.parametrize(("ending", "status"), [("input", 0), ("signal", 130)])
def test_standard_output_holds_only_protocol_until_the_end(workspace, ending, status):
    about = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*Command.argv, "mcp", "serve"], cwd=workspace, text=True, **pipes) as gateway:

        def send(method, params, **key):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **key}), file=gateway.stdin
            )
            gateway.stdin.flush()
            return key and json.loads(gateway.stdout.readline())

        assert send("initialize", about, id=1)["result"]["protocolVersion"] == "2024-11-05"
        send("notifications/initialized", {})
        reply = send("tools/call", {"name": "shell_execute", "arguments": {"command": "ls"}}, id=2)
        assert "no tool named" in reply["result"]["content"][0]["text"]
        gateway.stdin.close() if ending == "input" else gateway.send_signal(signal.SIGTERM)
        assert (gateway.wait(60), gateway.stdout.read()) == (status, "")
        assert "Traceback" not in gateway.stderr.read()


def test_requests_that_came_before_the_end_of_input_are_answered(memagen):
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": about},
        {"method": "notifications/initialized"},
        {
            "id": "2",
            "method": "tools/call",
            "params": {"name": "tools_find", "arguments": {"query": "fetch"}},
        },
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
    done = memagen("mcp", "serve", stdin=lines, env={"MEMAGEN_LITE_MODE": "1"})
    assert "net_fetch" in json.loads(done.stdout.splitlines()[1])["result"]["content"][0]["text"]


async def test_over_http_a_client_needs_the_token_and_is_asked_for_approval(home, workspace, memagen):
    with opened(home, "mcp", "serve", "--http", 0, "--builtin", "--workspace", workspace) as door:
        token = {"Authorization": f"Bearer {door.token}"}
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            assert (await http.post(door.url)).status_code == 401
            http.headers.update(token)
            assert (await http.post(door.url, headers={"Origin": "https://example.org"})).status_code == 403
            for mode in MODES:
                transport = streamable_http_client(door.url, http_client=http)
                async with Client(transport, mode=mode, elicitation_callback=agree) as client:
                    await call(client, "fs_write", path=mode, content="Hello")
    assert {path.name for path in workspace.iterdir()} == {*MODES}
    rows = memagen.json("audit", "list", "--kind", "call")
    assert [(row["actor"], row["outcome"]) for row in rows] == [("token:gateway", "ok")] * 2
    assert rows[0]["session"] == rows[1]["session"]


@pytest.mark.slow
@pytest.mark.needs("git")
@pytest.mark.parametrize("mode", MODES)
async def test_real_servers_are_found_and_called(memagen, workspace, mode):
    subprocess.run(["git", "init", "-q", workspace], check=True)
    (workspace / "note.txt").write_text("Hello")
    servers = {
        "time": mcp_servers.time_server(),
        "git": mcp_servers.git_server(workspace),
        "everything": mcp_servers.everything_server(),
        "files": mcp_servers.filesystem_server(workspace),
    }
    for name, command in servers.items():
        memagen("mcp", "add", name, "--", *command)
    async with over_stdio(workspace, "--allow", "*", mode=mode) as client:
        found = await client.call_tool("tools_find", {"query": "current time in a timezone"})
        assert "get_current_time(timezone: str)" in found.content[0].text
        assert "Asia/Tokyo" in (await call(client, "get_current_time", timezone="Asia/Tokyo")).content[0].text
        assert "note.txt" in (await call(client, "git_status", repo_path=str(workspace))).content[0].text
        read = await call(client, "read_text_file", path=str(workspace / "note.txt"))
        assert read.structured_content == {"content": "Hello"}
        assert "image" in {part.type for part in (await call(client, "get-tiny-image")).content}
    called = [row["tool"] for row in memagen.json("audit", "list", "--kind", "call")]
    assert called == ["tools_find", "get_current_time", "git_status", "read_text_file", "get-tiny-image"]


@pytest.fixture(scope="module")
def conforming(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    server = [sys.executable, Path(__file__).with_name("conforming_server.py")]
    add = [*Command.argv, "mcp", "add", "conforming", "--trust", "all", "--", *server]
    subprocess.run(add, env=environment(home), check=True)
    with opened(home, "mcp", "serve", "--http", 0, "--all-tools") as door:
        yield door


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_the_official_conformance_scenario_passes(conforming, scenario, tmp_path):
    """The suite can send no token, so a relay adds that header and changes nothing else."""
    header = f"Authorization: Bearer {conforming.token}\r\n".encode()

    async def pump(reader, writer):
        while data := await reader.read(65_536):
            writer.write(re.sub(rb"(?<= /mcp HTTP/1\.1\r\n)", header, data))
        writer.close()

    async def relay(reader, writer):
        far = await asyncio.open_connection("127.0.0.1", httpx2.URL(conforming.url).port)
        await asyncio.gather(pump(reader, far[1]), pump(far[0], writer), return_exceptions=True)

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/mcp"
        command = [*mcp_servers.conformance(), "server", "--url", url, "--scenario", scenario]
        done = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", done.stdout), done.stdout
