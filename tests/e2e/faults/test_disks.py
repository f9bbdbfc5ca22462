import random
import subprocess

import pytest

from tests.e2e.faults.scene import ALLOW

pytestmark = pytest.mark.sqlite

# The home moves to a small disk that has only $1 bytes free, and moves back when the command has ended.
ON_A_SMALL_DISK = """
kept=$0 room=$1; shift
cp -a "$kept/." "$MEMAGEN_HOME"
cat /dev/zero >"$MEMAGEN_HOME/filler" 2>/dev/null
truncate -s "-$room" "$MEMAGEN_HOME/filler"
"$@"; status=$?
rm -r "$MEMAGEN_HOME/filler" "$kept"/*
cp -a "$MEMAGEN_HOME/." "$kept"
exit $status
"""


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("times", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_a_full_disk_is_named_and_loses_nothing(used, tmp_path, times):
    (tmp_path / "kept").mkdir()
    disk = ("--bind", used.home, tmp_path / "kept", "--size", str(4 << 20), "--tmpfs", used.home)
    pages = [random.Random(seed).randrange(60) for seed in range(times, 2 * times)]
    for free in used.again_and_again(pages, tmp_path):
        shell = ("sh", "-c", ON_A_SMALL_DISK, tmp_path / "kept", str(free * 4096))
        full = used.under("bwrap", "--dev-bind", "/", "/", *disk, *shell)
        assert "disk is full" in full("run", "Note second", *ALLOW, status=1).stderr
        used.check()


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [("run", "Note second", *ALLOW), ("vault", "rotate")])
def test_a_limit_on_the_size_of_files_is_named_and_loses_nothing(used, tmp_path, arguments):
    for size in used.again_and_again(random.Random(1).sample(range(33_000), 2), tmp_path):
        assert "ulimit -f" in used.under(largest_file=size)(*arguments, status=1).stderr
        used.check()


def test_output_to_a_full_disk_fails_with_one_line(memagen):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*memagen.argv, "toggles", "list"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "disk is full" in line


@pytest.mark.needs("bwrap")
@pytest.mark.slow
def test_a_read_only_home_can_be_read_and_lets_nothing_change(used):
    frozen = used.under("bwrap", "--dev-bind", "/", "/", "--ro-bind", used.home, used.home)
    files = used.files()
    assert [session["title"] for session in frozen.json("sessions", "list")] == ["Note first"]
    assert frozen.json("audit", "verify")["rows"] == len(used.rows("SELECT seq FROM audit"))
    for arguments in (("run", "Note second", *ALLOW), ("vault", "rotate"), ("undo",), ("doctor",)):
        done = frozen(*arguments, status=1)
        assert "Read-only file system. Mount it writable" in done.stderr + done.stdout
    assert used.files() == files
    used.check()
