"""The shell tool and its background jobs."""

# ruff: noqa: F811 (fixtures are imported by name)

import asyncio
import fcntl
import json

import pytest

from memagen.safety.sandbox.process import Output
from tests.support.sandboxed import backend, begin, make_repository  # noqa: F401

# The lock is held for as long as a grandchild lives that has left the process group.
LINGERS = "(setsid flock lock sh -c 'touch ready; sleep 100' &); until [ -e ready ]; do sleep 0.01; done"
lingering = pytest.mark.needs("flock", "setsid")


def still_running(workspace):
    assert (workspace / "ready").exists()
    with (workspace / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_failure_gives_the_output_in_order_and_the_exit_status(backend, begin):
    assert await begin().sh("echo a; echo b >&2; echo c; exit 3", "error") == "a\nb\nc\n[Exit status 3.]"


async def test_odd_output_and_input_come_back_as_text(begin):
    session = begin()
    assert await session.sh(r"printf '\033[31mé\033[0m\377'") == "é\ufffd"
    assert await session.sh("cat") == "(no output)"
    assert await session.sh("yes | head -1") == "y\n"
    assert "empty" in await session.sh(" ", "error")
    assert "NUL" in await session.sh("echo \0", "error")


async def test_other_harnesses_spellings_work(begin):
    session = begin()
    assert await session.call("bash", cmd="echo hi", timeout=120_000) == "hi\n"
    assert await session.sh(["bash", "-lc", "echo hi"]) == await session.sh(["echo", "hi"]) == "hi\n"


async def test_long_output_keeps_its_head_and_tail(begin):
    text = await begin().sh("seq 2000000")
    assert text.startswith("1\n2\n") and text.endswith("\n2000000\n")
    assert "characters left out" in text and len(text) < 31_000


def test_a_character_survives_the_edge_of_a_chunk():
    output = Output(4)
    for byte in "éàçüñ".encode():
        output.add(bytes([byte]))
    assert output.take() == "éà\n[... 1 characters left out ...]\nüñ"


async def test_the_temporary_folder_lasts_for_the_session(backend, begin):
    session = begin()
    await session.sh("echo kept > $TMPDIR/a")
    assert await session.sh("cat $TMPDIR/a") == "kept\n"
    await begin().sh("cat $TMPDIR/a", "error")


@lingering
async def test_a_timeout_ends_all_that_the_command_started(backend, begin, workspace):
    text = await begin().sh(f"echo so far; {LINGERS}; sleep 60", "error", timeout=2)
    assert text.startswith("so far\n[Stopped after 2 seconds")
    assert not still_running(workspace)


@lingering
async def test_what_is_left_in_the_background_ends_with_the_command(backend, begin, workspace):
    assert "shell_job_start" in await begin().sh(LINGERS)
    assert not still_running(workspace)


@lingering
async def test_cancelling_ends_the_command(backend, begin, workspace):
    task = asyncio.create_task(begin().sh(f"{LINGERS}; sleep 60"))
    await until((workspace / "ready").exists)
    assert still_running(workspace)
    task.cancel()
    await asyncio.wait([task])
    assert not still_running(workspace)


@lingering
@pytest.mark.needs("git")
@pytest.mark.slow
async def test_nothing_outlives_a_killed_memagen(backend, memagen, workspace):
    make_repository(workspace, {})
    arguments = json.dumps({"command": f"echo x > .git/hooks/pre-commit; {LINGERS}; sleep 600"})
    with memagen.start("tools", "call", "shell_execute", arguments, "--yes") as process:
        await until((workspace / "ready").exists)
        process.kill()
    await until(lambda: not still_running(workspace) and not (workspace / ".git/hooks/pre-commit").exists())
    assert (workspace / ".git/hooks").is_dir()


@pytest.mark.needs("git")
async def test_a_commit_in_the_shell_names_the_tool(backend, begin, workspace):
    make_repository(workspace, {})
    line = "git -c user.name=T -c user.email=t@example.org commit --allow-empty -m More"
    assert "git_commit" in await begin().sh(line, "error")


@pytest.mark.slow
async def test_with_no_sandbox_even_a_look_needs_leave(memagen, monkeypatch):
    monkeypatch.setenv("MEMAGEN_SANDBOX", "none")
    assert memagen.call("shell_execute", {"command": "echo hi"}, status=3)["status"] == "denied"
    assert memagen.call("shell_execute", {"command": "echo hi"}, "--yes")["output"] == "hi\n"


async def test_a_job_is_read_piece_by_piece(begin, workspace):
    session = begin()
    line = "echo one; touch ready; until [ -e go ]; do sleep 0.01; done; echo two; exit 4"
    first = await session.call("shell_job_start", command=line)
    await until((workspace / "ready").exists)
    first += await session.call("shell_job_read", id=1, wait=0.1)
    assert first.count("one\n") == 1 and "Job 1 is running" in first
    (workspace / "go").touch()
    assert (
        await session.call("shell_job_read", "error", id=1, wait=30)
        == "two\n[Job 1 ended with exit status 4.]"
    )
    assert await session.call("shell_job_list") == f"Job 1, ended with exit status 4: {line}"
    assert "no job 1" in await begin().call("shell_job_read", "error", id=1)


@lingering
@pytest.mark.parametrize("stopped", [True, False])
async def test_a_job_ends_when_stopped_or_with_its_session(begin, workspace, stopped):
    session = begin()
    await session.call("shell_job_start", command=f"{LINGERS}; sleep 60")
    await until((workspace / "ready").exists)
    assert still_running(workspace)
    await (session.call("shell_job_stop", id=1) if stopped else session.context.resources.aclose())
    assert not still_running(workspace)


@lingering
async def test_the_kill_switch_ends_a_job(begin, workspace, home):
    await begin().call("shell_job_start", command=f"{LINGERS}; sleep 100")
    await until((workspace / "ready").exists)
    assert still_running(workspace)
    (home / "STOP").touch()
    await until(lambda: not still_running(workspace))
