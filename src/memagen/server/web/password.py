"""The person's one password, which also loosens toggles. Wrong tries at either count against both."""

import math
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from sqlalchemy import insert, select, update

from memagen.core.errors import RefusedError, UsageError
from memagen.runtime import Runtime
from memagen.safety.toggles.ceremony import SHORTEST_PASSWORD
from memagen.store.tables.toggles import toggle_password

_FREE_TRIES = 3
_FIRST_WAIT = 30
_LONGEST_WAIT = 3600


class ThrottledError(RefusedError):
    def __init__(self, wait: int) -> None:
        super().__init__(f"There were too many wrong passwords. Try again in {wait} s.")
        self.wait = wait


class Password:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @property
    def is_set(self) -> bool:
        with self._runtime.store.read() as connection:
            return connection.execute(select(toggle_password)).first() is not None

    def set(self, text: str, actor: str) -> None:
        if len(text) < SHORTEST_PASSWORD:
            raise UsageError(f"Choose a password of {SHORTEST_PASSWORD} characters or more.")
        hashed = PasswordHasher().hash(_secret(text))
        with self._runtime.store.write() as connection:
            if self.is_set:
                raise UsageError("A password is set already, and it cannot be replaced from here.")
            connection.execute(insert(toggle_password).values(id=1, hash=hashed, failures=0, tried=0))
            self._runtime.audit.append("password_set", actor=actor)

    def matches(self, text: str) -> bool:
        """A try counts as a failure until it succeeds, so parallel guesses gain nothing."""
        now = self._runtime.clock()
        with self._runtime.store.write() as connection:
            row = connection.execute(select(toggle_password)).one()
            pause = min(_FIRST_WAIT * 2 ** (row.failures - _FREE_TRIES), _LONGEST_WAIT)
            if row.failures >= _FREE_TRIES and now < row.tried + pause:
                raise ThrottledError(math.ceil(row.tried + pause - now))
            connection.execute(update(toggle_password).values(failures=row.failures + 1, tried=now))
        try:
            PasswordHasher().verify(row.hash, _secret(text))
        except (VerificationError, InvalidHashError):
            return False
        with self._runtime.store.write() as connection:
            connection.execute(update(toggle_password).values(failures=0))
        return True


def _secret(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).encode(errors="surrogatepass")
