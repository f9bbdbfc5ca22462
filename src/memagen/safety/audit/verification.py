"""Signs a row, and walks the rows to find where the chain was edited, reordered or cut."""

import hmac
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memagen.safety.audit.head import Link
from memagen.safety.audit.records import Record

MOST_FAULTS = 1000


@dataclass(frozen=True)
class Fault:
    """`id` stays the same for as long as the damage does, so that the person can accept it."""

    seq: int
    message: str
    id: str


@dataclass(frozen=True)
class Verdict:
    rows: int
    faults: tuple[Fault, ...] = ()
    accepted: tuple[Fault, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.faults


def sign(key: bytes, previous: str, columns: Sequence[Any]) -> str:
    try:
        text = json.dumps([previous, *columns])
    except TypeError:  # SQLite lets an edit put bytes in any column.
        text = ascii([previous, *columns])
    return hmac.digest(key, text.encode(), "sha256").hex()


class Inspection:
    """One pass over the rows, which keeps only the last link and a bounded list of faults."""

    def __init__(self, key: bytes, start: Link, head: Link | None) -> None:
        self._key = key
        self._last = start
        self._head = head
        self._rows = 0
        self._faults: list[Fault] = []
        self._accepted: set[str] = set()

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            for fault in self._check(record):
                if len(self._faults) < MOST_FAULTS:
                    self._faults.append(fault)
            self._last = Link(record.seq, record.mac)
            self._rows += 1

    def verdict(self, *known: Fault) -> Verdict:
        faults = [*self._faults, *known]
        if self._head and self._head.seq > self._last.seq:
            faults.append(_missing(self._last.seq + 1, self._head.seq, "the tail was cut"))
        accepted = tuple(fault for fault in self._faults if fault.id in self._accepted)
        if len(self._faults) == MOST_FAULTS:
            accepted = ()  # More damage may lie unlisted behind these.
        return Verdict(self._rows, tuple(fault for fault in faults if fault not in accepted), accepted)

    def _check(self, record: Record) -> Iterator[Fault]:
        seq, mac = record.seq, sign(self._key, self._last.mac, record[:-1])
        if seq > self._last.seq + 1:
            # The link before this row is gone, so the row itself cannot be checked, only pinned as it is.
            yield _missing(self._last.seq + 1, seq - 1, "deleted", sign(self._key, "fault", record))
        elif mac != record.mac:
            pinned = sign(self._key, "fault", record)[:16]
            yield Fault(seq, f"Row {seq} was edited, or moved from its place.", f"edited {seq} {pinned}")
        elif self._head and self._head.seq == seq and self._head.mac != mac:
            yield Fault(seq, f"Row {seq} is not the row that the head file recorded.", f"replaced {seq}")
        elif record.kind == "head_lost":
            message = (
                f"The head file was missing or forged at row {seq}, so rows may have been cut before it."
            )
            yield Fault(seq, message, f"head lost {seq}")
        elif record.kind == "accept":
            self._accepted.update(record.details["faults"])


def _missing(first: int, last: int, cause: str, pinned: str = "") -> Fault:
    rows = f"Row {first} is" if first == last else f"Rows {first} to {last} are"
    place = f"after row {first - 1}" if first > 1 else "at the start"
    message = f"{rows} missing {place}: {cause}."
    return Fault(first, message, f"missing {first} {last} {pinned[:16]}")
