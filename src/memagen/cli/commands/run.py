"""`memagen run`: one task, from a prompt to its answer."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.approver import terminal_approver
from memagen.cli.calls import call_line
from memagen.cli.opening import run_async
from memagen.cli.options import conversation_options
from memagen.cli.output import json_option, notice, say, say_json
from memagen.cli.resuming import open_session
from memagen.core.decoding import read_standard_input
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished, Event, ModelSaid, Notice, TextDelta, TurnEnded
from memagen.core.images import read_image

if TYPE_CHECKING:
    from memagen.agent.conversation import RunResult


@click.command("run")
@click.argument("prompt", nargs=-1)
@conversation_options
@click.option("--image", "images", multiple=True, type=click.Path(path_type=Path), help="Attach an image.")
@click.option(
    "--record", type=click.Path(path_type=Path, dir_okay=False), help="Write a timeline to this file."
)
@json_option
def command(
    prompt: Sequence[str],
    rules: Sequence[str],
    images: Sequence[Path],
    record: Path | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Do one task and print the answer.

    With no PROMPT, the prompt is read from standard input. So is each PROMPT word that is "-".
    """
    text = " ".join(_standard_input() if word == "-" else word for word in prompt or ["-"])
    attached = [read_image(path) for path in images]
    runtime, session = open_session(**options)
    caller = runtime.caller(session, rules, terminal_approver())
    printer = _Printer(quiet=as_json)

    async def work() -> "RunResult":
        async with aclosing(await runtime.conversation(caller, printer.show)) as conversation:
            try:
                return await conversation.send(text, attached)
            finally:
                # After a failure too, a script needs to know what ran and which session to continue.
                if as_json and printer.turn_ended:
                    _say_result(conversation.result)

    with ExitStack() as stack:
        if record:
            from memagen.timeline.recording import recording

            stack.enter_context(recording(runtime, caller.session, record, text))
        result = run_async(runtime, work())
    if result.reason or not result.answer:
        notice(result.reason or "The model gave no answer.")
    if printer.denied:
        return 3
    return 0 if result.ending == "answered" else 1


def _say_result(result: "RunResult") -> None:
    calls = [{"tool": c.tool, "arguments": c.arguments, "status": c.status} for c in result.calls]
    say_json(vars(result) | {"calls": calls})


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError('Give a prompt, as in: memagen run "What does this project do?"')
    return read_standard_input().strip()


class _Printer:
    """The model's words go to standard output, and all else to standard error."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._in_text = False
        self._space = ""
        self.turn_ended = False
        self.denied = False
        """Some call was refused, be it a subagent's."""

    def show(self, event: Event) -> None:
        match event:
            case TextDelta() if not self._quiet:
                # Space is held back until words follow it, so a reply that is only a call prints nothing.
                text = self._space + event.text if self._in_text else event.text.lstrip()
                words = text.rstrip()
                self._space = text[len(words) :]
                self._in_text |= bool(words)
                say(words, end="")
            case ModelSaid() if self._in_text:
                self._in_text, self._space = False, ""
                say("")
            case CallFinished():
                self.denied |= event.status == "denied"
                notice(call_line(event))
            case TurnEnded():
                self.turn_ended = True
            case Notice():
                notice(event.text)
