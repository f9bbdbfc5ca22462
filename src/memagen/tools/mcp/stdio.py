"""Runs a server as a child process, and carries messages over its standard streams.

The SDK's own transport would let the child outlive a killed Memagen, and read lines of any length.
"""

import asyncio
import json
import logging
import math
import os
import re
import shutil
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import INTERNAL_ERROR, ErrorData, JSONRPCError, jsonrpc_message_adapter

from memagen.safety.sandbox.backend import Launch
from memagen.safety.sandbox.process import Running
from memagen.tools.mcp.definition import LONGEST_MESSAGE, Definition, ServerError

# What programs need in order to run at all. The rest, with the person's API keys, is withheld.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\w+|XDG_\w+|(WAYLAND_)?DISPLAY|(?i:(https?|no)_proxy)"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE"
)
# The keeper has no open input to give. A shell could redirect it, but drops variables named like `a-b`.
_WITH_INPUT = """
import os, signal, sys
os.dup2(int(sys.argv[1]), 0)
os.close(int(sys.argv[1]))
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
try:
    os.execv(sys.argv[2], sys.argv[2:])
except OSError as error:
    sys.exit(f"Cannot run {sys.argv[2]}: {error.strerror}.")
"""
_TAIL_BYTES = 2000
_SECONDS_TO_LEAVE = 1


class Child(Running):
    """The process under the sandbox's keeper, which ends all that it started when Memagen ends."""

    def __init__(self, definition: Definition, environ: Mapping[str, str]) -> None:
        super().__init__(limit=0)
        self._definition = definition
        self._environment = {"PATH": os.defpath}
        self._environment |= {key: value for key, value in environ.items() if _INHERITED.fullmatch(key)}
        # No shell stood between the person and `PATH=/opt/bin:$PATH`, which can mean only one thing.
        inherited = self._environment["PATH"]
        self._environment |= definition.env
        self._environment["PATH"] = re.sub(
            r"\$PATH\b|\$\{PATH\}", lambda _: inherited, self._environment["PATH"]
        )
        self._incoming, self._messages = anyio.create_memory_object_stream[SessionMessage](math.inf)
        self._line = bytearray()
        self._tail = b""
        self._fault = ""
        self._sent_away = False
        self._input: asyncio.WriteTransport

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        folder = self._folder()
        program, *arguments = self._definition.command
        program = self._find(program, folder)
        reading, writing = os.pipe()
        loop = asyncio.get_running_loop()
        self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(writing, "wb"))
        argv = (sys.executable, "-I", "-S", "-c", _WITH_INPUT, str(reading), program, *arguments)
        await self.spawn(Launch(argv, descriptors=(reading,)), folder, self._environment, {}, b"", False)
        try:
            with self._incoming, self._messages:
                yield self._messages, _Input(self._input)
        finally:
            self._sent_away = self.status is None
            self._input.close()
            try:
                await self.wait(_SECONDS_TO_LEAVE)
            finally:
                await self.aclose()

    @property
    def ended(self) -> bool:
        """Of its own accord, or for a fault of its own."""
        return bool(self._fault) or (self.status is not None and not self._sent_away)

    def explain(self, problem: str) -> str:
        """What is known to have happened, or else the problem, with the server's last words."""
        exited = f"exited with status {self.status}." if self.ended else ""
        tail = self._tail.partition(b"\n")[2] if len(self._tail) == _TAIL_BYTES else self._tail
        words = tail.decode(errors="replace").strip()
        return (self._fault or exited or problem) + (f" Its last output:\n{words}\n" if words else "")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != 1:
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
            return
        for piece in data.splitlines(keepends=True) if not self._fault else ():
            self._line += piece
            if len(self._line) > LONGEST_MESSAGE:
                self._fault = f"sent a message of more than {LONGEST_MESSAGE >> 20} MiB. Ask for less."
                self._incoming.close()
            elif piece.endswith(b"\n"):
                self._deliver(bytes(self._line))
                self._line.clear()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._line and not self._fault:  # Its last words may lack a line end.
            self._deliver(bytes(self._line))
        super().connection_lost(exc)
        self._incoming.close()

    def _deliver(self, line: bytes) -> None:
        if not (messages := list(filter(None, map(_parse, _unbatched(line))))):
            logging.getLogger("memagen").info("%s wrote a line that is no message", self._definition.title)
            self.pipe_data_received(2, line)
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):  # It is being stopped.
            for message in messages:
                self._incoming.send_nowait(SessionMessage(message))

    def _folder(self) -> Path:
        definition = self._definition
        added_in = Path(definition.added_in) if os.path.isdir(definition.added_in) else Path.home()
        folder = added_in / os.path.expanduser(definition.cwd)
        if not folder.is_dir():
            raise ServerError(f"{definition.title} runs in {folder}, which is not a folder. Create it.")
        return folder

    def _find(self, program: str, folder: Path) -> str:
        path = str(folder / os.path.expanduser(program)) if "/" in program else program
        if found := shutil.which(path, path=self._environment["PATH"]):
            return found
        raise ServerError(
            f"{self._definition.title} cannot start: the program {program} was not found or cannot be run. "
            "Install it, or give its full path."
        )


class _Input(ObjectSendStream[SessionMessage]):
    def __init__(self, pipe: asyncio.WriteTransport) -> None:
        self._pipe = pipe

    async def send(self, item: SessionMessage) -> None:
        # What is sent to a dying server is lost, and its exit then fails the request.
        if not self._pipe.is_closing():
            self._pipe.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def aclose(self) -> None:
        self._pipe.close()


def _unbatched(line: bytes) -> list[bytes]:
    """The revision of 2025-03-26 lets a server send several messages as one array."""
    if line.startswith(b"["):
        with suppress(ValueError, RecursionError):
            return [json.dumps(each).encode() for each in json.loads(line)]
    return [line]


def _parse(line: bytes) -> Any:
    try:
        return jsonrpc_message_adapter.validate_json(line, by_name=False)
    except ValueError:
        pass
    # It may follow a banner that had no line end, or hold broken text.
    try:
        loose = json.loads(line[max(line.find(b'{"'), 0) :].decode(errors="replace"))
        mended = json.dumps(loose, ensure_ascii=False).encode(errors="replace")
    except (ValueError, RecursionError):
        return None
    try:
        return jsonrpc_message_adapter.validate_json(mended, by_name=False)
    except ValueError:
        match loose:
            case {"jsonrpc": _, "id": int(request)} if "method" not in loose:
                error = ErrorData(code=INTERNAL_ERROR, message="Its answer is not valid JSON-RPC.")
                return JSONRPCError(jsonrpc="2.0", id=request, error=error)
    return None
