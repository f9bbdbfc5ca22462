"""The chat's commands. Each one's docstring is its line in /help."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from memagen.catalog.finder import describe
from memagen.cli.output import one_line

if TYPE_CHECKING:
    from memagen.cli.chat.chat import Chat

_KEYS = """
Enter sends. Alt-Enter, or a \\ before Enter, begins a new line. Up recalls earlier messages.
@path attaches a file or an image, and Tab completes it. Typing while the agent works steers it.
Ctrl-C stops the agent, and Ctrl-D or /exit leaves."""


async def _help(chat: "Chat", _: str) -> str:
    """Show this."""
    return "\n".join([*(f"{name:<10}{command.__doc__}" for name, command in COMMANDS.items()), _KEYS])


async def _model(chat: "Chat", name: str) -> str:
    """Show the model, or go on with another: /model ollama/qwen3:8b"""
    session = chat.conversation.session
    if name:
        session.model = await chat.runtime.router.model(name)
        await session.prepare()
    return f"The model is {session.model.name}."


async def _new(chat: "Chat", _: str) -> str:
    """Begin a new session."""
    await chat.begin_again()
    return "This is a new session."


async def _cost(chat: "Chat", _: str) -> str:
    """Show this session's tokens and cost."""
    session = chat.conversation.session
    usage, window = session.usage, session.window
    cost = chat.runtime.router.spend.session(session.id)  # With subagents and summaries.
    return (
        f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.output_tokens:,} out, "
        f"${cost:.4f}. About {window.used:,} of the window's {window.size:,} are in use."
    )


async def _undo(chat: "Chat", _: str) -> str:
    """Take back the last turn that changed something in the workspace."""
    report = await asyncio.to_thread(chat.runtime.undo.last, chat.runtime.workspace)
    if report.restored or report.removed:
        chat.conversation.tell("undo", f"[The user undid your last changes.]\n{report}")
    return str(report)


async def _compact(chat: "Chat", _: str) -> str:
    """Replace the conversation so far with a summary."""
    window = chat.conversation.session.window
    before = window.used
    await chat.conversation.compact()
    return f"The conversation took about {before:,} tokens, and now takes {window.used:,}."


async def _grants(chat: "Chat", _: str) -> str:
    """List what the agent may do without asking."""
    caller = chat.conversation.session.context.caller
    lines = [f"--allow {rule}" for rule in caller.rules]
    for grant in chat.runtime.grants.all():
        if grant.session in ("", caller.session):
            lines.append(f"{grant.id}  {grant.rule.in_words}{' (this session)' if grant.session else ''}")
    return "\n".join([*lines, "`memagen grants revoke ID` ends one."]) if lines else "Nothing is granted yet."


async def _tools(chat: "Chat", query: str) -> str:
    """List the tools on offer, or search them all: /tools send mail"""
    runtime = chat.runtime
    if query:
        found = await asyncio.to_thread(runtime.finder.find, query, {})
        return "\n".join(map(describe, found)) or "No tool fits."
    offered = chat.conversation.session.offer.specs
    lines = [one_line(f"{spec.name}: {spec.description}") for spec in offered]
    return "\n".join([*lines, f"tools_find reaches {len(runtime.catalog.entries) - len(offered)} more."])


COMMANDS: dict[str, Callable[["Chat", str], Awaitable[str]]] = {
    "/help": _help,
    "/model": _model,
    "/new": _new,
    "/cost": _cost,
    "/undo": _undo,
    "/compact": _compact,
    "/grants": _grants,
    "/tools": _tools,
}
