"""Opens the runtime for one command, and closes it when the command ends."""

import asyncio
import signal
from collections.abc import Collection, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memagen.cli.output import notice

if TYPE_CHECKING:
    from memagen.runtime import Runtime

Result = TypeVar("Result")


def open_runtime(workspace: Path | None = None, left_out: Collection[str] = (), **settings: Any) -> "Runtime":
    """`settings` are top-level keys of config.toml that flags have set. None means not set."""
    from memagen.runtime import Runtime

    runtime = Runtime(settings=settings, workspace=workspace, left_out=left_out, warn=notice)
    click.get_current_context().call_on_close(runtime.close)
    return runtime


def run_async(runtime: "Runtime", work: Coroutine[Any, Any, Result]) -> Result:
    """Runs a command's async part, and closes the runtime's connections on the same event loop."""

    async def then_close() -> Result:
        async with runtime.closing:
            return await work

    # Being told to end is handled like Ctrl-C: the running tool is stopped, and the history stays valid.
    # A script's background job starts with SIGINT ignored, and nohup ignores SIGHUP on purpose.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, lambda *_: signal.raise_signal(signal.SIGINT))
    return asyncio.run(then_close())
