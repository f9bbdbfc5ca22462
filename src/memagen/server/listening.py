"""Takes a port, and serves an application on it until the process is told to end."""

import errno
import logging
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from memagen.core.errors import UsageError

_GRACE_SECONDS = 1
_KEEP_ALIVE_SECONDS = 120
"""Longer than clients keep an idle connection, so that none is closed just as a request goes out on it."""


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one. Clients can connect from now on, and are answered once `serve` runs."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        if code == errno.EADDRINUSE:
            raise UsageError(
                f"Port {port} is already in use on {host}. End the program that holds it, or choose another."
            ) from error
        cause = os.strerror(code) if code > 0 else "there is no such address"
        raise UsageError(
            f"Cannot listen on {host}:{port}: {cause}. Choose an address of this machine and a high port."
        ) from error
    # asyncio sets this only on sockets of its own making, and without it each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # Else each request that Ctrl-C cuts short is printed with a traceback.
    logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
    await server.serve([listener])
