import signal
import sqlite3
from contextlib import closing

import pytest

from tests.e2e.faults.scene import ALLOW, reply
from tests.support.command import Command

pytestmark = pytest.mark.sqlite


@pytest.fixture
def other(used):
    """A connection from outside the command."""
    with closing(sqlite3.connect(used.home / "memagen.db", check_same_thread=False)) as connection:
        yield connection


def test_a_lock_in_the_middle_of_a_run_is_waited_for_once_and_then_named(used, model, other):
    def lock_and_reply(request):
        other.execute("BEGIN IMMEDIATE")
        return reply(request)

    model.reply_to = lock_and_reply
    said = used.under(patience=0.6)("run", "Note second", *ALLOW, status=1).stderr
    assert "Waiting up to" in said and "Another process has held it for too long" in said
    assert "second.txt" not in used.files()
    other.rollback()
    model.reply_to = reply
    used.check()


@pytest.mark.slow
def test_a_lock_lets_readers_in_and_a_waiting_writer_can_be_interrupted_or_go_on(used, other):
    other.execute("BEGIN IMMEDIATE")
    assert len(used.memagen.json("sessions", "list")) == 1
    patient = used.under(patience=3600)
    with (
        patient.start("grants", "add", "fs_edit") as first,
        patient.start("grants", "add", "fs_write") as second,
    ):
        try:
            assert all("Another process holds" in each.stderr.readline() for each in (first, second))
            first.send_signal(signal.SIGINT)
            assert first.wait(30) == 130
        finally:
            other.rollback()
        said = second.communicate()[1]
    assert second.returncode == 0, said
    assert len(used.memagen.json("grants", "list")) == 1
    used.check()


@pytest.mark.slow
def test_eight_processes_share_a_new_home(scene, tmp_path):
    names = ["ash", "elm", "fir", "oak", "yew"]
    for name in names:
        (tmp_path / name).mkdir()
        (tmp_path / name / "list.txt").write_text("END")
    running = [Command(tmp_path / name).start("run", f"Note {name}", *ALLOW) for name in names]
    others = [("vault", "rotate"), ("vault", "rotate"), ("memory", "add", "Buy milk")]
    running += [scene.memagen.start(*arguments) for arguments in others]
    said = [process.communicate()[1] for process in running]
    assert [process.returncode for process in running] == [0] * 8, said
    assert [(tmp_path / name / "list.txt").read_text() for name in names] == [f"{name} END" for name in names]
    assert scene.rows("SELECT count(*) FROM audit WHERE kind = 'outcome' AND outcome = 'ok'") == [(10,)]
    assert scene.rows("SELECT count(*) FROM audit WHERE kind = 'vault_rotate'") == [(2,)]
    assert scene.rows("SELECT count(*) FROM memory_nodes WHERE text = 'Buy milk'") == [(1,)]
    scene.check()
