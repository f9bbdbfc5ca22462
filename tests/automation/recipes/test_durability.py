import asyncio

import pytest
from sqlalchemy import select

from memagen.automation.recipes import carriers, carrying
from memagen.catalog.tool import ToolResult
from memagen.core.errors import UsageError
from memagen.safety.rules import parse_rule
from memagen.store.tables.recipes import exposures, steps
from tests.support.toggles import loosen

AROUND = """
    steps:
      - {id: a, tool: note, args: {text: before}}
      - {tool: %s}
      - {tool: note, args: {text: "{{ steps.a.output }}, after"}}
"""


async def test_a_safe_step_that_was_cut_short_is_repeated(kitchen):
    run = await kitchen.interrupt(AROUND % "safe_hang")
    assert (run.status, (await kitchen.resume(run)).status) == ("interrupted", "done")
    assert kitchen.seen == ["before", "hang", "hang", "before, after"]


@pytest.mark.parametrize(("choice", "hangs"), [("skip", 1), ("retry", 2)])
async def test_an_unsafe_step_that_was_cut_short_waits_for_the_person(kitchen, choice, hangs):
    run = await kitchen.interrupt(AROUND % "hang")
    for _ in range(2):
        run = await kitchen.resume(run)
        assert (run.status, kitchen.seen) == ("waiting", ["before", "hang"])
    assert kitchen.runs.needing_a_person() == [run]
    assert (await kitchen.resume(run, choice)).status == "done"
    assert kitchen.seen == ["before", *["hang"] * hangs, "before, after"]


async def test_a_recipe_inside_another_is_not_begun_again_unasked(kitchen):
    kitchen.add("name: inner\nsteps: [{tool: note}, {tool: flaky}]")
    run = await kitchen.run("steps: [{tool: inner}]", ["note"])
    assert ((await kitchen.resume(run)).status, kitchen.seen) == ("waiting", [0])


async def test_a_run_keeps_its_version_and_its_rules(kitchen):
    routine = kitchen.add("steps: [{approval: Go}, {tool: note, args: {text: old}}]")
    job = carrying.Job(routine, {}, kitchen.workspace, ("note",))
    run, _ = await carrying.start(kitchen.runtime, job, carrying.Door())
    kitchen.add("steps: [{approval: Go}, {tool: note, args: {text: new}}]")
    kitchen.approve(run)
    assert ((await kitchen.resume(run)).version, kitchen.seen) == (1, ["old"])


@pytest.mark.parametrize("change", ["revoke", "expire", "tighten"])
async def test_leave_that_has_ended_covers_no_later_step(kitchen, change):
    runtime = kitchen.runtime
    if change == "tighten":
        loosen(runtime, "agent.bypass_plan_mode")
    else:
        grant = runtime.grants.add(parse_rule("fs_write"), lasts=60)
    write = "{tool: fs_write, args: {path: %s, content: x}}"
    task = asyncio.create_task(
        kitchen.run(f"steps: [{write % 'a'}, {{tool: hang}}, {write % 'b'}]", ["hang"])
    )
    await kitchen.entered.wait()
    if change == "tighten":
        runtime.toggles.tighten("agent.bypass_plan_mode", actor="owner")
    elif change == "revoke":
        runtime.grants.revoke(grant.id)
    else:
        kitchen.now += 61
    kitchen.released.set()
    assert (await task).status == "waiting"
    assert [(kitchen.workspace / name).exists() for name in "ab"] == [True, False]


async def test_outside_content_still_counts_after_a_resume_and_is_dropped_at_the_end(kitchen):
    run = await kitchen.interrupt("""
        steps:
          - {id: a, tool: page, args: {text: "https://theirs.example/"}}
          - {tool: safe_hang}
          - {tool: post, args: {url: "{{ steps.a.output }}"}}
    """)
    run = await kitchen.resume(run)
    assert (run.status, kitchen.seen) == ("waiting", ["hang", "hang"])
    kitchen.approve(run)
    assert (await kitchen.resume(run)).status == "done"
    with kitchen.runtime.store.read() as connection:
        assert "theirs" not in str([connection.execute(select(each)).all() for each in (steps, exposures)])


async def test_cancelling_stops_the_running_step_and_withdraws_requests(kitchen):
    task = asyncio.create_task(kitchen.run(AROUND % "hang"))
    await kitchen.entered.wait()
    [run] = kitchen.runs.all()
    with pytest.raises(UsageError, match="is running"):
        await kitchen.resume(run)
    kitchen.runs.cancel(run.id)
    assert ((await task).status, kitchen.seen) == ("cancelled", ["before", "hang"])

    first, second = [await kitchen.run("steps: [{tool: note}]", ()) for _ in range(2)]
    kitchen.runs.cancel(first.id)
    assert len(kitchen.runtime.inbox.all()) == 1
    kitchen.runs.cancel(second.id)
    assert kitchen.runtime.inbox.all() == []


async def test_a_worker_that_only_seemed_dead_starts_no_further_step(kitchen, monkeypatch):
    runtime, runs = kitchen.runtime, kitchen.runs
    run = runs.begin(kitchen.job(AROUND % "safe_hang"))
    async with carriers.present(runtime, worker=True) as slow:
        task = asyncio.create_task(carrying.carry(runtime, run, runs.claim(run, slow), slow, carrying.Door()))
        await kitchen.entered.wait()
        kitchen.now += carriers.DEAD_AFTER + 1
        assert runs.all()[0].status == "running"  # On its own machine, its lock speaks for it.
        monkeypatch.setattr("socket.gethostname", lambda: "another machine")
        assert runs.claim(runs.all()[0], "worker-other") == 2
        kitchen.released.set()
        await task
    assert kitchen.seen == ["before", "hang"]


@pytest.mark.parametrize(
    ("more", "status"),
    [("", "done"), ("method: head", "done"), ("method: DELETE", "waiting"), ("data: x", "waiting")],
)
async def test_a_fetch_that_was_cut_short_is_repeated_only_if_it_reads(kitchen, monkeypatch, more, status):
    async def send(*_):
        kitchen.entered.set()
        await kitchen.released.wait()
        return ToolResult("A page.")

    monkeypatch.setattr("memagen.tools.fetch.request.Fetch.send", send)
    text = f"steps: [{{tool: net_fetch, args: {{url: 'https://mine.example/', {more}}}}}]"
    assert (await kitchen.resume(await kitchen.interrupt(text))).status == status
