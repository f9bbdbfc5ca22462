"""Appends to the audit chain, and lists, verifies and prunes it."""

import hmac
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, delete, func, insert, select

from memagen.core.errors import MemagenError, UsageError
from memagen.core.seams import Clock
from memagen.safety.audit.head import START, Head, Link
from memagen.safety.audit.records import Record, Walk, with_outcomes
from memagen.safety.audit.verification import Fault, Inspection, Verdict, sign
from memagen.store.database import Store
from memagen.store.prepared import Prepared
from memagen.store.tables.audit import audit

if TYPE_CHECKING:
    from memagen.safety.keys import Keys

DAY = 86_400
FEWEST_DAYS_KEPT = 30
_LONGEST_TEXT = 2000
_BATCH = 2000
_COLUMNS = tuple(audit.c.keys())
_APPEND = Prepared(insert(audit), _COLUMNS)
_LAST = Prepared(select(audit.c.seq, audit.c.mac).order_by(audit.c.seq.desc()).limit(1))


class Audit:
    def __init__(self, store: Store, keys: "Keys", home: Path, clock: Clock) -> None:
        self._store = store
        self._keys = keys
        self._head = Head(home, store)
        self._clock = clock

    def append(
        self,
        kind: str,
        *,
        actor: str,
        session: str = "",
        tool: str = "",
        target: str = "",
        decision: str = "",
        outcome: str = "",
        grant: str = "",
        ref: int = 0,
        details: Mapping[str, Any] | None = None,
    ) -> int:
        """Adds a row within the caller's open transaction, if there is one, and returns its `seq`.

        `ref` is the `seq` of the call that it belongs to. The caller masks the text, and passes no content.
        """
        texts = map(_storable, (kind, actor, session, tool, target, decision, outcome, grant))
        columns = (*texts, int(ref), json.dumps(dict(details), default=str) if details else "{}")
        with self._store.write():
            key = self._keys.for_audit()
            link = self._insert(key, self._last_link(key), columns)
            self._store.after_commit(lambda: self._checkpoint(key, link))
        return link.seq

    def fingerprint(self, text: str) -> str:
        """Tells equal texts from different ones, and nothing else to anyone without the key."""
        message = b"fingerprint " + text.encode(errors="surrogatepass")
        return hmac.digest(self._keys.for_audit(), message, "sha256").hex()[:16]

    def records(
        self,
        *,
        kind: str = "",
        tool: str = "",
        session: str = "",
        decision: str = "",
        target: str = "",
        grant: str = "",
        since: float | None = None,
        until: float | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[Record]:
        """The latest matching rows, oldest first, each call with its outcome.

        `target` matches any part. `*` in `tool` and `target` stands for any text. `before` is a `seq`.
        """
        exact = {"kind": kind, "session": session, "decision": decision, "grant": grant}
        query = with_outcomes().where(*(audit.c[name] == _storable(v) for name, v in exact.items() if v))
        if tool:
            named = audit.c.tool.like(_like(tool), "\\") if "*" in tool else audit.c.tool == _storable(tool)
            query = query.where(named)
        if target:
            query = query.where(audit.c.target.ilike(_like(f"*{target}*"), "\\"))
        if since is not None:
            query = query.where(audit.c.time >= since)
        if until is not None:
            query = query.where(audit.c.time <= until)
        if before is not None:
            query = query.where(audit.c.seq < before)
        if limit is None:
            return sorted(self._fetch(query))
        return self._fetch(query.order_by(audit.c.seq.desc()).limit(limit))[::-1]

    def since(self, cursor: int, limit: int, kinds: Collection[str] = ()) -> list[Record]:
        """The next rows as they are stored, for a reader that keeps a cursor on `Record.seq`."""
        query = select(audit).where(audit.c.seq > cursor).order_by(audit.c.seq).limit(limit)
        return self._fetch(query.where(audit.c.kind.in_(kinds)) if kinds else query)

    def batches(self) -> Iterator[list[Record]]:
        """The whole chain as it is stored, in constant memory."""
        cursor = -(2**63)
        while batch := self.since(cursor, _BATCH):
            yield batch
            cursor = batch[-1].seq

    def walk(self, grant: str) -> Walk:
        records = self.records(grant=grant) if grant else []
        if not records:
            raise UsageError(f'The audit knows no grant "{grant}". `memagen grants list` shows their ids.')
        # One call can draw on several grants, so its other rows may name another of them.
        calls = select(audit.c.ref).where(audit.c.grant == grant, audit.c.kind == "use", audit.c.ref != 0)
        reads = select(audit).where(audit.c.ref.in_(calls), audit.c.kind == "vault_read")
        related = self._fetch(with_outcomes().where(audit.c.seq.in_(calls))) + self._fetch(reads)
        return Walk.of(grant, sorted({*records, *related}))

    def verify(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Verdict:
        if not self._keys.exist() and not self._tail().seq and not self._head.claims_rows():
            return Verdict(0)
        key = self._keys.for_audit()
        # The head is read first, since it never leads rows that are read after it.
        head, start = self._head.read(key), self._start()
        inspection, total = Inspection(key, start, head), self._tail().seq - start.seq
        for batch in self.batches():
            inspection.take(batch)
            progress(min(batch[-1].seq - start.seq, total), total)
        if self._start() != start:  # Another process pruned meanwhile.
            return self.verify(progress)
        if head is None and self._head_is_owed():
            message = f"The head file {self._head.path} is missing or forged, so the tail may have been cut."
            return inspection.verdict(Fault(self._tail().seq, message, "no head"))
        return inspection.verdict()

    def accept(self, actor: str) -> tuple[Fault, ...]:
        """Records that the person knows of the present damage, so that `verify` fails only for new damage."""
        if self.verify().ok:
            return ()
        # A first row turns a cut tail or a lost head into a fault with a fixed place.
        self.append("accept", actor=actor, details={"faults": []})
        faults = self.verify().faults
        self.append("accept", actor=actor, details={"faults": [fault.id for fault in faults]})
        return faults

    def prune(self, keep_seconds: float, actor: str) -> int:
        """Deletes the oldest rows and returns their number. A signed row records where the rest begin."""
        if keep_seconds < FEWEST_DAYS_KEPT * DAY:
            raise UsageError(f"The audit keeps at least {FEWEST_DAYS_KEPT} days. Ask for that or more.")
        if faults := self.verify().faults:
            raise MemagenError(
                f"Pruning could hide damage, so nothing was deleted. {faults[0].message} "
                "Run `memagen audit verify`."
            )
        recent = select(func.min(audit.c.seq)).where(audit.c.time >= self._clock() - keep_seconds)
        with self._store.write() as connection:
            old = audit.c.seq < (connection.scalar(recent) or self._tail().seq + 1)
            last = self._fetch(select(audit).where(old).order_by(audit.c.seq.desc()).limit(1))
            if not last:
                return 0
            self.append("prune", actor=actor, details={"through": last[0].seq, "mac": last[0].mac})
            return connection.execute(delete(audit).where(old)).rowcount

    def _last_link(self, key: bytes) -> Link:
        """What the next row follows. Damage at the tail is built into the chain, and never written over."""
        tail, head = self._tail(), self._head.read(key)
        if head is not None:
            return head if head.seq >= tail.seq else tail
        if not self._head_is_owed():
            return tail
        return self._insert(key, tail, ("head_lost", "memagen", "", "", "", "", "", "", 0, "{}"))

    def _head_is_owed(self) -> bool:
        """A machine that joins a shared PostgreSQL store has no head yet."""
        return self._store.path is not None or self._head.claims_rows()

    def _insert(self, key: bytes, previous: Link, columns: tuple[Any, ...]) -> Link:
        seq = previous.seq + 1
        row = (seq, float(self._clock()), *columns)
        mac = sign(key, previous.mac, row)
        with self._store.read() as connection:
            _APPEND.run(connection, dict(zip(_COLUMNS, (*row, mac), strict=True)))
        return Link(seq, mac)

    def _checkpoint(self, key: bytes, link: Link) -> None:
        with suppress(OSError):  # The row is committed, and the head may lag.
            self._head.advance(key, link)

    def _tail(self) -> Link:
        with self._store.read() as connection:
            return Link(*next(iter(_LAST.run(connection)), START))

    def _start(self) -> Link:
        """The link before the oldest row. The row that states it is verified with all the others."""
        latest = select(audit).where(audit.c.kind == "prune").order_by(audit.c.seq.desc()).limit(1)
        match [record.details for record in self._fetch(latest)]:
            case [{"through": int(seq), "mac": str(mac)}]:
                return Link(seq, mac)
        return START

    def _fetch(self, query: Select[Any]) -> list[Record]:
        with self._store.read() as connection:
            # In small parts, the driver's rows are freed before the garbage collector has to walk them.
            return [Record._make(row) for rows in connection.execute(query).partitions(200) for row in rows]


def _storable(text: str) -> str:
    """No database takes a lone surrogate, and PostgreSQL takes no NUL."""
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT - 1] + "…"
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def _like(pattern: str) -> str:
    return _storable(pattern).translate({ord(sign): f"\\{sign}" for sign in "\\%_"} | {ord("*"): "%"})
