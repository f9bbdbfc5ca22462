"""Describes a call in one line."""

import json

from memagen.cli.output import one_line, printable
from memagen.core.events import CallFinished, CallStarted

_MARKS = {"ok": "✓", "error": "✗", "denied": "⊘"}


def call_title(call: CallStarted | CallFinished) -> str:
    first = next(iter(call.arguments.values()), "")
    subject = first if isinstance(first, str) else json.dumps(call.arguments, ensure_ascii=False)
    return one_line(f"{call.tool} {subject}", 90)


def call_line(call: CallFinished) -> str:
    line = f"{'  ' * bool(call.parent)}{_MARKS[call.status]} {call_title(call)}"
    if call.repairs:
        line += f" (repaired: {one_line('; '.join(call.repairs))})"
    if isinstance(plain := call.details.get("plain"), str):
        line += f"\n{printable(plain)}"
    return line if call.status == "ok" else "\n  ".join([line, *_cause(call)])


def _cause(call: CallFinished) -> list[str]:
    if "exit_status" in call.details:  # A program says at its end what went wrong.
        return [one_line(each, 160) for each in call.output[-4000:].splitlines() if each.strip()][-4:]
    # A denial names the rule that would cover it, which the person needs whole.
    return [one_line(call.output, 600 if call.status == "denied" else 160)]
