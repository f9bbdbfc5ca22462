"""Takes in Markdown notes and JSON Lines. Importing a file again adds only what is new in it."""

import json
import re
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictBool, field_validator

from memagen.core.decoding import read_text
from memagen.core.errors import UsageError
from memagen.memory import exchange
from memagen.memory.api import Memory, Turn
from memagen.memory.dates import seconds
from memagen.memory.json_lines import checked, read_lines
from memagen.memory.nodes import Node, Origin, digest
from memagen.store.tables.memory import nodes

_JSON = {".jsonl", ".ndjson", ".json"}
_IN_FOLDERS = {".md", ".markdown", ".txt", ".jsonl"}
_TEXT = ("text", "content", "memory")
_FENCED = r"^(```|~~~)(?s:.*?)(?:^\1|\Z)"
_UNDERLINED = rf"(?m){_FENCED}|(?:\A|(?<=\n\n))(?P<title>\w.*)\n(?:(?P<top>=+)|--+) *$"
_LONGEST_NOTE = 1200


class _Dated(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    time: float | str | None = Field(
        None, validation_alias=AliasChoices("time", "at", "date", "timestamp", "valid_from")
    )

    @field_validator("time")
    @classmethod
    def _in_seconds(cls, time: float | str | None) -> float | str | None:
        """JavaScript counts milliseconds. As seconds, these would be after the year 5000."""
        return time / 1000 if isinstance(time, float) and time > 1e11 else time


class _Said(_Dated):
    text: str = Field(validation_alias=AliasChoices(*_TEXT))
    speaker: str | None = Field(None, validation_alias=AliasChoices("speaker", "role"))
    conversation: str | None = None
    id: str | None = None


class _Stated(_Dated):
    subject: str
    relation: str = Field(validation_alias=AliasChoices("relation", "predicate"))
    value: str | StrictBool = Field(validation_alias=AliasChoices("value", "object"))
    replaces: bool = True


def import_paths(memory: Memory, paths: Iterable[Path], origin: Origin) -> int:
    """All of them, or on an error nothing. Returns how many memories are new."""
    graph = memory.graph
    with graph.store.write():
        last = max((node.id for node in graph.find(limit=1, newest=True)), default=0)
        for file in (file for path in paths for file in _files(path)):
            if file.suffix.lower() in _JSON or re.match(r'\s*\{\s*"', read_text(file)):
                _import_lines(memory, file, origin)
            else:
                for text in _notes(read_text(file)):
                    _add_note(memory, text, file.stat().st_mtime, origin)
        return len(graph.ids_where(nodes.c.id > last, nodes.c.owner == graph.owner, nodes.c.kind != "entity"))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (each for each in path.rglob("*") if each.is_file() and each.suffix.lower() in _IN_FOLDERS)
    return sorted(each for each in found if not any(part[0] == "." for part in each.relative_to(path).parts))


def _import_lines(memory: Memory, path: Path, origin: Origin) -> None:
    lines = read_lines(path)
    if lines and lines[0].value.get("format") == exchange.FORMAT:
        exchange.merge(memory.graph, lines)
        return
    for line in lines:
        entry = checked(_Stated, line) if _is_a_fact(line.value.keys()) else checked(_Said, line)
        try:
            time = path.stat().st_mtime if entry.time is None else seconds(entry.time, memory.graph.clock())
            if isinstance(entry, _Stated):
                memory.remember(
                    entry.subject,
                    entry.relation,
                    json.dumps(entry.value) if isinstance(entry.value, bool) else entry.value,
                    at=time,
                    replaces=entry.replaces,
                    origin=origin,
                )
            elif entry.speaker:
                name = entry.id or digest(entry.speaker, entry.text, entry.time)
                memory.add_turns(
                    [Turn(name, entry.conversation or path.name, entry.speaker, entry.text, time)],
                    origin=origin,
                )
            elif entry.text.strip():
                _add_note(memory, entry.text, time, origin)
        except UsageError as error:
            raise UsageError(f"{line.place}: {error} Nothing was read.") from None


def _is_a_fact(keys: Set[str]) -> bool:
    """A mail has a subject too."""
    return "subject" in keys and (bool(keys & {"relation", "predicate"}) or not keys & set(_TEXT))


def _add_note(memory: Memory, text: str, time: float, origin: Origin) -> None:
    text = memory.mask(text.strip())
    key = memory.graph.key("imported", text, origin.workspace)
    memory.graph.add([(Node(key, "note", text, time, **vars(origin)), [])])


def _with_hashes(found: re.Match[str]) -> str:
    """A heading that is underlined, written in the usual way. A fenced block stays as it is."""
    return f"{'#' if found['top'] else '##'} {found['title']}" if found["title"] else found[0]


def _notes(markdown: str) -> Iterator[str]:
    """Each paragraph, top-level list item and fenced block, after the headings that it stands under."""
    body = re.sub(r"\A\s*--- *\n(?:\w[\w -]*:.*\n)(?:.*\n)*?--- *\n", "", markdown)
    body = re.sub(_UNDERLINED, _with_hashes, body)
    headings: dict[int, str] = {}
    blocks = rf"(?m){_FENCED}|^#{{1,6}} .*|^.*\S.*(?:\n(?!#{{1,6}} |[-*+] |\d+[.)] |```|~~~).*\S.*)*"
    for block in (match[0].strip() for match in re.finditer(blocks, body)):
        if heading := re.fullmatch(r"(#{1,6}) +(.*)", block):
            level = len(heading[1])
            headings = {above: title for above, title in headings.items() if above < level} | {
                level: heading[2].rstrip(" #")
            }
        elif re.search(r"\w", block):
            text = re.sub(r"^(?:[-*+]|\d+[.)]) +", "", block)
            for piece in re.findall(rf"(?s)\S.{{0,{_LONGEST_NOTE}}}(?=\s|\Z)|\S{{1,{_LONGEST_NOTE}}}", text):
                yield f"{' > '.join(headings.values())}: {piece}".removeprefix(": ")
