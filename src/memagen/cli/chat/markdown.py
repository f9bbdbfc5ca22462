"""Renders Markdown as it streams: each finished block once, and the unfinished one again and again."""

import re

from markdown_it import MarkdownIt
from rich.markdown import Markdown

from memagen.cli.output import printable

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


def markdown(text: str) -> Markdown:
    """HTML stays text, and a link shows where it leads."""
    rendered = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["strikethrough", "table"])
    rendered.parsed = parser.parse(printable(text))
    for token in (child for block in rendered.parsed for child in block.children or ()):
        if token.type == "softbreak":  # In a chat, a new line means one.
            token.type = "hardbreak"
    return rendered


class Blocks:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line = ""
        self._fence = ""

    @property
    def unfinished(self) -> str:
        return "\n".join([*self._lines, self._line]).strip("\n")

    def feed(self, chunk: str) -> list[str]:
        """The blocks that this chunk finished."""
        finished = []
        for number, part in enumerate(chunk.split("\n")):
            if number:
                self._end_line()
            # Only the next line tells whether a blank one ended the block or stands inside a list item.
            begins_block = not self._line and part[:1].strip() and not self._fence
            if begins_block and self._lines and not self._lines[-1].strip():
                finished += self.close()
            self._line += part
        return finished

    def close(self) -> list[str]:
        block = self.unfinished
        self._lines, self._line, self._fence = [], "", ""
        return [block] if block.strip() else []

    def _end_line(self) -> None:
        if fence := _FENCE.match(self._line):
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence) and self._line.strip() == fence[1]:
                self._fence = ""
        self._lines.append(self._line)
        self._line = ""
