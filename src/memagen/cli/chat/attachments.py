"""Reads the files that a message names as @path, and completes those names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.core.images import LARGEST_IMAGE, as_image, read_image
from memagen.core.messages import Image

_MENTION = re.compile(r'(?<!\S)@(?:"([^"]+)"|(\S+))')


@dataclass
class Attachments:
    images: list[Image] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)


def read_attachments(message: str, workspace: Path) -> Attachments:
    found = Attachments()
    for quoted, bare in _MENTION.findall(message):
        names = _names(quoted, bare)
        name = next((name for name in names if _is_file(workspace, name)), None)
        if name is None:
            # A handle or a decorator is no mistake, but a name with a folder or an ending may be.
            found.missing += names[-1:] if quoted or re.search(r"[/.]\w", bare) else []
            continue
        path = workspace / Path(name).expanduser()
        with path.open("rb") as file:
            is_image = as_image(file.read(16)) is not None
        if is_image:
            found.images.append(read_image(path))
        elif path.stat().st_size > LARGEST_IMAGE:
            raise UsageError(
                f"{name} is too large to attach. Name it without the @, and the agent can read parts."
            )
        else:
            found.texts[name] = read_text(path)
    return found


def attaches(message: str, workspace: Path) -> bool:
    return any(_is_file(workspace, name) for found in _MENTION.findall(message) for name in _names(*found))


def _names(quoted: str, bare: str) -> list[str]:
    return [quoted] if quoted else [bare, bare.rstrip(".,;:!?)")]


def _is_file(workspace: Path, name: str) -> bool:
    try:
        return (workspace / Path(name).expanduser()).is_file()
    except (OSError, RuntimeError):
        return False


class ChatCompleter(Completer):
    def __init__(self, commands: Iterable[str], workspace: Path) -> None:
        self._commands = list(commands)
        self._paths = PathCompleter(get_paths=lambda: [str(workspace)], expanduser=True)

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        word = document.get_word_before_cursor(WORD=True)
        if word.startswith("@"):
            yield from self._paths.get_completions(Document(word[1:]), complete_event)
        elif word.startswith("/") and word == document.text:
            yield from (Completion(name, -len(word)) for name in self._commands if name.startswith(word))
