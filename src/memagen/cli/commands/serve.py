"""`memagen serve`: the web UI."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memagen.cli.checks import Check
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, model_options, workspace_option
from memagen.cli.output import notice
from memagen.core.errors import UsageError

if TYPE_CHECKING:
    from memagen.runtime import Runtime

_NO_TLS = (
    "Warning: other machines can reach this server, and it has no TLS. The password, cookies and chats cross "
    "the network in the clear. Put it behind a proxy with TLS, or use an SSH tunnel instead."
)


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
    from memagen.server.guard import is_loopback
    from memagen.server.listening import listen
    from memagen.server.web.serving import serve_web

    runtime = open_runtime(workspace, (), **settings)
    runtime.caller(rules=rules)  # A wrong rule is told now, and not at the first message.
    if not is_loopback(host):
        _require_password(runtime, host)
        notice(_NO_TLS)
    with listen(host, port) as listener:
        run_async(runtime, serve_web(runtime, listener, rules, notice))


def checks(runtime: "Runtime") -> Iterator[Check]:
    from memagen.server.web import NO_PAGE, has_page

    yield Check("web UI", has_page(), "`memagen serve` opens it." if has_page() else NO_PAGE)


def _require_password(runtime: "Runtime", host: str) -> None:
    from memagen.safety.password import Password

    password = Password(runtime.store, runtime.audit, runtime.clock)
    if password.is_set:
        return
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(
            f"Serving on {host} needs a password, and none is set. Run this in a terminal to choose one, or "
            "set it on the Safety page. There is no TLS, so prefer an SSH tunnel to 127.0.0.1."
        )
    prompt = "New password, for signing in and for toggles"
    password.set(click.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True), "owner")
