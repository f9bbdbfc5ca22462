"""The three places where the vault key can be kept: a variable, the OS keyring or a file."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from memagen.core.decoding import read_text
from memagen.core.files import write_atomically

Place: TypeAlias = Literal["environment", "keyring", "file"]

VARIABLE = "MEMAGEN_VAULT_KEY"
_SERVICE = "memagen"


@dataclass(frozen=True)
class KeyPlaces:
    """A keyring entry is named by an `account` that the store holds, so a copy of the home finds it."""

    file: Path
    environ: Mapping[str, str]

    def find(self, account: str | None) -> tuple[Place, list[str]]:
        """The keys to try. The file holds two while a rotation is under way."""
        if key := self.environ.get(VARIABLE, "").strip():
            return "environment", [key]
        if account and (key := _from_keyring(account)):
            return "keyring", [key]
        return "file", self._in_file()

    def add(self, key: str, account: str, *, try_keyring: bool) -> Place:
        """Keeps a new key, and every earlier one."""
        if try_keyring and self._may_have_keyring() and _into_keyring(account, key):
            return "keyring"
        self.write_file([key, *self._in_file()])
        return "file"

    def write_file(self, keys: list[str]) -> None:
        """Call it under the store's write lock."""
        write_atomically(self.file, "".join(f"{key}\n" for key in keys).encode(), mode=0o600, alone=True)
        flush_to_disk(self.file.parent)

    def describe(self, place: str) -> str:
        return {"environment": VARIABLE, "keyring": "the OS keyring"}.get(place, str(self.file))

    def _in_file(self) -> list[str]:
        lines = read_text(self.file).splitlines() if self.file.exists() else []
        return [line.strip() for line in lines if line.strip()]

    def _may_have_keyring(self) -> bool:
        """Importing `keyring` is slow, and Linux has none without a session bus."""
        if backend := self.environ.get("PYTHON_KEYRING_BACKEND"):
            return not backend.startswith(("keyring.backends.fail.", "keyring.backends.null."))
        return sys.platform != "linux" or "DBUS_SESSION_BUS_ADDRESS" in self.environ


def _from_keyring(account: str) -> str:
    import keyring

    try:
        return keyring.get_password(_SERVICE, account) or ""
    except Exception:  # Each back end raises errors of its own.
        return ""


def _into_keyring(account: str, key: str) -> bool:
    import keyring

    try:
        keyring.set_password(_SERVICE, account, key)
    except Exception:
        return False
    return _from_keyring(account) == key


def flush_to_disk(path: Path) -> None:
    """Makes a file's content, or a folder's renames, outlast a power cut."""
    if os.name == "posix" and path.exists():
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
