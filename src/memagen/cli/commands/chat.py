"""`memagen chat`, which is also what `memagen` alone opens."""

import asyncio
import sys
from collections.abc import Sequence
from typing import Any

import click

from memagen.cli.opening import run_async
from memagen.cli.options import conversation_options
from memagen.cli.resuming import open_session
from memagen.core.errors import UsageError


@click.command("chat")
@conversation_options
def command(rules: Sequence[str], **options: Any) -> None:
    """Talk with the agent in the terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The chat needs a terminal. From a script or a pipe, use: memagen run "…"')
    from memagen.cli.chat.chat import Chat

    runtime, session = open_session(**options)
    try:
        run_async(runtime, Chat(runtime, rules).run(session))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
