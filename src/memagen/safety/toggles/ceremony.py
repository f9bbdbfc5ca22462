"""The steps that loosen a toggle, the same behind every door: cooldown, phrase, password, cap."""

import json
import math
from typing import Any, NoReturn

from sqlalchemy import delete, insert, select

from memagen.core.errors import RefusedError, UsageError
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.safety.password import Password, PasswordError
from memagen.safety.toggles.definitions import Toggle
from memagen.store.database import Store
from memagen.store.tables.toggles import toggles

_TIME_ALLOWED = 600


class Ceremony:
    """One attempt. The door shows `toggle.warning`, then calls `phrase`, `password` and `finish`.

    A step that fails ends the attempt. However it ends, it leaves one row in the audit.
    """

    def __init__(self, toggle: Toggle, actor: str, store: Store, audit: Audit, clock: Clock) -> None:
        self.toggle = toggle
        self._actor = actor
        self._store = store
        self._audit = audit
        self._clock = clock
        self._password = Password(store, audit, clock)
        self._began = clock()
        self._next: str | None = "phrase"
        self._details: dict[str, Any] = {}
        if wait := self._cooldown_left():
            self._refuse("cooldown", f"It was loosened a moment ago. Try again in {wait} s.")

    @property
    def sets_password(self) -> bool:
        """There is no password yet, so the one given becomes it. The door should ask for it twice."""
        return not self._password.is_set

    def phrase(self, text: str, *, pasted: bool) -> None:
        self._step("phrase", then="password")
        self._details["phrase_hash"] = self._audit.fingerprint(text)
        if pasted:
            self._refuse("pasted", "The phrase was pasted. Type it yourself.")
        if text != self.toggle.phrase:
            self._refuse("wrong phrase", "The phrase did not match. Type it exactly as it is shown.")

    def password(self, text: str) -> None:
        self._step("password", then=None)
        try:
            if self.sets_password:
                self._password.set(text, self._actor)
            self._password.check(text)
        except PasswordError as error:
            self._refuse(error.outcome, str(error))
        self._next = "finish"

    def finish(self, cap: object = None, lasts: float | None = None) -> None:
        """Loosens the toggle, for `lasts` seconds or until it is tightened."""
        self._step("finish", then=None)
        try:
            cap = self.toggle.check_cap(cap)
            if lasts is not None and not 0 < lasts < math.inf:
                raise UsageError("An expiry must lie in the future.")
        except UsageError:
            self._record("denied", "bad cap or expiry")
            raise
        now, key = self._clock(), self.toggle.key
        expires = None if lasts is None else now + lasts
        self._details |= {"cap": cap, "expires": expires}
        row = {"key": key, "state": "permissive", "cap": json.dumps(cap), "expires": expires, "loosened": now}
        with self._store.write() as connection:
            if not self._cooldown_left():
                connection.execute(delete(toggles).where(toggles.c.key == key))
                connection.execute(insert(toggles), row)
                self._record("allowed", "loosened")
                return
        self._refuse("cooldown", "Another attempt loosened it meanwhile.")

    def abandon(self, why: str = "abandoned") -> None:
        """Ends an attempt that is still open."""
        if self._next is not None:
            self._record("denied", why)

    def _step(self, step: str, then: str | None) -> None:
        if self._next != step:
            self._refuse("out of order", "The steps must be taken in order. Begin again.")
        if self._clock() - self._began > _TIME_ALLOWED:
            self._refuse("too slow", "The attempt was left open for too long. Begin again.")
        self._next = then

    def _cooldown_left(self) -> int:
        with self._store.read() as connection:
            loosened = connection.scalar(select(toggles.c.loosened).where(toggles.c.key == self.toggle.key))
        if not isinstance(loosened, float):
            return 0
        return max(0, math.ceil(loosened + self.toggle.cooldown - self._clock()))

    def _refuse(self, outcome: str, message: str) -> NoReturn:
        self._record("denied", outcome)
        raise RefusedError(f"{self.toggle.key} was not loosened. {message}")

    def _record(self, decision: str, outcome: str) -> None:
        self._next = None
        self._audit.append(
            "toggle",
            actor=self._actor,
            target=self.toggle.key,
            decision=decision,
            outcome=outcome,
            details=self._details,
        )
