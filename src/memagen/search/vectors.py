"""Vectors kept by the hash of their text, in a file that every process of a home shares."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memagen.search.embedding import Embedder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_STEP = 64
"""Vectors are saved this often, so a process that ends early leaves its work to the next."""


class VectorCache:
    """Apart from the store, as it can be deleted at any time and is written by threads that nobody joins.

    A file that cannot be used costs only time.
    """

    def __init__(self, home: Path) -> None:
        self._path = home / "vectors.db"

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> "NDArray[np.float16]":
        """Embeds only what no process has embedded before. Half precision ranks as well as full."""
        import numpy as np

        keys = {text: _key(embedder.name, text) for text in texts}
        found = self._read(list(keys.values()))
        missing = [text for text, key in keys.items() if key not in found]
        for at in range(0, len(missing), _STEP):
            step = missing[at : at + _STEP]
            rows = embedder.embed(step).astype("<f2")
            made = {keys[text]: row.tobytes() for text, row in zip(step, rows, strict=True)}
            self._write(made)
            found |= made
        return np.frombuffer(b"".join(found[keys[text]] for text in texts), "<f2").reshape(len(texts), -1)

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        try:
            with closing(self._connect()) as database:
                for key in keys:
                    found.update(database.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
        except (sqlite3.OperationalError, OSError):
            pass  # Busy or not writable.
        except sqlite3.DatabaseError:
            with suppress(OSError):  # Damaged: start afresh.
                self._path.unlink()
        return found

    def _write(self, vectors: dict[bytes, bytes]) -> None:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    def _connect(self) -> sqlite3.Connection:
        self._path.touch(mode=0o600)
        database = sqlite3.connect(self._path)
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        database.execute("BEGIN")
        return database


def _key(model: str, text: str) -> bytes:
    return hashlib.sha256(f"{model}\n{text}".encode(errors="replace")).digest()
