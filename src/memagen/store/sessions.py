"""The event log: sessions as append-only lists of typed events."""

import json
import secrets
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from pydantic import TypeAdapter
from sqlalchemy import Row, Select, delete, func, insert, select, update

from memagen.core.errors import UsageError
from memagen.core.events import CallFinished, Logged, Redacted
from memagen.core.seams import Clock
from memagen.store.database import Store, StoreError
from memagen.store.prepared import Prepared
from memagen.store.tables.sessions import events, sessions

SessionKind: TypeAlias = Literal["conversation", "subagent", "direct", "gateway", "background"]

_TYPES: dict[str, type[Logged]] = {kind.__name__: kind for kind in get_args(Logged)}
_APPEND = Prepared(insert(events), ("session", "time", "type", "ref", "tool", "data"))
_TOMBSTONE = {"type": Redacted.__name__, "ref": None, "tool": None, "data": "{}"}


@dataclass(frozen=True)
class SessionInfo:
    id: str
    kind: SessionKind
    title: str
    workspace: str
    created: float
    updated: float


@dataclass(frozen=True)
class Entry:
    """An event with its place in the log."""

    id: int
    session: str
    time: float
    event: Logged


def new_session_id() -> str:
    return secrets.token_hex(6)


class EventLog:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def begin(self, session: str, kind: SessionKind, workspace: Path, title: str) -> None:
        """A session whose messages were all erased, or that was killed before its first, begins again."""
        row = {"id": session, "kind": kind, "title": _storable(title), "workspace": _storable(workspace)}
        with self._store.write() as connection:
            if not connection.scalar(select(sessions.c.id).where(sessions.c.id == session)):
                connection.execute(insert(sessions), row | {"created": self._clock()})

    def append(self, session: str, event: Logged) -> None:
        row = {
            "session": session,
            "time": self._clock(),
            "type": type(event).__name__,
            "ref": event.ref if isinstance(event, CallFinished) else None,
            "tool": event.tool if isinstance(event, CallFinished) and event.status == "ok" else None,
            "data": json.dumps(event, default=vars, separators=(",", ":")),
        }
        with self._store.write() as connection:
            _APPEND.run(connection, row)

    def entries(self, session: str, after: int = 0) -> list[Entry]:
        return self._entries(select(events).where(events.c.session == session, events.c.id > after))

    def since(self, cursor: int, limit: int, types: Collection[type[Logged]] = ()) -> list[Entry]:
        """The next events of all sessions, for a reader that keeps a cursor on `Entry.id`."""
        query = select(events).where(events.c.id > cursor).limit(limit)
        if types:
            query = query.where(events.c.type.in_([kind.__name__ for kind in types]))
        return self._entries(query)

    def some(self, ids: Collection[int]) -> list[Entry]:
        return self._entries(select(events).where(events.c.id.in_(ids)))

    def result(self, ref: str) -> CallFinished | None:
        found = [entry.event for entry in self._entries(select(events).where(events.c.ref == ref))]
        return next((event for event in found if isinstance(event, CallFinished)), None)

    def messages(self, latest: int) -> list[str]:
        """The person's latest messages in any conversation, the oldest first."""
        conversations = select(sessions.c.id).where(sessions.c.kind == "conversation")
        query = select(events.c.data).where(events.c.type == "UserSaid", events.c.session.in_(conversations))
        with self._store.read() as connection:
            rows = connection.scalars(query.order_by(events.c.id.desc()).limit(latest)).all()
        return [json.loads(data)["text"] for data in reversed(rows)]

    def tool_use(self, latest: int) -> Counter[str]:
        """How often each tool succeeded, among the latest events of all sessions."""
        with self._store.read() as connection:
            tools = connection.scalars(select(events.c.tool).order_by(events.c.id.desc()).limit(latest))
            return Counter(filter(None, tools))

    def sessions(
        self, kind: SessionKind | None = "conversation", workspace: Path | None = None
    ) -> list[SessionInfo]:
        """Most recently updated first."""
        conditions = [sessions.c.kind == kind] if kind else []
        if workspace:
            conditions.append(sessions.c.workspace == _storable(workspace))
        return self._sessions(*conditions)

    def find(self, start: str) -> SessionInfo:
        """The one session whose id begins like this."""
        found = self._sessions(sessions.c.id.startswith(_storable(start), autoescape=True)) if start else []
        if len(found) != 1:
            problem = "Several sessions begin with" if found else "There is no session"
            raise UsageError(f'{problem} "{start}". `memagen sessions list` shows their ids.')
        return found[0]

    def redact(self, ids: Iterable[int]) -> None:
        """Leaves a tombstone in place of each event. A title repeats the first message, so it goes too."""
        with self._store.write() as connection:
            for event in ids:
                session = connection.scalar(select(events.c.session).where(events.c.id == event))
                first = select(func.min(events.c.id)).where(
                    events.c.session == session, events.c.type == "UserSaid"
                )
                if connection.scalar(first) == event:
                    connection.execute(update(sessions).where(sessions.c.id == session).values(title=""))
                connection.execute(update(events).where(events.c.id == event).values(_TOMBSTONE))

    def delete(self, session: str) -> None:
        with self._store.write() as connection:
            connection.execute(update(events).where(events.c.session == session).values(_TOMBSTONE))
            connection.execute(delete(sessions).where(sessions.c.id == session))

    def _sessions(self, *conditions: Any) -> list[SessionInfo]:
        latest = select(events.c.time).where(events.c.session == sessions.c.id).order_by(events.c.id.desc())
        updated = func.coalesce(latest.limit(1).scalar_subquery(), sessions.c.created).label("updated")
        query = select(sessions, updated).where(*conditions).order_by(updated.desc())
        with self._store.read() as connection:
            return [SessionInfo(*row) for row in connection.execute(query)]

    def _entries(self, query: Select[Any]) -> list[Entry]:
        with self._store.read() as connection:
            return [_entry(row) for row in connection.execute(query.order_by(events.c.id))]


def _entry(row: Row[Any]) -> Entry:
    try:
        return Entry(row.id, row.session, row.time, _reader(row.type).validate_python(json.loads(row.data)))
    except (KeyError, ValueError) as error:
        raise StoreError(
            f"Event {row.id} of session {row.session} is damaged, or a newer Memagen wrote it. "
            "Restore a copy of the database, upgrade, or begin a new session."
        ) from error


def _storable(text: str | Path) -> str:
    """Bytes that are not UTF-8 reach Python as lone surrogates, which no database takes."""
    return str(text).encode(errors="backslashreplace").decode()


@cache
def _reader(name: str) -> TypeAdapter[Logged]:
    return TypeAdapter(_TYPES[name])
