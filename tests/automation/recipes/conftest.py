import asyncio
import textwrap

import pytest

from memagen.automation.recipes import carrying
from memagen.automation.recipes.book import Book
from memagen.automation.recipes.checking import read_recipe
from memagen.automation.recipes.runs import Job, Runs
from memagen.automation.steps import running
from memagen.catalog.function import tool
from memagen.catalog.tool import ToolError, ToolResult
from memagen.runtime import Runtime
from memagen.safety.calls import Need


class Kitchen:
    """A runtime with a few tools that tell what they were given, and a clock that a test sets."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.seen = []
        self.failures = 0
        self.now = 1_800_000_000.0
        self.entered, self.released = asyncio.Event(), asyncio.Event()

        @tool
        def note(text: str = "", number: int = 0) -> str:
            """Note something."""
            self.seen.append(text or number)
            return text or str(number)

        @tool
        def flaky() -> str:
            """Fail a few times."""
            self.failures -= 1
            if self.failures >= 0:
                raise ToolError("Not yet.")
            return "at last"

        async def hang() -> str:
            """Wait to be released."""
            self.seen.append("hang")
            self.entered.set()
            await self.released.wait()
            return "released"

        @tool(effect="read")
        def page(text: str) -> ToolResult:
            """Give outside content."""
            return ToolResult(text, outside=True)

        @tool(effect="outward", needs=lambda given, _: [Need("http_request", given["url"], method="POST")])
        def post(url: str, body: str = "") -> str:
            """Stand for a request, and make none."""
            self.seen.append(url)
            return "posted"

        hanging = [tool(name="hang")(hang), tool(name="safe_hang", repeatable=True)(hang)]
        tools = [note, flaky, page, post, *hanging]
        self.runtime = Runtime(workspace=workspace, tools=tools, clock=lambda: self.now)
        self.runs = Runs(self.runtime)

    def read(self, text):
        text = textwrap.dedent(text).lstrip("\n")
        path = self.workspace / "recipe.yaml"
        path.write_text(text if text.startswith("name:") else f"name: trial\n{text}")
        return read_recipe(path, self.runtime.catalog)

    def add(self, text):
        routine = Book(self.runtime).add(self.read(text))
        self.runtime.catalog.refresh()
        return routine

    def job(self, text, rules=("*",), **values):
        return Job(self.read(text), values, self.workspace, tuple(rules))

    async def run(self, text, rules=("*",), approver=None, **values):
        job = self.job(text, rules, **values)
        run, self.ending = await carrying.start(self.runtime, job, carrying.Door(approver))
        return run

    async def resume(self, run, choice=None, approver=None):
        run, self.ending = await carrying.resume(self.runtime, run.id, choice, carrying.Door(approver))
        return run

    async def interrupt(self, text):
        """Runs until a step hangs, and stops there."""
        task = asyncio.create_task(self.run(text))
        await self.entered.wait()
        task.cancel()
        await asyncio.wait([task])
        self.released.set()
        return self.runs.all()[0]

    def approve(self, run, yes=True):
        self.runtime.inbox.answer(run.requests[0], approve=yes)


@pytest.fixture
async def kitchen(request, workspace, monkeypatch):
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    monkeypatch.setattr(running, "FIRST_PAUSE", 0.001)
    kitchen = Kitchen(workspace)
    async with kitchen.runtime.closing:
        yield kitchen
    kitchen.runtime.close()
