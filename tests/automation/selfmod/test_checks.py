"""What a trial's programs can reach, and how their results are judged."""

import socket

import pytest

from memagen.automation.selfmod.cell import Cell, OutOfTime, said
from memagen.automation.selfmod.checks import Results, compare, run_tests
from memagen.core.config.selfmod import SelfmodSettings
from tests.support.calling import plant

pytestmark = pytest.mark.needs("git", "bwrap")

REACH = """
import os, socket, sys
with socket.create_server(("127.0.0.1", 0)) as own, socket.create_connection(own.getsockname()):
    print("loopback")
print("host" if socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0 else "-")
print("home" if os.path.exists(sys.argv[2]) else "-")
print("tree" if os.access("docs/a.md", os.W_OK) else "-")
"""
HOLD = "import os, time; os.fork(); os.fork(); held = b'x' * (40 << 20); time.sleep(120)"


@pytest.fixture
def cell(runtime, tmp_path_factory):
    return lambda **settings: Cell(
        runtime.sandbox, SelfmodSettings(**settings), tmp_path_factory.mktemp("trial")
    )


async def test_a_program_has_its_own_loopback_and_changes_nothing(cell, top, home):
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = ["-c", REACH, str(server.getsockname()[1]), str(home / "config.toml")]
        assert said(await cell().python(top, arguments)).split() == ["loopback", "-", "-", "-"]


async def test_memory_is_limited_for_one_process_and_for_all_together(cell, top):
    assert "MemoryError" in said(await cell(memory_mb=100).python(top, ["-c", "b'x' * (200 << 20)"]))
    assert "over 100 MB" in said(await cell(memory_mb=100).python(top, ["-c", HOLD]))


async def test_time_is_limited(cell, top):
    with pytest.raises(OutOfTime):
        await cell(minutes=0.002).python(top, ["-c", "import time; time.sleep(120)"])


@pytest.mark.slow
async def test_a_run_that_leaves_early_with_status_zero_does_not_pass(cell, top):
    plant(top, {"tests/test_a.py": "def test_a():\n    import clock\n", "src/clock.py": ""})
    before = await run_tests(cell(), top, ["tests/test_a.py"])
    assert (before.outcomes, before.ended) == ({"tests.test_a::test_a": "passed"}, True)
    for code in (
        "import os; os._exit(0)",
        "import pytest; pytest.skip()",
        "import pytest; pytest.exit('', 0)",
    ):
        plant(top, {"src/clock.py": code})
        assert not compare("tests", before.outcomes, await run_tests(cell(), top, ["tests/test_a.py"])).passed


@pytest.mark.parametrize(
    ("before", "now", "passes"),
    [
        ("passed", "passed", True),
        ("passed", "failed", False),
        ("passed", "skipped", False),
        ("passed", None, False),
        ("skipped", "failed", False),
        (None, "failed", False),
        ("failed", "failed", True),
    ],
)
def test_what_passed_must_pass_again(before, now, passes):
    before, now = ({"t": outcome} if outcome else {} for outcome in (before, now))
    assert compare("tests", before, Results(now, True, "")).passed == passes
