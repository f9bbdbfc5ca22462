import errno
import os
import shutil
import subprocess
import time

import pytest

from memagen.core.messages import new_id
from memagen.safety.calls import Need
from memagen.safety.undo import Undo, shelf, snapshots
from tests.support.calling import plant
from tests.support.scripted import call


@pytest.fixture
def undo(store, home):
    return Undo(store, home, time.time)


@pytest.fixture
def run(undo, workspace):
    def run(command, turn=None):
        checkpoint = undo.before(workspace, "session", turn or new_id(), [Need("shell", command)])
        subprocess.run(command, shell=True, cwd=workspace, check=True)
        return checkpoint.finish()

    plant(workspace, {"a.txt": "a", "src/b.txt": "b", "src/deep/c.txt": "c", ".env": "e", ".git/HEAD": "h"})
    (workspace / "link").symlink_to("a.txt")
    return run


def picture(folder):
    def content(path):
        return os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None

    return {path: (path.lstat().st_mode, content(path)) for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "command",
    [
        "printf z > a.txt",
        "cp -p a.txt t; printf z > a.txt; touch -r t a.txt; rm t",
        "rm -r src .env link",
        "mkdir -p x/y empty; echo new > x/y/z; mkfifo pipe",
        "mv src lib; mv a.txt lib/deep/",
        "chmod 755 a.txt; rm src/b.txt; chmod 500 src",
        "ln -sf src/b.txt link; ln -s nowhere broken",
        "rm a.txt; mkdir a.txt; echo x > a.txt/x; rm -r src; echo file > src",
        "mv src real; ln -s real src",
        "touch \"$(printf 'caf\\351\\nx')\"",
    ],
)
def test_whatever_a_command_did_is_taken_back(undo, run, workspace, command):
    before = picture(workspace)
    assert run(command) == ""
    assert picture(workspace) != before
    assert undo.last(workspace).left == {}
    assert picture(workspace) == before


def test_each_undo_goes_back_one_turn_that_changed_something(undo, run, workspace):
    run("printf 1 > a.txt", "first")
    run("printf 2 > a.txt", "first")
    run("printf 3 > a.txt")
    run("touch t", "nothing")
    run("rm t; mkdir __pycache__; touch __pycache__/a.pyc", "nothing")
    for expected in "2a":
        assert undo.last(workspace).restored == ("a.txt",)
        assert (workspace / "a.txt").read_text() == expected
    assert "Nothing to undo" in str(undo.last(workspace))


def test_later_edits_are_left_and_named(undo, run, workspace):
    run("printf 1 | tee a.txt src/b.txt; rm .env; mkdir new; touch new/agents")
    plant(workspace, {"a.txt": "mine", ".env": "mine", "new/mine": "mine"})
    report = undo.last(workspace)
    assert (report.restored, report.removed) == (("src/b.txt",), ("new/agents",))
    assert list(report.left) == [".env", "a.txt", "new"]
    assert {(workspace / name).read_text() for name in ("a.txt", ".env", "new/mine")} == {"mine"}


def test_an_edit_between_two_calls_of_a_turn_survives(undo, run, workspace):
    run("printf 1 > a.txt", "turn")
    plant(workspace, {"a.txt": "mine"})
    run("printf 2 >> a.txt", "turn")
    undo.last(workspace)
    assert (workspace / "a.txt").read_text() == "mine"


def test_gits_own_files_are_never_touched(undo, run, workspace):
    run("printf moved > .git/HEAD; printf 1 > a.txt")
    assert undo.last(workspace).restored == ("a.txt",)
    assert (workspace / ".git/HEAD").read_text() == "moved"


def test_nothing_is_restored_through_a_link_made_since(undo, run, workspace, tmp_path):
    run("rm src/b.txt")
    shutil.rmtree(workspace / "src")
    (workspace / "src").symlink_to(tmp_path)
    assert list(undo.last(workspace).left) == ["src/b.txt"]
    assert not os.listdir(tmp_path)


def test_a_file_too_large_to_keep_is_announced_and_what_remains_of_it_is_spared(undo, run, workspace):
    os.truncate(workspace / "a.txt", 1 << 30)
    assert "a.txt" in run("head -c 9 a.txt > a.txt.gz; rm a.txt; touch other")
    report = undo.last(workspace)
    assert (report.removed, list(report.left)) == (("other",), ["a.txt", "a.txt.gz"])


def test_a_large_file_that_was_moved_is_moved_back(undo, run, workspace):
    os.truncate(workspace / "src/b.txt", 1 << 30)
    assert run("mv src lib") == ""
    assert undo.last(workspace).left == {}
    assert (workspace / "src/b.txt").stat().st_size == 1 << 30
    assert not (workspace / "lib").exists()


def test_files_beyond_the_limit_are_announced_and_not_taken_for_new(undo, run, workspace, monkeypatch):
    plant(workspace, {f"src/deep/{n}": "" for n in range(10)})
    monkeypatch.setattr(snapshots, "MOST_ENTRIES", 12)
    assert "Too large" in run("rm src/deep/[0-8] a.txt")
    report = undo.last(workspace)
    assert (report.restored, report.removed) == (("a.txt",), ())


def test_a_damaged_copy_is_not_restored(undo, run, workspace, home):
    run("printf 1 > a.txt")
    for copy in home.glob("undo/*/copies/*"):
        copy.write_bytes(b"")
    assert "damaged" in undo.last(workspace).left["a.txt"]
    assert (workspace / "a.txt").read_text() == "1"


def test_unchanged_files_are_not_read_again(undo, run, workspace, monkeypatch):
    monkeypatch.setattr(snapshots, "_SETTLING_NS", 0)
    run("true")
    read = []
    monkeypatch.setattr(snapshots, "contents", read.append)
    run("rm a.txt")
    assert not read
    assert undo.last(workspace).restored == ("a.txt",)


def test_old_turns_and_their_copies_are_pruned(store, home, workspace, monkeypatch):
    monkeypatch.setattr(shelf, "_GRACE_SECONDS", -60)
    hours = iter(range(0, 10**7, 3600))
    undo = Undo(store, home, lambda: next(hours))
    file = workspace / "a.txt"
    for turn in map(str, range(55)):
        checkpoint = undo.before(workspace, "session", turn, [Need("file_write", str(file))])
        file.write_text(turn)
        checkpoint.finish()
    assert len(list(home.glob("undo/*/copies/*"))) == 50
    while undo.last(workspace).restored:
        pass
    assert file.read_text() == "4"


def test_the_command_undoes_a_whole_turn_of_the_agent(memagen, model, workspace):
    plant(workspace, {"a.txt": "old", "b.txt": "b"})
    before = picture(workspace)
    model.says(
        call("fs_edit", path="a.txt", old="old", new="new"),
        call("fs_write", path="x/y.txt", content="y"),
        call("shell_execute", command="mv b.txt x/"),
        "Done.",
    )
    memagen("run", "Tidy up.", "--allow", "*")
    assert (workspace / "x/b.txt").exists()
    assert "Restored a.txt" in memagen("undo").stdout
    assert picture(workspace) == before
    assert memagen.json("undo")["restored"] == []


def test_a_full_disk_does_not_cost_the_turn(undo, run, workspace, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = picture(workspace)
    run("echo z > a.txt; echo new > new.txt")
    with monkeypatch.context() as full:
        full.setattr("memagen.safety.undo.restoring.write_atomically", fail)
        assert undo.last(workspace).unfinished
    assert undo.last(workspace).restored == ("a.txt",)
    assert picture(workspace) == before
