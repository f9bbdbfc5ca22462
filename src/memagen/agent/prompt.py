"""The system prompt. It is short, and the same bytes from one step to the next."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from memagen.catalog.tool import Precedence, Source
from memagen.core.decoding import read_text
from memagen.core.errors import MemagenError
from memagen.core.seams import Warn
from memagen.core.tokens import within
from memagen.models.text_mode import LISTING

LISTING_CHARS = 400
_SOURCES_CHARS = 160

_ROLE = (
    "You are Memagen, an assistant that works in the user's folder. Use a tool to read or change a file "
    "or to run a command; never guess a result. Paths are relative. When you have the answer, say it briefly."
)


def system_prompt(today: date, listing: str, sources: Sequence[Source], instructions: str) -> str:
    parts = [
        f"{_ROLE} Today is {today}.",
        _connected(sources),
        instructions,
        f"{LISTING}{listing or '(none)'}",
    ]
    return "\n".join(filter(None, parts))


def read_instructions(home: Path, workspace: Path, tokens: int, warn: Warn) -> str:
    """The AGENTS.md of the home and of the workspace, as far as there is room for them."""
    text = "\n".join(_instruction_files((home, workspace), warn))
    if (chars := len(within(text, tokens))) < len(text):
        warn(f"AGENTS.md is too long for this model's window, so only its first {chars} characters are used.")
    return f"Instructions from AGENTS.md:\n{text[:chars]}" if text else ""


def _instruction_files(folders: Sequence[Path], warn: Warn) -> Iterator[str]:
    for folder in folders:
        path = folder / "AGENTS.md"
        if not path.is_file():
            continue
        # A cloned project could link this name to any private file, which would then go to the model.
        target = path.resolve()
        if folder != folders[0] and not (target.is_relative_to(folder) and target.suffix.lower() == ".md"):
            warn(f"{path} is not read, since it links to something other than Markdown in the workspace.")
            continue
        try:
            yield read_text(path).strip()
        except MemagenError as error:
            warn(str(error))


def _connected(sources: Sequence[Source]) -> str:
    """The person's own sources come first, as the line has room for only so many."""
    ordered = sorted(sources, key=lambda source: source.precedence is Precedence.BUILT_IN)
    offered = ("catalog", "files", "shell", "python")
    names = [name for s in ordered if s.tools and (name := s.label or s.origin) not in offered]
    shown, chars = [], 0
    for name in dict.fromkeys(names):
        if (chars := chars + len(name) + 2) > _SOURCES_CHARS:
            shown.append("and more")
            break
        shown.append(name)
    return f"tools_find has tools for: {', '.join(shown)}." if shown else ""
