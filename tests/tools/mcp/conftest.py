import json
import sys
from pathlib import Path

import pytest

from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.servers import Servers
from tests.support.calling import call  # noqa: F401
from tests.tools.mcp.web_server import WebServer


class Odd:
    """The server of odd_server.py, whose plan may be changed while it runs."""

    def __init__(self, folder, servers):
        self.folder = folder
        self.command = (sys.executable, "-S", str(Path(__file__).with_name("odd_server.py")), str(folder))
        self._servers = servers
        self.plan()

    def plan(self, **plan):
        (self.folder / "plan.json").write_text(json.dumps(plan))

    def received(self, method):
        log = self.folder / "received.jsonl"
        messages = map(json.loads, log.read_text().splitlines() if log.exists() else ())
        return [each for each in messages if each.get("method") == method]

    async def add(self, name="odd", **settings):
        self._servers.add(Definition(name, command=self.command, **settings))
        return (await self._servers.refresh([name]))[0]


@pytest.fixture
def servers(runtime):
    return Servers(runtime)


@pytest.fixture
def odd(tmp_path, servers):
    return Odd(tmp_path, servers)


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
        server.shutdown()
