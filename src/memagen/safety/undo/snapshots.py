"""Takes stock of a workspace or of some paths in it, and later finds what has changed."""

import os
import stat
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from memagen.safety.undo.shelf import LARGEST_FILE, Shelf, contents, hash_of, signature
from memagen.safety.undo.versions import Change, Changes, Version, is_cache, same

MOST_ENTRIES = 100_000
MOST_BYTES = 256 << 20
_READING_SECONDS = 10
# File times are coarse, so a file changed this recently could change again and look the same.
_SETTLING_NS = 2_000_000_000
_DEPENDENCIES = frozenset({"node_modules", ".venv", "venv", "site-packages", ".tox"})
_MOST_DEPENDENCY_FILES = 2000


@dataclass(frozen=True)
class Scope:
    """`paths` are relative to the workspace. The empty one stands for all of it."""

    workspace: Path
    home: Path
    paths: Sequence[str]

    @property
    def is_whole(self) -> bool:
        return "" in self.paths


@dataclass
class Stock:
    """Every entry in a scope, unread. What lies in an `unseen` folder is unknown."""

    entries: dict[str, os.stat_result] = field(default_factory=dict)
    dependencies: set[str] = field(default_factory=set)
    unseen: set[str] = field(default_factory=set)
    overflowed: bool = False

    def files(self) -> dict[str, os.stat_result]:
        return {
            path: status
            for path, status in self.entries.items()
            if stat.S_ISREG(status.st_mode) and not is_cache(path)
        }


def take_stock(scope: Scope) -> Stock:
    stock = Stock()
    folders = deque([""] if scope.is_whole else [])
    for path in filter(None, scope.paths):
        # The folders above it count too, since a write makes those that are missing.
        for each in (path, *map(str, PurePosixPath(path).parents[:-1])):
            with suppress(OSError):
                stock.entries[each] = os.lstat(scope.workspace / each)
        if path in stock.entries and stat.S_ISDIR(stock.entries[path].st_mode):
            folders.append(path)
    # Installed packages come last, so that a limit falls on them rather than on the person's own work.
    installed: deque[str] = deque()
    root, home = os.path.join(scope.workspace, ""), os.path.join(scope.home, "")
    while folders or installed:
        is_dependency = not folders
        folder = (folders or installed).popleft()
        prefix = f"{folder}/" if folder else ""
        if (root + prefix).startswith(home):
            continue
        for name, status in _listing(root + prefix, folder, stock):
            stock.entries[prefix + name] = status
            if is_dependency:
                stock.dependencies.add(prefix + name)
            if stat.S_ISDIR(status.st_mode) and name != ".git":
                (installed if is_dependency or name in _DEPENDENCIES else folders).append(prefix + name)
    return stock


def _listing(place: str, folder: str, stock: Stock) -> list[tuple[str, os.stat_result]]:
    found: list[tuple[str, os.stat_result]] = []
    room = MOST_ENTRIES - len(stock.entries)
    try:
        with os.scandir(place) as entries:
            for entry in entries:
                if len(found) >= room:
                    stock.overflowed = True
                    stock.unseen.add(folder)
                    return []
                try:
                    found.append((entry.name, entry.stat(follow_symlinks=False)))
                except FileNotFoundError:
                    continue
    except OSError:
        stock.unseen.add(folder)
        return []
    return found


def fits(scope: Scope) -> bool:
    """A snapshot of these paths would keep all that is in them."""
    stock = take_stock(scope)
    files = stock.files()
    sizes = [status.st_size for status in files.values()]
    kinds = {Version.of(path, status, "").kind for path, status in stock.entries.items()}
    return (
        not stock.unseen
        and kinds <= {"file", "folder", "link"}
        and sum(sizes) <= MOST_BYTES
        and max(sizes, default=0) <= LARGEST_FILE
        and all(os.access(scope.workspace / path, os.R_OK) for path in files)
    )


class Snapshot:
    """Copies the files in a scope to the shelf, smallest first, as far as the limits go."""

    def __init__(self, scope: Scope, shelf: Shelf) -> None:
        self._scope = scope
        self._settled_before = time.time_ns() - _SETTLING_NS
        self._stock = take_stock(scope)
        self._contents = {
            path: self._read(path, status)
            for path, status in self._stock.entries.items()
            if stat.S_ISLNK(status.st_mode)
        }
        if scope.is_whole:
            self._copy_workspace(shelf)
            return
        # A deletion may have gone unconfirmed on the strength of these copies, so a failure is raised.
        for path, _ in _within_budget(self._stock.files()):
            if (data := contents(scope.workspace / path)) is not None:
                self._contents[path] = shelf.put(data)

    def changes(self) -> tuple[Changes, bool]:
        """What has changed since, and whether a limit on entries may hide more."""
        old, new = self._stock, take_stock(self._scope)
        unseen = old.unseen | new.unseen
        deadline = time.monotonic() + _READING_SECONDS
        changes = {}
        for path in old.entries.keys() | new.entries.keys():
            was, now = old.entries.get(path), new.entries.get(path)
            if was and now and was.st_ctime_ns < self._settled_before and signature(was) == signature(now):
                continue
            if not (was and now) and unseen and _is_under(path, unseen):
                continue
            before = Version.of(path, was, self._contents.get(path, "")) if was else None
            after = None
            if now:
                is_worth_reading = time.monotonic() < deadline and (was or path not in new.dependencies)
                content = self._read(path, now) if is_worth_reading or stat.S_ISLNK(now.st_mode) else ""
                after = Version.of(path, now, content)
            if not same(before, after):
                changes[path] = Change(before, after)
        return changes, old.overflowed or new.overflowed

    def _copy_workspace(self, shelf: Shelf) -> None:
        files = self._stock.files()
        if len(self._stock.dependencies) > _MOST_DEPENDENCY_FILES:
            files = {path: status for path, status in files.items() if path not in self._stock.dependencies}
        known, settled = shelf.known(), {}
        deadline = time.monotonic() + _READING_SECONDS
        for path, status in _within_budget(files):
            key = signature(status)
            digest = known.get(key)
            if not digest and time.monotonic() < deadline:
                with suppress(OSError):  # A full disk must not stop the command that would free it.
                    data = contents(self._scope.workspace / path)
                    digest = None if data is None else shelf.put(data)
            if digest:
                self._contents[path] = digest
                if status.st_ctime_ns < self._settled_before:
                    settled[key] = digest
        if settled != known:
            shelf.remember(settled)

    def _read(self, path: str, status: os.stat_result) -> str:
        return content_of(self._scope.workspace / path, status)


def content_of(place: Path, status: os.stat_result) -> str:
    """See `Version.content`."""
    if stat.S_ISLNK(status.st_mode):
        with suppress(OSError):
            return os.readlink(place)
    return hash_of(contents(place)) if stat.S_ISREG(status.st_mode) else ""


def _within_budget(files: dict[str, os.stat_result]) -> list[tuple[str, os.stat_result]]:
    by_size = sorted(files.items(), key=lambda item: item[1].st_size)
    total = 0
    for count, (_, status) in enumerate(by_size):
        total += status.st_size
        if total > MOST_BYTES or status.st_size > LARGEST_FILE:
            return by_size[:count]
    return by_size


def _is_under(path: str, folders: set[str]) -> bool:
    while path:
        path = path.rpartition("/")[0]
        if path in folders:
            return True
    return False
