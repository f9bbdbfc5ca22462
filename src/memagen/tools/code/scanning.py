"""Stands in for ripgrep, and prints what it would. As a program, it can be stopped in a runaway match.

Usage: scanning.py FLAGS MOST LITERAL PATTERN FILE...
"""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memagen.core.decoding import decode, decode_start
from memagen.core.files import open_regular

WIDTH = 300
_PIECE = 1 << 20


def _matches(path: str, patterns: list[re.Pattern[str]]) -> Iterator[bytes]:
    with suppress(OSError), open_regular(Path(path)) as file:
        start = file.read(_PIECE)
        if decoded := decode(start) if len(start) < _PIECE else decode_start(start):
            file.seek(len(decoded.mark))
            text = io.TextIOWrapper(file, decoded.encoding, errors="replace")
            number = 1
            while line := text.readline(_PIECE):
                if any(pattern.search(line.rstrip("\n")) for pattern in patterns):
                    yield b"%s\0%d:%s\n" % (os.fsencode(path), number, line[:WIDTH].rstrip("\n").encode())
                number += line.endswith("\n")


def _main(flags: str, most: str, literal: str, pattern: str, *paths: str) -> None:
    patterns = [re.compile(each, int(flags)) for each in {literal, pattern}]
    for path in paths:
        sys.stdout.buffer.writelines(islice(_matches(path, patterns), int(most)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
