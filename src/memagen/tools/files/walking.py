"""Walks a project as its owner sees it: shallow first, without ignored files, clutter or secrets."""

from __future__ import annotations

import os
import re
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from memagen.core.decoding import decode
from memagen.core.files import open_regular
from memagen.safety.paths import SECRET_FOLDERS, is_secret_name

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CLUTTER = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".tox", ".DS_Store"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)

_Rules: TypeAlias = "tuple[tuple[int, GitIgnoreSpec], ...]"
"""Each ignore file, innermost first, with the length of its folder's path."""


@dataclass
class Walk:
    """Iterating gives what lies under `start`. Links are given, and never followed."""

    workspace: Path
    start: Path
    home: Path | None = None
    seconds: float = 20
    dotted: bool = True
    """Also names that begin with a dot."""
    ignored: bool = False
    """Also what .gitignore hides."""
    per_folder: int | None = None
    complete: bool = True
    """Turns false when a limit left something out."""

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        deadline = time.monotonic() + self.seconds
        home = str(self.home)
        folders = deque([(str(self.start), self._inherited_rules())])
        while folders:
            folder, rules = folders.popleft()
            entries = self._entries(folder)
            if ".gitignore" in entries:
                rules = self._rules(Path(folder), ".gitignore") + rules
            if "pyvenv.cfg" in entries and folder != str(self.start) and not self.ignored:
                continue
            for name, entry in sorted(entries.items()):
                if time.monotonic() > deadline:
                    self.complete = False
                    return
                if name in CLUTTER or entry.path == home or (name[0] == "." and not self.dotted):
                    continue
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_secret_name(name) or name.lower() in SECRET_FOLDERS:
                    continue
                if _ignores(rules, entry.path + "/" * is_folder):
                    continue
                if is_folder:
                    folders.append((entry.path, rules))
                yield entry

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder) as found:
                entries = {entry.name: entry for entry in islice(found, self.per_folder)}
        except OSError:
            return {}
        if len(entries) == self.per_folder:
            self.complete = False
        return entries

    def _inherited_rules(self) -> _Rules:
        above = [folder for folder in self.start.parents if folder.is_relative_to(self.workspace)]
        rules = tuple(rule for folder in above for rule in self._rules(folder, ".gitignore"))
        if not self.start.is_relative_to(self.workspace) or _ignores(rules, f"{self.start}/"):
            return ()  # Whoever names an ignored folder wants to see into it.
        return rules + self._rules(self.workspace, ".git/info/exclude")

    def _rules(self, folder: Path, name: str) -> _Rules:
        if self.ignored:
            return ()
        try:
            with open_regular(folder / name) as file:
                decoded = decode(file.read(1 << 18))
        except OSError:
            return ()
        lines = decoded.text.splitlines() if decoded else []
        if patterns := [line for line in lines if line and line[0] != "#" and _is_pattern(line)]:
            from pathspec import GitIgnoreSpec

            return ((len(os.path.join(folder, "")), GitIgnoreSpec.from_lines(patterns)),)
        return ()


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec would refuse the whole file."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignores(rules: _Rules, path: str) -> bool:
    for length, spec in rules:
        if (verdict := spec.check_file(path[length:]).include) is not None:
            return verdict
    return False
