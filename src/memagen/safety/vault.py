"""Secrets, encrypted in the store and unsealed only by one audited function."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import bindparam, delete, insert, select, update

from memagen.core.errors import MemagenError, RefusedError, UsageError, did_you_mean
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.safety.calls import Lease
from memagen.safety.key_shapes import known_prefix
from memagen.safety.keys import Keys
from memagen.store.database import Store
from memagen.store.prepared import Prepared
from memagen.store.tables.vault import vault

NAME = r"[A-Za-z0-9_][A-Za-z0-9_.:/@-]{0,99}"
LONGEST_VALUE = 65_536
_HIDDEN_AT_LEAST = 16
_PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*(" + NAME + r")\s*\}\}")
_IDS = Prepared(select(vault.c.id))
_NAMED = select(vault).where(vault.c.name == bindparam("name"))


@dataclass(frozen=True)
class Entry:
    """All that may be shown of a secret."""

    name: str
    hint: str
    hosts: tuple[str, ...]
    updated: float


def placeholders(text: str) -> list[str]:
    """The name in each `{{secret:NAME}}`, once each and in order."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(text)))


class Vault:
    def __init__(self, store: Store, keys: Keys, audit: Audit, clock: Clock) -> None:
        self._store = store
        self._keys = keys
        self._audit = audit
        self._clock = clock

    def set(self, name: str, value: str, hosts: Iterable[str] = (), *, actor: str = "owner") -> None:
        """Adds or replaces an entry. Tools may send it only to `hosts`."""
        bound = check_entry(name, hosts)
        if not value.strip() or len(value) > LONGEST_VALUE:
            raise UsageError(f'The value of "{name}" must have 1 to {LONGEST_VALUE:,} characters.')
        if re.search("[\0\ud800-\udfff]", value):
            raise UsageError(f'The value of "{name}" is not text. Store it as base64.')
        row = {"name": name, "hint": _hint(value), "hosts": json.dumps(bound), "updated": self._clock()}
        with self._store.write() as connection:
            sealed = self._keys.for_entries().encrypt(value.encode()).decode()
            connection.execute(delete(vault).where(vault.c.name == name))
            connection.execute(insert(vault), row | {"sealed": sealed})
            details = {"fingerprint": self._audit.fingerprint(value), "hosts": bound}
            self._audit.append("vault_set", actor=actor, target=name, details=details)

    def remove(self, name: str, *, actor: str = "owner") -> None:
        with self._store.write() as connection:
            if not self._holds(name):
                raise UsageError(f"{self._absent(name)} `memagen vault list` shows the entries.")
            connection.execute(delete(vault).where(vault.c.name == name))
            self._audit.append("vault_remove", actor=actor, target=name)

    def entries(self) -> list[Entry]:
        with self._store.read() as connection:
            rows = connection.execute(select(vault).order_by(vault.c.name)).all()
        if rows or self._keys.exist():
            self._keys.for_entries()  # A wrong key must not pass for a working vault.
        return [Entry(row.name, row.hint, tuple(json.loads(row.hosts)), row.updated) for row in rows]

    def hosts(self, name: str) -> tuple[str, ...]:
        """The hosts that an entry is bound to. An absent entry has none."""
        return next((entry.hosts for entry in self.entries() if entry.name == name), ())

    def is_bound(self, name: str, host: str) -> bool:
        """Whether an entry may go to `NAME` or `NAME:PORT`."""
        return any(_covers(bound, host) for bound in self.hosts(name))

    def version(self) -> frozenset[int]:
        """A cheap value that changes whenever an entry does, and is empty when the vault is."""
        with self._store.read() as connection:
            return frozenset(row[0] for row in _IDS.run(connection))

    def rotate(self, new_key: str = "", *, actor: str = "owner") -> None:
        """Encrypts every entry under new keys. A crash leaves all under the old, or all under the new."""

        def reseal(old: Fernet, new: Fernet) -> None:
            with self._store.write() as connection:
                for row in connection.execute(select(vault)).all():
                    try:
                        sealed = new.encrypt(old.decrypt(row.sealed.encode())).decode()
                    except InvalidToken:
                        raise _damaged(row.name) from None
                    connection.execute(update(vault).where(vault.c.id == row.id).values(sealed=sealed))
                self._audit.append("vault_rotate", actor=actor)

        self._keys.rotate(reseal, new_key)

    def lookup(self, name: str, *, reader: str) -> str | None:
        return self._unseal(name, reader) if self._holds(name) else None

    def fill(self, text: str, *, reader: str) -> str:
        values = {name: self._unseal(name, reader) for name in placeholders(text)}
        return _PLACEHOLDER.sub(lambda match: values[match[1]], text)

    def use(self, name: str, *, lease: Lease, host: str) -> str:
        """An entry's value for a tool, whose lease must name both the entry and the host."""
        needs = [need for need in lease.needs if need.kind == "secret_use" and need.target == name]
        refusal = ""
        if not any(_covers(need.host, host) for need in needs):
            refusal = f'This call was not allowed to send the secret "{name}" to {host}.'
        elif lease.expires < self._clock():
            refusal = f'The leave to use the secret "{name}" has run out. Make the call again.'
        elif self._holds(name) and not self.is_bound(name, host):
            refusal = (
                f'The secret "{name}" is not bound to {host}. '
                f"The person can bind it with `memagen vault set {name} --host {host}`."
            )
        return self._unseal(name, f"tool:{lease.tool}", lease, refusal)

    def _unseal(self, name: str, reader: str, lease: Lease | None = None, refusal: str = "") -> str:
        """The one way to a value. A failure is raised only after its audit row is written."""
        value = ""
        failure: MemagenError | None = None
        with self._store.write() as connection:
            row = connection.execute(_NAMED, {"name": name}).first()
            if refusal:
                failure = RefusedError(refusal)
            elif row is None:
                failure = UsageError(f"{self._absent(name)} Add it with `memagen vault set {name}`.")
            else:
                try:
                    value = self._keys.for_entries().decrypt(row.sealed.encode()).decode()
                except InvalidToken:
                    failure = _damaged(name)
            self._audit.append(
                "vault_read",
                actor=reader,
                target=name,
                decision="denied" if failure else "allowed",
                session=lease.session if lease else "",
                grant=lease.grant if lease else "",
                ref=lease.seq if lease else 0,
                details=None if failure else {"fingerprint": self._audit.fingerprint(value)},
            )
        if failure:
            raise failure
        return value

    def _holds(self, name: str) -> bool:
        with self._store.read() as connection:
            return bool(re.fullmatch(NAME, name) and connection.execute(_NAMED, {"name": name}).first())

    def _absent(self, name: str) -> str:
        return f'The vault has no entry "{name}".{did_you_mean(name, (e.name for e in self.entries()))}'


