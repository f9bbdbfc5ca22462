"""Writes all of memory as JSON Lines, and merges such a file in, with one result in whatever order."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import select

from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.memory import erasure
from memagen.memory.facts import Facts
from memagen.memory.graph import Graph, batches
from memagen.memory.json_lines import Line, checked
from memagen.memory.nodes import KINDS, STATED, Edge, EdgeKind, Link, Node
from memagen.store.tables.memory import nodes, tombstones

FORMAT = "memagen-memory"
VERSION = 1

_WORKED_OUT: tuple[EdgeKind, ...] = ("about", "refers_to", "same_as", "ends")
"""Like entities and the ends of facts, these follow from the facts, so each device makes its own."""
_STATEMENT = dict.fromkeys(("subject", "relation", "value", "mode"), str)
_DATA: dict[str, dict[str, Any]] = {
    "fact": _STATEMENT,
    "preference": _STATEMENT,
    "belief": {"confidence": int | float},
    "call": {"tool": str, "outcome": str},
}
_Seconds = Annotated[float, Field(gt=-6e10, lt=2.5e11)]


class _Record(BaseModel):
    key: str
    kind: str
    text: str
    time: _Seconds
    ended: _Seconds | None
    learned: _Seconds
    revised: _Seconds
    workspace: str
    speaker: str
    thread: str | None
    slot: str | None
    session: str | None
    outside: bool
    status: str
    data: JsonObject
    links: list[tuple[EdgeKind, str]]

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f'there is no kind "{self.kind}"')
        for name, kind in _DATA.get(self.kind, {}).items():
            if not isinstance(self.data.get(name), kind):
                raise ValueError(f'a {self.kind} needs "{name}" in its data')
        return self

    @property
    def decided(self) -> JsonObject:
        """What a person or a device chose, as opposed to what follows from other nodes."""
        return self.model_dump(
            exclude={"key", "links", *(("ended", "status") if self.kind in STATED else ())}
        )

    @property
    def sources(self) -> list[str]:
        return sorted(key for kind, key in self.links if kind == "derives_from")

    def outranks(self, other: "_Record") -> bool:
        """The later revision wins, then the one learned first, and any other tie is broken by content."""
        one, two = (
            (r.revised, -r.learned, json.dumps(r.decided, sort_keys=True), r.sources) for r in (self, other)
        )
        return one > two


@dataclass(frozen=True)
class Merged:
    added: int
    updated: int
    erased: int


def export(graph: Graph) -> Iterator[str]:
    """Sorted by key, so that equal memories give equal bytes."""
    yield json.dumps({"format": FORMAT, "version": VERSION})
    with graph.store.read() as connection:
        own = select(nodes.c.key).where(nodes.c.owner == graph.owner, nodes.c.kind != "entity")
        keys, forgotten = (
            sorted(connection.scalars(own)),
            sorted(connection.scalars(select(tombstones.c.key))),
        )
    for batch in batches(keys):
        for _, record in sorted(_records(graph, graph.by_keys(batch)).items()):
            yield json.dumps(record.model_dump(), sort_keys=True)
    yield from (json.dumps({"forgotten": key}) for key in forgotten)


def merge(graph: Graph, lines: Sequence[Line]) -> Merged:
    """All of it, or on an error nothing."""
    if not lines or lines[0].value.get("format") != FORMAT:
        raise UsageError(
            "That is no export of a memory. Make one with `memagen memory export`, or use `import`."
        )
    if lines[0].value.get("version") != VERSION:
        raise UsageError(f"{lines[0].place}: a newer Memagen wrote this. Upgrade Memagen to merge it.")
    forgotten = {str(line.value["forgotten"]) for line in lines if "forgotten" in line.value}
    records = [checked(_Record, line) for line in lines if not {"format", "forgotten"} & line.value.keys()]
    with graph.store.write():
        forgotten |= graph.forgotten(key for record in records for key in (record.key, *record.sources))
        records = sorted((r for r in records if r.key not in forgotten), key=lambda r: r.time)
        stored = {node.key: node for node in graph.by_keys(record.key for record in records)}
        known = _records(graph, list(stored.values()))
        winners = {r.key: r for r in records if r.key not in known or r.outranks(known[r.key])}
        changed = [
            graph.update(stored[key], **winners[key].decided) for key in winners.keys() & stored.keys()
        ]
        graph.unlink(graph.edges_from((node.id for node in changed), "derives_from"))
        new = [Node(key, **record.decided) for key, record in winners.items() if key not in stored]
        facts = Facts(graph)
        added = graph.add(
            d for node in new for d in (facts.drafts(node, []) if node.kind in STATED else [(node, [])])
        )
        _link(
            graph,
            [
                (r.key, Link(*link))
                for r in records
                for link in r.links
                if link[0] != "derives_from" or r.key in winners
            ],
        )
        facts.settle([*added, *changed])

        orphans = [key for key, record in winners.items() if forgotten.intersection(record.sources)]
        doomed = graph.by_keys([*forgotten, *orphans])
        erased = erasure.forget_exactly(graph, doomed)
        erasure.bury(graph, forgotten)
    return Merged(sum(node.kind != "entity" for node in added), len(changed), erased)


def _link(graph: Graph, links: list[tuple[str, Link]]) -> None:
    ids = graph.ids({key for source, link in links for key in (source, link.key)})
    graph.link(
        [Edge(ids[key], link.kind, ids[link.key]) for key, link in links if {key, link.key} <= ids.keys()]
    )


def _records(graph: Graph, some: list[Node]) -> dict[str, _Record]:
    edges = [edge for edge in graph.edges_from(node.id for node in some) if edge.kind not in _WORKED_OUT]
    targets = graph.get({edge.target for edge in edges})
    links: dict[int, list[tuple[EdgeKind, str]]] = {node.id: [] for node in some}
    for edge in edges:
        links[edge.source].append((edge.kind, targets[edge.target].key))
    return {node.key: _Record(**vars(node), links=sorted(links[node.id])) for node in some}
