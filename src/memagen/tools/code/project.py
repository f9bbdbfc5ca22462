"""The files that a code tool may look at: those under the gated path, less ignored and secret-like ones."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError
from memagen.core.decoding import decode
from memagen.core.files import open_regular
from memagen.safety.paths import is_secret_like
from memagen.tools.files.places import explaining, gated, shown
from memagen.tools.files.walking import Walk

_LARGEST_SOURCE = 2 << 20


class Project:
    def __init__(self, written: str, context: Context, home: Path) -> None:
        self.workspace = context.workspace
        self.root = gated(written, context)
        with explaining("read", self.root, self.workspace):
            self.root.stat()
        if is_secret_like(self.root) or self.root.is_relative_to(home):
            raise ToolError(f"{written} may hold secrets, so code tools pass over it. Ask with fs_read.")
        self.walk = Walk(self.workspace, self.root, home)

    def files(self) -> Iterator[str]:
        if self.root.is_file():
            yield str(self.root)
        yield from (entry.path for entry in self.walk if entry.is_file(follow_symlinks=False))

    def sources(self, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """The name and text of each source file."""
        for path in self.files():
            if path.lower().endswith(suffixes) and (text := source_text(Path(path))) is not None:
                yield shown(path, self.workspace), text


def source_text(path: Path) -> str | None:
    """With plain line ends. None for a file that is unreadable, binary or too long to be written by hand."""
    with suppress(OSError), open_regular(path) as file:
        if os.fstat(file.fileno()).st_size <= _LARGEST_SOURCE and (decoded := decode(file.read())):
            return decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    return None
