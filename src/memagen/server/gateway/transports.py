"""Carries the gateway over standard input and output, or over streamable HTTP."""

import asyncio
import os
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

from mcp.server import Server
from mcp.server.stdio import stdio_server

PATH = "/mcp"
_LARGEST_REQUEST = 32 << 20


async def over_stdio(server: Server[Any]) -> None:
    wire = cast(Any, _Wire())
    async with stdio_server(wire, wire) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def over_http(server: Server[Any], listener: socket.socket, token: str) -> None:
    from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
    from starlette.routing import Route, Router

    from memagen.server.guard import Guard
    from memagen.server.listening import serve

    sessions = StreamableHTTPSessionManager(server, max_request_body_size=_LARGEST_REQUEST)
    async with sessions.run():
        await serve(Guard(Router([Route(PATH, StreamableHTTPASGIApp(sessions))]), token=token), listener)


class _Wire:
    """Takes standard input and output for the protocol, so that a stray print goes to standard error.

    The SDK's own streams cross threads three times for a call, and wait for a line after Ctrl-C.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[bytes] = asyncio.Queue()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                with suppress(OSError), open(self._input, "rb") as stream:
                    for line in stream:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
                loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        while line := await lines.get():
            if line.strip():
                yield line.decode("utf-8-sig", "replace")

    async def write(self, text: str) -> None:
        with suppress(BrokenPipeError):  # The client has left, and the end of its input follows.
            self._output.write(text.encode())

    async def flush(self) -> None:
        with suppress(BrokenPipeError):
            self._output.flush()
