"""Writes docs/commands.md from the commands' own help: `python -m tests.support.reference`."""

import inspect
import re
from pathlib import Path

import click

from tests.support.command_tree import all_commands

PAGE = Path(__file__).parents[2] / "docs/commands.md"
OPENING = """\
# Commands

This page is generated from the commands' own help. With no command, `memagen` opens the chat.

`--json` prints one JSON value on stdout and nothing else. Progress and notices go to stderr, and `--verbose`
anywhere adds a failure's traceback.

| Exit status | Means |
|---|---|
| 0 | Done |
| 1 | Failed |
| 2 | Wrong usage or configuration |
| 3 | The gate refused a call. `run` still prints its answer |
| 130 | Interrupted |
"""


def reference():
    return "\n".join([OPENING, *(_section(each) for each in all_commands() if _is_shown(each))])


def _is_shown(context):
    return context.parent and not context.command.hidden


def _section(context):
    command = context.command
    records = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    rows = [_row(f"`{flags}`", _prose(text)) for flags, text in filter(None, records) if flags != "--json"]
    pieces = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    if any("--json" in each.opts for each in command.params):
        pieces.append("[--json]")
    parts = [f"{'#' * (context.command_path.count(' ') + 1)} {context.command_path}"]
    if not isinstance(command, click.Group):
        parts.append(f"`{' '.join([context.command_path, *pieces])}`")
    parts += map(_paragraph, inspect.cleandoc(command.help or "").split("\n\n"))
    if rows:
        parts.append("\n".join(["| Option | Means |", "|---|---|", *rows]))
    return "\n\n".join(parts) + "\n"


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _paragraph(text):
    """Click leaves a paragraph that begins with a backspace unwrapped."""
    return f"```text\n{inspect.cleandoc(text[1:])}\n```" if text.startswith("\b") else _prose(text)


def _prose(text):
    """Outside its code spans, help text holds no Markdown."""
    spans = re.split(r"(`[^`]*`)", " ".join(text.split()))
    return "".join(each if each.startswith("`") else re.sub(r"([*<])", r"\\\1", each) for each in spans)


if __name__ == "__main__":
    PAGE.write_text(reference())
