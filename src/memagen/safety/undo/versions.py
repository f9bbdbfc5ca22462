"""What stands at a path at one moment, and a change between two such moments. Both are a stored format."""

import json
import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["file", "folder", "link", "special", "git"]

_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


@dataclass(frozen=True)
class Version:
    kind: Kind
    mode: int = 0
    content: str = ""
    """A link's target, or a file's hash. It is empty for a file that was not read."""
    size: int = 0
    stamp: str = ""
    """Tells a file from others without reading it, and survives a move."""

    @classmethod
    def of(cls, path: str, status: os.stat_result, content: str) -> "Version":
        if os.path.basename(path) == ".git":
            return cls("git")
        kind, mode = _KINDS.get(stat.S_IFMT(status.st_mode), "special"), stat.S_IMODE(status.st_mode)
        if kind != "file":
            return cls(kind, mode, content)
        return cls(
            kind, mode, content, status.st_size, f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"
        )

    def holds_the_same_as(self, other: "Version") -> bool:
        if self.content and other.content:
            return self.kind == other.kind and self.content == other.content
        return self.kind == other.kind and self.stamp == other.stamp


def same(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.mode == other.mode and one.holds_the_same_as(other)


@dataclass(frozen=True)
class Change:
    """None stands for nothing at the path."""

    before: Version | None
    after: Version | None

    @property
    def loses_content(self) -> bool:
        """What was there is gone from this path, and no copy of it was kept."""
        before, after = self.before, self.after
        if before is None or before.content or before.kind == "folder":
            return False
        return after is None or not before.holds_the_same_as(after)

    @property
    def copy_needed(self) -> str:
        """The hash of the copy that undoing this would write back, if any."""
        before, after = self.before, self.after
        if before is None or before.kind != "file" or (after and before.holds_the_same_as(after)):
            return ""
        return before.content


Changes: TypeAlias = Mapping[str, Change]
"""By path, relative to the workspace."""


def is_cache(path: str) -> bool:
    """Programs remake these, so they are neither kept nor worth a word."""
    return not _CACHES.isdisjoint(path.split("/"))


def moves(changes: Changes) -> dict[str, str]:
    """Where each file went that was moved without a copy being kept."""
    arrived = {each.after.stamp: path for path, each in changes.items() if each.after and each.after.stamp}
    return {
        path: arrived[each.before.stamp]
        for path, each in changes.items()
        if each.before and each.loses_content and each.before.stamp in arrived
    }


def combined(newest_first: Iterable[Changes]) -> Changes:
    """Several steps as one. It reaches back no further than an edit that someone made between two."""
    whole: dict[str, Change] = {}
    for changes in newest_first:
        for path, change in changes.items():
            if path not in whole:
                whole[path] = change
            elif same(change.after, whole[path].before):
                whole[path] = Change(change.before, whole[path].after)
    return {path: change for path, change in whole.items() if not same(change.before, change.after)}


def dump(changes: Changes) -> str:
    return json.dumps({path: [each.before, each.after] for path, each in changes.items()}, default=vars)


def load(text: str) -> Changes:
    pairs = json.loads(text).items()
    return {path: Change(*(Version(**each) if each else None for each in pair)) for path, pair in pairs}
