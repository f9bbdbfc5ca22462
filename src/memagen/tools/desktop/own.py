"""Keeps the agent away from where the person approves its calls and sets its limits."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memagen.core.errors import RefusedError
from memagen.tools.desktop.node import Surface, Window

_BETWEEN = r"\s+[-–—·|]\s+|:\s+"
_TITLE = re.compile(
    rf"(^|{_BETWEEN})(\(\d+\) )?memagen( (approv|confirm|permission|prompt|setting|safety|toggle).*)?"
    rf"($|{_BETWEEN}| and \d+ more)",
    re.IGNORECASE,
)
_TERMINAL = re.compile(
    r"terminal|\b(u?xterm|u?rxvt|konsole|yakuake|kitty|alacritty|foot|st|tilix|terminator|terminology|guake"
    r"|tilda|sakura|roxterm|ptyxis|kgx|console|ghostty|wezterm|iterm2?|warp|hyper|tabby|mintty|termux)\b"
    r"|consolewindowclass|cascadia",
    re.IGNORECASE,
)


class Own:
    def __init__(self, home: Path) -> None:
        places = {str(home), os.path.realpath(home)}
        places |= {"~" + each.removeprefix(os.path.expanduser("~")) for each in places}
        self._home = re.compile(rf"({'|'.join(map(re.escape, places))})(?![\w.-])")

    def reason(self, place: Window | Surface) -> str:
        """Why a window is off limits, or nothing."""
        nodes = [line[-1] for line in place.lines] if isinstance(place, Window) else []
        titles = [place.title, *(node.label for node in nodes if node.role == "document")]
        if place.app.casefold() == "memagen" or any(map(_TITLE.search, titles)):
            return "it is Memagen's own window"
        if self._home.search(place.title):
            return "it shows Memagen's home"
        if place.pid in self._hosts:
            return "Memagen is running in it"
        # Whichever terminal it is, `memagen approvals approve` can be typed into it.
        if _TERMINAL.search(place.app) or any(node.role == "terminal" for node in nodes):
            return "it holds a terminal, which can answer Memagen's prompts (shell_execute runs commands)"
        return ""

    def check(self, place: Window | Surface) -> None:
        if reason := self.reason(place):
            raise RefusedError(f"The agent may not operate that window, since {reason}. Ask the person.")

    def check_text(self, text: str) -> None:
        if self._home.search(text):
            raise RefusedError("That names Memagen's home, which the agent may not open in any program.")

    @cached_property
    def _hosts(self) -> set[int]:
        """The programs that this process runs inside, such as an editor with a terminal."""
        found = {os.getpid(), pid := os.getppid()}
        with suppress(OSError):
            while pid > 1:
                found.add(pid)
                pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
        return found - {0, 1}
