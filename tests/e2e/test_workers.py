"""Workers, and a store that several machines share."""

import os
import signal
from collections import Counter

import pytest

from memagen.automation.recipes.carriers import workers
from memagen.automation.recipes.runs import Job, Runs
from memagen.automation.steps.model import Parameter, Routine, Step
from memagen.runtime import Runtime
from tests.support.waiting import until

KEY = "a key that all the machines share"


@pytest.fixture
def start_worker(memagen):
    started = []

    def start(*flags):
        started.append(memagen.start("worker", *flags))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def job(workspace, *steps, **values):
    routine = Routine(name="trial", parameters=dict.fromkeys(values, Parameter()), steps=steps)
    return Job(routine, values, workspace, ("*",))


def shell(command):
    return Step(tool="shell_execute", args={"command": command})


@pytest.mark.slow
def test_a_worker_goes_on_after_an_approval_and_lets_its_step_end_when_stopped(
    runtime, workspace, start_worker
):
    runs, worker = Runs(runtime), start_worker()
    steps = Step(approval="Go?"), shell("echo a >> log; sleep 1; echo b >> log"), shell("echo c >> log")
    run = runs.begin(job(workspace, *steps))
    [request] = until(runtime.inbox.all)
    runtime.inbox.answer(request.id, approve=True)
    until((workspace / "log").exists)
    worker.send_signal(signal.SIGTERM)
    assert (worker.wait(), runs.all()[0].status, workers(runtime)) == (130, "queued", {})
    assert start_worker("--until-idle").wait() == 0
    assert (runs.get(run.id).status, (workspace / "log").read_text().split()) == ("done", ["a", "b", "c"])


def test_the_service_file_holds_no_key(memagen, home):
    done = memagen("worker", "--service", "--model", "a/100%", env={"MEMAGEN_VAULT_KEY": KEY})
    assert "--model=a/100%" in done.stdout and str(home) in done.stdout
    assert KEY not in done.stdout and "MEMAGEN_VAULT_KEY" in done.stderr


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_three_workers_finish_200_runs_while_one_is_killed(
    memagen, database_url, workspace, tmp_path, monkeypatch, start_worker
):
    monkeypatch.setenv("MEMAGEN_DATABASE_URL", database_url)
    monkeypatch.setenv("MEMAGEN_VAULT_KEY", KEY)
    runtime = Runtime()
    runs, cut_short, processes = Runs(runtime), [], []
    for machine in "abc":  # With homes of their own, only the heartbeat tells them of a death.
        monkeypatch.setenv("MEMAGEN_HOME", str(tmp_path / machine))
        processes.append(start_worker("--dead-after=10s", "--concurrency=2"))
    until(lambda: len(workers(runtime)) == 3)
    steps = Step(tool="fs_write", args={"path": "{{ n }}", "content": "x"}), shell("echo {{ n }} >> log")
    ids = {runs.begin(job(workspace, *steps, n=str(n))).id: str(n) for n in range(200)}
    victim = next((tmp_path / "a" / "carriers").iterdir()).stem

    def kill_in_mid_run():
        with runtime.store.write() as connection:  # No run can end while this looks.
            held = "SELECT id FROM recipe_runs WHERE carrier = %s AND status = 'running'"
            cut_short.extend(connection.exec_driver_sql(held, (victim,)).scalars())
            if cut_short:
                os.kill(processes[0].pid, signal.SIGKILL)
        return cut_short

    until(lambda: len(runs.having("done")) >= 20, 200)
    with runtime.store.read() as connection:
        formats = connection.exec_driver_sql("SELECT serialization FROM dbos.workflow_status").scalars()
        assert set(formats) == {"json"}
    until(kill_in_mid_run)
    until(lambda: not runs.having("queued", "running"), 400)
    assert all(runs.get(run).leg >= 2 for run in cut_short)
    in_doubt = [run.id for run in runs.having("waiting")]
    assert set(in_doubt) <= set(cut_short)
    for run in in_doubt:
        runs.reopen(run, "skip" if ids[run] in (workspace / "log").read_text().split() else "retry")
    until(lambda: len(runs.having("done")) == 200)

    assert Counter((workspace / "log").read_text().split()) == Counter(ids.values())
    assert all((workspace / n).exists() for n in ids.values())
    for machine in "abc":
        assert memagen.json("audit", "verify", env={"MEMAGEN_HOME": str(tmp_path / machine)})["ok"]
    runtime.close()


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_home_is_copied_into_postgresql_and_goes_on_there(memagen, postgres, runtime, workspace):
    runtime.vault.set("token", "plum-orchard-4417")
    runtime.memory.remember("Ada", "lives in", "Porto")
    (workspace / "r.yaml").write_text("name: r\nsteps: [{tool: fs_write, args: {path: a, content: b}}]")
    run = memagen.json("recipes", "run", "r.yaml", status=3)
    with postgres.database("template0") as url:
        there = {"MEMAGEN_DATABASE_URL": url}
        assert memagen.json("database", "copy", url)["recipe_runs"] == 1
        assert "Nothing was copied" in memagen("database", "copy", env=there, status=2).stderr

        moved = Runtime(environ=os.environ | there)
        moved.inbox.answer(run["requests"][0], approve=True)
        assert memagen.json("recipes", "resume", run["id"], env=there)["status"] == "done"
        moved.memory.remember("Ada", "lives in", "Oslo")
        assert [fact.value for fact in moved.memory.history("Ada")] == ["Porto", "Oslo"]
        assert moved.vault.lookup("token", reader="test") == "plum-orchard-4417"
        assert moved.audit.verify().ok and runtime.audit.verify().ok
        moved.close()
