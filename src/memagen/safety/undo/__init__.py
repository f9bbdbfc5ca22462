"""Undo: notes what each call changes in a workspace, and takes a whole turn's changes back."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sqlalchemy import delete, insert, select

from memagen.core.errors import MemagenError
from memagen.core.seams import Clock
from memagen.safety.calls import Need
from memagen.safety.undo.restoring import Report, Restoration
from memagen.safety.undo.shelf import Shelf, hash_of
from memagen.safety.undo.snapshots import MOST_ENTRIES, Scope, Snapshot, fits
from memagen.safety.undo.versions import combined, dump, is_cache, load, moves
from memagen.store.database import Store
from memagen.store.tables.undo import undo_steps as steps

__all__ = ["Checkpoint", "Report", "Undo", "can_undo"]

_KEPT_TURNS = 50
_KEPT_BYTES = 1 << 30
_KEPT_SECONDS = 30 * 86_400
_PRUNING_SECONDS = 600
_RECORD = insert(steps)
_UNDER_WAY = dump({})
"""The changes of a call that has begun. No call that has ended leaves a row without any."""
_CUT_SHORT = "a call was cut short or is still running, so whatever it changed is not undone"


@dataclass(frozen=True)
class Checkpoint:
    finish: Callable[[], str]
    """Records what the call changed. Gives a warning when some of that cannot be undone."""


def can_undo(workspace: Path, home: Path, path: Path) -> bool:
    """Deleting this resolved path with a file tool could be undone in full."""
    return workspace in path.parents and fits(
        Scope(workspace, home, [path.relative_to(workspace).as_posix()])
    )


class Undo:
    def __init__(self, store: Store, home: Path, clock: Clock) -> None:
        self._store = store
        self._home = home
        self._clock = clock

    def before(self, workspace: Path, session: str, turn: str, needs: Sequence[Need]) -> Checkpoint:
        workspace = workspace.resolve()
        written = [Path(need.target) for need in needs if need.kind == "file_write"]
        paths = [path.relative_to(workspace).as_posix() for path in written if workspace in path.parents]
        if workspace in written or any(need.kind == "shell" and not need.read_only for need in needs):
            paths = [""]
        key = _key(workspace)
        try:
            snapshot = Snapshot(Scope(workspace, self._home, paths), self._shelf(key))
        except OSError as error:
            raise MemagenError(
                f"Nothing was changed, since no copy could be kept for undo: {error.strerror}. "
                "Make room in Memagen's home, or make it writable."
            ) from error
        # Without this row, an undo after a crash would pass over this turn and take back the one before.
        row = {"workspace": key, "session": session, "turn": turn, "time": self._clock(), "size": 0}
        with self._store.write() as connection:
            begun = connection.execute(
                _RECORD.returning(steps.c.id), row | {"changes": _UNDER_WAY}
            ).scalar_one()
        return Checkpoint(partial(self._finish, snapshot, begun, key, session, turn))

    def last(self, workspace: Path) -> Report:
        """Takes back the last turn that changed something here. Each call goes one turn further back."""
        workspace = workspace.resolve()
        key = _key(workspace)
        here = steps.c.workspace == key
        self._store.require_writable()
        while True:
            with self._store.read() as connection:
                query = select(steps).where(here).order_by(steps.c.id.desc())
                newest = connection.execute(query.limit(1)).first()
                if newest is None:
                    return Report((), (), {})
                turn = (steps.c.session == newest.session) & (steps.c.turn == newest.turn)
                texts = [row.changes for row in connection.execute(query.where(turn))]
            changes = combined(map(load, texts))
            report = Restoration(workspace, changes, self._shelf(key)).run(newest.session)
            if report.unfinished:
                return report
            with self._store.write() as connection:
                connection.execute(delete(steps).where(here, turn, steps.c.id <= newest.id))
            if _UNDER_WAY in texts:
                return replace(report, left={"the rest": _CUT_SHORT, **report.left})
            if not all(map(is_cache, changes)):
                if report.restored or report.removed or report.left:
                    return report
                # Going on would undo a turn that the person did not mean.
                return Report((), (), dict.fromkeys(changes, "it is already as it was"), newest.session)

    def _finish(self, snapshot: Snapshot, begun: int, key: str, session: str, turn: str) -> str:
        changes, overflowed = snapshot.changes()
        size = sum(each.before.size for each in changes.values() if each.before and each.before.content)
        row = {"workspace": key, "session": session, "turn": turn, "time": self._clock(), "size": size}
        with self._store.write() as connection:
            connection.execute(delete(steps).where(steps.c.id == begun))
            if changes:
                connection.execute(_RECORD, row | {"changes": dump(changes)})
        with suppress(OSError):
            self._prune(key)
        moved = moves(changes)
        lost = sorted(
            path
            for path, each in changes.items()
            if each.loses_content and not (path in moved or is_cache(path))
        )
        warnings = []
        if lost:
            names = ", ".join(lost[:5]) + (f" and {len(lost) - 5:,} more" if lost[5:] else "")
            warnings.append(f"Too large to keep, or not copyable, so undo cannot restore: {names}.")
        if overflowed:
            warnings.append(
                f"Too large to keep whole: undo watches only {MOST_ENTRIES:,} files and folders here."
            )
        return " ".join(warnings)

    def _prune(self, key: str) -> None:
        """Now and then, forgets old turns, and deletes the copies that nothing needs."""
        now, shelves = self._clock(), self._home / "undo"
        marker = shelves / key / "pruned"
        if marker.exists() and abs(now - marker.stat().st_mtime) < _PRUNING_SECONDS:
            return
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        os.utime(marker, (now, now))
        here = steps.c.workspace == key
        with self._store.write() as connection:
            connection.execute(delete(steps).where(steps.c.time < now - _KEPT_SECONDS))
            sizes: Counter[str] = Counter()
            query = select(steps.c.turn, steps.c.size).where(here).order_by(steps.c.id.desc())
            for turn, size in connection.execute(query):
                sizes[turn] += size
            while len(sizes) > _KEPT_TURNS or (len(sizes) > 1 and sizes.total() > _KEPT_BYTES):
                connection.execute(delete(steps).where(here, steps.c.turn == sizes.popitem()[0]))
            texts = list(connection.scalars(select(steps.c.changes).where(here)))
        needed = {each.before.content for text in texts for each in load(text).values() if each.before}
        self._shelf(key).sweep(needed)
        for other in shelves.glob("*/pruned"):
            if other.stat().st_mtime < now - _KEPT_SECONDS - _PRUNING_SECONDS:
                shutil.rmtree(other.parent)

    def _shelf(self, key: str) -> Shelf:
        return Shelf(self._home / "undo" / key)


def _key(workspace: Path) -> str:
    return hash_of(os.fsencode(workspace))[:32]
