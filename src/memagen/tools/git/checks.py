"""Runs a project's own tests and git hooks, in the sandbox and with `.git` read-only."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memagen.catalog.tool import ToolError
from memagen.safety.sandbox import Access, Finished
from memagen.tools.git.repository import Repository

_SECONDS = 1800
_OUTPUT_LIMIT = 8000


async def run_tests(repository: Repository) -> str:
    """A note for the result on how they ended. A failure that the person does not allow is an error."""
    services = repository.services
    if not (command := services.config.git.test_command):
        return ""
    done = await _run(repository, ["/bin/sh", "-c", command], Access(repository.workspace, writable=True))
    if done.status == 0:
        return f"[The tests pass: `{command}`.]"
    if services.toggles.permissive("tests.allow_red_commit"):
        return f"[The tests fail: `{command}` {_ending(done)}.]"
    raise ToolError(
        f"Nothing was committed: `{command}` {_ending(done)}. Make the tests pass first, "
        f"unless the user loosens tests.allow_red_commit.\n{done.output}"
    )


class Hooks:
    """They get an index and an object store of their own in `temp`, so that `git add` in one works."""

    def __init__(self, repository: Repository, temp: Path) -> None:
        self._repository = repository
        own, shared = repository.folders
        named = Path(repository.settings.get("core.hookspath") or shared / "hooks").expanduser()
        self._folder = repository.top / named
        env = {"GIT_EDITOR": ":"}
        with suppress(FileNotFoundError):
            shutil.copy2(own / "index", temp / "index", follow_symlinks=False)
            (temp / "objects").mkdir()
            env |= {
                "GIT_INDEX_FILE": str(temp / "index"),
                "GIT_OBJECT_DIRECTORY": str(temp / "objects"),
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(shared / "objects"),
            }
        access = repository.access
        # A folder in the workspace could be a link that a command made, to somewhere that it may not read.
        elsewhere = () if self._folder.is_relative_to(repository.workspace) else (self._folder,)
        self._access = replace(
            access, writable=True, read=access.read + elsewhere, env={**access.env, **env}, temp=temp
        )

    async def run(self, name: str, *arguments: str, stdin: str = "") -> str:
        """What went wrong, or nothing."""
        hook = self._folder / name
        if not os.access(hook, os.X_OK):
            return ""
        argv = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(self._repository.top), str(hook), *arguments]
        done = await _run(self._repository, argv, self._access, stdin)
        return f"The {name} hook {_ending(done)} in the sandbox.\n{done.output}" if done.status else ""


async def _run(repository: Repository, argv: list[str], access: Access, stdin: str = "") -> Finished:
    return await repository.services.sandbox.run(
        argv, access, timeout=_SECONDS, stdin=stdin.encode(), limit=_OUTPUT_LIMIT, merge=True
    )


def _ending(done: Finished) -> str:
    return f"ran for over {_SECONDS} seconds" if done.timed_out else f"ended with exit status {done.status}"
