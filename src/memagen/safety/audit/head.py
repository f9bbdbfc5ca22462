"""The chain's last link, signed and kept outside the database, where it shows that a tail was cut."""

import hmac
import os
import sys
from pathlib import Path
from typing import NamedTuple

from memagen.safety.key_places import flush_to_disk
from memagen.store.database import Store

if sys.platform != "win32":
    import fcntl

_DIGITS = 20
_SIZE = _DIGITS + len(" ") + 64 + len(" ") + 64 + len("\n")


class Link(NamedTuple):
    seq: int
    mac: str


START = Link(0, "0" * 64)


class Head:
    """One line of a fixed size, overwritten in place under a file lock: a rename costs far more."""

    def __init__(self, home: Path, store: Store) -> None:
        # A home that joins a PostgreSQL store keeps the head of its own file's chain apart.
        self.path = home / ("audit.head" if store.path else "audit.postgres.head")

    def begin(self, key: bytes) -> None:
        """Comes with a new key, so that a missing head always means a loss. An earlier chain's is left."""
        if not self.claims_rows():
            self.advance(key, START)
            flush_to_disk(self.path)

    def read(self, key: bytes) -> Link | None:
        """None when the file is missing or is not signed with this key."""
        return _parse(key, self._line())

    def claims_rows(self) -> bool:
        """Whether the file, signed or not, speaks of any row at all."""
        return bool(self._line()[:_DIGITS].strip(b"0"))

    def advance(self, key: bytes, link: Link) -> None:
        """Never moves back, though processes reach this in any order."""
        descriptor = self._locked(os.O_RDWR | os.O_CREAT)
        try:
            line = os.read(descriptor, _SIZE)
            if line[:_DIGITS] < b"%020d" % link.seq or _parse(key, line) is None:
                os.lseek(descriptor, 0, os.SEEK_SET)
                os.write(descriptor, _format(key, link))
        finally:
            os.close(descriptor)

    def _line(self) -> bytes:
        try:
            descriptor = self._locked(os.O_RDONLY)
        except FileNotFoundError:
            return b""
        try:
            return os.read(descriptor, _SIZE)
        finally:
            os.close(descriptor)

    def _locked(self, flags: int) -> int:
        descriptor = os.open(self.path, flags | getattr(os, "O_BINARY", 0), 0o600)
        if sys.platform != "win32":
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        return descriptor


def _format(key: bytes, link: Link) -> bytes:
    text = f"{link.seq:020d} {link.mac}".encode()
    return b"%s %s\n" % (text, hmac.digest(key, b"head " + text, "sha256").hex().encode())


def _parse(key: bytes, line: bytes) -> Link | None:
    try:
        seq, mac, _ = line.decode().split()
        link = Link(int(seq), mac)
    except ValueError:
        return None
    return link if hmac.compare_digest(line, _format(key, link)) else None
