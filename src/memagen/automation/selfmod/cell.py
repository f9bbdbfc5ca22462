"""Runs a trial's programs: in the sandbox, on a read-only tree, within the limits of time and memory."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from memagen.core.config.selfmod import SelfmodSettings
from memagen.core.errors import MemagenError
from memagen.safety.sandbox import Access, Finished, Sandbox

_LIMITS = Path(__file__).with_name("limits.py")


class NoTrial(MemagenError):
    """The trial could not judge the patch, through no fault of the patch."""


class OutOfTime(MemagenError):
    """The trial has used all its time."""


def require_sandbox(sandbox: Sandbox) -> None:
    if (backend := sandbox.enforces.backend) != "bubblewrap":
        raise NoTrial(
            f"There is no trial without a sandbox that has a loopback of its own, and this one is {backend}. "
            "It takes Linux with bubblewrap."
        )


class Cell:
    def __init__(self, sandbox: Sandbox, settings: SelfmodSettings, folder: Path) -> None:
        require_sandbox(sandbox)
        self._sandbox = sandbox
        self._settings = settings
        self._folder = folder
        self._deadline = time.monotonic() + settings.minutes * 60

    def scratch(self) -> Path:
        """A folder that is removed with the trial."""
        return Path(mkdtemp(prefix="", dir=self._folder))

    async def python(
        self,
        tree: Path,
        arguments: Sequence[str],
        *,
        scratch: Path | None = None,
        read: Sequence[Path] = (),
        writable: bool = False,
        stdin: str = "",
        limit: int = 4000,
    ) -> Finished:
        """Runs the installation's Python in `tree`, whose `src` is then the Memagen that it imports."""
        scratch = scratch or self.scratch()
        env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "PYTHONPATH": str(tree / "src"),
            "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
            "HF_HUB_OFFLINE": "1",
        }
        readable = (Path(sys.prefix), Path(sys.base_prefix), _LIMITS, *read)
        limited = [sys.executable, "-I", "-S", str(_LIMITS), str(self._settings.memory_mb)]
        done = await self._sandbox.run(
            [*limited, sys.executable, "-P", *arguments],
            Access(tree, writable=writable, read=readable, env=env, temp=scratch),
            timeout=max(self._deadline - time.monotonic(), 0),
            stdin=stdin.encode(),
            limit=limit,
        )
        if done.timed_out:
            raise OutOfTime(f"The trial ran for over {self._settings.minutes:g} minutes ([selfmod] minutes).")
        return done


def said(done: Finished) -> str:
    return f"{done.output}\n{done.errors}".strip() or f"It ended with exit status {done.status}."
