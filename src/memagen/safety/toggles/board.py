"""Reads the toggles and tightens them."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, select, update

from memagen.core.errors import UsageError
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.safety.toggles.ceremony import Ceremony
from memagen.safety.toggles.definitions import all_toggles, toggle_named
from memagen.store.database import Store, StoreError
from memagen.store.prepared import Prepared
from memagen.store.tables.toggles import toggles

_LOOSENED = Prepared(
    select(toggles.c.cap, toggles.c.expires).where(
        toggles.c.key == bindparam("key"), toggles.c.state == "permissive"
    )
)


@dataclass(frozen=True)
class Setting:
    key: str
    state: Literal["restrictive", "permissive"]
    meaning: str
    cap: list[str] | int | None
    expires: float | None = None

    @property
    def permissive(self) -> bool:
        return self.state == "permissive"


class Toggles:
    def __init__(self, store: Store, audit: Audit, clock: Clock) -> None:
        self._store = store
        self._audit = audit
        self._clock = clock

    def permissive(self, key: str) -> bool:
        return self.setting(key).permissive

    def cap(self, key: str) -> Any:
        """The toggle's list of strings or its number. While it is restrictive, that is the default."""
        return self.setting(key).cap

    def setting(self, key: str) -> Setting:
        """Read anew each time, since any process may tighten it. Whatever cannot be read is restrictive."""
        toggle = toggle_named(key)
        try:
            with self._store.read() as connection:
                rows = _LOOSENED.run(connection, {"key": key})
            for stored, expires in rows:
                if expires is None or self._clock() < expires:
                    cap = toggle.cap.check(json.loads(stored)) if toggle.cap else None
                    return Setting(key, "permissive", toggle.permissive, cap, expires)
        except (StoreError, UsageError, ValueError, TypeError):
            pass
        return Setting(key, "restrictive", toggle.restrictive, toggle.cap.default if toggle.cap else None)

    def settings(self) -> list[Setting]:
        return [self.setting(key) for key in all_toggles()]

    def begin(self, key: str, actor: str) -> Ceremony:
        """Begins to loosen a toggle, unless it is cooling down. Only a door with a person calls this."""
        return Ceremony(toggle_named(key), actor, self._store, self._audit, self._clock)

    def tighten(self, key: str, actor: str) -> None:
        self._tighten(toggle_named(key).key, actor, toggles.c.key == key)

    def reset(self, actor: str) -> None:
        self._tighten("*", actor)

    def _tighten(self, target: str, actor: str, *which: Any) -> None:
        with self._store.write() as connection:
            connection.execute(update(toggles).where(*which).values(state="restrictive"))
        # Apart from the change, which holds even if it cannot be audited.
        self._audit.append("toggle", actor=actor, target=target, decision="allowed", outcome="tightened")