def check_entry(name: str, hosts: Iterable[str]) -> list[str]:
    """The hosts in their plain spelling. A bad name or host is an error."""
    if not re.fullmatch(NAME, name):
        # It is not repeated, because `NAME=VALUE` is a likely mistake.
        raise UsageError("An entry's name has up to 100 letters, digits and signs from _ . : / @ -")
    bound = []
    for host in hosts:
        parts = _split(host)
        if parts is None:
            raise UsageError(
                f'"{host}" is not a host. Write NAME, NAME:PORT or *.NAME, as in api.example.org.'
            )
        label = f"[{parts[0]}]" if ":" in parts[0] else parts[0]
        bound.append(label if parts[1] is None else f"{label}:{parts[1]}")
    return list(dict.fromkeys(bound))


def _split(host: str) -> tuple[str, int | None] | None:
    host = host.strip()
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    try:
        parts = urlsplit(f"//{host}")
        name, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
    except ValueError:
        return None
    whole = parts.netloc == host and "@" not in host
    return (name, port) if whole and re.fullmatch(r"(\*\.)?[a-z0-9_.:-]+", name) else None


def _covers(bound: str, host: str) -> bool:
    """A name without a port covers every port. A host without one is on a port of the web's."""
    rule, place = _split(bound), _split(host)
    if rule is None or place is None:
        return False
    named = place[0].endswith(rule[0][1:]) if rule[0].startswith("*.") else place[0] == rule[0]
    return named and (rule[1] in (None, place[1]) or (place[1] is None and rule[1] in (80, 443)))


def _hint(value: str) -> str:
    prefix = known_prefix(value)
    return f"{prefix}…{value[-4:]}" if len(value) - len(prefix) - 4 >= _HIDDEN_AT_LEAST else "…"


def _damaged(name: str) -> MemagenError:
    return MemagenError(
        f'The vault entry "{name}" is damaged. Store it again with `memagen vault set {name}`.'
    )
