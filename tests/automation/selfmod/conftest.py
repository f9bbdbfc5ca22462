import pytest

from memagen.automation.selfmod.desk import Desk
from memagen.runtime import Runtime
from tests.support.calling import plant
from tests.support.repositories import commit_all, staged


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def top(tmp_path, home):
    """A repository with the shape of Memagen's, whose lint fails, so that any trial of it ends early."""
    top = tmp_path / "checkout"
    plant(top, {"src/memagen/clock.py": "import os\n", "docs/a.md": "one\n", "docs/b.md": "one\n"})
    plant(top, {"tests/test_a.py": "def test_a():\n    assert 0\n" + "\n" * 9 + "LAST = 1\n"})
    commit_all(top)
    (home / "config.toml").write_text(f'[selfmod]\ncheckout = "{top}"\n')
    return top


@pytest.fixture
async def runtime(top, workspace):
    runtime = Runtime(workspace=workspace, clock=Clock())
    async with runtime.closing:
        yield runtime
    runtime.close()


@pytest.fixture
def desk(runtime):
    return Desk(runtime)


@pytest.fixture
def stage(desk, top, runtime):
    def stage(text):
        runtime.clock.now += 1
        return desk.ledger.save(staged(top, text, now=runtime.clock()))

    return stage
