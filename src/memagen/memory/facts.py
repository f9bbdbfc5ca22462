"""Facts in time. Each statement is kept, and when each one held is worked out from all of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from sqlalchemy import ColumnElement, exists, or_, select

from memagen.core.errors import UsageError
from memagen.memory.graph import Graph
from memagen.memory.nodes import STATED, USER, Draft, Edge, Link, Node, Origin, fold, fold_relation, storable
from memagen.store.tables.memory import edges, nodes

ALIAS = "is also called"

Mode: TypeAlias = Literal["replaces", "adds", "ends"]


@dataclass(frozen=True)
class Statement:
    """`text` is how it reads as a sentence, when the three parts in a row would not do."""

    subject: str
    relation: str
    value: str
    mode: Mode = "replaces"
    kind: str = "fact"
    text: str = ""


class Facts:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def state(
        self, statement: Statement, time: float, origin: Origin, sources: Iterable[str] = (), **data: object
    ) -> str:
        """Stores a statement, derived from the nodes with these keys, and returns its own key."""
        subject, relation, value = parts = [
            " ".join(storable(part).split())
            for part in (statement.subject, statement.relation, statement.value)
        ]
        if not all(parts):
            raise UsageError(
                'A fact needs a subject, a relation and a value, as in "Ada" "lives in" "Porto".'
            )
        mode = statement.mode
        said = (fold(subject), fold_relation(relation), fold(value), mode, time)
        node = Node(
            self._graph.key("fact", *said, origin.workspace, origin.outside),
            statement.kind,
            statement.text or f"{subject} {'no longer ' * (mode == 'ends')}{relation} {value}",
            time,
            data={"subject": subject, "relation": relation, "value": value, "mode": mode, **data},
            **vars(origin),
        )
        with self._graph.store.write():
            added = self._graph.add(self.drafts(node, [Link("derives_from", key) for key in sources]))
            if relation == ALIAS:
                self.settle(added)
            elif added:
                self._settle(self._affected_by(node), origin.session)
            elif beaten := self._graph.find(nodes.c.key == node.key, nodes.c.ended == time):
                # Of two values for one moment the last told holds, and this one has been told again.
                self.settle([self._graph.revise(beaten[0], origin.session, learned=self._graph.clock())])
        return node.key

    def placed(self, origin: Origin, subject: str, relation: str) -> Origin:
        shared = fold(subject) == USER or any(not fact.workspace for fact in self._about(subject, relation))
        return replace(origin, workspace="") if shared else origin

    def drafts(self, fact: Node, links: list[Link]) -> list[Draft]:
        """A fact in its slot, with the entities that it joins."""
        subject, value = (
            self._graph.entity(fact.data[part], fact.time, fact.session) for part in ("subject", "value")
        )
        own = [Link("about", subject.key), Link("refers_to", value.key)]
        if fact.data["relation"] == ALIAS and not fact.outside:
            own += [Link("same_as", subject.key), Link("same_as", value.key)]
        slot = self._slot(fact.data["subject"], fact.data["relation"])
        return [(subject, []), (value, []), (replace(fact, slot=slot), [*own, *links])]

    def settle(self, changed: Iterable[Node]) -> None:
        """Works out again when each fact held, in the slots where these came or went."""
        slots = set()
        for fact in (node for node in changed if node.kind in STATED):
            subject, relation = fact.data["subject"], fact.data["relation"]
            slots.add((subject, relation, fact.session))
            if relation == ALIAS:  # Two histories have become one, or one has become two.
                for name in (subject, fact.data["value"]):
                    slots |= {(name, each.data["relation"], fact.session) for each in self._about(name)}
        for subject, relation, session in slots:
            self._settle(self._about(subject, relation), session)

    def history(self, subject: str, relation: str | None = None, known_at: float | None = None) -> list[Node]:
        """Every value, oldest first, as memory saw it at `known_at`."""
        slots: dict[str, list[Node]] = {}
        for fact in self._about(subject, relation):
            if known_at is None or fact.learned <= known_at:
                slots.setdefault(fold_relation(fact.data["relation"]), []).append(fact)
        settled = [fact for slot in slots.values() for fact in _timeline(slot)[0]]
        return sorted((fact for fact in settled if not fact.status), key=_order)

    def rivals(self, fact: Node) -> list[Node]:
        """All statements in this one's slot, with itself and its repeats."""
        return self._about(fact.data["subject"], fact.data["relation"])

    def entities(self, name: str) -> dict[int, Node]:
        """The entity of this name, and those that are the same under another."""
        graph = self._graph
        found = set(graph.ids([graph.entity(name, 0).key]).values())
        frontier = found
        while frontier:
            aliases = [edge.source for edge in graph.edges_to(frontier, "same_as")]
            frontier = {edge.target for edge in graph.edges_from(aliases, "same_as")} - found
            found = found | frontier
        return graph.get(found)

    def _slot(self, subject: str, relation: str) -> str:
        return self._graph.key("slot", fold(subject), fold_relation(relation))

    def _about(self, subject: str, relation: str | None = None) -> list[Node]:
        if relation is None:
            about = self._graph.edges_to(self.entities(subject), "about")
            return list(self._graph.get(edge.source for edge in about).values())
        return self._graph.find(self._in_slot(subject, relation))

    def _in_slot(self, subject: str, relation: str) -> ColumnElement[bool]:
        return nodes.c.slot.in_([self._slot(each.text, relation) for each in self.entities(subject).values()])

    def _affected_by(self, new: Node) -> list[Node]:
        """The latest statement can touch only what still holds, so a long history is not read again."""
        graph, slot = self._graph, self._in_slot(new.data["subject"], new.data["relation"])
        if len(graph.ids_where(slot, nodes.c.time >= new.time, limit=2)) > 1:
            return graph.find(slot)
        holding = [slot, nodes.c.ended.is_(None), or_(nodes.c.status != "retired", nodes.c.key == new.key)]
        if new.data["mode"] != "replaces":
            value = select(nodes.c.id).where(nodes.c.key == graph.entity(new.data["value"], 0).key)
            same = (edges.c.target == value.correlate(None).scalar_subquery(), edges.c.kind == "refers_to")
            holding.append(exists().where(edges.c.source == nodes.c.id, *same))
        return graph.find(*holding)

    def _settle(self, stored: list[Node], session: str | None) -> None:
        settled, endings = _timeline(stored)
        before = {fact.id: fact for fact in stored}
        for fact in settled:
            if (fact.ended, fact.status) != (before[fact.id].ended, before[fact.id].status):
                self._graph.update(fact, session, ended=fact.ended, status=fact.status)
        linked = {edge for edge in self._graph.edges_from(before, "ends") if edge.target in before}
        self._graph.unlink(linked - endings, session)
        self._graph.link(endings - linked, session)


