"""One session of tool calls, once under each sandbox that works on this machine."""

import os
import subprocess
import sys

import pytest

from memagen.catalog.context import Context
from memagen.core.approval import Decision
from memagen.core.config.confinement import SandboxSettings
from memagen.core.errors import UsageError
from memagen.core.messages import Call, new_id
from memagen.runtime import Runtime
from memagen.safety.calls import Caller
from memagen.safety.sandbox import Sandbox


@pytest.fixture(params=["seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "landlock"])
def backend(request, home, monkeypatch):
    monkeypatch.setenv("MEMAGEN_SANDBOX", request.param)
    try:
        return Sandbox(SandboxSettings(), home, os.environ).enforces.backend
    except UsageError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


class Session:
    """Every tool is granted. Set `agrees` to have a person there who confirms each call."""

    def __init__(self, workspace):
        self.runtime = Runtime()
        self.agrees = False
        self.asked = []
        caller = Caller("tests", workspace, rules=("*",), approver=self)
        self.context = Context(caller, self.runtime.dispatcher)

    async def call(self, tool, /, expect="ok", **arguments):
        result = await self.runtime.dispatcher.dispatch(Call(new_id(), tool, arguments), self.context)
        assert expect in (None, result.status), result.output
        return result.output

    async def sh(self, command, expect="ok", **arguments):
        return await self.call("shell_execute", expect, command=command, **arguments)

    async def decide(self, request):
        self.asked.append(request)
        return Decision("once" if self.agrees else "no")


@pytest.fixture
async def begin(workspace):
    """Opens a session, after the test has set the environment and written config.toml."""
    sessions = []

    def open_session(folder=workspace):
        sessions.append(Session(folder))
        return sessions[-1]

    yield open_session
    for session in sessions:
        await session.context.resources.aclose()
        await session.runtime.closing.aclose()
        session.runtime.close()


def git(folder, *arguments):
    """The person's own git."""
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgSign=false")
    argv = ["git", *identity, *map(str, arguments)]
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=Begin")
