"""Makes a commit: the tests first, then staging, the hooks and the commit itself."""

import asyncio
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from memagen.catalog.tool import ToolError, ToolResult
from memagen.safety.paths import is_secret_like
from memagen.safety.sandbox import temporary_folder
from memagen.tools.git.checks import Hooks, run_tests
from memagen.tools.git.repository import Repository, left_out


class Commit:
    def __init__(
        self, repository: Repository, message: str, paths: Sequence[str] | None = None, new_branch: str = ""
    ) -> None:
        if not message.strip():
            raise ToolError("The commit message is empty. Say what the change does.")
        self._repository = repository
        self._message = message
        self._paths = paths or ["."]
        self._new_branch = new_branch and repository.ask("check-ref-format", "--branch", new_branch)
        self.line = shlex.join(["git", "commit", *repository.pathspecs(self._paths)])

    def preview(self) -> str:
        branch = f"on the new branch {self._new_branch} " * bool(self._new_branch)
        heading = f"Commit {branch}with this message:\n\n{self._message.strip()}\n\n"
        if not self._repository.services.sandbox.enforces.confined:
            return heading + self.line
        # A preview is asked for from inside the event loop, and cannot await.
        with ThreadPoolExecutor(1) as thread:
            return heading + thread.submit(asyncio.run, self._changes()).result()

    async def _changes(self) -> str:
        try:
            return await self._repository.diff(self._paths)
        except ToolError as error:
            return str(error)

    async def make(self) -> ToolResult:
        repository = self._repository
        await self._kept_out()
        tested = await run_tests(repository)
        # The tests may have made files, and a secret-like one among them must stay out too.
        kept_out = await self._kept_out()
        pathspecs = repository.pathspecs(self._paths, without=kept_out)
        # `git add` refuses a path whose deletion is staged already.
        if known := [each for each in self._paths if await self._is_known(each)]:
            await _uninterrupted(repository, "add", "--all", *repository.pathspecs(known, without=kept_out))
        with temporary_folder() as folder:
            temp = Path(folder).resolve()
            message = temp / "COMMIT_EDITMSG"
            message.write_text(self._message + "\n", encoding="utf-8", errors="replace")
            hooks = Hooks(repository, temp)
            if problem := (
                await hooks.run("pre-commit")
                or await hooks.run("prepare-commit-msg", str(message), "message")
                or await hooks.run("commit-msg", str(message))
            ):
                raise ToolError(f"Nothing was committed. {problem}")
            if self._new_branch:
                await _uninterrupted(repository, "switch", "--create", self._new_branch)
            # Git concludes a merge or a cherry-pick only with the whole index.
            whole = any(
                (repository.folders[0] / each).exists() for each in ("MERGE_HEAD", "CHERRY_PICK_HEAD")
            )
            commit = ("commit", "--file", str(message), *(() if whole else pathspecs))
            summary = await _uninterrupted(repository, *commit, read=(temp,))
            afterwards = await hooks.run("post-commit")
        signs = repository.ask("config", "--type=bool", "commit.gpgSign", optional=True) == "true"
        unsigned = "[The commit is not signed, as the sandbox holds no keys.]" * signs
        return ToolResult(
            "\n".join(filter(None, [summary.strip(), tested, _note(kept_out), unsigned, afterwards]))
        )

    async def _is_known(self, path: str) -> bool:
        repository = self._repository
        listing = ("ls-files", "--cached", "--others", *repository.pathspecs([path]))
        return (repository.workspace / path).exists() or bool(await repository.git(*listing))

    async def _kept_out(self) -> list[str]:
        """The secret-like files and new repositories among the changes. Without others, there is no commit.

        Once an inner repository is committed, the person's own `git status` runs what its config names.
        """
        repository = self._repository
        entries = await repository.names("status", "--porcelain", "-uall", *repository.pathspecs(self._paths))
        names = [each[3:] for each in entries if each.endswith("/") or is_secret_like(each[3:])]
        if len(names) == len(entries):
            raise ToolError(f"There is nothing to commit. {_note(names) or 'git_status lists the changes.'}")
        return names


def _note(kept_out: Sequence[str]) -> str:
    inner = [each for each in kept_out if each.endswith("/")]
    note = f"[Left out, as they are repositories of their own: {', '.join(inner[:20])}]" * bool(inner)
    return left_out([each for each in kept_out if each not in inner]) + note


async def _uninterrupted(repository: Repository, *arguments: str, read: tuple[Path, ...] = ()) -> str:
    """A killed git leaves its lock on the index, so a cancellation first gives it a moment to finish."""
    step = asyncio.ensure_future(repository.change(*arguments, read=read))
    try:
        return await asyncio.shield(step)
    except asyncio.CancelledError:
        await asyncio.wait([step], timeout=0.5)
        step.cancel()
        await asyncio.gather(step, return_exceptions=True)
        raise