def _order(fact: Node) -> tuple[float, float, str]:
    return fact.time, fact.learned, fact.key


def _timeline(statements: list[Node]) -> tuple[list[Node], set[Edge]]:
    """The statements of one slot with their ends, and which ended which. The order of arrival is no matter.

    One that says again what already holds is a repeat. It is kept, because a late arrival may come between.
    """
    settled: dict[int, Node] = {}
    endings = set()
    holding: dict[str, list[Node]] = {}
    for later in sorted(statements, key=_order):
        mode, value, repeats = later.data["mode"], fold(later.data["value"]), False
        met = holding if mode == "replaces" else {value: holding.get(value, [])}
        for held, earlier in [(held, each) for held, some in met.items() for each in some]:
            same = held == value
            if same and mode != "ends" and not earlier.status and _reaches(earlier, later):
                repeats = True
            elif mode == ("ends" if same else "replaces") and _reaches(later, earlier):
                holding[held].remove(earlier)
                if not holding[held]:
                    del holding[held]
                settled[earlier.id] = replace(earlier, ended=later.time)
                if not earlier.status:
                    endings.add(Edge(later.id, "ends", earlier.id))
        status = "retired" if mode == "ends" else "repeat" if repeats else ""
        settled[later.id] = replace(later, ended=None, status=status)
        if mode != "ends":
            holding.setdefault(value, []).append(settled[later.id])
    return list(settled.values()), endings


def _reaches(one: Node, other: Node) -> bool:
    """A workspace's fact has no say elsewhere, and outside content has none over what the person said."""
    return one.workspace in ("", other.workspace) and (other.outside or not one.outside)
