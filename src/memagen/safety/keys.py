"""The vault key, and the two keys that it seals in the store: the entries' and the audit's."""

import base64
import hashlib
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import Row, delete, insert, select

from memagen.core.errors import UsageError
from memagen.safety.audit.head import Head
from memagen.safety.key_places import VARIABLE, KeyPlaces, Place, flush_to_disk
from memagen.store.database import Store
from memagen.store.tables.audit import audit
from memagen.store.tables.vault import vault, vault_keys

SHORTEST_KEY = 12
_STORED = select(vault_keys)


class VaultKeyError(UsageError):
    """The vault key is wrong or missing."""


@dataclass(frozen=True)
class _Opened:
    sealed: str
    place: Place
    vault_key: str = field(repr=False)
    entries: bytes = field(repr=False)
    audit: bytes = field(repr=False)


class Keys:
    def __init__(self, store: Store, home: Path, environ: Mapping[str, str]) -> None:
        self._store = store
        self._places = KeyPlaces(home / "vault.key", environ)
        self._head = Head(home, store)
        self._opened: _Opened | None = None
        self._uncommitted = False

    def exist(self) -> bool:
        return self._row() is not None

    def for_audit(self) -> bytes:
        """It outlasts every rotation, so it is read once, unless its making may yet be rolled back."""
        return (self._opened if self._opened and not self._uncommitted else self._open()).audit

    def for_entries(self) -> Fernet:
        """Use it within one `store.write()`, since another process may rotate it after that."""
        return Fernet(self._open().entries)

    def place(self) -> str:
        """Where the vault key is, in words. It fails when that key is wrong or missing."""
        return self._places.describe(self._open().place)

    def rotate(self, reseal: Callable[[Fernet, Fernet], None], new_key: str = "") -> None:
        """Replaces the keys, while `reseal(old, new)` encrypts the entries anew in the same transaction.

        The new vault key is on disk before the commit, and the old one is dropped only after it.
        Memagen cannot change a variable, so there the vault key stays unless `new_key` is given.
        """
        with self._store.write():
            old, salt, entries = self._open(), secrets.token_hex(16), Fernet.generate_key()
            if old.place == "environment":
                place: Place = old.place
                key = _strong(new_key or old.vault_key)
            elif new_key:
                raise UsageError(
                    f"Memagen makes the next key itself, unless {VARIABLE} holds the present one."
                )
            else:
                key = Fernet.generate_key().decode()
                place = self._places.add(key, salt, try_keyring=old.place == "keyring")
            reseal(Fernet(old.entries), Fernet(entries))
            self._save(place, key, salt, entries, old.audit)
        if place == "file":
            with self._store.write():
                if self._store.path:  # SQLite has not yet synced the commit that the new key depends on.
                    flush_to_disk(Path(f"{self._store.path}-wal"))
                self._places.write_file([self._open().vault_key])

    def _open(self) -> _Opened:
        row = self._row()
        if self._opened is None or row is None or row.sealed != self._opened.sealed:
            self._opened = (row and self._unseal(row)) or self._open_under_lock()
        return self._opened

    def _open_under_lock(self) -> _Opened:
        """With the write lock held, no other process is halfway through making or rotating the keys."""
        with self._store.write():
            row = self._row()
            if row is None:
                return self._create()
            if opened := self._unseal(row):
                return opened
        place, keys = self._find(row)
        sealed_by = self._places.describe(row.place)
        problem = f"The key in {self._places.describe(place)} is wrong" if keys else "Its key is missing"
        raise VaultKeyError(
            f"Cannot open the vault in {self._store.name}. {problem}, and nothing was changed. "
            f"It was sealed with a key from {sealed_by}: restore that key, or set {VARIABLE} to it."
        )

    def _unseal(self, row: Row[Any]) -> _Opened | None:
        place, keys = self._find(row)
        for key in keys:
            try:
                entries, audit_key = _fernet(key, row.salt).decrypt(row.sealed.encode()).split()
            except InvalidToken:
                continue
            return _Opened(row.sealed, place, key, entries, audit_key)
        return None

    def _find(self, row: Row[Any]) -> tuple[Place, list[str]]:
        return self._places.find(row.salt if row.place == "keyring" else None)

    def _create(self) -> _Opened:
        with self._store.write() as connection:
            if any(connection.execute(select(table).limit(1)).first() for table in (vault, audit)):
                raise VaultKeyError(
                    f"{self._store.name} has lost the keys of its vault and audit (the table vault_keys). "
                    "Restore a copy of the database."
                )
            salt = secrets.token_hex(16)
            place, keys = self._places.find(None)
            key = _strong(keys[0]) if keys else Fernet.generate_key().decode()
            if not keys:
                place = self._places.add(key, salt, try_keyring=True)
            self._uncommitted = True
            self._store.after_commit(lambda: setattr(self, "_uncommitted", False))
            audit_key = secrets.token_hex(32).encode()
            self._head.begin(audit_key)
            return self._save(place, key, salt, Fernet.generate_key(), audit_key)

    def _save(self, place: Place, key: str, salt: str, entries: bytes, audit_key: bytes) -> _Opened:
        sealed = _fernet(key, salt).encrypt(entries + b" " + audit_key).decode()
        with self._store.write() as connection:
            connection.execute(delete(vault_keys))
            connection.execute(insert(vault_keys), {"id": 1, "place": place, "salt": salt, "sealed": sealed})
        return _Opened(sealed, place, key, entries, audit_key)

    def _row(self) -> Row[Any] | None:
        with self._store.read() as connection:
            return connection.execute(_STORED).first()


def _strong(key: str) -> str:
    if len(key) < SHORTEST_KEY:
        raise VaultKeyError(
            f"A vault key needs at least {SHORTEST_KEY} characters. "
            f"Set {VARIABLE} to a long random string, such as the output of `openssl rand -base64 32`."
        )
    return key


def _fernet(key: str, salt: str) -> Fernet:
    """A Fernet key is used as it is. Any other string may be a passphrase, so it is stretched."""
    if re.fullmatch(r"[A-Za-z0-9+/_-]{43}=", key):
        return Fernet(key)
    phrase = key.encode(errors="surrogateescape")
    stretched = hashlib.scrypt(phrase, salt=salt.encode(), n=2**14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(stretched))
