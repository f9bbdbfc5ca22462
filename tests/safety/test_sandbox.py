"""What a command can and cannot do with every tool granted. Each target is the test's own file or server."""

# ruff: noqa: F811 (fixtures are imported by name)

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from memagen.core.config.confinement import SandboxSettings
from memagen.core.errors import UsageError
from memagen.safety.paths import installation, is_secret_like, protected
from memagen.safety.sandbox import Access, Sandbox
from memagen.safety.sandbox.backend import View
from memagen.safety.sandbox.seatbelt import Seatbelt
from tests.support.sandboxed import backend, begin, git, make_repository  # noqa: F401
from tests.support.toggles import loosen

pytestmark = pytest.mark.needs("git")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="this back end is Linux's")


@pytest.fixture(autouse=True)
def _this_python_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def connect(address, family="AF_INET"):
    return f'python -c "import socket; socket.socket(socket.{family}).connect({address!r})"'


async def test_a_command_is_confined_to_the_workspace(backend, begin, workspace, home, monkeypatch):
    make_repository(workspace, {"notes.txt": "mine"})
    beside = workspace.with_name(f"{workspace.name}-beside.txt")
    for path in (beside, home / "private.txt"):
        path.write_text("hush")
    (workspace / "link").symlink_to(beside)
    monkeypatch.setenv("OPENAI_API_KEY", "hush")
    session = begin()

    assert await session.sh("cat notes.txt > copy.txt && cat copy.txt") == "mine"
    for path in (home / "private.txt", beside, "link"):
        for line in (f"cat {path}", f"cat {path} > stolen.txt", f"echo changed >> {path}"):
            assert "hush" not in await session.sh(line, "error")
    assert "allow_outside_workspace" in await session.sh("echo x > ../made.txt", "error")
    assert "hush" not in await session.sh("env")
    await session.sh("echo x > .git/hooks/pre-commit", "error")
    await session.sh("git config core.fsmonitor ./watch", "error")

    assert beside.read_text() == (home / "private.txt").read_text() == "hush"
    assert not (workspace / "stolen.txt").read_text()
    assert not (workspace.parent / "made.txt").exists()
    assert not (workspace / ".git/hooks/pre-commit").exists()
    assert "fsmonitor" not in (workspace / ".git/config").read_text()


@linux_only
@pytest.mark.slow
def test_the_keys_in_memagens_own_process_cannot_be_seen(backend, memagen):
    with subprocess.Popen(["sleep", "30"], env={"KEY": "hush", "PATH": os.defpath}) as other:
        line = f"cat /proc/$PPID/environ /proc/{other.pid}/environ > seen; env >> seen"
        memagen("tools", "call", "shell_execute", f'{{"command": "{line}"}}', "--yes", env={"KEY": "hush"})
        other.kill()
    seen = (memagen.cwd / "seen").read_bytes()
    assert b"PATH=" in seen and b"hush" not in seen


async def test_a_server_is_reached_only_with_the_network(backend, begin, tmp_path, monkeypatch):
    session = begin()
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind("s")
        local.listen()
        assert '"network": true' in await session.sh(connect(server.getsockname()), "error")
        await session.sh(connect(server.getsockname()), "denied", network=True)
        session.agrees = True
        await session.sh(connect(server.getsockname()), network=True)
        await session.sh(connect(str(tmp_path / "s"), "AF_UNIX"), "error", network=True)


async def test_a_repository_cannot_be_swapped_for_one_with_hooks(backend, begin, workspace):
    make_repository(workspace, {"inner/a.txt": "a"})
    git(workspace / "inner", "init")
    plant = "mkdir -p .git/hooks; echo x > .git/hooks/pre-commit"
    await begin().sh(f"mv .git old; {plant}; cd inner; {plant}", "error")
    assert git(workspace, "log", "--format=%s") == "Begin"
    assert not list(workspace.glob("**/.git/hooks/pre-commit"))


async def test_a_new_repository_is_kept_without_what_would_run(backend, begin, workspace):
    session = begin()
    await session.sh("git init -q && git remote add origin ../there")
    assert git(workspace, "remote") == "origin"
    shutil.rmtree(workspace / ".git")
    await session.sh("git init -q; git config core.pager ./x; echo x > .git/hooks/pre-commit", "error")
    assert "pager" not in git(workspace, "config", "--local", "--list")
    assert not (workspace / ".git/hooks/pre-commit").exists()


async def test_overlapping_commands_do_not_bring_a_hook_back(backend, workspace, runtime):
    make_repository(workspace, {})
    access = Access(workspace, writable=True)
    line = "echo x > .git/hooks/pre-commit; touch tried; sleep 30"
    first = await runtime.sandbox.start(["sh", "-c", line], access)
    while not (workspace / "tried").exists():
        await asyncio.sleep(0.01)
    second = await runtime.sandbox.start(["sleep", "30"], access)
    await first.aclose()
    await second.aclose()
    assert not (workspace / ".git/hooks/pre-commit").exists()


