"""Calls tools through the real dispatcher and gate, without the cost of a process for each."""

import pytest

from memagen.catalog.context import Context
from memagen.core.approval import Decision
from memagen.core.messages import Call, new_id
from memagen.safety.calls import Caller


class Calling:
    """Each call is a turn of its own. Set `answer` to have a person there who gives it."""

    def __init__(self, runtime, workspace):
        self.runtime = runtime
        self.workspace = workspace
        self.rules = ("*",)
        self.answer = None
        self.asked = []
        self.while_asked = lambda: None

    async def __call__(self, tool, /, expect="ok", **arguments):
        caller = Caller("tests", self.workspace, rules=self.rules, approver=self if self.answer else None)
        context = Context(caller, self.runtime.dispatcher)
        result = await self.runtime.dispatcher.dispatch(Call(new_id(), tool, arguments), context)
        assert result.status == expect, result.output
        return result

    async def decide(self, request):
        self.asked.append(request)
        self.while_asked()
        return Decision(self.answer)


@pytest.fixture
def call(runtime, workspace):
    return Calling(runtime, workspace)


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
