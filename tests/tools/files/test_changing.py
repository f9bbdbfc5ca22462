import os

import pytest

from tests.support.calling import plant


async def test_a_write_makes_its_folders_and_keeps_a_files_mode(call, workspace):
    await call("fs_write", path="a/b/run.sh", content="one\n")
    (workspace / "a/b/run.sh").chmod(0o750)
    result = await call("write_file", file_path="a/b/run.sh", text="twö\n")
    assert (workspace / "a/b/run.sh").read_text() == "twö\n"
    assert (workspace / "a/b/run.sh").stat().st_mode & 0o777 == 0o750
    assert "-one\n+twö\n" in result.details["diff"]
    assert os.listdir(workspace / "a/b") == ["run.sh"]


@pytest.mark.parametrize("path", ["folder", "pipe", "file/below", "new/", "a\0b", "x" * 300])
async def test_a_write_to_what_cannot_be_a_file_is_an_error(call, workspace, path):
    plant(workspace, {"folder/a": "", "file": ""})
    os.mkfifo(workspace / "pipe")
    assert "Error" not in (await call("fs_write", "error", path=path, content="x")).output
    assert sorted(os.listdir(workspace)) == ["file", "folder", "pipe"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_an_edit_keeps_the_encoding_and_the_line_ends(call, workspace, encoding, end):
    plant(workspace, {"a.txt": "café\none\ntwo\nlast".replace("\n", end).encode(encoding)})
    await call("fs_edit", path="a.txt", old="one\ntwo", new="\\1 €\nnew\r\nlines")
    expected = "café\n\\1 €\nnew\nlines\nlast".replace("\n", end).encode(encoding)
    assert (workspace / "a.txt").read_bytes() == expected


async def test_an_edit_leaves_mixed_line_ends_elsewhere_alone(call, workspace):
    plant(workspace, {"a.txt": "a\nb\r\nc\n"})
    await call("edit_file", file_path="a.txt", old_string="b", new_string="x\ny")
    assert (workspace / "a.txt").read_bytes() == b"a\nx\r\ny\r\nc\n"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("x = 1", "x = 2", "2 times, at lines 1, 4"),
        ("aa", "b", "2 times"),
        ("def total(items):\n  return 0", "", "at line 2:\ndef total(items):\n    return 0"),
        ("", "more", '"old":"x = 1 # aaa é","new":"x = 1 # aaa é\\nmore"'),
        ("zzzzzz", "y", "The file holds:\nx = 1\ndef total"),
        ("return 0", "return '→'", "cp1252"),
    ],
)
async def test_an_edit_that_cannot_be_made_says_why_and_asks_nobody(call, workspace, old, new, says):
    data = "x = 1\ndef total(items):\n    return 0\nx = 1 # aaa é\n".encode("cp1252")
    plant(workspace, {"a.py": data})
    call.rules, call.answer = (), "once"
    assert says in (await call("fs_edit", "error", path="a.py", old=old, new=new)).output
    assert (workspace / "a.py").read_bytes() == data
    assert not call.asked


async def test_the_person_sees_the_diff_with_true_line_numbers(call, workspace):
    plant(workspace, {"a.txt": "".join(f"{n}\n" for n in range(1, 10_000))})
    call.rules, call.answer = (), "no"
    await call("fs_edit", "denied", path="a.txt", old="5000", new="five")
    assert "@@ -4997,7 +4997,7 @@\n 4997\n 4998\n 4999\n-5000\n+five\n" in call.asked[0].preview


async def test_a_failed_edit_does_not_quote_a_secret_unasked(call, workspace):
    plant(workspace, {".env": "TOKEN=hunter2\n"})
    call.rules = ()
    assert "hunter2" not in (await call("fs_edit", "denied", path=".env", old="TOKEN=x", new="y")).output


async def test_a_folder_that_becomes_a_link_during_approval_is_not_written_through(call, workspace, tmp_path):
    call.rules, call.answer = (), "once"
    call.while_asked = lambda: (workspace / "sub").symlink_to(tmp_path)
    await call("fs_write", "error", path="sub/a.txt", content="x")
    assert not os.listdir(tmp_path)


async def test_a_move_renames_or_enters_a_folder_and_never_overwrites(call, workspace):
    plant(workspace, {"a.txt": "a", "b.txt": "b"})
    assert "already exists" in (await call("fs_move", "error", source="a.txt", destination="b.txt")).output
    await call("fs_move", source="a.txt", destination="new/c.txt")
    await call("fs_move", source="b.txt", destination="new")
    await call("fs_move", "error", source="new", destination="new/inner")
    assert {path.name: path.read_text() for path in workspace.glob("new/*")} == {"c.txt": "a", "b.txt": "b"}


async def test_deleting_a_link_spares_what_it_points_to(call, workspace):
    plant(workspace, {"real/a.txt": "a"})
    (workspace / "link").symlink_to("real")
    await call("fs_delete", path="link")
    assert os.listdir(workspace) == ["real"]
    assert (workspace / "real/a.txt").exists()


async def test_a_folder_does_not_carry_a_repository_past_the_gate(call, workspace):
    plant(workspace, {"vendor/lib/.git/HEAD": "x"})
    call.answer = "once"
    await call("fs_delete", "denied", path="vendor")
    await call("fs_move", "denied", source="vendor", destination="other")
    await call("fs_delete", "error", path=".")
    assert (workspace / "vendor/lib/.git/HEAD").exists()


async def test_the_person_is_told_of_secrets_in_a_folder_that_moves(call, workspace):
    plant(workspace, {"app/.env": "x"})
    call.rules, call.answer = (), "no"
    await call("fs_move", "denied", source="app", destination="other")
    assert any(target.endswith("app/.env") for target in call.asked[0].targets)


async def test_a_grant_covers_a_deletion_only_when_undo_does(call, workspace):
    plant(workspace, {"small/a.txt": "a", "large/video.mp4": ""})
    os.truncate(workspace / "large/video.mp4", 1 << 30)
    await call("fs_delete", path="small")
    await call("fs_delete", "denied", path="large")
    assert os.listdir(workspace) == ["large"]
    call.answer = "once"
    await call("fs_delete", path="large")
    assert "cannot be undone" in call.asked[0].preview
