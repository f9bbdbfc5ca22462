"""A desk at which a test makes calls through the real dispatcher, and plays the person."""

import asyncio
from dataclasses import replace

import pytest

from memagen.catalog.context import Context
from memagen.catalog.namespace import Catalog
from memagen.catalog.tool import Precedence, Source, Tool, ToolResult
from memagen.core.approval import Decision
from memagen.core.messages import Call, new_id
from memagen.runtime import Runtime
from memagen.safety.calls import Need


class Person:
    def __init__(self, answer, note=""):
        self.decision = Decision(answer, note)
        self.asked = []
        self.meanwhile = lambda: None

    async def decide(self, request):
        self.asked.append(request)
        await asyncio.sleep(0)
        self.meanwhile()
        return self.decision


class Desk:
    """Beside the real tools it has some that declare needs and only note that they ran."""

    def __init__(self, workspace):
        self.now = 1_800_000_000.0
        self.workspace = workspace
        self.ran = []
        self.sources = []
        self.runtime = None
        self.restart()
        self.add("reach", needs=_request_needs, effect="outward")
        self.add("post", needs=lambda given: [Need("email_send", to) for to in given["to"]], effect="outward")

    def restart(self):
        if self.runtime:
            self.runtime.close()
        self.runtime = Runtime(workspace=self.workspace, clock=lambda: self.now)
        self.caller = self.runtime.caller("session")

    def configure(self, text):
        (self.runtime.home / "config.toml").write_text(text)
        self.restart()

    def add(self, name, *, needs=None, effect="write", server="", says="done"):
        async def run(arguments, context):
            self.ran.append(name)
            return ToolResult(says, outside=bool(server))

        declared = needs and (lambda arguments, context: needs(arguments))
        schema = {"type": "object", "additionalProperties": True}
        tool = Tool(name, name, schema, run, effect, declared)
        precedence = Precedence.MCP if server else Precedence.BUILT_IN
        self.sources.append(Source(server or "builtin", precedence, [tool]))

    def person(self, answer, note=""):
        self.be(approver=Person(answer, note))
        return self.caller.approver

    def allow(self, *rules):
        self.be(rules=rules)

    def be(self, **fields):
        self.caller = replace(self.caller, **fields)

    async def call(self, name, /, *, confirmed=False, chosen_by_person=False, **arguments):
        runtime = self.runtime
        sources = [*runtime.catalog.sources, *self.sources]
        catalog = Catalog([lambda: sources], runtime.config.tools, runtime.warn)
        context = Context(self.caller, replace(runtime.dispatcher, catalog=catalog))
        try:
            return await context.dispatcher.dispatch(
                Call(new_id(), name, arguments),
                context,
                confirmed=confirmed,
                chosen_by_person=chosen_by_person,
            )
        finally:
            await context.resources.aclose()

    async def runs(self, name, /, **arguments):
        """Whether the gate let the call through."""
        result = await self.call(name, **arguments)
        assert result.status != "error" or name == "shell_execute", result.output
        return result.status != "denied"

    async def writes(self, path="a.txt", content="text"):
        return await self.runs("fs_write", path=path, content=content)

    async def shell(self, command, **options):
        return await self.runs("shell_execute", command=command, **options)

    def calls(self):
        return self.runtime.audit.records(kind="call")


def _request_needs(given):
    size = len(given.get("body", ""))
    needs = [
        Need("http_request", given["url"], size, given.get("method", "GET"), label=given.get("label", ""))
    ]
    if "secret" in given:
        needs.append(Need("secret_use", given["secret"], host=given["url"].split("/")[2]))
    return needs


@pytest.fixture
async def desk(workspace):
    desk = Desk(workspace)
    yield desk
    await desk.runtime.closing.aclose()
    desk.runtime.close()
