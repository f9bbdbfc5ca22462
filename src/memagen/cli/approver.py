"""Puts a call or a tool's question to the person at a terminal."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import click

from memagen.cli.output import printable
from memagen.core.approval import ApprovalRequest, Decision, Question
from memagen.core.messages import JsonObject

_PREVIEW_LINES = 120
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_ANSWERS: dict[Literal["once", "session", "always", "no"], tuple[str, ...]] = {
    "once": ("y", "yes", "o", "once", "1"),
    "session": ("s", "session", "2"),
    "always": ("a", "always", "3"),
    "no": ("n", "no", "4"),
}


class TerminalApprover:
    """`ask` gives a typed line, or None at the end of input. `show` takes text with colours."""

    def __init__(self, ask: Callable[[str], Awaitable[str | None]], show: Callable[[str], None]) -> None:
        self._ask = ask
        self._show = show
        self._one_at_a_time = asyncio.Lock()

    async def decide(self, request: ApprovalRequest) -> Decision:
        async with self._one_at_a_time:
            return await self._decide(request)

    async def answer(self, question: Question) -> JsonObject | None:
        async with self._one_at_a_time:
            self._show(
                click.style(printable(f"{question.asker} asks: "), bold=True) + printable(question.message)
            )
            if (await self._ask("Answer it? [y/n] ") or "").strip().lower() not in _ANSWERS["once"]:
                return None
            values = {}
            for name, schema in question.schema.get("properties", {}).items():
                try:
                    values[name] = await self._value(
                        name, schema, name in question.schema.get("required", ())
                    )
                except EOFError:
                    return None
            return {name: value for name, value in values.items() if value is not None}

    async def _decide(self, request: ApprovalRequest) -> Decision:
        source = "" if request.origin == "builtin" else f" (from {request.origin})"
        self._show(click.style(printable(f"\n{request.tool}{source} asks for your approval"), bold=True))
        for target in request.targets:
            if target != request.tool and target not in request.preview:
                self._show(printable(f"  on {target}"))
        lines = _coloured(request.preview)
        self._show("\n".join(lines[:_PREVIEW_LINES]))
        choices = ["[y] yes, once"]
        if request.rule:
            choices += ["[s] for this session", "[a] always"]
        choices.append("[n] no (a note to the model may follow)")
        if rest := lines[_PREVIEW_LINES:]:
            choices.append(f"[v] view {len(rest)} more lines")
        for reason in request.reasons:
            self._show(click.style(printable(reason), fg="yellow"))
        if request.rule:
            self._show(printable(f"[s] and [a] allow: {request.rule}"))
        while True:
            self._show("  ".join(choices))
            typed = await self._ask("Allow? ")
            word, _, note = (typed if typed is not None else "no").strip().partition(" ")
            word = word.lower().rstrip(",.:")
            answer = next((answer for answer, words in _ANSWERS.items() if word in words), None)
            if answer == "no":
                return Decision("no", note.strip())
            # "a better name would be…" is not "always": a yes stands alone.
            if answer and not note and (answer == "once" or request.rule):
                return Decision(answer)
            if word == "v" and rest:
                self._show("\n".join(rest))

    async def _value(self, name: str, schema: JsonObject, required: bool) -> Any:
        from memagen.core.messages import ToolSpec
        from memagen.parsing.arguments import check, coerce

        spec = ToolSpec("answer", "", {"type": "object", "properties": {name: schema}})
        options = schema.get("enum") or [each.get("const") for each in schema.get("oneOf", ())]
        hints = [schema.get("description"), "/".join(map(str, options)) or schema.get("type")]
        hints.append(f"Enter for {json.dumps(schema['default'])}" if "default" in schema else None)
        label = printable(f"{schema.get('title', name)} ({'; '.join(map(str, filter(None, hints)))}): ")
        while (typed := await self._ask(label)) is not None:
            if not typed.strip() and ("default" in schema or not required):
                return schema.get("default")
            value, _ = coerce({name: typed.strip()}, spec)
            if not (problem := check(value, spec)):
                return value.get(name)
            self._show(printable(problem))
        raise EOFError


def terminal_approver() -> TerminalApprover | None:
    """None when there is nobody to ask."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    return TerminalApprover(
        _read_line, lambda text: click.echo(text, err=True, color=not os.environ.get("NO_COLOR"))
    )


def _coloured(preview: str) -> list[str]:
    is_diff = "\n@@ " in f"\n{preview}"
    lines = printable(preview).rstrip("\n").split("\n")
    return [click.style(f"  {line}", fg=_DIFF_COLOURS.get(line[:1]) if is_diff else None) for line in lines]


async def _read_line(prompt: str) -> str | None:
    """Reads in a daemon thread, so that Ctrl-C need not wait for a line."""
    click.echo(prompt, nl=False, err=True)
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = os.read(sys.stdin.fileno(), 65_536)
        if not loop.is_closed():
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).decode(errors="replace") or None
