"""The chat's screen: a transcript that scrolls away, above one input line that is always there."""

from collections.abc import Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import Completer
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from rich.console import Console, RenderableType
from rich.text import Text

from memagen.cli.calls import call_line, call_title
from memagen.cli.chat.markdown import Blocks, markdown
from memagen.cli.output import printable
from memagen.core.events import (
    CallFinished,
    CallStarted,
    Event,
    ModelSaid,
    Notice,
    ReasoningDelta,
    TextDelta,
)

_STATUS_STYLES = {"ok": "dim", "error": "yellow", "denied": "red"}


class Interrupted(Exception):
    """Ctrl-C. A KeyboardInterrupt would end the event loop along with the turn."""


class _History(InMemoryHistory):
    recording = True

    def append_string(self, string: str) -> None:
        if self.recording:
            super().append_string(string)


class Screen:
    def __init__(self, earlier: Iterable[str], completer: Completer) -> None:
        output = create_output()
        # Nothing here needs the cursor's position, and some terminals never answer when asked for it.
        output.enable_cpr = False  # type: ignore[attr-defined]
        self._console = Console(highlight=False, markup=False, emoji=False, file=output.stdout)
        self._blocks = Blocks()
        self._history = _History(list(earlier))
        self._question = ""
        self._draft = ""
        self._status = ""
        self._input: PromptSession[str] = PromptSession(
            self._prompt,
            history=self._history,
            completer=completer,
            complete_while_typing=False,
            multiline=True,
            prompt_continuation="  ",
            key_bindings=_keys(),
            reserve_space_for_menu=0,
            erase_when_done=True,
            interrupt_exception=Interrupted,
            output=output,
        )
        self._input.app.min_redraw_interval = 0.04

    async def read(self) -> str:
        draft = ""
        if not self._question:
            draft, self._draft = self._draft, ""
        typed = await self._input.prompt_async(default=draft)
        self.print(Text(printable((self._question or "> ") + typed), style="bold"))
        return typed

    def pose(self, question: str) -> None:
        """Shows a question in place of the prompt, and puts aside what the person was typing."""
        buffer = self._input.default_buffer
        if question and self._input.app.is_running and not self._input.app.is_done:
            self._draft += buffer.text
            buffer.reset()
        self._question = question
        self._history.recording = not question
        self._input.app.invalidate()

    def set_status(self, status: str) -> None:
        self._status = status
        self._input.app.invalidate()

    def print(self, content: RenderableType) -> None:
        app = self._input.app
        if app.is_running:
            app.renderer.erase()
        self._console.print(content)
        app.invalidate()

    def say(self, text: str, style: str = "") -> None:
        self.print(Text(printable(text), style=style))

    def show(self, event: Event) -> None:
        match event:
            case TextDelta():
                self._print_blocks(self._blocks.feed(event.text))
                self.set_status("writing")
            case ReasoningDelta():
                self.set_status("thinking")
            case ModelSaid():
                self._print_blocks(self._blocks.close())
            case CallStarted():
                self.set_status(call_title(event))
            case CallFinished():
                self.say(call_line(event), _STATUS_STYLES[event.status])
                self.set_status("working")
            case Notice():
                self.say(event.text, "yellow")

    def _print_blocks(self, blocks: Iterable[str]) -> None:
        for block in blocks:
            # Rich pads lines to the full width and blocks with empty lines, which spoils copying.
            rows = self._console.render_lines(markdown(block), pad=False)
            lines = [Text.assemble(*((part.text, part.style or "") for part in row)) for row in rows]
            for line in lines:
                line.rstrip()
            filled = [at for at, line in enumerate(lines) if line.plain] or [0]
            self.print(Text("\n").join([*lines[filled[0] : filled[-1] + 1], Text()]))

    def _prompt(self) -> ANSI:
        if self._question or not self._status:
            return ANSI(self._question or "> ")
        rows = max(1, self._console.height - 6)
        with self._console.capture() as captured:
            if unfinished := self._blocks.unfinished:
                self._console.print(
                    markdown(unfinished) if len(unfinished) < 4_000 else printable(unfinished[-4_000:])
                )
            self._console.print(Text(f"… {self._status} (type to steer, Ctrl-C to stop)", style="dim"))
        return ANSI("\n".join([*captured.get().splitlines()[-rows:], "> "]))


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys
