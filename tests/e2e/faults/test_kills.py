import random
import shutil
import signal

import pytest

from memagen.store import revisions, tables
from tests.e2e.faults.scene import ALLOW
from tests.support.scripted import call
from tests.support.waiting import until

pytestmark = pytest.mark.sqlite

MIGRATION = """
from alembic import op
revision, down_revision = "9000", "{down}"
def upgrade():
    op.execute("ALTER TABLE sessions ADD COLUMN colour TEXT")
    op.execute("UPDATE sessions SET colour = 'red'")
"""


@pytest.fixture
def kills(scene, tmp_path):
    """Runs a command whole, and then kills it at some of its moments, each time from the same state."""

    def kill(arguments, times=None, **faults):
        points = [None]
        for point in scene.again_and_again(points, tmp_path):
            if point is None:
                scene.under(moments=str(tmp_path / "count"), **faults)(*arguments)
                count = int((tmp_path / "count").read_text())
                points += random.Random(1).sample(range(count), times or count)
                yield None
            else:
                yield scene.under(kill_at=point, **faults)(*arguments, status=-signal.SIGKILL)

    return kill


@pytest.mark.parametrize(("is_new", "times"), [(False, 2), pytest.param(True, 3, marks=pytest.mark.slow)])
def test_a_killed_run_keeps_what_it_showed_and_repeats_nothing(scene, kills, is_new, times):
    if not is_new:
        scene.use()
    for killed in filter(None, kills(["run", "Note second", *ALLOW], times)):
        scene.check()
        logged = scene.rows("SELECT id FROM events WHERE tool IS NOT NULL AND data LIKE '%second%'")
        assert len(logged) >= killed.stderr.count("✓")


@pytest.mark.slow
def test_a_rotation_killed_at_any_moment_loses_nothing_and_leaves_no_old_key(used, kills, runtime):
    for _ in kills(["vault", "rotate"]):
        used.check()
        runtime.vault.rotate()
        runtime.close()
        [key] = (file.read_text() for file in used.home.glob("*vault.key*"))
        assert len(key.split()) == 1


@pytest.mark.slow
def test_a_migration_killed_at_any_moment_is_done_by_the_next_command(used, kills, tmp_path, monkeypatch):
    older, events = tables.REVISION, used.rows("SELECT * FROM events")
    scripts = shutil.copytree(revisions.MIGRATIONS, tmp_path / "migrations")
    (scripts / "versions" / "9000.py").write_text(MIGRATION.format(down=older))
    monkeypatch.setattr(revisions, "MIGRATIONS", scripts)
    monkeypatch.setattr(tables, "REVISION", "9000")
    for _ in kills(["sessions", "list"], migrations=str(scripts)):
        for copy in used.home.glob("*.bak"):
            assert used.rows("SELECT * FROM events", copy.name) == events
        used.check()
        assert used.rows("SELECT colour FROM sessions") == [("red",)]
        assert [file.name for file in used.home.glob("memagen.db.*")] == [f"memagen.db.{older}.bak"]


@pytest.mark.slow
def test_a_killed_dream_and_the_next_come_to_the_same_as_one(used, kills):
    (used.home / "config.toml").write_text('[roles]\nbackground = "scripted"')
    for note in ("Buy milk", "buy  milk."):
        used.memagen("memory", "add", note)
    memories = []
    for killed in kills(["memory", "dream"], 3):
        if killed:
            used.memagen("memory", "dream")
        memories.append(sorted(used.rows("SELECT kind, status, text FROM memory_nodes")))
        used.check()
    assert {("summary", ""), ("note", "repeat")} <= {node[:2] for node in memories[0]}
    assert memories == [memories[0]] * 4


def test_undo_says_that_a_call_was_cut_short_and_spares_the_turn_before(used, model, runtime):
    model.reply_to = lambda request: call("shell_execute", command="touch half; sleep 60")
    with used.memagen.start("run", "Work.", "--allow", "shell_execute") as process:
        until((used.workspace / "half").exists)
        process.kill()
    assert "a call was cut short" in str(runtime.undo.last(used.workspace))
    assert "first.txt" in used.files()
    assert runtime.undo.last(used.workspace).removed == ("first.txt",)
