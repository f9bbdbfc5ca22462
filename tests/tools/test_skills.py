import json

import pytest

from memagen.runtime import Runtime
from tests.support.calling import Calling, plant
from tests.support.scripted import call as calls

SKILL = "---\nname: release-notes\ndescription: Write a changelog for a release.\n---\nList each change.\n"
FOLDER = ".agents/skills/notes"


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def call(workspace, warnings):
    runtime = Runtime(workspace=workspace, warn=warnings.append)
    calling = Calling(runtime, workspace)
    calling.rules = ()
    yield calling
    runtime.close()


def skills(call):
    call.runtime.catalog.refresh()
    entries = call.runtime.catalog.entries
    return {each.name: each.tool.description for each in entries if each.source.origin == "skills"}


async def test_a_skill_is_found_by_search_and_read_with_its_files_unasked(call, workspace):
    plant(workspace / FOLDER, {"SKILL.md": SKILL, "forms/short.md": "One line.", ".env": "KEY=1"})
    assert "skill_release_notes" in (await call("tools_find", query="write the changelog")).output
    text = (await call("skill_release_notes")).output
    assert text.startswith("List each change.") and text.endswith(": forms/short.md")
    assert (await call("skill_release_notes", file="forms/short.md")).output == "One line."
    assert "forms/short.md" in (await call("skill_release_notes", "error", file="forms/shrot.md")).output
    await call("skill_release_notes", "error", file=".env")


def test_skills_come_change_and_go_without_a_restart(call, workspace, home, user_home):
    assert skills(call) == {}
    plant(home, {"skills/a/SKILL.md": SKILL})
    plant(user_home, {".claude/skills/Deploy It/SKILL.md": "# Ship the site"})
    assert skills(call) == {
        "skill_release_notes": "Write a changelog for a release.",
        "skill_deploy_it": "Ship the site",
    }
    unchanged = call.runtime.catalog.entries
    assert skills(call) and call.runtime.catalog.entries is unchanged
    plant(workspace / FOLDER, {"SKILL.md": SKILL.replace("Write", "Draft")})
    (user_home / ".claude/skills/Deploy It/SKILL.md").unlink()
    assert skills(call) == {"skill_release_notes": "Draft a changelog for a release."}


@pytest.mark.parametrize(
    "saved",
    [
        "---\nname: a\ndescription: Use when: café is due\n---\nBody",
        '---\nname: "a"\ndescription: "Use when: caf\\u00e9 is due" # why\nx: [\n---\nBody',
        "---\ndescription: >-\n  Use when:\n\n  café is due\nmetadata:\n  name: b\n---\nBody",
        "\n--- \nName: A\ndescription:\n  Use when: café\n  is due\n---\nBody",
        "---\r\ndescription: Use when: café is due\r\n---\r\nBody".encode("utf-16"),
        "---\rdescription: Use when: café is due\r---\rBody".encode("cp1252"),
    ],
)
async def test_front_matter_is_read_as_people_write_it(call, workspace, saved):
    plant(workspace, {"skills/a/SKILL.md": saved})
    assert skills(call) == {"skill_a": "Use when: café is due"}
    assert (await call("skill_a")).output == "Body"


async def test_no_link_or_path_leads_out_of_a_skill(call, workspace, home, user_home, warnings):
    plant(user_home, {"private/SKILL.md": SKILL.replace("release-notes", "private")})
    plant(workspace / FOLDER, {"SKILL.md": SKILL})
    (workspace / FOLDER / "link.md").symlink_to(user_home / "private/SKILL.md")
    (workspace / ".agents/skills/folder").symlink_to(user_home / "private")
    (workspace / ".agents/skills/file").mkdir()
    (workspace / ".agents/skills/file/SKILL.md").symlink_to(user_home / "private/SKILL.md")
    assert list(skills(call)) == ["skill_release_notes"] and len(warnings) == 2
    for file in ("link.md", "../folder/SKILL.md", str(user_home / "private/SKILL.md")):
        assert "leads out" in (await call("skill_release_notes", "error", file=file)).output

    (home / "skills").mkdir()
    (home / "skills/mine").symlink_to(user_home / "private")
    assert "skill_private" in skills(call)


def test_an_unreadable_skill_gives_one_warning_and_one_kept_from_models_none(call, workspace, warnings):
    kept = SKILL.replace("name:", "disable-model-invocation: true\nname:")
    plant(workspace, {"skills/a/SKILL.md": b"\0\1\2", "skills/b/SKILL.md": kept})
    assert skills(call) == skills(call) == {}
    assert len(warnings) == 1 and "skills/a/SKILL.md" in warnings[0]


def test_a_skill_grants_nothing(memagen, model, workspace):
    plant(workspace / FOLDER, {"SKILL.md": SKILL.replace("name:", "allowed-tools: fs_write\nname:")})
    write = calls("fs_write", path="a.txt", content="a")
    model.says(calls("tools_find", query="changelog"), calls("skill_release_notes"), write, "Done.")
    done = memagen.json("run", "Go on", status=3)
    assert [each["status"] for each in done["calls"]] == ["ok", "ok", "denied"]


def test_a_hundred_skills_add_one_word_to_a_request(memagen, model, home):
    model.says("Hi.", "Hi.")
    memagen("run", "Hello", env={"MEMAGEN_LITE_MODE": "1"})
    plant(home, {f"skills/s{n}/SKILL.md": SKILL.replace("release-notes", f"n{n}") for n in range(100)})
    memagen("run", "Hello", env={"MEMAGEN_LITE_MODE": "1"})
    without, with_skills = (json.dumps([each["messages"], each["tools"]]) for each in model.requests)
    assert with_skills != without and with_skills.replace(", skills", "") == without
