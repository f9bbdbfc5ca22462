"""A running command: its bounded output, its end, and the way to stop it."""

import asyncio
import codecs
import marshal
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from memagen.safety.sandbox.backend import Launch
from memagen.safety.sandbox.keeper.repository import Snapshot

_KEEPER = "import sys; sys.path.append(sys.argv.pop(1)); from keeper.program import main; main()"
_PATIENCE = 2


@dataclass(frozen=True)
class Finished:
    """A command that a signal ended has the status 128 plus the signal's number."""

    status: int
    output: str
    errors: str
    timed_out: bool
    cut: bool
    """The middle of `output` was left out."""


class Output:
    """Keeps the head and the tail of a stream, `limit` characters in all."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = ""
        self.left_out = 0

    def add(self, data: bytes) -> None:
        """No bytes mean the end of the stream."""
        text = self._decoder.decode(data, final=not data)
        room = self._half - len(self._head)
        self._head += text[:room]
        rest = self._tail + text[room:]
        excess = max(len(rest) - self._half, 0)
        self._tail = rest[excess:]
        self.left_out += excess

    def take(self) -> str:
        """All that has come since the last call."""
        gap = f"\n[... {self.left_out:,} characters left out ...]\n" if self.left_out else ""
        text = self._head + gap + self._tail
        self._head, self._tail, self.left_out = "", "", 0
        return text


class Running(asyncio.SubprocessProtocol):
    def __init__(self, limit: int) -> None:
        self.output = Output(limit)
        self.errors = Output(limit)
        self.status: int | None = None
        self.at_end = ExitStack()
        self._lifeline = ExitStack()
        self._ended = asyncio.Event()
        self._transport: asyncio.SubprocessTransport

    async def wait(self, timeout: float | None = None) -> bool:
        """Whether the command has ended by then."""
        try:
            await asyncio.wait_for(self._ended.wait(), timeout)
        except TimeoutError:
            return self._ended.is_set()
        return True

    async def aclose(self) -> None:
        """Ends the command and all that it started."""
        self._lifeline.close()
        if not await self.wait(_PATIENCE):
            self._transport.close()
            await self.wait(_PATIENCE)

    async def spawn(
        self,
        launch: Launch,
        folder: Path,
        environment: Mapping[str, str],
        repositories: Mapping[str, Snapshot],
        stdin: bytes,
        merge: bool,
    ) -> None:
        with ExitStack() as handed_over:
            watched, held = os.pipe()
            self._lifeline.callback(os.close, held)
            self.at_end.push(self._lifeline)
            for descriptor in (watched, *launch.descriptors):
                handed_over.callback(os.close, descriptor)
            steps = (list(launch.argv), str(folder), dict(environment), launch.ruleset, launch.program)
            plan = handed_over.enter_context(_holding(marshal.dumps((*steps, list(repositories.items())))))
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *(sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _KEEPER),
                *(str(Path(__file__).parent), str(watched), str(plan.fileno())),
                stdin=handed_over.enter_context(_holding(stdin)) if stdin else subprocess.DEVNULL,
                stderr=subprocess.STDOUT if merge else subprocess.PIPE,
                pass_fds=(watched, plan.fileno(), *launch.descriptors),
                env={name: value for name, value in os.environ.items() if _keeper_needs(name)},
                start_new_session=True,
            )

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self.output if fd == 1 else self.errors).add(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.pipe_data_received(fd, b"")

    def connection_lost(self, exc: Exception | None) -> None:
        code = self._transport.get_returncode() or 0
        self.status = 128 - code if code < 0 else code
        self._transport.close()
        self._ended.set()
        self.at_end.close()


def _keeper_needs(variable: str) -> bool:
    """What Python takes to start, and to spell paths as Memagen does."""
    return variable in ("LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH")


def _holding(data: bytes) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    file.write(data)
    file.seek(0)
    return file
