import pytest

from memagen.automation.macros.book import MacroBook
from memagen.automation.ui_scripts.checking import steps_of
from memagen.automation.ui_scripts.planning import plan
from memagen.automation.ui_scripts.running import Runner
from memagen.automation.ui_scripts.runs import Runs, Script
from memagen.core.errors import MemagenError
from memagen.runtime import Runtime
from tests.support.apps import SAMPLES, add


@pytest.fixture
async def runner(workspace, model):
    runtime = Runtime(workspace=workspace)
    context = runtime.context(runtime.caller(rules=["notes_*"]), "direct", "a test")
    async with runtime.closing:
        yield Runner(runtime, add(runtime, "notes"), context)
        await context.resources.aclose()
    runtime.close()


async def run(runner, text, goal="", **variables):
    return await runner.run(Script("notes", text, variables, goal), steps_of(text, runner.app, variables))


async def test_output_feeds_later_steps_and_each_step_has_its_own_policy(runner, workspace):
    report = await run(
        runner,
        """run show on-error=retry:1,continue
        set word default
        run add $word
        run show save-as=all
        assert GIVEN
        run add "$all again" --quiet
        assert not GIVEN
        assert absent
        run add never""",
        word="given",
    )
    assert [each.status for each in report.steps] == ["error", *["ok"] * 6, "error"]
    assert (workspace / "notes.txt").read_text() == "GIVEN\nGIVEN again\n"
    calls = [each.event.tool for each in runner.parts.log.entries(report.session)]
    assert calls == ["notes_show", "notes_show", "notes_add", "notes_show", "notes_add"]
    assert Runs(runner.parts).get(report.id).status == "error"


async def test_a_denial_ends_the_run_whatever_the_policy(runner, workspace):
    report = await run(runner, "run delete on-error=retry:3,continue\nrun add after")
    assert (report.status, len(report.steps), list(workspace.iterdir())) == ("denied", 1, [])


async def test_runs_that_recur_are_proposed_as_a_macro(runner):
    for word in ("apples", "bananas", "cherries"):
        await run(runner, "run add $word\nrun show", word=word)
    (book := MacroBook(runner.parts)).mine()
    assert [[step.tool for step in each.routine.steps] for each in book.all()] == [
        ["notes_add", "notes_show"]
    ]


async def test_a_plan_adapts_a_close_run_and_is_corrected_until_it_is_valid(runner, model):
    earlier = await run(runner, "run add milk --tag home", "add milk to the notes for home")
    model.says("```\nrun ad tea\n```", "Here it is:\n```text\n1. run add tea --tag home\n```", "run show")
    draft = await plan(runner, await runner.parts.router.model(), "add tea to the notes for home")
    assert (draft.script.text, draft.based_on.id) == ("run add tea --tag home\n", earlier.id)
    assert "run add milk --tag home" in model.requests[0]["messages"][-1]["content"]
    assert 'line 1: notes has no command "ad"' in model.requests[1]["messages"][-1]["content"]
    assert (await plan(runner, await runner.parts.router.model(), "print everything")).based_on is None


async def test_a_plan_that_stays_wrong_is_an_error(runner, model):
    model.says(*["I cannot do that."] * 3)
    with pytest.raises(MemagenError, match="no valid script in 3 drafts"):
        await plan(runner, await runner.parts.router.model(), "fly")


@pytest.mark.slow
def test_scripts_are_checked_run_replayed_and_planned_from_the_terminal(memagen, workspace, model):
    notes, allow = workspace / "notes.txt", ("--allow", "notes_*")
    assert "notes#add(words?, times?" in memagen("apps", "add", SAMPLES / "notes").stdout
    (workspace / "a.ui").write_bytes("# Note it\r\nrun add $what\r\nrun shwo".encode("utf-16"))
    assert (
        "a.ui, line 3" in memagen("apps", "run", "notes", "a.ui", "--set", "what=a", *allow, status=2).stderr
    )
    assert not notes.exists()

    script = "# Note it\nrun add $what\nrun show"
    first = memagen.json("apps", "run", "notes", "-", "--set", "what=é", *allow, stdin=script)
    memagen("apps", "replay", first["id"], status=3)
    assert memagen("apps", "replay", first["id"], *allow).stdout == "É\nÉ\n"
    assert [(e["status"], e["goal"]) for e in memagen.json("apps", "runs")] == [
        (each, "Note it") for each in ("ok", "denied", "ok")
    ]

    model.says("run delete", "run delete", "run add planned")
    assert memagen("apps", "plan", "notes", "clear", *allow).stdout == "run delete\n"
    memagen("apps", "plan", "notes", "clear", "--yes", *allow, status=3)
    memagen("apps", "plan", "notes", "note it", "--yes", *allow)
    assert notes.read_text() == "É\nÉ\nPLANNED\n"
    memagen("apps", "remove", "notes")
    assert memagen.json("apps", "list") == memagen.json("apps", "runs") == []
