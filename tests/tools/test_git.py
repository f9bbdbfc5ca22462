"""The git tools, on real repositories and a real remote on loopback."""

# ruff: noqa: F811 (fixtures are imported by name)

import socketserver
import subprocess
import threading

import pytest

from tests.support.sandboxed import backend, begin, git, make_repository  # noqa: F401
from tests.support.toggles import loosen, loosen_all

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def _project(workspace, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nname = Own Name\nemail = own@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    make_repository(workspace, {"a.txt": "old\n", "sub/b.txt": "old\n", ".env": "KEY=hush\n"})
    (workspace / "a.txt").write_text("new\n")


@pytest.fixture
def agreeing(begin):
    session = begin()
    session.agrees = True
    return session


@pytest.fixture
def remote(workspace, tmp_path):
    class Daemon(socketserver.BaseRequestHandler):
        def handle(self):
            serve = ("daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none")
            subprocess.run(
                ["git", *serve, f"--base-path={tmp_path}"], stdin=self.request, stdout=self.request
            )

    git(tmp_path, "init", "--bare", "remote.git")
    with socketserver.TCPServer(("127.0.0.1", 0), Daemon) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        git(workspace, "remote", "add", "origin", f"git://127.0.0.1:{server.server_address[1]}/remote.git")
        yield tmp_path / "remote.git"
        server.shutdown()


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def committed(folder):
    return git(folder, "show", "--format=", "--name-only").splitlines()


async def test_reads_ask_nothing_and_show_no_secret(backend, begin, workspace):
    (workspace / ".env").write_text("KEY=hush hush\n")
    (workspace / "fresh.txt").touch()
    session = begin()
    assert await session.call("git_status") == "## main\n M .env\n M a.txt\n?? fresh.txt\n"
    diff = await session.call("git_diff")
    assert "+new" in diff and "fresh.txt" in diff and "secrets: .env" in diff and "hush" not in diff
    assert "No differences" in await session.call("git_diff", staged=True)
    assert (await session.call("git_log", path="a.txt")).endswith(" Begin\n")
    assert not session.asked


async def test_a_repository_that_a_command_made_is_not_committed(agreeing, workspace):
    make_repository(workspace / "inner", {"c.txt": "c"})
    assert "repositories of their own: inner/" in await agreeing.call("git_commit", message="Change")
    assert committed(workspace) == ["a.txt"]


async def test_arguments_stay_data(begin, workspace):
    session = begin()
    blobs = "..".join(git(workspace, "rev-parse", "HEAD:.env", "HEAD:a.txt").split())
    for revision in ("--output=made", "HEAD:.env..HEAD:a.txt", blobs):
        assert "hush" not in await session.call("git_diff", "error", revision=revision)
    assert "outside the workspace" in await session.call("git_log", "error", path="../x")


async def test_outside_a_repository_the_remedy_is_named(begin, tmp_path):
    assert "git init" in await begin(tmp_path).call("git_status", "error")


async def test_a_commit_takes_every_change_but_secrets(backend, agreeing, workspace):
    for name in ("café.txt", "server.key", ".env"):
        (workspace / name).write_text("x")
    (workspace / "sub/b.txt").unlink()
    assert "server.key" in await agreeing.call("git_commit", message="--amend $(x)")
    assert git(workspace, "log", "--format=%an: %s").splitlines() == ["Own Name: --amend $(x)", "Test: Begin"]
    assert git(workspace, "status", "--short").splitlines() == ["M .env", "?? server.key"]
    assert "--amend $(x)" in agreeing.asked[0].preview and "+new" in agreeing.asked[0].preview
    assert "nothing to commit" in await agreeing.call("git_commit", "error", message="Again")


async def test_a_commit_of_some_paths_leaves_what_the_person_staged(agreeing, workspace):
    git(workspace, "add", "a.txt")
    git(workspace, "mv", "sub/b.txt", "sub/c.txt")
    await agreeing.call("git_commit", message="Move", paths=["sub/b.txt", "sub/c.txt"])
    assert git(workspace, "status", "--short") == "M  a.txt"


async def test_a_commit_can_begin_a_branch(backend, agreeing, workspace):
    await agreeing.call("git_commit", "error", message="Change", new_branch="--force")
    await agreeing.call("git_commit", message="Change", new_branch="fix/it")
    assert git(workspace, "log", "--format=%s%d") == "Change (HEAD -> fix/it)\nBegin (main)"


async def test_a_home_inside_the_workspace_is_never_committed(backend, begin, workspace, monkeypatch):
    monkeypatch.setenv("MEMAGEN_HOME", str(workspace / "state"))
    session = begin()
    session.agrees = True
    await session.call("git_commit", message="Change")
    assert committed(workspace) == ["a.txt"]


async def test_a_workspace_inside_a_repository_keeps_to_itself(backend, begin, workspace):
    (workspace / "sub/b.txt").write_text("new\n")
    session = begin(workspace / "sub")
    session.agrees = True
    assert "a.txt" not in await session.call("git_diff")
    await session.call("git_commit", message="Inner")
    assert committed(workspace) == ["sub/b.txt"]


async def test_a_commit_works_in_a_linked_worktree(backend, begin, workspace, tmp_path):
    git(workspace, "worktree", "add", tmp_path / "side")
    (tmp_path / "side/c.txt").touch()
    session = begin(tmp_path / "side")
    session.agrees = True
    await session.call("git_commit", message="Side")
    assert committed(tmp_path / "side") == ["c.txt"]


async def test_a_commit_is_confirmed_until_its_toggle_is_loosened(begin, workspace):
    session = begin()
    await session.call("git_commit", "denied", message="Change")
    loosen(session.runtime, "code.auto_commit")
    await session.call("git_commit", message="Change")
    assert (len(session.asked), committed(workspace)) == (1, ["a.txt"])


async def test_failing_tests_stop_a_commit_until_their_toggle_is_loosened(begin, workspace, home):
    (home / "config.toml").write_text('[git]\ntest_command = "echo 1 failed; touch ../escaped"')
    session = begin()
    session.agrees = True
    assert "1 failed" in await session.call("git_commit", "error", message="Change")
    assert git(workspace, "status", "--short") == "M a.txt"
    loosen(session.runtime, "tests.allow_red_commit")
    assert "The tests fail" in await session.call("git_commit", message="Change")
    assert committed(workspace) == ["a.txt"]


async def test_a_commit_says_that_the_tests_passed(begin, home):
    (home / "config.toml").write_text('[git]\ntest_command = "test -f a.txt"')
    session = begin()
    session.agrees = True
    assert "The tests pass: `test -f a.txt`" in await session.call("git_commit", message="Change")


async def test_the_projects_hooks_run_and_can_refuse(backend, agreeing, workspace):
    script(workspace / ".git/hooks/pre-commit", "echo untidy; exit 1")
    assert "untidy" in await agreeing.call("git_commit", "error", message="Change")
    script(workspace / ".git/hooks/pre-commit", "echo tidy > a.txt && git add a.txt")
    script(workspace / ".git/hooks/commit-msg", 'echo "\nChecked" >> "$1"')
    await agreeing.call("git_commit", message="Change")
    assert git(workspace, "log", "-1", "--format=%b") == "Checked"
    assert git(workspace, "show", "HEAD:a.txt") == "tidy"


async def test_nothing_in_a_repository_runs_unconfined(backend, agreeing, workspace, remote, tmp_path):
    program = script(workspace / "program", f"touch {tmp_path}/escaped 2> /dev/null; cat")
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external", "core.gitProxy"):
        git(workspace, "config", key, program)
    for hook in ("pre-commit", "post-commit", "pre-push", "reference-transaction", "post-index-change"):
        (workspace / ".git/hooks" / hook).symlink_to(program)
    (workspace / ".gitattributes").write_text("*.txt filter=x diff=x")
    for tool in ("git_status", "git_diff", "git_log"):
        await agreeing.call(tool)
    await agreeing.call("git_commit", message="Change")
    await agreeing.call("git_push")
    assert git(remote, "log", "-1", "--format=%s", "main") == "Change"
    assert not (tmp_path / "escaped").exists()


async def test_a_push_is_confirmed_until_its_toggle_is_loosened(begin, workspace, remote):
    session = begin()
    await session.call("git_push", "denied")
    assert "git://127.0.0.1" in session.asked[0].preview and "Begin" in session.asked[0].preview
    assert not git(remote, "branch")
    loosen(session.runtime, "code.auto_push")
    await session.call("git_push")
    assert git(remote, "rev-parse", "main") == git(workspace, "rev-parse", "@{upstream}")


@pytest.mark.parametrize(("branch", "outcome"), [("main", "denied"), ("topic", "ok")])
async def test_forcing_main_takes_a_person_whatever_is_loosened(begin, workspace, remote, branch, outcome):
    git(workspace, "switch", "-C", branch)
    git(workspace, "push", "origin", branch)
    git(workspace, "commit", "--amend", "--message=Rewritten")
    session = begin()
    loosen_all(session.runtime)
    assert "rejected" in await session.call("git_push", "error")
    await session.call("git_push", "error", branch=f"+{branch}")
    await session.call("git_push", outcome, force=True)
    assert git(remote, "log", "--format=%s", branch) == ("Rewritten" if outcome == "ok" else "Begin")


async def test_a_remote_on_disk_runs_its_hooks_in_the_sandbox(backend, agreeing, workspace, tmp_path):
    git(tmp_path, "init", "--bare", "disk.git")
    script(tmp_path / "disk.git/hooks/post-receive", f"touch ran {tmp_path}/escaped")
    git(workspace, "remote", "add", "disk", tmp_path / "disk.git")
    assert 'no remote "elsewhere"' in await agreeing.call("git_push", "error", remote="elsewhere")
    await agreeing.call("git_push")
    assert git(tmp_path / "disk.git", "log", "--format=%s", "main") == "Begin"
    assert (tmp_path / "disk.git/ran").exists() and not (tmp_path / "escaped").exists()
