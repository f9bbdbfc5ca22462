"""Erases memories with all that was made from them, and the events that said or repeated them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, select

from memagen.core.events import CallFinished, Compacted, Noted, UserSaid
from memagen.memory.facts import Facts
from memagen.memory.graph import Graph, batches
from memagen.memory.nodes import STATED, Node, fold
from memagen.memory.statements import clauses
from memagen.search.words import words
from memagen.store.database import Store, StoreError
from memagen.store.sessions import Entry, EventLog
from memagen.store.tables.memory import nodes, tombstones
from memagen.store.tables.sessions import events

_LABELS = (
    "id", "call_id", "ref", "parent", "model", "status", "ending", "origin", "effect", "usage", "outside",
    "base64",
)  # fmt: skip


@dataclass(frozen=True)
class Erased:
    memories: int
    events: int


@dataclass(frozen=True)
class _Traces:
    """`phrases` give a memory away wherever they stand, and `values` in a session that knew it."""

    phrases: set[str]
    values: set[str]
    terms: set[str]

    def in_text(self, text: str) -> bool:
        return _holds(text, self.phrases | self.values)


def forget(graph: Graph, targets: Collection[Node], phrases: Iterable[str] = ()) -> Erased:
    log = EventLog(graph.store, graph.clock)
    with graph.store.write():
        doomed = {node.id: node for node in targets}
        rivals: list[Node] = []  # The message that corrects a value often names it once more.
        for fact in (node for node in targets if node.kind in STATED):
            slot, value = Facts(graph).rivals(fact), fold(fact.data["value"])
            doomed |= {each.id: each for each in slot if fold(each.data["value"]) == value}
            rivals += slot
        doomed = _with_derived(graph, doomed)
        traces = _traces(doomed.values(), phrases)
        told = {node.event for node in doomed.values() if node.event}
        redacted = told | _repeating_events(graph, log, [*doomed.values(), *rivals], told, traces)

        stated = [node.id for node in doomed.values() if node.kind in STATED]
        holders = graph.get(edge.target for edge in graph.edges_from(stated, "derives_from"))
        for batch in batches(redacted):
            holders |= {node.id: node for node in graph.find(nodes.c.event.in_(batch))}
        holders |= {node.id: node for node in _repeating_nodes(graph, doomed.values(), traces)}
        holders |= graph.get(edge.source for edge in graph.edges_to(holders, "derives_from"))
        for node in holders.values():
            if node.kind not in STATED or node.id in doomed or traces.in_text(node.text):
                doomed[node.id] = node
            else:  # It came in the same message, and is no part of what is forgotten.
                graph.unlink(graph.edges_from([node.id], "derives_from"))
                graph.revise(node, event=None)
        log.redact(redacted)
        return Erased(erase(graph, doomed.values()), len(redacted))


def containing(graph: Graph, text: str) -> list[Node]:
    phrase = _plain(text)
    if not phrase.strip():
        return []
    # SQLite lowers only ASCII, so only such a word can narrow the search.
    word = max(re.findall("[a-z0-9]+", phrase), key=len, default="")
    found = graph.find(func.lower(nodes.c.text).contains(word), nodes.c.kind != "entity")
    return [node for node in found if node.domain != "presence" and _holds(node.text, [phrase])]


def forget_exactly(graph: Graph, targets: Collection[Node]) -> int:
    """Erases what another device has forgotten. That one chose the nodes, so only the events are sought."""
    if not targets:
        return 0
    log = EventLog(graph.store, graph.clock)
    with graph.store.write():
        told = {node.event for node in targets if node.event}
        log.redact(told | _repeating_events(graph, log, targets, told, _traces(targets, ())))
        return erase(graph, targets)


def forget_session(graph: Graph, session: str) -> None:
    """Grants and their uses stay, as the audit chain that they mirror does."""
    learned = graph.find(nodes.c.session == session, nodes.c.kind != "entity")
    erase(graph, (node for node in learned if node.domain != "presence"))


def erase(graph: Graph, targets: Iterable[Node]) -> int:
    """Removes nodes and what derives from them, and leaves a tombstone for each."""
    with graph.store.write():
        doomed = _with_derived(graph, {node.id: node for node in targets})
        entities = {edge.target for edge in graph.edges_from(doomed, "about", "refers_to")}
        rivals = [
            each for node in doomed.values() if node.kind in STATED for each in Facts(graph).rivals(node)
        ]
        graph.remove(doomed.values())
        bury(graph, [node.key for node in doomed.values()])
        graph.store.after_commit(lambda: _scrub(graph.store))
        Facts(graph).settle([*doomed.values(), *rivals])
        graph.remove(
            graph.get(entity for entity in entities if not graph.edges_to([entity], limit=1)).values()
        )
    return len(doomed)


def bury(graph: Graph, keys: Collection[str]) -> None:
    with graph.store.write() as connection:
        if new := set(keys) - graph.forgotten(keys):
            connection.execute(insert(tombstones), [{"key": key} for key in new])


def _scrub(store: Store) -> None:
    """SQLite zeroes what is deleted, but its write-ahead log keeps the older pages until it is emptied."""
    if store.path:
        with store.read() as connection:
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                raise StoreError(
                    f"It is forgotten, but {store.name}-wal may hold the text until the process that is "
                    "reading the database ends. End that process."
                )


def _with_derived(graph: Graph, found: dict[int, Node]) -> dict[int, Node]:
    frontier = set(found)
    while frontier := {edge.source for edge in graph.edges_to(frontier, "derives_from")} - set(found):
        found = found | graph.get(frontier)
    return found


def _traces(doomed: Iterable[Node], phrases: Iterable[str]) -> _Traces:
    traces = _Traces({_plain(phrase) for phrase in phrases} - {"  "}, set(), set())
    for node in doomed:
        telling = node.data["value"] if node.kind in STATED else node.text
        # Two words such as "thank you" are said in many places, and give nothing away.
        if node.kind not in {"call", "task"} and _is_long(node.text):
            traces.phrases.add(_plain(node.text))
        told = [clause.text for clause in clauses(node.text) if _is_long(clause.text)]
        codes = re.findall(r"(?=[\w-]*\d)\w[\w-]{3,}", telling)
        traces.values.update({_plain(part) for part in (telling, *told, *codes)} - {"  "})
        traces.terms.update(words(telling) if node.kind != "task" else ())
    return traces


def _repeating_nodes(graph: Graph, doomed: Collection[Node], traces: _Traces) -> Iterator[Node]:
    """A merged or imported node has no event here through which it would be found."""
    for phrase in traces.phrases:
        yield from (node for node in containing(graph, phrase) if node.kind not in STATED)
    for session in {node.session for node in doomed if node.session}:
        said = graph.find(nodes.c.session == session, nodes.c.kind.in_(["turn", "summary", "task"]))
        yield from (node for node in said if traces.in_text(node.text))


def _repeating_events(
    graph: Graph, log: EventLog, knowing: Collection[Node], told: set[int], traces: _Traces
) -> set[int]:
    sources = {node.session for node in knowing if node.session}
    sessions = set(sources)
    with graph.store.read() as connection:
        for phrase in traces.phrases | traces.values:
            word = json.dumps(max(phrase.split(), key=lambda word: (word.isascii(), len(word))))[1:-1]
            query = select(events.c.session).where(func.lower(events.c.data).contains(word, autoescape=True))
            sessions.update(connection.scalars(query.distinct()))
    return {
        entry.id
        for session in sessions
        for entry in _repeating(log.entries(session), session in sources, told, traces)
    }


def _repeating(entries: list[Entry], is_source: bool, told: set[int], traces: _Traces) -> Iterator[Entry]:
    """A model words things its own way, so its answer to a memory goes if it shares any telling term."""
    knows, answering, asked = is_source, False, set[str]()
    for entry in entries:
        event, text = entry.event, " ".join(_strings(entry.event))
        match event:
            case UserSaid():
                answering, asked = False, set() if entry.id in told else set(words(text))
                repeats = is_source and traces.in_text(text)
            case Noted():
                repeats = traces.in_text(text)
            case CallFinished():
                repeats = (knows or event.tool.startswith("memory_")) and traces.in_text(text)
            case _:
                reworded = (answering or isinstance(event, Compacted)) and (traces.terms - asked) & set(
                    words(text)
                )
                repeats = knows and (bool(reworded) or traces.in_text(text))
        if repeats or entry.id in told or _holds(text, traces.phrases):
            knows = answering = True
            yield entry


def _strings(value: Any) -> Iterator[str]:
    """What was said in an event, without the names and ids that Memagen gave it."""
    if isinstance(value, str):
        yield value.replace("\\n", " ")
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif hasattr(value, "__dict__"):
        yield from _strings([item for name, item in vars(value).items() if name not in _LABELS])
    elif isinstance(value, int):
        yield str(value)


def _is_long(text: str) -> bool:
    return len(_plain(text).split()) > 2 or len(_plain(text).encode()) > 20


def _plain(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.lower())) + " "


def _holds(text: str, phrases: Iterable[str]) -> bool:
    """Whole words, except in other scripts than ASCII, of which some have no spaces."""
    plain = _plain(text)
    return any((phrase if phrase.isascii() else phrase.strip()) in plain for phrase in phrases)
