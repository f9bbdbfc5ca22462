"""A position in text that is still arriving.

Grammars are generators which yield when they need more text. Nothing here answers until more text could
not change the answer, so a grammar written on it gives the same result for every chunking.
"""

import io
import re
from collections.abc import Callable, Generator
from functools import cache
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Reading: TypeAlias = Generator[None, None, T]

compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


class Cursor:
    def __init__(self) -> None:
        self.ended = False
        self._all = io.StringIO(newline="")
        # Patterns run on a window of unread text, so that a chunk never costs a copy of the reply.
        self._window = ""
        self._base = 0
        self._index = 0
        self._reread = 0

    def add(self, chunk: str) -> None:
        self._all.write(chunk)
        self._base += self._index
        self._window = self._window[self._index :] + chunk
        self._index = 0

    @property
    def at(self) -> int:
        return self._base + self._index

    def since(self, start: int) -> str:
        return self.between(start, self.at)

    def between(self, start: int, end: int) -> str:
        start = max(start, 0)
        if start >= self._base:
            return self._window[start - self._base : end - self._base]
        self._all.seek(start)
        text = self._all.read(end - start)
        self._all.seek(0, io.SEEK_END)
        return text

    def skip(self, count: int = 1) -> None:
        self._index += count

    def back(self, position: int) -> None:
        if position < self._base:
            self._window = self.between(position, self._base) + self._window
            self._base = position
        self._index = position - self._base

    def retry(self, position: int) -> bool:
        """Go back after a failed reading of any length, unless that would make the work more than linear."""
        if self._reread > 4 * self.at:
            return False
        self._reread += self.at - position
        self.back(position)
        return True

    def peek(self) -> Reading[str]:
        """The next character, or nothing at the end of the reply."""
        while self._index == len(self._window) and not self.ended:
            yield
        return self._window[self._index : self._index + 1]

    def take(self, literal: str) -> Reading[bool]:
        while not self._window.startswith(literal, self._index):
            if self.ended or not literal.startswith(self._window[self._index : self._index + len(literal)]):
                return False
            yield
        self._index += len(literal)
        return True

    def scan(self, pattern: str) -> Reading[str]:
        """Take the match of a pattern of bounded length that also matches every prefix of its matches."""
        match = compiled(pattern).match
        while self._index == len(self._window) and not self.ended:
            yield
        while (found := match(self._window, self._index)) and found.end() == len(self._window):
            if self.ended:
                break
            yield
        if not found:
            return ""
        self._index = found.end()
        return found[0]

    def until(self, pattern: str, passed: Callable[[str], None] | None = None) -> Reading[str]:
        """Move to the next match, handing over the text on the way. Returns its first character, if any."""
        search = compiled(pattern).search
        while True:
            found = search(self._window, self._index)
            end = found.start() if found else len(self._window)
            if passed and end > self._index:
                passed(self._window[self._index : end])
            self._index = end
            if found or self.ended:
                return self._window[end : end + 1]
            yield

    def skip_space(self) -> Reading[str]:
        return self.until(r"\S")


def read_whole(text: str, grammar: Callable[[Cursor], Reading[T]]) -> T:
    """Run a grammar over text that is all there."""
    cursor = Cursor()
    cursor.add(text)
    cursor.ended = True
    try:
        next(grammar(cursor))
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("a grammar waited for more of a finished text")
