from contextlib import aclosing

import pytest

from memagen.catalog.context import Context, Resources
from memagen.core.messages import Call, new_id
from memagen.safety.calls import Caller
from tests.support.calling import Calling


class Driving(Calling):
    """Calls the desktop tools in one session, which keeps its connections and its cache."""

    def __init__(self, runtime, workspace):
        super().__init__(runtime, workspace)
        self.rules, self.resources, self.always = ("desktop_*",), Resources(), {}

    async def __call__(self, verb, /, expect="ok", **arguments):
        caller = Caller("tests", self.workspace, rules=self.rules, approver=self if self.answer else None)
        context = Context(caller, self.runtime.dispatcher, resources=self.resources)
        call = Call(new_id(), f"desktop_{verb}", self.always | arguments)
        self.result = await self.runtime.dispatcher.dispatch(call, context)
        assert self.result.status == expect, self.result.output
        return self.result.output


@pytest.fixture(autouse=True)
def no_real_screen(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
async def drive(runtime, workspace):
    driving = Driving(runtime, workspace)
    async with aclosing(driving.resources):
        yield driving
