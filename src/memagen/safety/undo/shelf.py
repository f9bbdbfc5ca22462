"""The copies of one workspace's files, named by their hashes, and a record of which file has which."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from memagen.core.files import open_regular, write_atomically
from memagen.core.messages import new_id

LARGEST_FILE = 32 << 20
# A call that is still running, perhaps in another process, may need a copy that nothing names yet.
_GRACE_SECONDS = 3600


def contents(path: Path) -> bytes | None:
    """None when the file is too large or cannot be read."""
    with suppress(OSError), open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= LARGEST_FILE and len(data := file.read(size + 1)) == size:
            return data
    return None


def hash_of(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._copies = folder / "copies"
        self._index = folder / "index.json"

    def put(self, data: bytes) -> str:
        digest = hash_of(data)
        copy = self._copies / digest
        try:
            os.utime(copy)
        except FileNotFoundError:
            self._copies.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Waiting for the disk would make a first snapshot slow, so `get` checks the hash instead.
            draft = self._copies / new_id()
            draft.write_bytes(zlib.compress(data, 1))
            draft.replace(copy)
        return digest

    def get(self, digest: str) -> bytes | None:
        """None when the copy is gone or damaged."""
        with suppress(OSError, zlib.error):
            data = zlib.decompress((self._copies / digest).read_bytes())
            if hash_of(data) == digest:
                return data
        return None

    def known(self) -> dict[str, str]:
        """The hashes of files that have a copy here, by their `signature`."""
        with suppress(OSError, ValueError):
            if isinstance(known := json.loads(self._index.read_bytes()), dict):
                return known
        return {}

    def remember(self, known: dict[str, str]) -> None:
        with suppress(OSError):  # The next snapshot will only be slower.
            write_atomically(self._index, json.dumps(known).encode(), mode=0o600)

    def sweep(self, needed: Set[str]) -> None:
        keep = needed | set(self.known().values())
        with suppress(OSError), os.scandir(self._copies) as copies:
            for copy in copies:
                if copy.name not in keep and copy.stat().st_mtime < time.time() - _GRACE_SECONDS:
                    os.unlink(copy)


def signature(status: os.stat_result) -> str:
    """Differs once a file has changed in any way, since no program can set its ctime."""
    return f"{status.st_ino}:{status.st_ctime_ns}:{status.st_mtime_ns}:{status.st_size}:{status.st_mode}"
