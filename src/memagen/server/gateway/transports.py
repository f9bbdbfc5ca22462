"""Carries the gateway over standard input and output, or over streamable HTTP."""

import asyncio
import json
import os
import socket
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

PATH = "/mcp"
_LARGEST_REQUEST = 32 << 20
_READ_BYTES = 65_536
_SECONDS_TO_FINISH = 5


async def over_stdio(server: Server[Any]) -> None:
    pipes: Any = _Pipes() if _can_be_polled(0) else None
    async with stdio_server(pipes, pipes) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def over_http(server: Server[Any], listener: socket.socket, token: str) -> None:
    from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
    from starlette.routing import Route, Router

    from memagen.server.guard import Guard
    from memagen.server.listening import serve

    sessions = StreamableHTTPSessionManager(server, max_request_body_size=_LARGEST_REQUEST)
    async with sessions.run():
        await serve(Guard(Router([Route(PATH, StreamableHTTPASGIApp(sessions))]), token=token), listener)


class _Pipes:
    """Takes standard input and output for the protocol, so that a stray print goes to standard error.

    The SDK's own streams cross threads three times for a call, and wait for a line after Ctrl-C.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._unanswered: set[str] = set()

    async def __aiter__(self) -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(sys.maxsize)

        def read() -> None:
            with suppress(OSError):
                if data := os.read(self._input, _READ_BYTES):
                    return lines.feed_data(data)
            loop.remove_reader(self._input)
            return lines.feed_eof()

        loop.add_reader(self._input, read)
        async for line in lines:
            if line.strip():
                text = line.decode("utf-8-sig", "replace")
                match _message(text):
                    case {"method": "notifications/cancelled", "params": {"requestId": request}}:
                        self._unanswered.discard(str(request))
                    case {"method": method, "id": request} if method != "subscriptions/listen":
                        self._unanswered.add(str(request))
                yield text
        # A script writes its requests and closes the input at once, and the SDK would drop them there.
        deadline = loop.time() + _SECONDS_TO_FINISH
        while self._unanswered and loop.time() < deadline:
            await asyncio.sleep(0.02)

    async def write(self, text: str) -> None:
        match _message(text):
            case {"id": request, "result": _} | {"id": request, "error": _}:
                self._unanswered.discard(str(request))
        with suppress(ConnectionError):  # The client has left, and the end of its input follows.
            self._output.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):
            self._output.flush()


def _message(line: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


def _can_be_polled(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or os.isatty(descriptor))
