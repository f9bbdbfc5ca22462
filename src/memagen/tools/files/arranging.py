"""`fs_move` and `fs_delete`. Both act on a link itself, and show the gate what a folder holds."""

import os
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError
from memagen.core.files import pinned
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.paths import is_secret_like, protected
from memagen.safety.undo import can_undo
from memagen.tools.files.places import FOLDER_ALIASES, PATH_ALIASES, advice, explaining, locate, shown

_PREVIEWED = 30


def move_tool(home: Path) -> Tool:
    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        source, destination = _ends(arguments, context)
        taken = [source, *_guarded_within(source, context.workspace, home)]
        # Under another name, a secret could be read unasked.
        secrets = [Need("file_read", str(path)) for path in taken if is_secret_like(path)]
        return [Need("file_write", str(path)) for path in (*taken, destination)] + secrets

    def preview(arguments: JsonObject, context: Context) -> str:
        return "Move {} to {}".format(*(shown(end, context.workspace) for end in _ends(arguments, context)))

    @tool(
        needs=needs,
        preview=preview,
        advice=advice(),
        aliases=("move_file", "rename_file", "fs_rename", "move", "rename", "mv"),
        parameter_aliases=dict.fromkeys(("path", "from", "src", "old_path", "source_path"), "source")
        | dict.fromkeys(("to", "dst", "dest", "target", "new_path", "destination_path"), "destination"),
    )
    def fs_move(context: Context, source: str, destination: str) -> str:
        """Move or rename a file or folder. It never overwrites."""
        arguments = {"source": source, "destination": destination}
        old, new = _ends(arguments, context)
        _require_gated(needs(arguments, context), old, context)
        old_name, new_name = shown(old, context.workspace), shown(new, context.workspace)
        with explaining("move", old, context.workspace), pinned(old) as there:
            there.lstat()
            if os.path.lexists(new):
                raise ToolError(f"{new_name} already exists. Choose another name, or fs_delete it first.")
            if old in new.parents:
                raise ToolError(f"{old_name} cannot move into itself. Choose a place outside it.")
            with explaining("move to", new, context.workspace), pinned(new, make_folders=True) as here:
                there.rename(here)
        return f"Moved {old_name} to {new_name}."

    return fs_move


def delete_tool(home: Path) -> Tool:
    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        place = locate(arguments["path"], context, follow=False)
        toggle = "" if can_undo(context.workspace, home, place) else "pcmcp.allow_destructive"
        taken = [place, *_guarded_within(place, context.workspace, home)]
        return [Need("file_write", str(path), toggle=toggle) for path in taken]

    def preview(arguments: JsonObject, context: Context) -> str:
        place = locate(arguments["path"], context, follow=False)
        inside = [shown(entry.path, context.workspace) for entry in islice(_within(place), _PREVIEWED + 1)]
        lines = [f"Delete {shown(place, context.workspace)}{', and all that is in it:' * bool(inside)}"]
        lines += [f"  {name}" for name in sorted(inside[:_PREVIEWED])] + ["  …"] * (len(inside) > _PREVIEWED)
        if not can_undo(context.workspace, home, place):
            lines.append("This cannot be undone: it is too large to keep, or undo does not cover it.")
        return "\n".join(lines)

    @tool(
        needs=needs,
        preview=preview,
        advice=advice(),
        aliases=("delete_file", "remove_file", "fs_remove", "rm"),
        parameter_aliases=PATH_ALIASES | FOLDER_ALIASES,
    )
    def fs_delete(context: Context, path: str) -> str:
        """Delete or remove a file, or a folder with all that is in it."""
        place = locate(path, context, follow=False)
        _require_gated(needs({"path": path}, context), place, context)
        with explaining("delete", place, context.workspace), pinned(place) as here:
            if _is_folder(here):
                shutil.rmtree(here)
            else:
                here.unlink()
        return f"Deleted {shown(place, context.workspace)}."

    return fs_delete


def _ends(arguments: JsonObject, context: Context) -> tuple[Path, Path]:
    """As with `mv`, a destination that is a folder receives the source under its own name."""
    source = locate(arguments["source"], context, follow=False)
    written = arguments["destination"]
    folder = locate(written, context)
    is_folder = folder.is_relative_to(context.workspace) and os.path.isdir(folder)
    if is_folder or (written.endswith("/") and not _is_folder(source)):
        return source, folder / source.name
    return source, locate(written, context, follow=False)


def _require_gated(needs: list[Need], place: Path, context: Context) -> None:
    name = shown(place, context.workspace)
    if not context.lease or not set(needs) <= set(context.lease.needs):
        raise ToolError(f"{name} changed while the call was being approved. Call again.")
    if context.workspace.is_relative_to(place):
        raise ToolError(f"{name} is the workspace, or holds it. Name a file or folder inside it.")
    if not place.is_relative_to(context.workspace) and _is_folder(place):
        raise ToolError(f"{name} is a folder outside the workspace. Name its files one by one.")


def _guarded_within(folder: Path, workspace: Path, home: Path) -> list[Path]:
    """The secret-like things in a folder, or the first protected one. Nothing outside is looked at."""
    found = []
    for entry in _within(folder) if workspace in folder.parents else ():
        path = Path(entry.path)
        # Only a folder, or a submodule's `.git` file, can begin a protected place.
        may_begin = entry.is_dir(follow_symlinks=False) or "git" in entry.name.lower()
        if may_begin and not entry.is_symlink() and protected(path, home):
            return [path]
        if is_secret_like(path) and not is_secret_like(path.parent):
            found.append(path)
    return found


def _within(folder: Path) -> Iterator[os.DirEntry[str]]:
    folders = [str(folder)] if _is_folder(folder) else []
    for each in folders:
        try:
            with os.scandir(each) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    yield entry
        except OSError as error:
            raise ToolError(f"Cannot see all that is in {folder.name}: {error.strerror}.") from error


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