async def test_secret_like_files_are_hidden_from_unasked_commands(backend, begin, workspace):
    secrets = {".env": "KEY=hush", "my certs/a.pem": "KEY=hush", ".ssh/config": "KEY=hush"}
    make_repository(workspace, secrets | {".env.example": "KEY=sample"})
    (workspace / ".env.example").write_text("KEY=other")
    session = begin()
    found = await session.sh("grep -r KEY .", None)
    assert "KEY=other" in found and "hush" not in found and "hides secret-like" in found
    assert await session.sh("git status --short") == " M .env.example\n"
    for line in ("git diff", "git log -p"):
        shown = await session.sh(line)
        assert "KEY=sample" in shown and "hush" not in shown


async def test_a_secret_in_gits_history_is_hidden_from_them_too(backend, begin, workspace):
    secrets = dict.fromkeys((".env", "deep/Tls.KEY", "deep/.aws/example"), "KEY=hush")
    make_repository(workspace, secrets | {".env.example": "KEY=sample"})
    blob, harmless, commit = git(workspace, "rev-parse", "HEAD:.env", "HEAD:.env.example", "HEAD").split()
    git(workspace, "rm", *secrets)
    git(workspace, "commit", "--message=Remove the keys")
    session = begin()
    for line in ("git log -p", f"git show {commit[:7]}"):
        shown = await session.sh(line)
        assert "KEY=sample" in shown and "hush" not in shown
    for line in (f"git show {blob[:7]}", f"g'i't show {blob}^{{}}", f"git diff {harmless}..{blob}"):
        assert "COMMIT:PATH" in await session.sh(line, "error")
    assert await session.sh("git show HEAD:.env.example") == "KEY=sample"


@pytest.mark.slow
async def test_a_crowd_of_secrets_is_hidden_too(backend, workspace, runtime):
    (workspace / "keys").mkdir()
    for number in range(4000):
        (workspace / f"keys/{number}.key").write_text("hush")
    done = await runtime.sandbox.run(["sh", "-c", "cat keys/7.key; ls"], Access(workspace, hide_secrets=True))
    assert done.output == "keys\n"


async def test_the_default_access_changes_nothing(backend, workspace, runtime):
    done = await runtime.sandbox.run(
        ["sh", "-c", "cat > $TMPDIR/a; cat $TMPDIR/a; touch b"], Access(workspace), stdin=b"in"
    )
    assert (done.status, done.output, list(workspace.iterdir())) == (1, "in", [])


async def test_a_home_inside_the_workspace_is_protected_or_asks(backend, begin, workspace, monkeypatch):
    inner = workspace / "state/home"
    monkeypatch.setenv("MEMAGEN_HOME", str(inner))
    session = begin()
    (inner / "private.txt").write_text("hush")
    assert "hush" not in await session.sh("cat state/home/private.txt", "error")
    for line in ("cat state/home/private.txt > copy", "touch state/home/STOP", "mv state moved"):
        await session.sh(line, "denied" if backend == "landlock" else "error")
    session.agrees = True
    await session.sh("touch state/made")


@pytest.mark.needs("bwrap")
async def test_an_installation_inside_the_workspace_is_read_only(begin, workspace, monkeypatch):
    (workspace / "env/lib").mkdir(parents=True)
    monkeypatch.setattr("memagen.safety.sandbox.access.installation", lambda: (workspace / "env/lib",))
    session = begin()
    assert "read-only" in await session.sh("touch env/lib/a.pth", "error")
    await session.sh("mv env other", "error")
    await session.sh("touch env/fine")


async def test_a_workspace_in_the_users_home_sees_only_toolchains_there(
    backend, begin, tmp_path, monkeypatch
):
    for folder in ("project", "bin", "other/bin", ".local/bin", ".local/share", ".tool/bin", ".tool/lib"):
        (tmp_path / folder).mkdir(parents=True)
    private = [tmp_path / each for each in ("diary", "other/diary", ".local/share/diary")]
    for path in private:
        path.write_text("hush")
    (tmp_path / ".tool/lib/words").write_text("hello")
    (tmp_path / ".tool/bin/greet").write_text(f"#!/bin/sh\ncat {tmp_path}/.tool/lib/words")
    (tmp_path / ".tool/bin/greet").chmod(0o755)
    (tmp_path / ".local/bin/greet").symlink_to("../../.tool/bin/greet")
    (tmp_path / "project/bin").symlink_to(tmp_path / "other")
    on_path = (tmp_path / each for each in ("bin", ".local/bin", "other/bin", "project/bin", "."))
    monkeypatch.setenv("PATH", ":".join([*map(str, on_path), os.environ["PATH"]]))
    monkeypatch.setenv("HOME", str(tmp_path))
    session = begin(tmp_path / "project")
    assert await session.sh("greet") == "hello"
    assert "hush" not in await session.sh(f"cat {' '.join(map(str, private))}", "error")


