"""Reads a line from the terminal key by key, to tell typing from pasting."""

import codecs
import os
import re
import sys
import termios
import time
import tty
from collections import deque

import click

_MARK_PASTES, _STOP_MARKING, _PASTE_BEGINS = "\x1b[?2004h", "\x1b[?2004l", "\x1b[200~"
_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?|.", re.DOTALL)
# Not every terminal marks a paste, but no hand types this many keys in this time.
_BURST_KEYS, _BURST_SECONDS = 16, 0.008


def read_typed(prompt: str) -> tuple[str, bool]:
    """The line, and whether any of it was pasted. Keys pressed before or after it are discarded."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal, termios.TCSAFLUSH)
    try:
        _show(_MARK_PASTES + prompt)
        return _read_line(terminal)
    finally:
        _show(_STOP_MARKING + "\n")
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def _read_line(terminal: int) -> tuple[str, bool]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    arrivals: deque[float] = deque(maxlen=_BURST_KEYS)
    line, pasted = "", False
    while chunk := os.read(terminal, 4096):
        now = time.monotonic()
        for key in _KEY.findall(decoder.decode(chunk)):
            if key in ("\r", "\n"):
                return line, pasted
            if key == "\x04":
                raise click.Abort
            if key in ("\x7f", "\b", "\x15"):
                erased = len(line) if key == "\x15" else min(1, len(line))
                line = line[: len(line) - erased]
                _show("\b \b" * erased)
            elif key.isprintable():
                line += key
                arrivals.append(now)
                _show(key)
            burst = len(arrivals) == _BURST_KEYS and arrivals[-1] - arrivals[0] < _BURST_SECONDS
            pasted = pasted or burst or key == _PASTE_BEGINS
    raise click.Abort


def _show(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
