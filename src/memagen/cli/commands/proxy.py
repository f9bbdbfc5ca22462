"""`memagen proxy`: give any OpenAI client clean tool calls from any model."""

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import model_options
from memagen.cli.output import notice


@click.command("proxy")
@click.option("--port", type=click.IntRange(0, 65_535), default=8642, show_default=True, help="0 takes any.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, clients need a token.")
@model_options
def command(port: int, host: str, **settings: str | None) -> None:
    """Give any OpenAI client clean tool calls from any model.

    With --model, that model answers every request. Without it, each request names its own.
    """
    from memagen.server.guard import Guard, door_token, is_loopback, shown_token, token_variable
    from memagen.server.listening import address, listen, serve
    from memagen.server.proxy.app import Proxy
    from memagen.server.proxy.upstream import Upstream

    runtime = open_runtime(None, (), **settings)
    environ = runtime.environ

    async def work() -> None:
        pinned = bool(settings["model"] or environ.get("MEMAGEN_MODEL"))
        upstream = Upstream(runtime.router, runtime.config, pinned)
        public = not is_loopback(host)
        guarded = await upstream.needs_token() or public or bool(environ.get(token_variable("proxy")))
        token = door_token(runtime.home, environ, "proxy") if guarded else ""
        proxy = Proxy(upstream, runtime.clock, notice, authenticated=guarded)
        with listen(host, port) as listener:
            key = shown_token(token, environ, "proxy") or "any"
            notice(f"The proxy is at {address(listener)}/v1\nAPI key: {key}")
            await serve(Guard(proxy, token=token, any_host=public), listener)

    run_async(runtime, work())
