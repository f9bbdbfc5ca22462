"""Opens the runtime for one command, and closes it when the command ends."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memagen.cli.output import notice

if TYPE_CHECKING:
    from memagen.runtime import Runtime

Result = TypeVar("Result")


def open_runtime(**settings: Any) -> "Runtime":
    """`settings` are top-level keys of config.toml that flags have set. None means not set."""
    from memagen.runtime import Runtime

    runtime = Runtime(settings=settings, warn=notice)
    click.get_current_context().call_on_close(runtime.close)
    return runtime


def run_async(runtime: "Runtime", work: Coroutine[Any, Any, Result]) -> Result:
    """Runs a command's async part, and closes the runtime's connections on the same event loop."""

    async def then_close() -> Result:
        async with runtime.closing:
            return await work

    return asyncio.run(then_close())
