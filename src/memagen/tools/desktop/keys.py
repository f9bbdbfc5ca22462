"""Reads key presses such as "ctrl+s" or "tab tab enter"."""

import re
from typing import NamedTuple

from memagen.catalog.tool import ToolError
from memagen.core.errors import did_you_mean

MOST_CHORDS = 64
MODIFIERS = ("ctrl", "alt", "shift", "super")
NAMED = (
    *("enter", "tab", "space", "escape", "backspace", "delete", "insert", "home", "end", "pageup"),
    *("pagedown", "up", "down", "left", "right", "menu", "back", *(f"f{n}" for n in range(1, 13))),
)
_SPELLINGS = {
    "control": "ctrl",
    "option": "alt",
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "ins": "insert",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "spacebar": "space",
    "plus": "+",
    "minus": "-",
    "comma": ",",
    "period": ".",
    "slash": "/",
    **dict.fromkeys(("cmd", "command", "meta", "win", "windows"), "super"),
}


class Chord(NamedTuple):
    key: str
    """One character, or one of `NAMED`."""
    held: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "+".join((*self.held, self.key))


def parse(keys: str) -> list[Chord]:
    joined = re.sub(r"(?i)\b(page|arrow)[ _-](?=up|down|left|right)", r"\1", keys)
    words = re.sub(r"(?<=\w) \+ (?=\S)", "+", re.sub(r"(?<=\w),(?= )", "", joined)).split()
    if not 0 < len(words) <= MOST_CHORDS:
        raise ToolError(f'Give 1 to {MOST_CHORDS} keys, such as "ctrl+s" or "tab tab enter".')
    return [_chord(word) for word in words]


def _chord(word: str) -> Chord:
    *held, key = (_name(part) for part in re.split(r"(?<=\w)[+-](?=.)", word))
    if any(each not in MODIFIERS for each in held):
        raise ToolError(f'In "{word}", only {", ".join(MODIFIERS)} can be held. Put spaces between keys.')
    if key not in NAMED and not (len(key) == 1 and key.isprintable()):
        advice = did_you_mean(key, NAMED) or " To write text, call desktop_type."
        raise ToolError(f'"{key}" is not a key that can be pressed.{advice}')
    # "Ctrl+S" is how menus spell it, and means no shift.
    return Chord(key.lower() if held and key.isascii() else key, tuple(dict.fromkeys(held)))


def _name(part: str) -> str:
    name = part if len(part) == 1 else part.lower().removeprefix("keycode_").removeprefix("arrow")
    return _SPELLINGS.get(name, name)
