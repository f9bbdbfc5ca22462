"""`fs_read`: a page of a text file, a folder's listing, an image, or a description of anything else."""

import base64
import io
import os
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.decoding import decode, decode_start
from memagen.core.files import open_regular, size_in_words
from memagen.core.messages import Image
from memagen.tools.files.listing import entry_line
from memagen.tools.files.places import (
    FOLDER_ALIASES,
    PAGE,
    PATH_ALIASES,
    advice,
    explaining,
    gated,
    reads_path,
    shown,
)

# An encoding is judged on this much of a file, and it is the largest image that providers take.
_SAMPLE = 3_750_000
_MOST_ENTRIES = 100_000
_MOST_FOR_A_STEP = 10_000_000
_KINDS = (
    (rb"\x89PNG\r\n", "a PNG image", "image/png"),
    (rb"\xff\xd8\xff", "a JPEG image", "image/jpeg"),
    (rb"GIF8[79]a", "a GIF image", "image/gif"),
    (rb"RIFF....WEBP", "a WebP image", "image/webp"),
    (rb"%PDF-\d", "a PDF document", ""),
    (rb"PK\x03\x04", "a ZIP archive or an office document", ""),
    (rb"\x1f\x8b", "a gzip archive", ""),
    (rb"SQLite format 3\0", "a SQLite database", ""),
    (rb"\x7fELF", "a compiled program", ""),
)


@tool(
    effect="read",
    always=True,
    needs=reads_path,
    advice=advice(),
    aliases=("read_file", "read", "view_file", "open_file", "cat", "list_dir", "list_directory", "ls"),
    parameter_aliases=PATH_ALIASES | FOLDER_ALIASES | {"start_line": "offset", "max_lines": "limit"},
)
def fs_read(
    context: Context, path: str, offset: int = 0, limit: int = 0, end_line: int = 0, column: int = 0
) -> ToolResult:
    """Read a file or list a folder. offset and limit count lines."""
    place = gated(path, context)
    name = shown(place, context.workspace)
    if end_line > 0:
        limit = max(end_line - max(offset, 1) + 1, 1)
    if min(offset, limit, column) < 0:
        raise ToolError("offset, limit and column cannot be negative. The first line is offset=1.")
    part = _Part(max(offset, 1), limit, max(column, 1), context.for_a_step)
    with explaining("read", place, context.workspace):
        if place.is_dir():
            return ToolResult(_folder(place, name, replace(part, column=1)))
        with open_regular(place) as file:
            return _file(file, name, part)


@dataclass(frozen=True)
class _Part:
    """What was asked for. A model gets a page of it, and a step gets all of it or an error."""

    offset: int
    limit: int
    column: int
    for_a_step: bool

    def of(self, text: TextIO, extent: str) -> str:
        _skip(text, self.offset - 1, self.column - 1)
        if self.for_a_step:
            return _whole(text, extent, self.limit)
        return _page(text, extent, self.offset, self.limit, self.column)


def _folder(folder: Path, name: str, part: _Part) -> str:
    with os.scandir(folder) as entries:
        lines = sorted(entry_line(entry, folder) for entry in islice(entries, _MOST_ENTRIES))
    if part.for_a_step and len(lines) == _MOST_ENTRIES:
        raise ToolError(f"{name} has too many entries for a step to take whole. List it with a command.")
    if not lines and not part.for_a_step:
        return f"The folder {name} is empty."
    extent = f"{len(lines):,}{' or more' * (len(lines) == _MOST_ENTRIES)} entries"
    return part.of(io.StringIO("\n".join(lines)), extent)


def _file(file: BinaryIO, name: str, part: _Part) -> ToolResult:
    size = os.fstat(file.fileno()).st_size
    start = file.read(_SAMPLE)
    whole = len(start) < _SAMPLE
    if not start:
        return ToolResult("" if part.for_a_step else f"[{name} is empty.]")
    for signature, kind, media_type in _KINDS:
        if re.match(signature, start, re.DOTALL):
            if media_type and whole and not part.for_a_step:
                image = Image(media_type, base64.b64encode(start).decode())
                return ToolResult(f"{name} is {kind} of {size_in_words(size)}.", images=(image,))
            return _described(name, f"a binary file, {kind},", size, part)
    decoded = decode(start) if whole else decode_start(start)
    if decoded is None:
        return _described(name, "a binary file", size, part)
    extent = size_in_words(size)
    if whole:
        extent = f"{sum(1 for _ in io.StringIO(decoded.text, newline='')):,} lines"
    file.seek(len(decoded.mark))
    with io.TextIOWrapper(file, decoded.encoding, errors="replace", newline="") as text:
        return ToolResult(part.of(text, extent))


def _described(name: str, kind: str, size: int, part: _Part) -> ToolResult:
    text = f"{name} is {kind} of {size_in_words(size)}. To look into it, run a command."
    return ToolResult(text, failed=part.for_a_step)


def _whole(text: TextIO, extent: str, limit: int) -> str:
    taken = text.read(_MOST_FOR_A_STEP + 1)
    if limit:
        taken = "".join(islice(io.StringIO(taken, newline=""), min(limit, len(taken))))
    if len(taken) > _MOST_FOR_A_STEP:
        raise ToolError(
            f"A step takes at most {_MOST_FOR_A_STEP:,} characters, and this has {extent}. "
            "Give offset and limit, or use a command."
        )
    return taken


def _page(text: TextIO, extent: str, offset: int, limit: int, column: int) -> str:
    """Whole lines while they fit. A line longer than a page is itself read in pages, by `column`."""
    lines: list[str] = []
    room = PAGE
    while (line := text.readline(PAGE + 1)) and len(line) <= room and not 0 < limit <= len(lines):
        lines.append(line)
        room -= len(line)
    if not line:
        if not lines and offset + column > 2:
            raise ToolError(f"That is past the end: there are only {extent}. Use a smaller offset.")
        return "".join(lines)
    if not lines:
        onward = f"offset={offset}, column={column + PAGE}"
        return f"{line[:PAGE]}\n[Line {offset} goes on. For more, call fs_read with {onward}.]"
    after = offset + len(lines)
    lines.append(f"[Lines {offset}-{after - 1} of {extent}. For more, call fs_read with offset={after}.]")
    return "".join(lines)


def _skip(text: TextIO, lines: int, characters: int) -> None:
    while lines and (piece := text.readline(1 << 20)):
        lines -= piece[-1] in "\r\n"
    while characters and (piece := text.read(min(characters, 1 << 20))):
        characters -= len(piece)
