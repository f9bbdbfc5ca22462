"""The person's one password, which loosens toggles and signs a browser in. All wrong tries count together."""

import math
import unicodedata

from sqlalchemy import insert, select, update

from memagen.core.errors import RefusedError
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.store.database import Store
from memagen.store.tables.toggles import toggle_password

SHORTEST_PASSWORD = 8
_FREE_TRIES = 3
_FIRST_WAIT = 30
_LONGEST_WAIT = 3600


class PasswordError(RefusedError):
    """`outcome` is for the audit. `wait` is the seconds until the next try, when tries are throttled."""

    def __init__(self, outcome: str, message: str, wait: int = 0) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.wait = wait


class Password:
    def __init__(self, store: Store, audit: Audit, clock: Clock) -> None:
        self._store = store
        self._audit = audit
        self._clock = clock

    @property
    def is_set(self) -> bool:
        with self._store.read() as connection:
            return connection.execute(select(toggle_password)).first() is not None

    def set(self, text: str, actor: str) -> bool:
        """False when there is one already, which then stands."""
        from argon2 import PasswordHasher

        if len(text) < SHORTEST_PASSWORD:
            raise PasswordError(
                "weak password", f"Choose a password of {SHORTEST_PASSWORD} characters or more."
            )
        hashed = PasswordHasher().hash(_secret(text))
        with self._store.write() as connection:
            if self.is_set:
                return False
            connection.execute(insert(toggle_password).values(id=1, hash=hashed, failures=0, tried=0))
            self._audit.append("password_set", actor=actor)
        return True

    def check(self, text: str) -> None:
        from argon2 import PasswordHasher
        from argon2.exceptions import InvalidHashError, VerificationError

        try:
            PasswordHasher().verify(self._count_try(), _secret(text))
        except (VerificationError, InvalidHashError):
            raise PasswordError("wrong password", "The password is wrong.") from None
        with self._store.write() as connection:
            connection.execute(update(toggle_password).values(failures=0))

    def _count_try(self) -> str:
        """The stored hash. A try counts as a failure until it succeeds, so parallel guesses gain nothing."""
        with self._store.write() as connection:
            row, now = connection.execute(select(toggle_password)).one(), self._clock()
            excess = row.failures - _FREE_TRIES
            wait = math.ceil(row.tried + min(_FIRST_WAIT * 2**excess, _LONGEST_WAIT) - now)
            if excess < 0 or wait <= 0:
                connection.execute(update(toggle_password).values(failures=row.failures + 1, tried=now))
                return str(row.hash)
        raise PasswordError("throttled", f"There were too many wrong passwords. Try again in {wait} s.", wait)


def _secret(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).encode(errors="surrogatepass")
