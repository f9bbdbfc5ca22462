"""The record of each change, and of a halt.

These are files in the home: a checkout belongs to one machine, and a rollback cannot count on the store.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from memagen.core.errors import MemagenError, UsageError

if sys.platform != "win32":
    import fcntl

Status: TypeAlias = Literal["refused", "trying", "interrupted", "rejected", "staged", "applied", "reverted"]


@dataclass(frozen=True)
class Evidence:
    """One step of a trial."""

    name: str
    passed: bool
    detail: str = ""


@dataclass(frozen=True)
class Change:
    id: str
    title: str
    status: Status
    created: float
    checkout: str
    branch: str
    session: str = ""
    reason: str = ""
    paths: tuple[str, ...] = ()
    diff: str = ""
    """As git shows the commit. A refused patch is not kept, since it may hold a secret."""
    base: str = ""
    commit: str = ""
    evidence: tuple[Evidence, ...] = ()
    staged: float = 0
    """When it first passed, which is when the dwell begins."""
    applied: float = 0
    revert: str = ""

    @property
    def staging_branch(self) -> str:
        return f"selfmod/{self.id}"


class Ledger:
    def __init__(self, home: Path) -> None:
        self.folder = home / "selfmod"

    def all(self) -> list[Change]:
        """The newest first. A damaged record is named only to whoever asks for it."""
        found = (self._load(path) for path in self.folder.glob("changes/*.json"))
        return sorted(filter(None, found), key=lambda change: -change.created)

    def get(self, key: str) -> Change:
        """By its id, or the start of that."""
        found = list(self.folder.glob(f"changes/{key}*.json")) if re.fullmatch("[0-9a-f]{1,8}", key) else []
        if len(found) != 1:
            raise UsageError(f'"{key}" names no single change. `memagen selfmod list` shows them.')
        if change := self._load(found[0]):
            return change
        raise MemagenError(f"{found[0]} is damaged. `git log --grep {key}` in the checkout finds its commit.")

    def save(self, change: Change) -> Change:
        self.write(f"changes/{change.id}", asdict(change))
        return change

    def halted_by(self) -> str | None:
        """The id of the change that failed a canary."""
        return str(self.read("halt") or "unknown") if (self.folder / "halt.json").exists() else None

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, name: str, value: object) -> None:
        path = self.folder / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.urandom(4).hex()}")
        with draft.open("w") as file:
            json.dump(value, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def remove(self, name: str) -> None:
        (self.folder / f"{name}.json").unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: Literal["trial", "checkout"], *, wait: bool = True) -> Iterator[bool]:
        """Gives whether it is held. The system drops it when its process dies."""
        self.folder.mkdir(exist_ok=True)
        with (self.folder / f"{name}.lock").open("w") as file:
            held = True
            try:
                if sys.platform != "win32":
                    fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                held = False
            yield held

    def _load(self, path: Path) -> Change | None:
        row = self.read(f"changes/{path.stem}")
        try:
            evidence = tuple(Evidence(**each) for each in row["evidence"])
            return Change(**row | {"evidence": evidence, "paths": tuple(row["paths"])})
        except (TypeError, KeyError):
            return None
