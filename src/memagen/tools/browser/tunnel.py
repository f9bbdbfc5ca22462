"""The browser's only way out: a SOCKS proxy that connects to checked addresses and to nothing else."""

import asyncio
from collections.abc import Sequence
from contextlib import closing, suppress

from memagen.safety.http.addresses import normalise_host

_NO_LOGIN = b"\5\0"
_CONNECTED = b"\5\0\0\1" + bytes(6)
_NOT_ALLOWED = b"\5\2\0\1" + bytes(6)
_CONNECT_BY_NAME = b"\5\1\0\3"
_CONNECT_SECONDS = 10


class Tunnel:
    def __init__(self) -> None:
        self.routes: dict[tuple[str, int], Sequence[str]] = {}
        """The addresses of each host and port that is open. Nothing is looked up here."""
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self) -> str:
        """Gives the proxy's URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def aclose(self) -> None:
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError):
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(_NO_LOGIN)
            head = await reader.readexactly(5)
            # Chromium gives even an address as a name.
            if head.startswith(_CONNECT_BY_NAME):
                host = normalise_host((await reader.readexactly(head[4])).decode())
                if far := await self._connect(host, int.from_bytes(await reader.readexactly(2))):
                    writer.write(_CONNECTED)
                    await asyncio.gather(_pour(reader, far[1]), _pour(far[0], writer))
                    return
            writer.write(_NOT_ALLOWED)

    async def _connect(
        self, host: str, port: int
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        for address in self.routes.get((host, port), ()):
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, port), _CONNECT_SECONDS)
        return None


async def _pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()
