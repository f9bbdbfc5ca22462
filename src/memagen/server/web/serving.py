"""Runs the web UI on a socket, with the work that goes on beside it."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import aclosing

from memagen.runtime import Runtime
from memagen.server.guard import Guard, door_token, is_loopback
from memagen.server.listening import address, serve
from memagen.server.web.activities import Activities
from memagen.server.web.app import NO_PAGE, build, has_page
from memagen.server.web.sign_in import SignIn
from memagen.server.web.web import Web


async def serve_web(
    runtime: Runtime, listener: socket.socket, rules: Sequence[str], tell: Callable[[str], None]
) -> None:
    public = not is_loopback(listener.getsockname()[0])
    url = address(listener).replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")
    token = door_token(runtime.home, runtime.environ, "web")
    sign_in = SignIn(
        runtime, token, lambda path: tell(f"To sign in, open this link. It works once: {url}{path}")
    )
    # Routes run in threads, and two of them must not each build a part.
    _ = runtime.dispatcher, runtime.memory, runtime.router

    async with aclosing(Activities(runtime)) as activities:
        app = build(Web(runtime, sign_in, activities, rules, lambda: listener.fileno() >= 0))
        if not has_page():
            tell(NO_PAGE)
        sign_in.offer_link()
        runtime.finder.prepare()
        beside = [asyncio.create_task(runtime.memory.idle(runtime.router))] if runtime.memory else []
        try:
            await serve(Guard(app, any_host=public), listener)
        finally:
            for task in beside:
                task.cancel()
            await asyncio.gather(*beside, return_exceptions=True)
