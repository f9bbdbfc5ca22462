"""Puts a workspace back as it was before some changes, leaving alone whatever has changed since."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memagen.core.files import pinned, write_atomically
from memagen.safety.undo.shelf import Shelf
from memagen.safety.undo.snapshots import content_of
from memagen.safety.undo.versions import Change, Changes, Version, is_cache, moves, same

_MOST_LISTED = 20
_DAMAGED = "its copy in Memagen's home is missing or damaged"
_PASSING = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.EMFILE})


@dataclass(frozen=True)
class Report:
    """Paths are relative to the workspace. `left` gives reasons. As text, it is for the person."""

    restored: tuple[str, ...]
    removed: tuple[str, ...]
    left: dict[str, str]
    session: str = ""
    unfinished: bool = False
    """The disk failed, so the turn is kept for another try."""

    def __str__(self) -> str:
        lines = []
        left = [f"{path}: {reason}" for path, reason in self.left.items()]
        for verb, paths in (("Restored", self.restored), ("Removed", self.removed), ("Left", left)):
            lines += [f"{verb} {path}" for path in paths[:_MOST_LISTED]]
            if len(paths) > _MOST_LISTED:
                lines.append(f"{verb} {len(paths) - _MOST_LISTED:,} more")
        if self.unfinished:
            lines.append("Mend that, and undo again to finish this turn.")
        return "\n".join(lines) or "Nothing to undo in this workspace."


class Restoration:
    def __init__(self, workspace: Path, changes: Changes, shelf: Shelf) -> None:
        self._workspace = workspace
        self._shelf = shelf
        self._changes = changes
        self._plan: dict[str, Change] = {}
        self._left: dict[str, str] = {}
        self._unfinished = False

    def run(self, session: str) -> Report:
        for path in sorted(self._changes):
            with self._trying(path):
                self._consider(path, self._changes[path])
        moved_back = self._move_back()
        self._spare_only_copies()
        for path in sorted(self._plan, reverse=True):
            with self._trying(path):
                self._clear(path, self._plan[path])
        returning = {path: each.before for path, each in sorted(self._plan.items()) if each.before}
        for path, version in returning.items():
            with self._trying(path):
                self._bring_back(path, version)
        # Modes come last, since a folder may have been read-only.
        for path, version in reversed(returning.items()):
            if version.kind != "link" and path in self._plan:
                with self._trying(path), pinned(self._workspace / path) as here:
                    here.chmod(version.mode)
        done = sorted(path for path in self._plan.keys() | moved_back if not is_cache(path))
        return Report(
            restored=tuple(path for path in done if self._changes[path].before),
            removed=tuple(path for path in done if not self._changes[path].before),
            left={path: reason for path, reason in sorted(self._left.items()) if not is_cache(path)},
            session=session,
            unfinished=self._unfinished,
        )

    def _consider(self, path: str, change: Change) -> None:
        now = self._now(path)
        if same(now, change.before):
            return
        if any(each and each.kind == "git" for each in (change.before, change.after)):
            self._leave(path, "undo never touches git's own files")
        elif not same(now, change.after):
            self._leave(path, "it was changed after that turn")
        else:
            self._plan[path] = Change(change.before, now)
            if now and now.kind == "folder":
                with pinned(self._workspace / path) as here:
                    here.chmod(now.mode | 0o700)

    def _now(self, path: str) -> Version | None:
        try:
            with pinned(self._workspace / path) as here:
                status = here.lstat()
        except OSError as error:
            # Behind a link or a file there is nothing of this path's own.
            if error.errno in {errno.ENOENT, errno.ENOTDIR, errno.ELOOP}:
                return None
            raise
        return Version.of(path, status, content_of(self._workspace / path, status))

    def _move_back(self) -> set[str]:
        """A file too large to copy can still return from where it was moved."""
        done = set()
        for path, source in moves(self._plan).items():
            if self._plan[path].after is None and self._plan[source].after:
                with (
                    self._trying(path),
                    pinned(self._workspace / source) as there,
                    pinned(self._workspace / path, make_folders=True) as here,
                ):
                    there.rename(here)
                    self._plan[source] = Change(self._plan[source].before, None)
                    self._plan[path] = Change(self._plan[path].before, self._plan[path].before)
                    done.add(path)
        return done

    def _spare_only_copies(self) -> None:
        """What cannot come back may live on in a file that the turn made, such as an archive of it."""
        for path, change in list(self._plan.items()):
            if change.loses_content:
                self._leave(path, "it was too large to keep, or could not be copied")
            elif change.copy_needed and self._shelf.get(change.copy_needed) is None:
                self._leave(path, _DAMAGED)
        traces: set[str] = set()
        for path, reason in self._left.items():
            change = self._changes[path]
            if change.before and (change.loses_content or reason == _DAMAGED) and not is_cache(path):
                traces |= {_stem(path), change.before.stamp}
        for path, change in list(self._plan.items()) if traces else ():
            made = change.after if change.after != change.before else None
            if made and made.kind == "file" and (made.size > 1 << 20 or traces & {_stem(path), made.stamp}):
                self._leave(path, "it may be all that remains of a file that cannot be restored")

    def _clear(self, path: str, change: Change) -> None:
        before, after = change.before, change.after
        if after is None or (before and before.kind == after.kind != "link"):
            return
        with pinned(self._workspace / path) as here:
            if after.kind != "folder":
                here.unlink()
            elif os.listdir(here):
                self._leave(path, "it holds files that were left or added later")
            else:
                here.rmdir()

    def _bring_back(self, path: str, version: Version) -> None:
        with pinned(self._workspace / path, make_folders=True) as here:
            if version.kind == "folder":
                here.mkdir(exist_ok=True)
            elif version.kind == "link":
                here.symlink_to(version.content)
            elif self._plan[path].copy_needed:
                if (data := self._shelf.get(version.content)) is None:
                    raise OSError(errno.ENOENT, _DAMAGED)
                write_atomically(here, data, mode=version.mode)

    def _leave(self, path: str, reason: str) -> None:
        self._plan.pop(path, None)
        self._left[path] = reason

    @contextmanager
    def _trying(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._unfinished |= error.errno in _PASSING
            self._leave(path, error.strerror or str(error))


def _stem(path: str) -> str:
    return os.path.basename(path).lstrip(".").partition(".")[0]
