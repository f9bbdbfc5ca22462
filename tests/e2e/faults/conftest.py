import pytest

from tests.e2e.faults.scene import Scene, reply


@pytest.fixture
def scene(memagen, model, home, workspace):
    """An empty home, and a model that does the same task as often as it is asked."""
    model.reply_to = reply
    (workspace / "list.txt").write_text("END")
    return Scene(memagen, home, workspace)


@pytest.fixture
def used(scene):
    """A home with a secret, a session and a change that can be undone."""
    scene.use()
    return scene
