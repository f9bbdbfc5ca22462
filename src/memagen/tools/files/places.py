"""Turns the path that a model wrote into the one that is gated, and a wrong one into advice."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path, PurePosixPath

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools.files.walking import Walk

PAGE = 20_000
"""Characters in one result, which leaves the dispatcher nothing to cut."""
MOST_RESULTS = 200

PATH_ALIASES = dict.fromkeys(
    ("file_path", "filepath", "filename", "file_name", "file", "target_file", "absolute_path"), "path"
)
FOLDER_ALIASES = dict.fromkeys(("directory", "dir", "dir_path", "folder"), "path")


def locate(written: str, context: Context, *, follow: bool = True) -> Path:
    """The absolute path after links. Without `follow`, a link at the very end stands for itself."""
    try:
        path = context.workspace / os.path.expanduser(written.removeprefix("file://"))
        if follow or path.name in {"", ".."}:
            return Path(os.path.realpath(path))
        return Path(os.path.realpath(path.parent), path.name)
    except ValueError as error:
        raise ToolError(f"{written!r} holds a character that no path can. Write the path again.") from error


def gated(written: str, context: Context, *, follow: bool = True) -> Path:
    """Like `locate`, and certain to be a path that the gate saw."""
    path = locate(written, context, follow=follow)
    if not context.lease or all(need.target != str(path) for need in context.lease.needs):
        raise ToolError(f"{written} changed while the call was being approved. Call again.")
    return path


def reads_path(arguments: JsonObject, context: Context) -> list[Need]:
    return [Need("file_read", str(locate(arguments.get("path", "."), context)))]


def shown(path: str | Path, workspace: Path) -> str:
    """A path as the model should write it. Bytes of a name that are not UTF-8 are escaped."""
    name = "." if str(path) == str(workspace) else str(path).removeprefix(os.path.join(workspace, ""))
    return os.fsencode(name).decode(errors="backslashreplace")


def paged(lines: Sequence[str], offset: int, nothing: str, *, complete: bool = True) -> str:
    """As many results as fit after the first `offset`, and how to get the rest."""
    offset = max(offset, 0)
    page: list[str] = []
    room = PAGE
    for line in lines[offset : offset + MOST_RESULTS]:
        if (room := room - len(line) - 1) < 0:
            break
        page.append(line)
    if offset + len(page) < len(lines):
        page.append(f"[There are more. Narrow the search, or call again with offset={offset + len(page)}.]")
    elif not complete:
        page.append("[There is too much here to look through it all. Give a smaller folder as path.]")
    return "\n".join(page) or (f"There are only {len(lines)} results." if lines else nothing)


@contextmanager
def explaining(verb: str, path: Path, workspace: Path) -> Iterator[None]:
    """Turns the system's errors into ones that say what to do next."""
    name = shown(path, workspace)
    try:
        yield
    except FileNotFoundError as error:
        raise ToolError(f"{name} does not exist. {nearest(name, workspace)}") from error
    except NotADirectoryError as error:
        raise ToolError(f"Cannot {verb} {name}: a part of that path is a file, not a folder.") from error
    except OSError as error:
        raise ToolError(f"Cannot {verb} {name}: {error.strerror}. Use another path.") from error


def advice(*, creates: bool = False) -> Callable[[JsonObject, Context], str]:
    """What to add when the gate refuses a path outside the workspace, which small models invent."""

    def advise(arguments: JsonObject, context: Context) -> str:
        written = arguments.get("path") or arguments.get("source", ".")
        if locate(written, context).is_relative_to(context.workspace):
            return ""
        if creates:
            return f'Write paths relative to the workspace, such as "{_pure(written).name or "notes.txt"}".'
        return f"Write paths relative to the workspace. {nearest(written, context.workspace)}"

    return advise


def nearest(written: str, workspace: Path) -> str:
    """A sentence that names the real paths most like a wrong one. It looks in the workspace alone."""
    wanted = _pure(written.lower()[-200:])
    walk = Walk(workspace, workspace, seconds=0.5, per_folder=5000)
    paths = [shown(entry.path, workspace) for entry in islice(walk, 20_000)]
    if not paths:
        return "The workspace has no files to suggest."
    names = SequenceMatcher(b=wanted.name)
    scores = {}
    for path in paths:
        name = path.rpartition("/")[2].lower()
        names.set_seq1(name)
        same_stem = name.partition(".")[0] == wanted.name.partition(".")[0] != ""
        if same_stem or (names.real_quick_ratio() > 0.7 and names.quick_ratio() > 0.7):
            shared_folders = len(set(path.lower().split("/")[:-1]) & set(wanted.parts))
            scores[path] = max(names.ratio(), 0.8 * same_stem) + 0.05 * shared_folders
    best = max(scores.values(), default=0)
    if best <= 0.7:
        return f"The workspace has: {', '.join(paths[:12])}{', …' * (len(paths) > 12)}"
    close = sorted((path for path in scores if scores[path] > best - 0.15), key=lambda path: -scores[path])
    return "Did you mean " + " or ".join(f'"{path}"' for path in close[:4]) + "?"


def _pure(written: str) -> PurePosixPath:
    return PurePosixPath(written.replace("\\", "/"))
