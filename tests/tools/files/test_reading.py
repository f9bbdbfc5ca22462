import base64
import os
import re

import pytest

from memagen.tools.files import workspace_listing
from tests.support.calling import plant


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_text_comes_back_as_it_is(call, workspace, encoding):
    plant(workspace, {"a.txt": "“Café”\r\n\t5 €".encode(encoding)})
    assert (await call("fs_read", path="a.txt")).output == "“Café”\r\n\t5 €"


@pytest.mark.parametrize(
    "text", ["".join(f"line {n} é\n" for n in range(9000)), "a\n" + "0123456789" * 5000 + "\nb\n"], ids=len
)
async def test_following_the_advice_reads_a_long_file_whole(call, workspace, text):
    plant(workspace, {"long.txt": text})
    read, onward = "", {}
    while True:
        page = (await call("fs_read", path="long.txt", **onward)).output
        assert len(page) < 24_000
        note = re.search(r"(\n\[Line |\[Lines ).*with (.*)\]$", page)
        read += page[: note.start()] if note else page
        if not note:
            break
        onward = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", note[2])}
    assert read == text


async def test_a_range_is_understood_in_another_harness_words(call, workspace):
    plant(workspace, {"a.txt": "1\n2\n3\n4\n"})
    result = await call("read_file", file_path="a.txt", start_line=2, end_line=3)
    assert result.output.startswith("2\n3\n[Lines 2-3 of 4")
    assert "only 4 lines" in (await call("fs_read", "error", path="a.txt", offset=9)).output


async def test_a_huge_file_is_not_loaded(call, workspace):
    plant(workspace, {"huge.log": "é line\n" * 600_000})
    os.truncate(workspace / "huge.log", 50 << 30)
    result = await call("fs_read", path="huge.log", offset=590_000, limit=1)
    assert result.output.startswith("é line\n[Lines 590000-590000 of 50 GB")


async def test_what_is_not_text_is_listed_shown_or_described(call, workspace):
    png = b"\x89PNG\r\n\x1a\n" + bytes(30)
    plant(workspace, {"d/a.png": png, "d/sub/b.bin": bytes(range(256)), "d/empty": ""})
    os.mkfifo(workspace / "pipe")
    assert (await call("fs_read", path="d")).output == "a.png\nempty\nsub/"
    assert base64.b64decode((await call("fs_read", path="d/a.png")).images[0].base64) == png
    assert "binary file of 256 bytes" in (await call("fs_read", path="d/sub/b.bin")).output
    assert "is empty" in (await call("fs_read", path="d/empty")).output
    assert "pipe" in (await call("fs_read", "error", path="pipe")).output


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/home/user/notes.txt", "denied"),
        ("notes.txt", "error"),
        ("docs/Note.txt", "error"),
        ("notes", "error"),
    ],
)
async def test_a_wrong_path_is_answered_with_the_nearest_real_one(call, workspace, path, status):
    plant(workspace, {"docs/notes.txt": "x", "main.py": "x"})
    assert 'Did you mean "docs/notes.txt"?' in (await call("fs_read", status, path=path)).output


async def test_a_link_does_not_lead_out_of_the_workspace(call, workspace, tmp_path):
    plant(tmp_path, {"private.txt": "classified"})
    (workspace / "door").symlink_to(tmp_path)
    assert "classified" not in (await call("fs_read", "denied", path="door/private.txt")).output
    assert (await call("fs_glob", pattern="*")).output == "door"
    assert "private.txt" not in (await call("fs_read", "error", path="privat.txt")).output


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", ["a.py", "src/b.py", "src/deep/c.py"]),
        ("src/*.py", ["src/b.py"]),
        ("./*.py", ["a.py"]),
        ("src/**/*.{py,tsx}", ["src/[id].tsx", "src/b.py", "src/deep/c.py"]),
        ("[a-b].py", ["a.py", "src/b.py"]),
        ("[id].tsx", ["src/[id].tsx"]),
        ("*.log", ["src/keep.log"]),
        (".*", [".gitignore", "src/.gitignore"]),
    ],
)
async def test_a_glob_lists_what_is_neither_ignored_nor_secret(call, workspace, pattern, found):
    names = "a.py src/b.py src/deep/c.py src/[id].tsx build/d.py x.log src/keep.log .env"
    plant(workspace, dict.fromkeys(names.split(), ""))
    plant(workspace, {".gitignore": "build/\r\n*.log\r\n!\r\n", "src/.gitignore": "!keep.log\n"})
    assert (await call("fs_glob", pattern=pattern)).output.splitlines() == found


def test_the_prompts_listing_is_bounded_and_shallow_first(workspace):
    plant(workspace, {f"a/file{n}.txt": "" for n in range(100)})
    plant(workspace, {"z.txt": "", ".hidden": "", "node_modules/x.js": "", "new\nline": ""})
    listing = workspace_listing(workspace, 40)
    assert listing.splitlines() == ["a/", "a/file0.txt", "a/file1.txt", "z.txt", "…"]
