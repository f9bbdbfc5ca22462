"""Lists what is in a workspace, for the prompt and for a glob."""

import os
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError
from memagen.tools.files.places import FOLDER_ALIASES, advice, explaining, gated, paged, reads_path, shown
from memagen.tools.files.walking import Walk

_MOST_MATCHES = 20_000
_MOST_STARS = 8
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_GLOB_PIECE = re.compile(r"\*\*/?|\{(?P<choices>[^{}]+)\}|\[(?P<not>[!^])?(?P<members>[^\]]+)\]|.", re.DOTALL)


def workspace_listing(workspace: Path, budget_chars: int, home: Path | None = None) -> str:
    """A path on each line, shallow ones first to be chosen. A last line of "…" says that there are more."""
    walk = Walk(workspace, workspace, home, seconds=0.25, dotted=False, per_folder=2000)
    lines: list[str] = []
    room = budget_chars - len("…")
    for entry in walk:
        line = entry_line(entry, workspace)
        if not line.isprintable():
            continue
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    more = ["…"] if room < 0 or not walk.complete else []
    return "\n".join(sorted(lines) + more)[:budget_chars]


def glob_tool(home: Path) -> Tool:
    @tool(
        effect="read",
        needs=reads_path,
        advice=advice(),
        aliases=("glob", "fs_list", "find_files", "list_files", "file_search"),
        parameter_aliases=FOLDER_ALIASES | {"glob": "pattern", "glob_pattern": "pattern", "name": "pattern"},
    )
    def fs_glob(
        context: Context, pattern: str = "*", path: str = ".", ignored: bool = False, offset: int = 0
    ) -> str:
        """List files by glob: find files whose name or path matches a wildcard pattern, in all folders.

        Args:
            pattern: Such as *.py, or src/**/*.{ts,tsx}
            path: The folder to look in
            ignored: Also list what .gitignore hides
        """
        folder = gated(path, context)
        with explaining("list", folder, context.workspace):
            os.scandir(folder).close()
        matches = glob_matcher(pattern, folder)
        walk = Walk(context.workspace, folder, home, ignored=ignored)
        found = islice((entry for entry in walk if matches(entry.path)), _MOST_MATCHES)
        lines = sorted(entry_line(entry, context.workspace) for entry in found)
        complete = walk.complete and len(lines) < _MOST_MATCHES
        return paged(lines, offset, f"No file matches {pattern}.", complete=complete)

    return fs_glob


def glob_matcher(pattern: str, folder: Path) -> Callable[[str], bool]:
    """Tests an absolute path under the folder. A pattern with no slash matches a name at any depth."""
    prefix = os.path.join(folder, "")
    glob = pattern.removeprefix(prefix).rstrip("/")
    if glob.startswith(("/", "../")):
        raise ToolError(
            'Write the pattern relative to the folder, as in "src/*.py". Give the folder as "path".'
        )
    if glob.count("*") > _MOST_STARS:
        raise ToolError(f"The pattern has more than {_MOST_STARS} stars. Use a simpler one.")
    try:
        compiled = re.compile(_translate(glob.removeprefix("./")), re.DOTALL)
    except re.error as error:
        raise ToolError(f'{pattern} is not a glob: {error.msg}. Write one such as "*.py".') from error
    if "/" in glob:
        return lambda path: bool(compiled.fullmatch(path, len(prefix)))
    return lambda path: bool(compiled.fullmatch(os.path.basename(path)))


def _translate(glob: str) -> str:
    def piece(match: re.Match[str]) -> str:
        if match["choices"]:
            return f"(?:{'|'.join(map(_translate, match['choices'].split(',')))})"
        if match["members"]:
            # A name such as [id].tsx is meant as it stands.
            members = re.escape(match["members"]).replace(r"\-", "-")
            return f"(?:[{'^' * bool(match['not'])}{members}]|{re.escape(match[0])})"
        return _WILDCARDS.get(match[0]) or re.escape(match[0])

    return _GLOB_PIECE.sub(piece, glob)


def entry_line(entry: os.DirEntry[str], workspace: Path) -> str:
    return shown(entry.path, workspace) + "/" * entry.is_dir(follow_symlinks=False)
