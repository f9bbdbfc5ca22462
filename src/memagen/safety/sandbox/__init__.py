"""Runs a program inside the operating system's sandbox."""

from __future__ import annotations

import asyncio
import importlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from memagen.core.config.confinement import SandboxSettings
from memagen.core.errors import MemagenError, UsageError, did_you_mean
from memagen.safety.sandbox.access import Access, environment_of, view_of
from memagen.safety.sandbox.backend import Backend, Enforcement, Unconfined
from memagen.safety.sandbox.hiding import sparing_git
from memagen.safety.sandbox.keeper.repository import Snapshot, snapshot
from memagen.safety.sandbox.process import Finished, Running

__all__ = ["Access", "Enforcement", "Finished", "Running", "Sandbox", "temporary_folder"]

_BACKENDS = ("bubblewrap", "landlock", "seatbelt")
_OUTPUT_LIMIT = 30_000


class Sandbox:
    def __init__(self, settings: SandboxSettings, home: Path, environ: Mapping[str, str]) -> None:
        self._settings = settings
        self._home = home
        self._environ = environ
        self._snapshots: dict[Path, Snapshot] = {}
        self._guards: Counter[Path] = Counter()

    @property
    def enforces(self) -> Enforcement:
        """Probed on first use."""
        return self._backend.enforces

    async def run(
        self,
        argv: Sequence[str],
        access: Access,
        *,
        timeout: float = 120,
        stdin: bytes = b"",
        limit: int = _OUTPUT_LIMIT,
        merge: bool = False,
    ) -> Finished:
        """Runs to the end. The timeout, or a cancellation, ends all that the command started."""
        running = await self.start(argv, access, stdin=stdin, limit=limit, merge=merge)
        try:
            in_time = await running.wait(timeout)
        finally:
            await running.aclose()
        status = -1 if running.status is None else running.status
        cut = running.output.left_out > 0
        return Finished(status, running.output.take(), running.errors.take(), not in_time, cut)

    async def start(
        self,
        argv: Sequence[str],
        access: Access,
        *,
        stdin: bytes = b"",
        limit: int = _OUTPUT_LIMIT,
        merge: bool = False,
    ) -> Running:
        """With `merge`, errors are part of the output, in the order of writing."""
        if os.name != "posix":
            raise MemagenError("Commands need Linux or macOS. On Windows, run Memagen in WSL.")
        if not access.workspace.is_dir():
            raise MemagenError(f"The workspace {access.workspace} is not a folder, so nothing can run in it.")
        running = Running(limit)
        try:
            await self._spawn(running, argv, access, stdin, merge)
        except BaseException:
            running.at_end.close()
            raise
        return running

    async def _spawn(
        self, running: Running, argv: Sequence[str], access: Access, stdin: bytes, merge: bool
    ) -> None:
        temp = access.temp or Path(running.at_end.enter_context(temporary_folder()))
        temp = temp.resolve()
        view, repositories = await asyncio.to_thread(
            view_of, access, temp, self._settings, self._home, self._environ
        )
        guarded = {*repositories, *[view.folder / ".git"] * access.writable}
        if self.enforces.protects_subfolders:
            guarded.difference_update(view.frozen)
        snapshots = {
            str(each): running.at_end.enter_context(self._guarding(each))
            for each in (*guarded, *access.git)
            if self.enforces.confined
        }
        argv = sparing_git(argv, view) if access.hide_secrets else argv
        environment = environment_of(access, temp, self._settings, self._environ)
        await running.spawn(
            self._backend.launch(argv, view), view.folder, environment, snapshots, stdin, merge
        )

    @contextmanager
    def _guarding(self, git: Path) -> Iterator[Snapshot]:
        """Commands that overlap share one snapshot, or the later would restore what the earlier planted."""
        if not self._guards[git]:
            self._snapshots[git] = snapshot(str(git))
        self._guards[git] += 1
        try:
            yield self._snapshots[git]
        finally:
            self._guards[git] -= 1

    @cached_property
    def _backend(self) -> Backend:
        wanted = self._environ.get("MEMAGEN_SANDBOX", "").strip().lower() or self._settings.backend
        wanted = "bubblewrap" if wanted == "bwrap" else wanted
        if wanted not in (known := ("auto", *_BACKENDS, "none")):
            raise UsageError(
                f'MEMAGEN_SANDBOX is "{wanted}", not one of {", ".join(known)}.{did_you_mean(wanted, known)}'
            )
        search_path = os.pathsep.join(filter(_is_trusted, os.get_exec_path(self._environ)))
        for name in _BACKENDS:
            if wanted in (name, "auto"):
                backend: Backend | None = importlib.import_module(f"{__name__}.{name}").probe(search_path)
                if backend:
                    return backend
        if wanted in _BACKENDS:
            raise UsageError(
                f"The {wanted} sandbox does not work on this machine. Install it, "
                "or remove MEMAGEN_SANDBOX and [sandbox] backend so that Memagen chooses one."
            )
        return Unconfined()


def _is_trusted(folder: str) -> bool:
    """A project's own folder on PATH would let one command supply the next one's sandbox."""
    of_a_project = "node_modules" in folder or os.path.exists(os.path.join(folder, "..", "pyvenv.cfg"))
    return os.path.isabs(folder) and not of_a_project


def temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="memagen-", ignore_cleanup_errors=True)
