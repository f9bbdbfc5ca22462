import shutil

import pytest

from memagen.core.errors import UsageError
from memagen.safety.rules import parse_rule
from memagen.tools.apps.shelf import Shelf
from tests.support.apps import SAMPLES, add
from tests.support.calling import plant

ECHO = """
import argparse, json
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("first", nargs="?")
    parser.add_argument("second", nargs="?")
    parser.add_argument("--many", nargs="*", type=int)
    parser.add_argument("-v", action="count")
    parser.add_argument("-n")
    print(json.dumps({key: value for key, value in vars(parser.parse_args()).items() if value}))
"""


async def test_a_scanned_command_runs_with_its_values_as_values(runtime, call, workspace):
    add(runtime, "notes")
    words = ["--times", "$(touch planted); é"]
    await call("notes#add", words=words, times=2, loud=False, tag=["home"], link=list("abcd"), file="-n.txt")
    assert (workspace / "-n.txt").read_text() == "--times $(touch planted); é #home a>b c>d\n" * 2
    assert not (workspace / "planted").exists()
    await call("notes_add", stdin="piped")
    assert (await call("notes_show")).output == "PIPED\n"
    assert "home" in (await call("notes_add", tag=["play"], expect="error")).output


async def test_argparse_gets_each_value_where_it_belongs(runtime, call, tmp_path):
    plant(tmp_path, {"kit/__init__.py": "", "kit/echo.py": ECHO})
    add(runtime, tmp_path / "kit")
    result = await call("kit_echo", many=[1, 2], first="a", v=2, n="-x")
    assert result.output == '{"first": "a", "many": [1, 2], "v": 2, "n": "-x"}\n'
    assert "only together with first" in (await call("kit_echo", second="b", expect="error")).output


async def test_a_command_needs_a_grant_and_a_destructive_one_the_person(runtime, call, workspace):
    add(runtime, "notes")
    call.rules = ()
    await call("notes_add", words=["a"], expect="denied")
    call.rules = ("notes_*",)
    await call("notes_add", words=["a"])
    assert 'says "delete"' in (await call("notes_delete", expect="denied")).output
    call.answer = "once"
    await call("notes_delete")
    assert call.asked[0].preview.endswith("notes.py delete")
    assert not (workspace / "notes.txt").exists()


async def test_a_loose_script_sees_nothing_else_of_its_folder(runtime, call, tmp_path):
    if not runtime.sandbox.enforces.confined:
        pytest.skip("There is no sandbox here")
    shutil.copy(SAMPLES / "notes/notes.py", tmp_path)
    (tmp_path / "diary.txt").write_text("private")
    add(runtime, tmp_path / "notes.py")
    await call("notes_add", words=["a"])
    assert (
        "private" not in (await call("notes_show", file=str(tmp_path / "diary.txt"), expect="error")).output
    )
    await call("notes_add", words=["a"], file=str(tmp_path / "notes.py"), expect="error")


def test_an_app_cannot_take_a_name_that_rules_for_other_tools_cover(runtime):
    with pytest.raises(UsageError, match='"fs" is in use'):
        add(runtime, "notes", "fs")
    with pytest.raises(UsageError, match="--url does not apply"):
        add(runtime, "notes", url="localhost:1")


def test_adding_again_keeps_how_it_is_reached_and_removing_takes_its_grants(runtime):
    add(runtime, "shop", "store", url="example.org/shop")
    assert (add(runtime, "shop").name, Shelf(runtime).get("store").url) == (
        "store",
        "http://example.org/shop",
    )
    runtime.grants.add(parse_rule("store_*"))
    Shelf(runtime).remove("store")
    runtime.catalog.refresh()
    assert runtime.catalog.get("store#open") is None
    assert runtime.grants.all() == []


@pytest.mark.slow
def test_an_installed_program_is_scanned_added_and_run(memagen, workspace):
    import alembic.config

    found = memagen.json("apps", "scan", alembic.config.__file__)
    assert found["framework"] == "argparse"
    assert {"kind": "option", "label": "--raiseerr"}.items() <= next(
        each for each in found["elements"] if "raiseerr" in each["label"]
    ).items()
    memagen("apps", "add", alembic.config.__file__, "--name", "migrate")
    (tool,) = memagen.json("apps", "list")[0]["tools"][:1]
    assert alembic.__version__ in memagen.call(tool, {"version": True}, "--allow", "migrate_*")["output"]
    assert "does not exist" in memagen("apps", "scan", "absent", status=2).stderr
    assert "Found no" in memagen("apps", "scan", workspace, status=1).stderr
