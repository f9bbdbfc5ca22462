from datetime import datetime

import pytest

from memagen.automation.recipes import carriers, carrying
from memagen.automation.recipes.schedules import Schedules, next_time
from memagen.core.errors import UsageError
from memagen.safety import policy

NOTE = "steps: [{tool: note}]"


def at(text):
    return datetime.fromisoformat(text).timestamp()


async def work_off(kitchen):
    """What a worker does, without its queue. Gives the runs that were due."""
    ended = []
    async with carriers.present(kitchen.runtime, worker=True) as worker:
        while Schedules(kitchen.runtime).fire_due() or (queued := kitchen.runs.having("queued")):
            leg = kitchen.runs.claim(queued[0], worker)
            await carrying.carry(kitchen.runtime, queued[0], leg, worker, carrying.Door())
            ended.append(kitchen.runs.get(queued[0].id))
    return ended


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 8 * * mon-fri", "2027-03-26T08:00+01:00", "2027-03-29T08:00+02:00"),
        ("30 2 * * *", "2027-03-28T00:00+01:00", "2027-03-28T03:00+02:00"),
        ("30 2 * * *", "2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"),
        ("30 2 * * *", "2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"),
        ("@daily", "2027-01-01T12:00+01:00", "2027-01-02T00:00+01:00"),
    ],
)
def test_a_daily_time_comes_once_also_when_the_clocks_change(cron, after, expected):
    assert next_time(cron, "Europe/Berlin", at(after)) == at(expected)


@pytest.mark.parametrize(
    ("cron", "zone", "words"),
    [
        ("61 * * * *", "UTC", "minute"),
        ("daily", "UTC", "fields"),
        ("@daily", "Europe/Berln", "Europe/Berlin"),
    ],
)
def test_a_wrong_schedule_is_refused(kitchen, cron, zone, words):
    with pytest.raises(UsageError, match=words):
        Schedules(kitchen.runtime).add(kitchen.job(NOTE), cron, zone)


@pytest.mark.parametrize(("missed", "count"), [("skip", 0), ("once", 1), ("all", 3)])
async def test_missed_runs_follow_the_rule(kitchen, missed, count):
    kitchen.now = at("2027-01-01T00:30Z")
    Schedules(kitchen.runtime).add(kitchen.job(NOTE), "@hourly", "utc", missed)
    kitchen.now = at("2027-01-01T03:30Z")
    assert len(await work_off(kitchen)) == count
    kitchen.now = at("2027-01-01T04:00:05Z")
    assert [run.status for run in await work_off(kitchen)] == ["done"]


async def test_its_grants_hold_for_that_version_on_that_schedule_alone(kitchen):
    schedules = Schedules(kitchen.runtime)
    schedules.add(kitchen.job("steps: [{tool: note, args: {text: old}}]", ["note"]), "@hourly")
    assert (await kitchen.run(NOTE, ())).status == "waiting"
    kitchen.add("steps: [{tool: note, args: {text: new}}]")
    kitchen.now += 3600
    await work_off(kitchen)
    assert kitchen.seen == ["old"]

    schedules.add(kitchen.job(NOTE, ()), "@hourly")
    assert (len(schedules.all()), kitchen.runtime.grants.all()) == (1, [])
    for statuses in (["waiting"], []):  # Runs do not pile up behind one that waits.
        kitchen.now += 3600
        assert [run.status for run in await work_off(kitchen)] == statuses


def test_all_that_it_would_ask_for_is_listed(kitchen):
    text = """
        steps:
          - {id: a, tool: fs_read, args: {path: a}}
          - {tool: note}
          - {tool: fs_write, args: {path: "out/{{ steps.a.output }}.md", content: x}}
          - {tool: fs_write, args: {path: /etc/nothing, content: "{{ steps.a.output }}"}}
          - {approval: Go}
    """
    schedules = Schedules(kitchen.runtime)
    found = schedules.foresee(schedules.add(kitchen.job(text, ["note"]), "@daily"))
    assert [bool(each.obstacle) for each in found] == [False, False, True, True, True]
    assert "fs_write:out/*.md" in found[2].obstacle
    assert [each.step for each in found if each.forbidden] == ["4"]


async def test_the_daily_cap_on_background_calls_applies(kitchen, monkeypatch):
    monkeypatch.setattr(policy, "BACKGROUND_CALLS_A_DAY", 2)
    kitchen.runs.begin(kitchen.job("steps: [{tool: note, for_each: range(3)}]"))
    [run] = await work_off(kitchen)
    assert (run.status, len(kitchen.seen), "2 background calls" in run.reason) == ("failed", 2, True)


async def test_a_recipe_that_it_calls_is_listed_and_pinned_too(kitchen):
    inner = (
        "name: inner\nparameters: {to: {}}\nsteps: [{tool: fs_write, args: {path: '{{ to }}', content: %s}}]"
    )
    kitchen.add(inner % "old")
    kitchen.add("name: middle\nparameters: {to: {}}\nsteps: [{tool: inner, args: {to: '{{ to }}'}}]")
    text = "steps: [{id: a, tool: middle, args: {to: one}}, {tool: inner, args: {to: '{{ steps.a.ok }}'}}]"
    schedules = Schedules(kitchen.runtime)
    found = schedules.foresee(schedules.add(kitchen.job(text, ["fs_write:one"]), "@hourly"))
    assert [(each.step, each.does, bool(each.obstacle)) for each in found if "fs_" in each.does] == [
        ("a > 1 > 1", "fs_write one", False),
        ("2 > 1", "fs_write *", True),
    ]
    kitchen.add(inner % "new")
    kitchen.now += 3600
    await work_off(kitchen)
    assert (kitchen.workspace / "one").read_text() == "old"