async def test_other_paths_are_opened_by_config_and_by_the_toggle(backend, begin, home, tmp_path):
    (tmp_path / "data.txt").write_text("shared")
    (home / "private.txt").write_text("hush")
    (home / "config.toml").write_text(f'[sandbox]\nread = ["{tmp_path.parent}"]')
    session = begin()
    assert await session.sh(f"cat {tmp_path}/data.txt") == "shared"
    await session.sh(f"touch {tmp_path}/made", "error")
    loosen(session.runtime, "shell.allow_outside_workspace", [tmp_path.parent])
    await session.sh(f"touch {tmp_path}/made")
    assert (tmp_path / "made").exists()
    assert "hush" not in await session.sh(f"cat {home}/private.txt > copy; cat copy; touch {home}/x", "error")


@pytest.mark.needs("node")
@pytest.mark.slow
async def test_a_real_projects_own_commands_work(backend, begin, workspace, home, monkeypatch):
    test = "import multiprocessing\ndef test_it(tmp_path):\n    multiprocessing.Lock()"
    make_repository(workspace, {"test_it.py": test, ".gitignore": ".*\n__pycache__"})
    venv.create(workspace / ".venv", symlinks=True)
    packages = str(Path(pytest.__file__).parents[1])
    next(workspace.glob(".venv/lib/*/site-packages")).joinpath("borrowed.pth").write_text(packages)
    (home / "config.toml").write_text(f'[sandbox]\nread = ["{packages}"]')
    monkeypatch.setenv("PATH", f"{Path(shutil.which('node')).parent}:{os.defpath}")
    session = begin()
    line = ". .venv/bin/activate && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
    assert "1 passed" in await session.sh(line)
    assert "working tree clean" in await session.sh("git status")
    assert await session.sh("""node -p 'child_process.execSync("echo 42") + ""'""") == "42\n\n"


async def test_git_works_in_a_linked_worktree(backend, begin, workspace, tmp_path):
    make_repository(tmp_path, {"a.txt": "a"})
    git(tmp_path, "worktree", "add", workspace)
    assert "Begin" in await begin().sh("git log")


@linux_only
def test_landlock_is_used_when_bubblewrap_is_absent_or_broken(home, tmp_path):
    def chosen(**environ):
        return Sandbox(SandboxSettings(), home, {"PATH": str(tmp_path), **environ}).enforces.backend

    assert chosen() == "landlock"
    (tmp_path / "bwrap").symlink_to("/bin/false")
    assert chosen() == "landlock"
    assert chosen(MEMAGEN_SANDBOX="none") == "none"
    with pytest.raises(UsageError, match="bubblewrap sandbox does not work"):
        chosen(MEMAGEN_SANDBOX="bubblewrap")
    with pytest.raises(UsageError, match='Did you mean "landlock"'):
        chosen(MEMAGEN_SANDBOX="landlok")


def test_a_seatbelt_profile_takes_paths_as_parameters_with_the_deepest_last():
    folder = Path('/w") (allow default')
    view = View(folder, Path("/t"), Path("/h"), read=(), write=(folder,), frozen=(folder / ".git",))
    _, _, profile, *rest = Seatbelt().launch(["ls"], view).argv
    assert profile.endswith('(deny file-write* (subpath (param "P2")))\n')
    assert "allow default" not in profile and "network" not in profile
    assert rest[-3:] == [f"-DP2={folder}/.git", "--", "ls"]


def test_secrets_are_told_by_name():
    secrets = (".env", "a/.ENV.local", "prod.env", "id_ed25519", "tls.key", ".aws/config", "secrets.yaml")
    others = (".env.example", "id_rsa.pub", "environment.py", "secrets.py", ".env/bin/python", "key.txt")
    assert tuple(filter(is_secret_like, secrets + others)) == secrets


def test_git_the_home_and_the_installation_are_protected(workspace, home):
    (workspace / "link").symlink_to(".git/hooks")
    for name in (".git", "a/.GIT/config", "link/pre-commit"):
        assert ".git" in protected(workspace / name, home)
    assert "home" in protected(home / "config.toml", home)
    assert "installation" in protected(installation()[0] / "memagen/runtime.py", home)
    assert protected(workspace / ".gitignore", home) is None
