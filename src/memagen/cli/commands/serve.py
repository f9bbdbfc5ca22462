"""`memagen serve`: the web UI."""

from collections.abc import Sequence
from pathlib import Path

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, model_options, workspace_option
from memagen.cli.output import notice


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65_535), default=8640, show_default=True, help="0 takes any.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, it needs a password.")
@model_options
@workspace_option
@allow_option
def command(
    port: int, host: str, workspace: Path | None, rules: Sequence[str], **settings: str | None
) -> None:
    """Serve the web UI, and run schedules and dreams meanwhile."""
    from memagen.server.listening import listen
    from memagen.server.web.serving import serve_web

    runtime = open_runtime(workspace, (), **settings)
    runtime.caller(rules=rules)  # A wrong rule is told now, and not at the first message.
    with listen(host, port) as listener:
        run_async(runtime, serve_web(runtime, listener, rules, notice))
