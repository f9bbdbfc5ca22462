"""The approvals inbox, where a call waits when nobody is there to ask."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import delete, insert, or_, select, update

from memagen.core.approval import ApprovalRequest
from memagen.core.errors import UsageError
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.store.database import Store
from memagen.store.tables.grants import approvals

Status: TypeAlias = Literal["pending", "approved", "denied"]

ANSWER_LASTS = 7 * 86_400


@dataclass(frozen=True)
class Waiting:
    id: str
    request: ApprovalRequest
    created: float
    status: Status
    note: str


class Inbox:
    def __init__(self, store: Store, audit: Audit, clock: Clock) -> None:
        self._store = store
        self._audit = audit
        self._clock = clock

    def post(self, call_hash: str, request: ApprovalRequest) -> str:
        """The id of the call's request. The same call, tried again, keeps the one that it has."""
        with self._store.write() as connection:
            for waiting in self._load(approvals.c.call_hash == call_hash, approvals.c.status == "pending"):
                return waiting.id
            key = secrets.token_hex(5)
            row = {"id": key, "call_hash": call_hash, "request": json.dumps(vars(request)), "note": ""}
            connection.execute(insert(approvals), row | {"created": self._clock(), "status": "pending"})
        return key

    def get(self, key: str) -> Waiting:
        for waiting in self._load(approvals.c.id == key):
            return waiting
        raise UsageError(f'There is no request "{key}". `memagen approvals list` shows their ids.')

    def all(self, *, answered: bool = False) -> list[Waiting]:
        """Oldest first."""
        return self._load() if answered else self._load(approvals.c.status == "pending")

    def answer(self, key: str, *, approve: bool, note: str = "", actor: str = "owner") -> Waiting:
        """An approval that no call has taken yet can still be turned into a denial."""
        status = "approved" if approve else "denied"
        with self._store.write() as connection:
            waiting = self.get(key)
            if waiting.status == status:
                return waiting
            now = self._clock()
            open_ = approvals.c.status == "pending"
            change = update(approvals).where(
                approvals.c.id == key, open_ if approve else or_(open_, approvals.c.lapses > now)
            )
            values = {"status": status, "note": note, "lapses": now + ANSWER_LASTS}
            if not connection.execute(change, values).rowcount:
                raise UsageError(
                    f"Request {key} was already {waiting.status}. A new try makes a new request."
                )
            request = waiting.request
            self._audit.append(
                "approval",
                actor=actor,
                session=request.session,
                tool=request.tool,
                target=", ".join(request.targets),
                decision="allowed" if approve else "denied",
                details={"request": key},
            )
            return self.get(key)

    def take(self, call_hash: str) -> Waiting | None:
        """Uses up the answer to this very call, if there is one."""
        with self._store.write() as connection:
            for waiting in self._load(approvals.c.call_hash == call_hash, approvals.c.lapses > self._clock()):
                connection.execute(update(approvals).where(approvals.c.id == waiting.id), {"lapses": 0})
                return waiting
        return None

    def withdraw(self, key: str) -> None:
        """Drops a request that nothing waits for any more, unless it has been answered."""
        with self._store.write() as connection:
            connection.execute(
                delete(approvals).where(approvals.c.id == key, approvals.c.status == "pending")
            )

    def _load(self, *conditions: Any) -> list[Waiting]:
        with self._store.read() as connection:
            rows = connection.execute(select(approvals).where(*conditions).order_by(approvals.c.created))
            return [Waiting(row.id, _request(row.request), row.created, row.status, row.note) for row in rows]


def _request(stored: str) -> ApprovalRequest:
    values = json.loads(stored)
    return ApprovalRequest(**values | {key: tuple(values[key]) for key in ("targets", "reasons")})
