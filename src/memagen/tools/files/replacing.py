"""Replaces an exact piece of text in its own style of line ends, or says why that cannot be done."""

import json
import re
from itertools import islice

from memagen.catalog.tool import ToolError

_LINE_END = re.compile(r"\r\n|\r|\n")
_ANY_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_QUOTED = 600
"""Characters that an error may quote, to save the model a read."""


def replace(text: str, old: str, new: str, *, everywhere: bool) -> tuple[str, list[int]]:
    """The new text, and the offsets in the old one at which it was changed."""
    if not old and text:
        raise ToolError(f'"old" is empty, so nothing changed. {_how_to_append(text, new)}')
    if _LINE_END.split(old) == _LINE_END.split(new):
        raise ToolError('"old" and "new" are the same. Put the changed text in "new".')
    pattern = re.compile(_ANY_LINE_END.join(map(re.escape, _LINE_END.split(old))))
    # Looking ahead finds overlapping matches too, which are just as ambiguous.
    starts = [match.start() for match in islice(re.finditer(f"(?={pattern.pattern})", text), 100)]
    if not starts:
        advice = f"{_nearest_text(text, old, new)}\n{_how_to_change_a_word(text, old, new)}".rstrip("\n")
        raise ToolError(f'"old" is not in the file, so nothing changed. {advice}')
    if len(starts) > 1 and not everywhere:
        lines = ", ".join(dict.fromkeys(str(line_at(text, start)) for start in starts[:10]))
        raise ToolError(
            f'"old" matches {len(starts)}{" or more" * (len(starts) == 100)} times, at lines {lines}, so '
            'nothing changed. Add a neighbouring line to "old" and "new", or set replace_all to true.'
        )
    pieces = _LINE_END.split(new)
    usual = _LINE_END.search(text)
    changed: list[int] = []

    def in_local_style(match: re.Match[str]) -> str:
        changed.append(match.start())
        end = _LINE_END.search(text, match.start(), match.end() + 1000) or usual
        return (end[0] if end else "\n").join(pieces)

    return pattern.sub(in_local_style, text), changed


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + text.count("\r", 0, offset) - text.count("\r\n", 0, offset) + 1


def _how_to_append(text: str, addition: str) -> str:
    """A small model can copy arguments that it cannot work out."""
    lines = _LINE_END.split(text.rstrip("\r\n"))
    endings = ("\n".join(lines[-count:]) for count in range(1, 6))
    ending = next((each for each in endings if "\n".join(lines).count(each) == 1), "")
    if not ending or len(ending + addition) > _QUOTED:
        return 'To add text, give a line of the file as "old", and that line with the addition as "new".'
    return "To add it at the end, " + _call(ending, ending + "\n" + addition.strip("\r\n"))


def _how_to_change_a_word(text: str, old: str, new: str) -> str:
    """When the edit changes one word, and only the text around it was misremembered."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    changed = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
    if len(before) != len(after) or len(changed) != 1 or text.count(changed[0][0]) != 1:
        return ""
    return f"To change only that word, {_call(*changed[0])}" if changed[0][0] in _WORD.findall(text) else ""


def _call(old: str, new: str) -> str:
    written = json.dumps({"old": old, "new": new}, ensure_ascii=False, separators=(",", ":"))
    return f"call fs_edit with {written[1:-1]}"


def _nearest_text(text: str, old: str, new: str) -> str:
    from rapidfuzz import fuzz, process

    lines = _LINE_END.split(text)
    wanted = _LINE_END.split(old.strip("\r\n"))
    done = ' "new" is already there, so the edit may be done.' if len(new) > 8 and new in text else ""
    # The longest line tells most about where the text was meant to be.
    anchor = max(range(len(wanted)), key=lambda index: len(wanted[index].strip()))
    alike = process.extract(wanted[anchor].strip()[:200], [line[:400] for line in lines], limit=30)
    firsts = [max(index - anchor, 0) for _, score, index in alike if score >= 60]
    if not firsts and len(text) <= _QUOTED:
        return f"Copy it exactly, spaces included.{done} The file holds:\n{text}"
    if not firsts:
        return f"Read the file with fs_read, and copy the text exactly.{done}"
    windows = {first: "\n".join(lines[first : first + len(wanted)])[:3000] for first in firsts}
    first = max(windows, key=lambda each: fuzz.ratio(old[:3000], windows[each]))
    return f"Copy it exactly, spaces included.{done} The nearest text, at line {first + 1}:\n{windows[first]}"
