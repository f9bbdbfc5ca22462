"""Proposing, applying and rolling back, on a small real repository."""

import asyncio
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import memagen as package
from memagen.automation.recipes.worker import work
from memagen.automation.selfmod import paths, trial
from memagen.automation.selfmod.ledger import Evidence
from memagen.automation.selfmod.rollback import roll_back
from memagen.catalog.context import Context
from memagen.core.errors import MemagenError, RefusedError
from memagen.core.messages import Call
from tests.support.calling import plant
from tests.support.repositories import commit_all, git
from tests.support.toggles import loosen

pytestmark = pytest.mark.needs("git")
HOUR = 3600


def edit(old="one", new="two", path="docs/a.md"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


PROTECTED = edit(path="src/memagen/runtime.py")


async def propose(runtime, background=False, **arguments):
    caller = replace(runtime.caller(rules=["*"]), background=background)
    call = Call("1", "selfmod_propose", {"title": "Try it", **arguments})
    return await runtime.dispatcher.dispatch(call, Context(caller, runtime.dispatcher))


def steps(runtime):
    return [row.outcome for row in runtime.audit.records(kind="selfmod")]


def is_clean(top):
    return len(git(top, "worktree", "list").splitlines()) == 1 and not git(top, "status", "--short")


async def test_proposing_takes_one_toggle_and_in_the_background_two(runtime, desk):
    background = "code.allow_core_patch_in_autonomous_loop"
    assert "selfmod.enabled" in (await propose(runtime, patch=PROTECTED)).output
    with pytest.raises(RefusedError, match="is off"):
        await desk.propose("Try it", PROTECTED)
    loosen(runtime, "selfmod.enabled")
    assert background in (await propose(runtime, background=True, patch=PROTECTED)).output
    assert desk.all() == []

    assert "wires the guards" in (await propose(runtime, patch=PROTECTED)).output
    loosen(runtime, background)
    result = await propose(runtime, background=True, patch=PROTECTED)
    assert (result.status, "wires the guards" in result.output) == ("denied", True)
    assert steps(runtime) == ["proposed", "refused"] * 2
    runtime.toggles.tighten("selfmod.enabled", "owner")
    assert "selfmod.enabled" in (await propose(runtime, background=True, patch=PROTECTED)).output


async def test_the_agent_reads_the_source_only_when_enabled(runtime):
    context = Context(runtime.caller(rules=["*"]), runtime.dispatcher)
    assert (await context.call("selfmod_read", {})).status == "denied"
    loosen(runtime, "selfmod.enabled")
    read = [
        (await context.call("selfmod_read", {"path": path})).output
        for path in (".", "docs/", "docs/a.md", "../x")
    ]
    assert read[:3] == ["docs/\nsrc/\ntests/", "a.md\nb.md", "one\n"]
    assert "has no ../x" in read[3]


async def test_a_vault_secret_is_refused_and_not_kept(runtime, home):
    loosen(runtime, "selfmod.enabled")
    runtime.vault.set("door", "open sesame", [])
    result = await propose(runtime, title="open sesame", patch=edit(new="open sesame"))
    assert 'the vault secret "door"' in result.output
    assert "sesame" not in next(home.glob("selfmod/changes/*")).read_text()


async def test_a_mail_gives_its_subject_as_the_title(runtime, top, memagen):
    loosen(runtime, "selfmod.enabled")
    title = "Réparer l’horloge" + ", et encore" * 6
    plant(top, {"src/memagen/runtime.py": ""})
    commit_all(top, title)
    mail = git(top, "format-patch", "--stdout", "-1")
    told = memagen("selfmod", "propose", "-", stdin=mail, status=3).stdout
    assert f"is refused: {title}\n" in told


@pytest.mark.parametrize("backend", ["none", "landlock"])
async def test_there_is_no_trial_without_a_private_loopback(runtime, desk, monkeypatch, backend):
    monkeypatch.setenv("MEMAGEN_SANDBOX", backend)
    loosen(runtime, "selfmod.enabled")
    with pytest.raises(MemagenError, match=r"no trial without a sandbox|does not work on this machine"):
        await desk.propose("Try it", edit())
    assert "trying" not in steps(runtime)


@pytest.mark.needs("bwrap")
async def test_the_commit_is_judged_again_as_git_sees_it(runtime, top):
    (top / "docs/link").symlink_to("a.md")
    commit_all(top)
    loosen(runtime, "selfmod.enabled")
    no_end = "\\ No newline at end of file\n"
    redefined = "--- tests/test_a.py\n+++ tests/test_a.py\n@@ -12 +12,2 @@\n LAST = 1\n+def test_a(): ...\n"
    for text, reason in {
        f"--- a/docs/link\n+++ b/docs/link\n@@ -1 +1 @@\n-a.md\n{no_end}+../.git\n{no_end}": "is a link",
        "--- /dev/null\n+++ b/docs/A.md\n@@ -0,0 +1 @@\n+x\n": "docs/A.md is docs/a.md",
        redefined: "takes the name",
        "--- /dev/null\n+++ b/docs/link/x.md\n@@ -0,0 +1 @@\n+x\n": "does not fit",
        "--- /dev/null\n+++ b/tests/test_a.py\n@@ -0,0 +1 @@\n+x = 1\n": "does not fit",
        edit(old="absent"): "does not fit",
    }.items():
        assert reason in (await propose(runtime, patch=text)).output
    assert "trying" not in steps(runtime)


@pytest.mark.needs("bwrap")
async def test_a_failed_trial_tells_the_model_why_and_leaves_nothing(runtime, desk, top):
    loosen(runtime, "selfmod.enabled")
    edits = [
        {"path": "docs/a.md", "old": "one", "new": "two"},
        {"path": "docs/né w.md", "new": "no line end"},
    ]
    result = await propose(runtime, edits=edits)
    assert (result.status, "F401" in result.output) == ("error", True)
    (change,) = desk.all()
    assert (change.status, change.paths) == ("rejected", ("docs/a.md", "docs/né w.md"))
    assert steps(runtime) == ["proposed", "trying", "lint failed", "rejected"]
    assert is_clean(top)
    assert desk.halt() is None


@pytest.mark.needs("bwrap")
async def test_the_kill_switch_ends_a_trial_and_cleans_up(runtime, desk, top):
    loosen(runtime, "selfmod.enabled")
    plant(top, {"pyproject.toml": "", "src/ruff/__init__.py": "import time; time.sleep(600)"})
    commit_all(top)
    trying = asyncio.create_task(desk.propose("Try it", edit()))
    while not (left := desk.ledger.read("trial")):
        await asyncio.sleep(0.01)
    assert [change.status for change in desk.all()] == ["trying"]
    runtime.kill_switch.stop("owner")
    with pytest.raises(RefusedError, match="kill switch"):
        await trying
    assert [change.status for change in desk.all()] == ["interrupted"]
    assert is_clean(top)
    assert not Path(left["folder"]).exists()


async def test_what_a_killed_process_left_is_cleared(desk, top, stage, tmp_path):
    change = desk.ledger.save(replace(stage(edit()), status="trying"))
    folder = tmp_path / "memagen-trial-x"
    git(top, "worktree", "add", "--detach", folder / "candidate", change.commit)
    desk.ledger.write("trial", {"folder": str(folder), "checkout": str(top)})
    assert [each.status for each in desk.all()] == ["interrupted"]
    assert is_clean(top)
    assert not folder.exists()


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("goes_on", [False, True])
async def test_a_failed_canary_halts_unless_its_toggle_is_loose(runtime, desk, stage, monkeypatch, goes_on):
    async def fails(*_):
        yield [Evidence("guards", False, "It let a write through.")]

    monkeypatch.setattr(trial, "steps", fails)
    loosen(runtime, "selfmod.enabled")
    if goes_on:
        loosen(runtime, "selfmod.kill_switch")
    waiting, failed = stage(edit()), await desk.propose("Try it", edit(new="three"))
    assert failed.status == "rejected"
    if not goes_on:
        for refused in (desk.propose("Again", edit()), desk.apply(waiting.id)):
            with pytest.raises(RefusedError, match=f"{failed.id} failed a canary"):
                await refused
        assert desk.clear() == failed.id
    assert (await desk.apply(waiting.id)).status == "applied"


async def test_other_uncommitted_work_survives_and_no_hook_runs(desk, top, stage):
    change = stage(edit())
    plant(top, {"docs/b.md": "staged\n", "notes.txt": "untracked\n"})
    git(top, "add", "docs/b.md")
    plant(top, {"docs/b.md": "unstaged\n"})
    for hook in ("post-merge", "post-checkout", "pre-commit", "reference-transaction"):
        plant(top, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch {top}/hooked\n"})
        (top / ".git/hooks" / hook).chmod(0o755)
    git(top, "config", "merge.autoStash", "true")
    before = git(top, "status", "--short"), git(top, "diff"), git(top, "diff", "--cached")
    await desk.apply(change.id[:5])
    assert (top / "docs/a.md").read_text() == "two\n"
    roll_back(desk.ledger, change.id)
    assert (top / "docs/a.md").read_text() == "one\n"
    assert (git(top, "status", "--short"), git(top, "diff"), git(top, "diff", "--cached")) == before
    assert git(top, "rev-parse", "HEAD~2") == change.base


@pytest.mark.parametrize("work", [lambda path: path.write_text("mine\n"), Path.unlink])
async def test_uncommitted_work_in_the_same_file_stops_both_ways(desk, top, stage, work):
    change = stage(edit())
    work(top / "docs/a.md")
    with pytest.raises(MemagenError, match=r"uncommitted work in docs/a\.md"):
        await desk.apply(change.id)
    git(top, "restore", "docs/a.md")
    await desk.apply(change.id)
    work(top / "docs/a.md")
    with pytest.raises(MemagenError, match=r"uncommitted work in docs/a\.md"):
        roll_back(desk.ledger, change.id)
    assert git(top, "rev-parse", "HEAD") == change.commit
    assert git(top, "status", "--short").endswith("docs/a.md")


async def test_what_is_applied_is_the_commit_that_was_tried(desk, top, stage):
    change, other = stage(edit()), stage(edit(new="untried"))
    git(top, "branch", "--force", change.staging_branch, other.commit)
    git(top, "switch", "--create", "elsewhere")
    with pytest.raises(MemagenError, match="is for the branch main"):
        await desk.apply(change.id)
    git(top, "switch", "main")
    await desk.apply(change.id)
    assert (top / "docs/a.md").read_text() == "two\n"
    desk.reject(other.id)
    for key in (change.id, other.id):
        with pytest.raises(MemagenError, match="not staged"):
            await desk.apply(key)


@pytest.mark.needs("bwrap")
async def test_a_moved_base_means_a_new_trial(desk, top, stage):
    change = stage(edit())
    plant(top, {"docs/b.md": "moved\n"})
    moved = commit_all(top)
    with pytest.raises(MemagenError, match=r"failed its new trial.*lint"):
        await desk.apply(change.id)
    assert git(top, "rev-parse", "HEAD") == moved
    assert git(top, "branch", "--list", "selfmod/*") == ""


@pytest.mark.parametrize(
    ("loose", "hours", "status"),
    [
        (["enabled"], 1000, "staged"),
        (["auto_apply"], 1000, "staged"),
        (["enabled", "auto_apply"], 23.9, "staged"),
        (["enabled", "auto_apply"], 24, "applied"),
    ],
)
async def test_a_worker_applies_after_the_dwell_if_both_toggles_say_so(
    runtime, desk, stage, loose, hours, status
):
    change = stage(edit())
    for key in loose:
        loosen(runtime, f"selfmod.{key}")
    runtime.clock.now += hours * HOUR
    await work(runtime, until_idle=True)
    assert desk.ledger.get(change.id).status == status
    assert [row.actor for row in runtime.audit.records(kind="selfmod")] == ["worker"] * 2 * (
        status == "applied"
    )


async def test_a_stop_holds_an_apply_but_never_a_rollback(runtime, desk, top, stage):
    first = await desk.apply(stage(edit()).id)
    second = stage(edit(path="docs/b.md"))
    runtime.kill_switch.stop("owner")
    desk.ledger.write("halt", second.id)
    with pytest.raises(RefusedError, match="kill switch"):
        await desk.apply(second.id)
    runtime.clock.now += 8 * 24 * HOUR
    assert [each.status for each in roll_back(desk.ledger, first.id)] == ["reverted"]
    with pytest.raises(MemagenError, match="nothing to roll back"):
        roll_back(desk.ledger, first.id)


async def test_a_rollback_takes_along_only_the_changes_built_on_it(desk, top, stage):
    first, apart, built_on = [
        await desk.apply(stage(text).id) for text in (edit(), edit(path="docs/b.md"), edit("two", "three"))
    ]
    assert [each.id for each in roll_back(desk.ledger, first.id)] == [built_on.id, first.id]
    assert [(top / "docs" / name).read_text() for name in ("a.md", "b.md")] == ["one\n", "two\n"]
    assert desk.ledger.get(apart.id).status == "applied"
    assert is_clean(top)


async def test_a_persons_later_commit_is_undone_only_by_force(desk, top, stage):
    change = await desk.apply(stage(edit() + "--- /dev/null\n+++ b/docs/c.md\n@@ -0,0 +1 @@\n+x\n").id)
    plant(top, {"docs/a.md": "mine\n"})
    mine = commit_all(top)
    with pytest.raises(MemagenError, match="--force"):
        roll_back(desk.ledger, change.id)
    roll_back(desk.ledger, change.id, force=True)
    assert (git(top, "diff", change.base, "HEAD"), git(top, "rev-parse", "HEAD~")) == ("", mine)
    assert is_clean(top)


def test_the_terminal_shows_a_diff_as_text_and_asks_before_applying(desk, top, stage):
    pexpect = pytest.importorskip("pexpect")
    change = stage(edit())
    desk.ledger.save(replace(change, evidence=(Evidence("tests", True, "\x1b[2Jfine"),)))
    child = pexpect.spawn(
        sys.executable, ["-m", "memagen", "selfmod", "apply", change.id], encoding="utf-8", timeout=90
    )
    child.expect("Apply it")
    assert "tests: \\x1b[2Jfine" in child.before
    assert "+two" in child.before
    child.sendline("n")
    child.expect("stays staged")
    child.close()
    assert git(top, "rev-parse", "HEAD") == change.base


@pytest.mark.slow
async def test_rollback_starts_when_every_module_that_a_patch_can_reach_is_broken(
    runtime, desk, top, stage, memagen
):
    shutil.copytree(
        Path(package.__file__).parent,
        top / "src/memagen",
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("__pycache__", "static"),
    )
    plant(top, {".gitignore": "__pycache__/\n"})
    base = commit_all(top)
    change = stage(edit())
    for path in git(top, "ls-files", "src/*.py").splitlines():
        if not paths.objection(path):
            (top / path).write_text("import os\nos._exit(9)\n")
    broken = commit_all(top)
    desk.ledger.save(replace(change, status="applied", commit=broken))
    env = {"PYTHONPATH": str(top / "src")}
    memagen("tools", "list", env=env, status=9)
    assert subprocess.run([*memagen.argv, "stop"], env=os.environ | env).returncode == 9
    assert "kill switch" in runtime.kill_switch.reason()
    assert memagen.json("selfmod", "rollback", env=env)["status"] == "reverted"
    assert git(top, "diff", base, "HEAD") == ""
    assert steps(runtime) == ["reverted"]
