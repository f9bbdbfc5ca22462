"""A plugin with one tool, which counts the words in a file."""

import re
from collections import Counter
from pathlib import Path

from memagen import tool
from memagen.catalog import Precedence, Source
from memagen.catalog.context import Context
from memagen.safety.calls import Need


def _file(path: str, context: Context) -> Path:
    return (context.workspace / path).resolve()


# The need lets the gate keep this tool to the workspace, and ask before it reads a file such as .env.
@tool(effect="read", needs=lambda given, context: [Need("file_read", str(_file(given["path"], context)))])
def word_frequency(path: str, context: Context, top: int = 10) -> dict[str, int]:
    """Count the most frequent words in a text file.

    Args:
        top: How many words to list.
    """
    text = _file(path, context).read_text(encoding="utf-8", errors="replace")
    return dict(Counter(re.findall(r"\w+", text.lower())).most_common(top))


source = Source("words", Precedence.PYTHON, [word_frequency])
