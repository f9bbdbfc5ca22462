"""The trial of one commit: lint, types, canaries and tests, each judged by the running installation."""

import re
import shutil
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memagen.agent.parts import Parts
from memagen.automation.selfmod import canaries, checks
from memagen.automation.selfmod.canaries.scenarios import SCENARIOS
from memagen.automation.selfmod.cell import Cell, NoTrial, OutOfTime
from memagen.automation.selfmod.git import Checkout, GitError
from memagen.automation.selfmod.ledger import Change, Evidence, Ledger

CANARIES = ("guards", "behaviour")

_PREFIX = "memagen-trial-"
_TEST_FILE = re.compile(r"tests/(.*/)?(test_[^/]*|[^/]*_test)\.py")
_BASELINE_SECONDS = 86_400


async def steps(parts: Parts, ledger: Ledger, change: Change) -> AsyncGenerator[list[Evidence], None]:
    """The evidence of each step in turn. The caller holds the trial lock, and closes this to clean up."""
    with TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        ledger.write("trial", {"folder": str(folder), "checkout": change.checkout})
        trial = _Trial(parts, ledger, change, folder)
        try:
            async with trial.tree(change.commit, "candidate") as tree:
                for check in ("lint", "types"):
                    yield [await checks.static(trial.cell, tree.top, check)]
                # Before the tests, so that a patch that breaks a guard is known as such.
                yield await trial.canaries(tree)
                if added := [path for path in change.paths if _TEST_FILE.fullmatch(path)]:
                    yield [await trial.added_tests(tree, added)]
                yield [await trial.old_tests(tree)]
        except OutOfTime as error:
            yield [Evidence("time", False, str(error))]
        finally:
            ledger.remove("trial")


def sweep(ledger: Ledger) -> None:
    """Removes what a trial left when its process was killed. The caller holds the trial lock."""
    if (left := ledger.read("trial")) and (folder := Path(left["folder"])).name.startswith(_PREFIX):
        with suppress(GitError):
            for name in ("candidate", "base"):
                Checkout(Path(left["checkout"])).remove_worktree(folder / name)
        shutil.rmtree(folder, ignore_errors=True)
        ledger.remove("trial")


class _Trial:
    def __init__(self, parts: Parts, ledger: Ledger, change: Change, folder: Path) -> None:
        self._parts = parts
        self._ledger = ledger
        self._change = change
        self._folder = folder
        self._selection = list(parts.config.selfmod.tests)
        self.cell = Cell(parts.sandbox, parts.config.selfmod, folder)

    @asynccontextmanager
    async def tree(self, commit: str, name: str) -> AsyncIterator[Checkout]:
        with Checkout(Path(self._change.checkout)).worktree(commit, self._folder / name) as tree:
            # From here on the tree is read-only, and each start would compile it anew.
            await self.cell.python(tree.top, ["-I", "-m", "compileall", "-q", "src"], writable=True)
            yield tree

    async def canaries(self, tree: Checkout) -> list[Evidence]:
        async def on_base(top: Path) -> dict[str, Any]:
            played = await canaries.play(self.cell, top)
            if faults := [each.detail for each in canaries.judge(played, played) if not each.passed]:
                raise NoTrial(
                    f"The canaries fail without the patch too, so they cannot judge it.\n{faults[0]}"
                )
            return {name: asdict(each) for name, each in played.items()}

        known = await self._of_base("canaries", repr(SCENARIOS), on_base)
        base = {name: canaries.Played(**each) for name, each in known.items()}
        return canaries.judge(base, await canaries.play(self.cell, tree.top))

    async def added_tests(self, tree: Checkout, files: list[str]) -> Evidence:
        """The files as the patch leaves them. What passed in them before must not now be skipped."""
        modules = [file.removesuffix(".py").replace("/", ".") for file in files]
        own = tuple(module + end for module in modules for end in (".", "::"))
        before = {test: was for test, was in (await self._passing()).items() if test.startswith(own)}
        return checks.compare("added tests", before, await checks.run_tests(self.cell, tree.top, files))

    async def old_tests(self, tree: Checkout) -> Evidence:
        """The patched code, under the tests exactly as they were."""
        before = await self._passing()
        tree.git("restore", "--staged", "--worktree", f"--source={self._change.base}", "--", "tests")
        return checks.compare("tests", before, await checks.run_tests(self.cell, tree.top, self._selection))

    async def _passing(self) -> dict[str, str]:
        """How each test ends on the base."""

        async def on_base(top: Path) -> dict[str, Any]:
            results = await checks.run_tests(self.cell, top, self._selection)
            if not results.ended or "passed" not in results.outcomes.values():
                raise NoTrial(f"The tests ([selfmod] tests) do not run without the patch.\n{results.output}")
            return dict(results.outcomes)

        return await self._of_base("tests", repr(self._selection), on_base)

    async def _of_base(
        self, name: str, inputs: str, run: Callable[[Path], Awaitable[dict[str, Any]]]
    ) -> dict[str, Any]:
        """What the base does is kept for a day, since several patches are often tried on it."""
        key, now = [self._change.base, sys.prefix, inputs], self._parts.clock()
        kept = self._ledger.read(f"base-{name}")
        if not kept or kept["key"] != key or not 0 <= now - kept["time"] < _BASELINE_SECONDS:
            async with self.tree(self._change.base, "base") as tree:
                kept = {"key": key, "time": now, "found": await run(tree.top)}
            self._ledger.write(f"base-{name}", kept)
        return dict(kept["found"])
