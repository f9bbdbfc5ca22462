"""Runs the web UI on a socket, with the work that goes on beside it."""

import asyncio
import gc
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any

from memagen.automation.recipes.worker import work
from memagen.core.errors import MissingExtraError
from memagen.runtime import Runtime
from memagen.server.guard import Guard, door_token, is_loopback
from memagen.server.listening import address, serve
from memagen.server.web import NO_PAGE, has_page
from memagen.server.web.activities import Activities
from memagen.server.web.api import Api
from memagen.server.web.app import build
from memagen.server.web.sign_in import SignIn
from memagen.server.web.web import Web

_TRACE_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


async def serve_web(
    runtime: Runtime,
    listener: socket.socket,
    rules: Sequence[str],
    tell: Callable[[str], None],
    *,
    background: bool = True,
    landing: str = "",
    extra: Callable[[Api, Web], None] | None = None,
) -> None:
    """`landing` is the page that a link leads to, and `extra` registers more routes."""
    public = not is_loopback(listener.getsockname()[0])
    url = address(listener).replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")
    token = door_token(runtime.home, runtime.environ, "web")
    sign_in = SignIn(runtime, token, lambda path: tell(f"This link signs you in, once: {url}{path}"))
    # Routes run in threads, and two of them must not each build a part.
    _ = runtime.dispatcher, runtime.finder, runtime.memory, runtime.router

    async with aclosing(Activities(runtime)) as activities:
        web = Web(runtime, sign_in, activities, rules, lambda: listener.fileno() >= 0)
        app = build(web, landing, extra)
        jobs = [activities.remember(), activities.followers.watch(web.is_open)]
        jobs += _background(runtime) if background else ()
        async with _running(jobs, tell):
            if not has_page():
                tell(NO_PAGE)
            gc.freeze()  # What start-up built lasts, and each full collection would walk it all again.
            sign_in.offer_link()
            await serve(Guard(app, any_host=public, signs_in=True), listener)


def _background(runtime: Runtime) -> Iterator[Coroutine[Any, Any, None]]:
    if any(map(runtime.environ.get, _TRACE_ENDPOINTS)):
        try:
            from memagen.server.web.traces import Traces
        except ImportError:
            runtime.warn(str(MissingExtraError("Sending OpenTelemetry spans", "telemetry")))
        else:
            yield Traces(runtime).run()
    runtime.finder.prepare()
    yield work(runtime)
    if runtime.memory:
        yield runtime.memory.idle(runtime.router)


@asynccontextmanager
async def _running(
    jobs: Sequence[Coroutine[Any, Any, None]], tell: Callable[[str], None]
) -> AsyncIterator[None]:
    def report(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            tell(f"Some background work has ended, and the page goes on without it. {error}")

    tasks = list(map(asyncio.create_task, jobs))
    for task in tasks:
        task.add_done_callback(report)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
