"""The streaming parser: text goes in by chunks, and events come out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from memagen.core.messages import ToolSpec
from memagen.parsing.cursor import Cursor, read_whole
from memagen.parsing.drafts import Draft, Offer
from memagen.parsing.events import Event, InventedResult
from memagen.parsing.reply import Reply
from memagen.parsing.transcript import Transcript


class ToolCallParser:
    """Parses one reply, in whatever dialect it is written.

    Text and reasoning come from `feed` as they arrive. Calls come from `close`, because until the reply ends
    a lone `</think>` can still show that they were only drafts.
    """

    def __init__(self, tools: Iterable[ToolSpec | Mapping[str, Any]]) -> None:
        self._cursor = Cursor()
        self._offer = Offer(tools)
        self._transcript = Transcript()
        self._reading = Reply(self._cursor, self._offer, self._transcript).read()

    @property
    def reasoned(self) -> int:
        """How many of the first characters of `Text` a lone `</think>` has since shown to be reasoning."""
        transcript = self._transcript
        return transcript.reasoned if transcript.spoke or transcript.drafts else 0

    def feed(self, chunk: str) -> list[Event]:
        if self._cursor.ended:
            raise ValueError("This parser is closed. Make a new one for each reply.")
        self._cursor.add(chunk)
        next(self._reading)
        return self._transcript.drain()

    def close(self, *, cut_off: bool = False) -> list[Event]:
        """End the reply. `cut_off` says that the output limit ended it, so a call left open is not whole."""
        if self._cursor.ended:
            return []
        self._cursor.ended = True
        next(self._reading, None)
        transcript = self._transcript
        events = transcript.drain()
        for draft in transcript.drafts or self._only_drafted():
            events.append(
                self._offer.judge(replace(draft, fault="cut_off") if cut_off and draft.open_ended else draft)
            )
        return [*events, InventedResult(transcript.invented)] if transcript.invented else events

    def _only_drafted(self) -> list[Draft]:
        """The last call in the reasoning of a turn that holds nothing else."""
        if self._transcript.spoke:
            return []
        inner = Transcript()
        read_whole(
            "".join(self._transcript.thoughts), lambda cursor: Reply(cursor, self._offer, inner).read()
        )
        drafts = [*self._transcript.drafted, *inner.drafts]
        return [replace(draft, fault="drafted_in_reasoning") for draft in drafts[-1:]]
