"""One session's shell: its temporary folder, its commands and its background jobs."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.safety.kill_switch import Stopped
from memagen.safety.sandbox import Access, Running, temporary_folder
from memagen.safety.sandbox.hiding import without_blobs
from memagen.tools import Services
from memagen.tools.shell import advice

_OUTSIDE = "shell.allow_outside_workspace"
_MOST_JOBS = 16
_FIRST_LOOK = 0.5
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))|\0")


@dataclass(frozen=True)
class _Job:
    line: str
    access: Access
    running: Running
    watching: asyncio.Task[None]

    @property
    def state(self) -> str:
        return "running" if self.running.status is None else f"ended with exit status {self.running.status}"


class Shell:
    def __init__(self, services: Services, context: Context) -> None:
        self._services = services
        self._workspace = context.workspace
        self._kill_switch = context.dispatcher.kill_switch
        self._temp = temporary_folder()
        self._jobs: dict[int, _Job] = {}

    @classmethod
    def of(cls, context: Context, services: Services) -> "Shell":
        return context.resources.get(cls, lambda: cls(services, context))

    async def aclose(self) -> None:
        await asyncio.gather(*(job.running.aclose() for job in self._jobs.values()))
        await asyncio.gather(*(job.watching for job in self._jobs.values()), return_exceptions=True)
        self._temp.cleanup()

    async def run(self, line: str, timeout: float, network: bool, only_looks: bool) -> ToolResult:
        access = self._access(network, only_looks)
        argv = _argv(without_blobs(line) if only_looks else line)
        done = await self._services.sandbox.run(argv, access, timeout=timeout, merge=True)
        if done.timed_out:
            notes = [f"Stopped after {timeout:g} seconds. Pass a longer timeout, or use shell_job_start."]
        else:
            notes = [f"Exit status {done.status}."] if done.status else []
        notes += advice.on_leftovers(line)
        notes += self._advice(line, done.output, done.status, access)
        details = {"exit_status": done.status, "timed_out": done.timed_out}
        failed = done.timed_out or done.status != 0
        return ToolResult(_text(done.output, notes), failed, details, outside=network)

    async def run_program(
        self,
        argv: Sequence[str],
        timeout: float,
        network: bool,
        *,
        read: tuple[Path, ...],
        env: Mapping[str, str],
        stdin: bytes,
    ) -> ToolResult:
        """With no shell. `read` holds the program's own files."""
        access = replace(self._access(network, only_looks=False), read=read, env=env)
        done = await self._services.sandbox.run(argv, access, timeout=timeout, stdin=stdin, merge=True)
        if done.timed_out:
            notes = [f"Stopped after {timeout:g} seconds."]
        else:
            notes = [f"Exit status {done.status}."] if done.status else []
        details = {"exit_status": done.status, "timed_out": done.timed_out}
        return ToolResult(_text(done.output, notes), bool(notes), details, outside=network)

    async def start(self, line: str, network: bool) -> ToolResult:
        if sum(job.running.status is None for job in self._jobs.values()) >= _MOST_JOBS:
            raise ToolError(f"{_MOST_JOBS} jobs are running already. Stop one with shell_job_stop.")
        access = self._access(network, only_looks=False)
        running = await self._services.sandbox.start(_argv(line), access, merge=True)
        number = len(self._jobs) + 1
        self._jobs[number] = _Job(line, access, running, asyncio.create_task(self._watch(running)))
        return await self.read(number, _FIRST_LOOK)

    async def read(self, number: int, wait: float) -> ToolResult:
        job = self._job(number)
        await job.running.wait(wait)
        status, output = job.running.status, job.running.output.take()
        state = "is running. Use shell_job_read or shell_job_stop" if status is None else job.state
        notes = [f"Job {number} {state}.", *self._advice(job.line, output, status or 0, job.access)]
        details = {"id": number, "exit_status": status}
        return ToolResult(_text(output, notes), bool(status), details, outside=job.access.network)

    async def stop(self, number: int) -> ToolResult:
        job = self._job(number)
        state = "was stopped" if job.running.status is None else f"had already {job.state}"
        await job.running.aclose()
        text = _text(job.running.output.take(), [f"Job {number} {state}."])
        return ToolResult(text, outside=job.access.network)

    def listing(self) -> str:
        lines = (f"Job {number}, {job.state}: {job.line}" for number, job in self._jobs.items())
        return "\n".join(lines) or "No jobs have been started."

    async def _watch(self, running: Running) -> None:
        """A job outlasts its call, so `memagen stop` has to reach it here."""
        try:
            with suppress(Stopped):
                await self._kill_switch.watch(running.wait())
        finally:
            await running.aclose()

    def _job(self, number: int) -> _Job:
        if number not in self._jobs:
            raise ToolError(f"There is no job {number} in this session.\n{self.listing()}")
        return self._jobs[number]

    def _access(self, network: bool, only_looks: bool) -> Access:
        toggles = self._services.toggles
        cap = toggles.cap(_OUTSIDE) if toggles.permissive(_OUTSIDE) else ()
        opened = tuple(Path(each).expanduser() for each in cap)
        temp = Path(self._temp.name)
        if only_looks:
            return Access(self._workspace, hide_secrets=True, read=opened, temp=temp)
        return Access(self._workspace, writable=True, network=network, write=opened, temp=temp)

    def _advice(self, line: str, output: str, status: int, access: Access) -> list[str]:
        if not self._services.sandbox.enforces.confined:
            return []
        return advice.on_blocks(line, output, status != 0, access)


def _argv(line: str) -> list[str]:
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", line]


def _text(output: str, notes: list[str]) -> str:
    output = _ESCAPES.sub("", output)
    if not notes:
        return output or "(no output)"
    return "\n".join([*filter(None, [output.rstrip("\n")]), *(f"[{note}]" for note in notes)])
