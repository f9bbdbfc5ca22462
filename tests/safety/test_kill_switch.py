import asyncio

import pytest

from memagen.safety.kill_switch import Stopped


def test_stop_and_start_reach_a_running_process_and_are_audited(memagen, runtime):
    assert runtime.kill_switch.reason() is None
    memagen("stop")
    assert "memagen start" in runtime.kill_switch.reason()
    memagen("start")
    assert runtime.kill_switch.reason() is None
    assert [record.kind for record in runtime.audit.records()] == ["stop", "start"]


@pytest.mark.sqlite
def test_the_file_and_the_row_each_stop_alone(runtime, home):
    (home / "STOP").touch()
    assert runtime.kill_switch.reason()
    runtime.kill_switch.stop("owner")
    (home / "STOP").unlink()
    assert runtime.kill_switch.reason()


def test_start_cannot_lift_the_variable(memagen):
    assert "MEMAGEN_STOP" in memagen("start", env={"MEMAGEN_STOP": "1"}, status=1).stderr


@pytest.mark.parametrize("file", ["config.toml", "memagen.db", "vault.key"])
@pytest.mark.slow
def test_stop_works_whatever_is_broken(memagen, runtime, home, file):
    runtime.vault.set("token", "any value")
    runtime.close()
    (home / file).write_text("= broken =" * 200)
    assert "could not be recorded" in memagen("stop").stderr
    assert (home / "STOP").exists()


def test_a_switch_that_cannot_be_read_stops(runtime):
    with runtime.store.write() as connection:
        connection.exec_driver_sql("DROP TABLE stops")
    assert "cannot be read" in runtime.kill_switch.reason()


async def test_a_stop_from_another_process_cancels_running_work(memagen, runtime):
    cleaned_up = asyncio.Event()

    async def work():
        try:
            await asyncio.to_thread(memagen, "stop")
            await asyncio.Event().wait()
        finally:
            cleaned_up.set()

    with pytest.raises(Stopped, match="memagen start"):
        await runtime.kill_switch.watch(work())
    assert cleaned_up.is_set()
    assert not asyncio.current_task().cancelling()


async def test_work_does_not_begin_while_stopped(runtime):
    async def work():
        pytest.fail("it ran")

    runtime.kill_switch.stop("owner")
    with pytest.raises(Stopped):
        await runtime.kill_switch.watch(work())


async def test_results_timeouts_and_cancellations_pass_through(runtime):
    watch = runtime.kill_switch.watch
    assert await watch(asyncio.sleep(0, "done")) == "done"
    with pytest.raises(TimeoutError):
        await watch(asyncio.wait_for(asyncio.Event().wait(), 0.01))
    task = asyncio.create_task(watch(asyncio.Event().wait()))
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
