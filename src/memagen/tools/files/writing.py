"""`fs_write` and `fs_edit`: atomic changes to one file, each with its diff."""

import errno
import os
from dataclasses import dataclass
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError, ToolResult
from memagen.core.decoding import decode
from memagen.core.files import open_regular, pinned, size_in_words, write_atomically
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.paths import is_secret_like, protected
from memagen.tools.files.diffs import unified_diff
from memagen.tools.files.places import PAGE, PATH_ALIASES, advice, explaining, gated, locate, shown
from memagen.tools.files.replacing import line_at, replace
from memagen.tools.files.spacing import spaced_as_read

_LARGEST = 32 << 20


@dataclass(frozen=True)
class _Change:
    data: bytes
    diff: str
    summary: str


def _writing(place: Path, name: str, content: str) -> _Change:
    try:
        data = content.encode()
    except UnicodeEncodeError as error:
        raise ToolError('"content" holds half of a surrogate pair. Write the character whole.') from error
    summary = f"Wrote {size_in_words(len(data))} to {name}."
    if not os.path.lexists(place):
        return _Change(data, unified_diff(name, None, content), summary)
    old = _load(place)
    decoded = None if old is None else decode(old)
    text = decoded.text if decoded else f"[{size_in_words(place.stat().st_size)} that cannot be shown]\n"
    return _Change(data, unified_diff(name, text, content), summary)


def _editing(place: Path, name: str, old: str, new: str, everywhere: bool) -> _Change:
    data = _load(place)
    if data is None:
        raise ToolError(f"{name} is larger than {size_in_words(_LARGEST)}. Change it with a command.")
    decoded = decode(data)
    if decoded is None or decoded.encode(decoded.text) != data:
        raise ToolError(f"{name} is binary, or text that an edit would damage. Change it with a command.")
    text, places = replace(decoded.text, old, new, everywhere=everywhere)
    try:
        data = decoded.encode(text)
    except UnicodeEncodeError as error:
        raise ToolError(
            f"{name} is saved as {decoded.encoding}, which has no {error.object[error.start]!r}, so nothing "
            "changed. Use other characters, or write the whole file as UTF-8 with fs_write."
        ) from error
    where = f"in {len(places)} places" if places[1:] else f"at line {line_at(decoded.text, places[0])}"
    return _Change(data, unified_diff(name, decoded.text, text), f"Edited {name} {where}.")


def _load(place: Path) -> bytes | None:
    """None when the file is too large to hold."""
    with open_regular(place) as file:
        return file.read(_LARGEST) if os.fstat(file.fileno()).st_size <= _LARGEST else None


def _planned(arguments: JsonObject, context: Context) -> _Change:
    """What a call of either tool would do to the file as it is now."""
    place = locate(arguments["path"], context)
    name = shown(place, context.workspace)
    with explaining("change", place, context.workspace):
        if "content" in arguments:
            return _writing(place, name, arguments["content"])
        return _editing(place, name, arguments["old"], arguments["new"], arguments.get("replace_all", False))


def _save(place: Path, change: _Change, context: Context) -> ToolResult:
    if not context.lease or all(need.kind != "file_write" for need in context.lease.needs):
        raise ToolError("The file changed while the call was being approved. Call again.")
    with pinned(place, make_folders=True) as here:
        # Renaming over a file asks only its folder's permission.
        if here.exists() and not os.access(here, os.W_OK):
            raise PermissionError(errno.EACCES, "It is read-only")
        write_atomically(here, change.data)
    # Details are logged, and the diff of a secret-like file would hold its old values.
    return ToolResult(change.summary, details={} if is_secret_like(place) else {"diff": change.diff[:PAGE]})


def _writes(arguments: JsonObject, context: Context) -> list[Need]:
    size = len(_new_text(arguments).encode(errors="replace"))
    return [Need("file_write", str(locate(arguments["path"], context)), size)]


def _new_text(arguments: JsonObject) -> str:
    return str(arguments["content" if "content" in arguments else "new"])


def _preview(arguments: JsonObject, context: Context) -> str:
    try:
        return _planned(arguments, context).diff
    except ToolError as error:
        asked = unified_diff(arguments["path"], arguments.get("old"), _new_text(arguments))
        return f"{asked}\nThis will fail: {error}"


@tool(
    always=True,
    repeatable=True,
    needs=_writes,
    preview=_preview,
    advice=advice(creates=True),
    aliases=("write_file", "write", "create_file", "save_file", "write_to_file"),
    parameter_aliases=PATH_ALIASES | dict.fromkeys(("contents", "text", "file_text", "data"), "content"),
)
def fs_write(context: Context, path: str, content: str) -> ToolResult:
    """Create or overwrite a file."""
    place = gated(path, context)
    if path.endswith("/"):
        raise ToolError(f'{path} names a folder. Give a file in it, as in "{path}notes.txt", to make both.')
    with explaining("write", place, context.workspace):
        return _save(place, _writing(place, shown(place, context.workspace), content), context)


def edit_tool(home: Path) -> Tool:
    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        """An edit that fails only reads the file, to quote it, and so nobody is asked to approve it."""
        place = locate(arguments["path"], context)
        reads = [Need("file_read", str(place))]
        if is_secret_like(place):
            return _writes(arguments, context) + reads
        if place.is_relative_to(context.workspace) and not protected(place, home):
            try:
                _planned(arguments, context)
            except ToolError:
                return reads
        return _writes(arguments, context)

    @tool(
        always=True,
        needs=needs,
        preview=_preview,
        advice=advice(),
        coerce=spaced_as_read,
        aliases=("edit_file", "edit", "str_replace", "replace", "replace_in_file", "search_replace"),
        parameter_aliases=PATH_ALIASES
        | dict.fromkeys(("old_string", "old_str", "old_text", "oldText", "search", "find"), "old")
        | dict.fromkeys(("new_string", "new_str", "new_text", "newText", "replace", "replacement"), "new"),
    )
    def fs_edit(context: Context, path: str, old: str, new: str, replace_all: bool = False) -> ToolResult:
        """Replace exact, unique text in a file."""
        place = gated(path, context)
        with explaining("edit", place, context.workspace):
            change = _editing(place, shown(place, context.workspace), old, new, replace_all)
            return _save(place, change, context)

    return fs_edit
