"""One user's nodes and edges in the store. Every change is logged in the transaction that makes it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Executable, bindparam, delete, insert, select, update

from memagen.core.errors import UsageError
from memagen.core.seams import Clock
from memagen.memory.nodes import KINDS, Change, Draft, Edge, EdgeKind, Node, digest, fold, storable
from memagen.memory.text_index import TextIndex
from memagen.store.database import Store
from memagen.store.tables.memory import changes, cursors, edges, nodes, tombstones, vectors

Item = TypeVar("Item")

_COLUMNS = [nodes.c[each.name] for each in fields(Node)]
_GIVEN: Any = bindparam("given", expanding=True)
_OWN = select(*_COLUMNS).where(nodes.c.owner == bindparam("owner"))
_BY_ID = _OWN.where(nodes.c.id.in_(_GIVEN))
_IDS = select(nodes.c.key, nodes.c.id).where(nodes.c.key.in_(_GIVEN))
_FORGOTTEN = select(tombstones.c.key).where(tombstones.c.key.in_(_GIVEN))


def batches(items: Iterable[Item], size: int = 2000) -> Iterator[list[Item]]:
    """A statement takes only so many parameters."""
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


class Graph:
    def __init__(self, store: Store, owner: str, clock: Clock) -> None:
        self.store = store
        self.owner = owner
        self.clock = clock
        self.text = TextIndex(store, owner)

    def key(self, *parts: object) -> str:
        """Keys come from content, so that adding the same thing twice, or on two devices, adds it once."""
        return digest(self.owner, *parts)

    def entity(self, name: str, time: float, session: str | None = None) -> Node:
        return Node(self.key("entity", fold(name)), "entity", name, time, session=session)

    def add(self, drafts: Iterable[Draft]) -> list[Node]:
        """Stores and returns those that are neither known nor forgotten. Links to nothing are dropped."""
        now = self.clock()
        fresh = {node.key: (node, links) for node, links in reversed(list(drafts))}
        with self.store.write() as connection:
            for key in (*self.ids(fresh), *self.forgotten(fresh)):
                fresh.pop(key, None)
            if not fresh:
                return []
            rows: list[dict[str, Any]] = [
                vars(node) | {"text": storable(node.text), "learned": node.learned or now}
                for node, _ in reversed(fresh.values())
            ]
            for row in rows:
                del row["id"]
            connection.execute(insert(nodes), [row | {"owner": self.owner} for row in rows])
            ids = self.ids({*fresh, *(link.key for _, links in fresh.values() for link in links)})
            added = [Node(**row, id=ids[row["key"]]) for row in rows]
            self.text.add(node for node in added if KINDS[node.kind].searched)
            self.log("node_added", ((node.session, node.kind, node.id, None) for node in added))
            self._insert_edges(
                (node.session, link.kind, node.id, ids[link.key])
                for node in added
                for link in dict.fromkeys(fresh[node.key][1])
                if link.key in ids
            )
        return added

    def update(self, node: Node, by: str | None = None, **values: Any) -> Node:
        """`by` is the session that causes it."""
        changed = replace(node, **values)
        with self.store.write() as connection:
            connection.execute(update(nodes).where(nodes.c.id == node.id), values)
            if KINDS[node.kind].searched and values.keys() & {"text", "speaker", "data"}:
                self.text.remove([node])
                self.text.add([changed])
            gone = values.get("ended") is not None or values.get("status") in {"revoked", "retired"}
            self.log("node_revoked" if gone else "node_updated", [(by, node.kind, node.id, None)])
        return changed

    def revise(self, node: Node, by: str | None = None, **values: Any) -> Node:
        """An update that someone decided on. In a merge, the latest revision wins."""
        return self.update(node, by, revised=max(self.clock(), node.revised + 1e-3), **values)

    def link(self, wanted: Collection[Edge], by: str | None = None) -> None:
        with self.store.write():
            new = set(wanted) - set(self.edges_from({edge.source for edge in wanted}))
            self._insert_edges((by, kind, source, target) for source, kind, target in sorted(new))

    def unlink(self, unwanted: Collection[Edge], by: str | None = None) -> None:
        if not unwanted:
            return
        exact = delete(edges).where(*(edges.c[name] == bindparam(name) for name in Edge._fields))
        with self.store.write() as connection:
            connection.execute(exact, [edge._asdict() for edge in unwanted])
            self.log("edge_revoked", ((by, kind, source, target) for source, kind, target in unwanted))

    def remove(self, doomed: Collection[Node], by: str | None = None) -> None:
        ids = [node.id for node in doomed]
        with self.store.write() as connection:
            self.unlink({*self.edges_from(ids), *self.edges_to(ids)}, by)
            self.text.remove(node for node in doomed if KINDS[node.kind].searched)
            for batch in batches(ids):
                connection.execute(delete(vectors).where(vectors.c.node.in_(batch)))
                connection.execute(delete(nodes).where(nodes.c.id.in_(batch)))
            self.log("node_revoked", ((by, node.kind, node.id, None) for node in doomed))

    def get(self, ids: Iterable[int]) -> dict[int, Node]:
        return {row.id: Node(*row) for row in self._rows(_BY_ID, ids)}

    def ids(self, keys: Iterable[str]) -> dict[str, int]:
        return {row.key: row.id for row in self._rows(_IDS, keys)}

    def by_keys(self, keys: Iterable[str]) -> list[Node]:
        return list(self.get(self.ids(keys).values()).values())

    def find(
        self, *conditions: ColumnElement[bool], limit: int | None = None, newest: bool = False
    ) -> list[Node]:
        """In the order in which they were stored, or its reverse."""
        query = _OWN.where(*conditions).order_by(nodes.c.id.desc() if newest else nodes.c.id).limit(limit)
        with self.store.read() as connection:
            return [Node(*row) for row in connection.execute(query, {"owner": self.owner})]

    def one(self, name: str, kind: str | None = None) -> Node:
        """By its key, the start of its key, or the id that a turn was given."""
        name = storable(name)
        found = self.by_keys([name]) or self.find(
            nodes.c.kind == "turn", nodes.c.data["id"].as_string() == name, limit=2
        )
        if not found and len(name) >= 6:
            found = self.find(nodes.c.key.startswith(name, autoescape=True), limit=2)
        if len(found) > 1:
            raise UsageError(f'"{name}" names several memories. Use a whole key, such as {found[0].key}.')
        if not found or kind not in (None, found[0].kind):
            raise UsageError(f'Memory has no {kind or "entry"} "{name}". A memory search shows the ids.')
        return found[0]

    def ids_where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[int]:
        with self.store.read() as connection:
            return list(connection.scalars(select(nodes.c.id).where(*conditions).limit(limit)))

    def forgotten(self, keys: Iterable[str]) -> set[str]:
        return {row.key for row in self._rows(_FORGOTTEN, keys)}

    def edges_from(self, ids: Iterable[int], *kinds: EdgeKind) -> list[Edge]:
        return [Edge(*row) for row in self._rows(_edges_by("source", kinds, None), ids)]

    def edges_to(self, ids: Iterable[int], *kinds: EdgeKind, limit: int | None = None) -> list[Edge]:
        return [Edge(*row) for row in self._rows(_edges_by("target", kinds, limit), ids)]

    def changes(
        self, after: int = 0, *, session: str | None = None, limit: int | None = None
    ) -> list[Change]:
        query = select(changes).where(changes.c.seq > after).order_by(changes.c.seq).limit(limit)
        if session:
            query = query.where(changes.c.session == session)
        with self.store.read() as connection:
            return [Change(*row) for row in connection.execute(query)]

    def log(self, change: str, lines: Iterable[tuple[str | None, str, int, int | None]]) -> None:
        """Each line is a session, a kind, a node and perhaps an edge's target."""
        now = self.clock()
        rows = [
            {"time": now, "session": session, "change": change, "kind": kind, "node": node, "target": target}
            for session, kind, node, target in lines
        ]
        if rows:
            with self.store.write() as connection:
                connection.execute(insert(changes), rows)

    def cursor(self, name: str) -> int:
        with self.store.read() as connection:
            return connection.scalar(select(cursors.c.position).where(cursors.c.name == name)) or 0

    def move_cursor(self, name: str, position: int) -> None:
        row = {"name": name, "position": position}
        with self.store.write() as connection:
            if not connection.execute(update(cursors).where(cursors.c.name == name), row).rowcount:
                connection.execute(insert(cursors), row)

    def _insert_edges(self, lines: Iterable[tuple[str | None, str, int, int]]) -> None:
        if listed := list(lines):
            with self.store.write() as connection:
                rows = [{"source": source, "kind": kind, "target": to} for _, kind, source, to in listed]
                connection.execute(insert(edges), rows)
                self.log("edge_added", listed)

    def _rows(self, query: Executable, given: Iterable[Any]) -> list[Any]:
        with self.store.read() as connection:
            return [
                row
                for batch in batches(given)
                for row in connection.execute(query, {"given": batch, "owner": self.owner}).all()
            ]


@lru_cache(maxsize=64)
def _edges_by(end: str, kinds: tuple[EdgeKind, ...], limit: int | None) -> Executable:
    """One recall asks dozens of times, and building a statement costs more than running it."""
    query = select(edges).where(edges.c[end].in_(_GIVEN)).limit(limit)
    return query.where(edges.c.kind.in_(kinds)) if kinds else query
