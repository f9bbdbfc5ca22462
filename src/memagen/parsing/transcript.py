"""Collects what a reply turns out to hold, and decides at its end which of its calls stand."""

from dataclasses import dataclass, field

from memagen.parsing.drafts import Draft
from memagen.parsing.events import Event, Reasoning, Text


@dataclass
class _Doubt:
    """Calls that no marker vouches for. Prose after them makes them text."""

    apart: bool  # No sentence leads up to them, so prose that starts on a later line does not explain them.
    drafts: list[Draft] = field(default_factory=list)
    source: list[str] = field(default_factory=list)
    line_ended: bool = False


class Transcript:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self.drafted: list[Draft] = []
        self.thoughts: list[str] = []
        self.invented = ""
        self.spoke = False
        self.reasoned = self._shown = 0
        self._doubt: _Doubt | None = None
        self._ready: list[tuple[type[Text] | type[Reasoning], list[str]]] = []

    @property
    def has_calls(self) -> bool:
        return bool(self.drafts or self._doubt)

    def show(self, text: str) -> None:
        if doubt := self._doubt:
            words = text.lstrip()
            doubt.line_ended |= "\n" in text[: len(text) - len(words)]
            doubt.source.append(text[: len(text) - len(words)])
            if not words:
                return
            self._doubt = None
            if doubt.apart and doubt.line_ended:
                self.drafts += doubt.drafts
                text = words
            else:
                text = "".join(doubt.source) + words
        if text:
            self.spoke = self.spoke or not text.isspace()
            self._shown += len(text)
            self._queue(Text, text)

    def think(self, text: str) -> None:
        self.thoughts.append(text)
        self._queue(Reasoning, text)

    def call(self, drafts: list[Draft]) -> None:
        self.settle()
        self.drafts += drafts

    def maybe_call(self, drafts: list[Draft], source: str, *, apart: bool) -> None:
        doubt = self._doubt = self._doubt or _Doubt(apart)
        doubt.apart &= apart
        doubt.drafts += drafts
        doubt.source.append(source)
        doubt.line_ended = False

    def settle(self) -> None:
        """Nothing came to explain the doubtful calls, so they are calls."""
        if self._doubt:
            self.drafts += self._doubt.drafts
            self._doubt = None

    def was_reasoning(self) -> None:
        """A closer with no opener: the prompt had opened the reasoning, and every call so far was a draft."""
        self.settle()
        self.drafted += self.drafts
        self.drafts = []
        self.spoke = False
        if not (self.thoughts or self.reasoned):
            self.reasoned = self._shown

    def drain(self) -> list[Event]:
        ready, self._ready = self._ready, []
        return [kind("".join(pieces)) for kind, pieces in ready]

    def _queue(self, kind: type[Text] | type[Reasoning], text: str) -> None:
        if self._ready and self._ready[-1][0] is kind:
            self._ready[-1][1].append(text)
        else:
            self._ready.append((kind, [text]))
