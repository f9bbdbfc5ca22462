"""The parts of a reply that are not addressed to the user: reasoning, and the headers of messages."""

from dataclasses import dataclass

from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.dialects import Role
from memagen.parsing.markers import read_marker
from memagen.parsing.quoting import QUOTES, Sink


@dataclass(frozen=True)
class Header:
    """What Harmony and ATEM write before a message, and Gemma 4 before its thoughts."""

    tool: str = ""
    reasoning: bool = False
    from_tool: bool = False


def read_header(cursor: Cursor) -> Reading[Header | None]:
    words = ""
    for _ in range(6):
        if not words.strip() and (yield from cursor.take("thought")):
            return Header(reasoning=True)
        words += " " + (yield from cursor.scan(r"[\w .=:/-]{0,300}"))
        start = cursor.at
        marker = yield from read_marker(cursor)
        if not marker or not marker.opens(Role.HEADER):
            break
    found = compiled(r"\bto=(\S+)").search(words)
    recipient = found[1] if found else ""
    if not marker or marker.role is not Role.BODY:
        cursor.back(start)
        if words.strip() == "assistant":
            return Header()
        if not recipient.startswith("functions.") or (yield from cursor.skip_space()) not in ("{", ""):
            return None
    return Header(
        tool="" if recipient in ("self", "user", "assistant", "all") else recipient,
        reasoning=recipient == "self" or "analysis" in words.split(),
        from_tool=recipient == "assistant" or words.lstrip().startswith(("functions.", "tool ", "user ")),
    )


def pass_reasoning(cursor: Cursor, think: Sink, *, in_channel: bool) -> Reading[None]:
    """Pass over reasoning and its closer. A closer in inline code or between quotes is only a mention."""
    while found := (yield from cursor.until(r"[<\[`]", think)):
        start = cursor.at
        if found == "`":
            ticks = yield from cursor.scan("`{1,16}")
            span = yield from cursor.scan(r"[^`\n]{0,200}`?")
            if len(ticks) > 2 or not span.endswith("`") or span.endswith(" `"):
                cursor.back(start + len(ticks))
        elif not (marker := (yield from read_marker(cursor))):
            cursor.skip()
        elif in_channel and marker.opens(Role.HEADER):
            cursor.back(start)
            return
        elif marker.closes(Role.THINK) or (in_channel and marker.role in (Role.HEADER, Role.END)):
            quote = QUOTES.get(cursor.between(start - 1, start))
            if not quote or quote != (yield from cursor.peek()):
                return
        think(cursor.since(start))
