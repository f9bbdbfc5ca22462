"""Turns what a session has gained, in the event log and in memory, into lines."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from memagen.core.events import CallFinished, Logged, ModelSaid, Noted, TurnEnded, UserSaid
from memagen.core.seams import Clock, Masker, Warn
from memagen.memory.agent import AgentMemory
from memagen.memory.graph import Graph
from memagen.memory.nodes import Change, Node, digest, storable
from memagen.memory.vector_index import VectorIndex, stored_vectors
from memagen.search.embedding import Embedder, EmbeddingError
from memagen.store.sessions import EventLog, SessionInfo
from memagen.timeline.lines import (
    EdgeChanged,
    EmbeddingComputed,
    Line,
    NodeAdded,
    NodeRevoked,
    NodeUpdated,
    ScenarioEnd,
    ScenarioStart,
    Thought,
    ToolCall,
)
from memagen.timeline.space import Space

_LABEL, _ARGUMENT, _THOUGHT = 160, 200, 1000
_PATIENCE_SECONDS = 10


class Parts(Protocol):
    clock: Clock
    warn: Warn

    @property
    def log(self) -> EventLog: ...
    @property
    def memory(self) -> AgentMemory | None: ...
    @property
    def embedder(self) -> Embedder | None: ...
    @property
    def scrubber(self) -> Masker: ...


class Follower:
    """Memory is written after the fact, so each change is dated back to what caused it."""

    def __init__(self, parts: Parts, session: str, start: float) -> None:
        self._parts = parts
        self._session = session
        self._start = start
        self._entry = self._change = self._step = 0
        self._ending = ""
        self._latest = self._cause = 0.0
        self._born: dict[str, float] = {}
        self._changed: dict[tuple[int, str, int | None], float] = {}
        self._space = Space()

    def opening(self, title: str, note: str = "") -> ScenarioStart:
        return ScenarioStart(self._session, self._cut(" ".join(title.split()), 80), note)

    def closing(self) -> ScenarioEnd:
        return ScenarioEnd(self._ending, t=self._latest)

    def catch_up(self, *, patiently: bool = False) -> None:
        """Brings memory and its vectors up to date. Only with patience does it wait for the embedder."""
        memory, embedder = self._parts.memory, self._parts.embedder
        if not (memory and embedder):
            return
        memory.catch_up()
        if patiently:
            loading = threading.Thread(target=lambda: embedder.ready(wait=True), daemon=True)
            loading.start()
            loading.join(_PATIENCE_SECONDS)
        if embedder.ready(wait=False):
            with suppress(EmbeddingError):  # The embedder has warned.
                VectorIndex(memory.graph, embedder).embed_new(_PATIENCE_SECONDS if patiently else 0.05)

    def news(self) -> list[Line]:
        lines: list[Line] = []
        for entry in self._parts.log.entries(self._session, self._entry):
            self._entry = entry.id
            lines += (replace(line, t=self.since_start(entry.time)) for line in self._of_event(entry.event))
        memory = self._parts.memory
        if memory and (changes := memory.graph.changes(self._change, session=self._session)):
            self._change = changes[-1].seq
            lines += self._of_changes(memory.graph, changes)
        lines.sort(key=lambda line: line.t)
        self._latest = max(self._latest, lines[-1].t if lines else 0)
        return lines

    def since_start(self, time: float) -> float:
        return round(max(time - self._start, 0), 3)

    def _of_event(self, event: Logged) -> Iterator[Line]:
        said = {}
        match event:
            case UserSaid():
                said, self._ending = {"user": event.text}, ""
            case Noted(topic="memory"):
                said = {"recall": event.text}
            case ModelSaid():
                said = {"reasoning": event.reasoning, "reply": event.text}
                self._step += 1
            case CallFinished():
                arguments = {storable(name): self._argument(each) for name, each in event.arguments.items()}
                yield ToolCall(self._cut(event.tool, _LABEL), arguments, event.status, self._step)
            case TurnEnded():
                self._ending = event.ending
        yield from (Thought(role, self._cut(text, _THOUGHT)) for role, text in said.items() if text.strip())

    def _of_changes(self, graph: Graph, changes: Sequence[Change]) -> Iterator[Line]:
        nodes = graph.get({id for change in changes for id in (change.node, change.target) if id})
        embedded = []
        for change in changes:
            ends = [nodes.get(id) for id in (change.node, change.target) if id]
            if not all(ends):
                # What was forgotten stays out of the file, unless it is there already.
                if change.change == "node_revoked" and _name(change.node) in self._born:
                    yield NodeRevoked(_name(change.node), t=self.since_start(change.time))
            elif change.change == "embedding_computed":
                embedded.append(change.node)
            else:
                yield from self._of_change(change, list(filter(None, ends)))
        vectors = {_name(id): row for id, row in sorted(stored_vectors(graph, embedded).items())}
        for line in self._space.add({id: row for id, row in vectors.items() if id in self._born}):
            yield replace(line, t=self._born[line.id if isinstance(line, EmbeddingComputed) else line.source])

    def _of_change(self, change: Change, ends: Sequence[Node]) -> Iterator[Line]:
        node, names = ends[0], [_name(each.id) for each in ends]
        is_new = change.change == "node_added"
        if is_new:
            # A fact may be dated to when it became true, long before it was told.
            told = node.time if self._start <= node.time <= change.time else change.time
            self._cause = self.since_start(told)
        known = [self._born[name] for name in names if name in self._born]
        t = max(known) if change.change == "edge_added" and names[0] in self._born else self._cause
        # Dating back must not reorder the changes to one node or edge.
        subject = change.node, change.kind, change.target
        t = self._changed[subject] = max([t, self._changed.get(subject, 0), *known])
        for name, end in zip(names, ends, strict=True):
            if name not in self._born:
                self._born[name] = t
                yield NodeAdded(name, end.kind, end.layer, self._cut(end.text, _LABEL), not is_new, t=t)
        match change.change:
            case "node_updated":
                yield NodeUpdated(names[0], self._cut(node.full_text, _LABEL), node.ended is not None, t=t)
            case "node_revoked":
                yield NodeRevoked(names[0], t=t)
            case "edge_added" | "edge_revoked" as type:
                yield EdgeChanged(type, names[0], names[1], change.kind, t=t)

    def _argument(self, value: object) -> str:
        """A long one ends with a digest, so that a diff still tells two of them apart."""
        text = self._parts.scrubber.mask(value if isinstance(value, str) else json.dumps(value))
        return storable(text if len(text) <= _ARGUMENT else f"{text[:_ARGUMENT]}… #{digest(text)[:6]}")

    def _cut(self, text: str, longest: int) -> str:
        text = storable(self._parts.scrubber.mask(text)).strip()
        return text if len(text) <= longest else text[: longest - 1] + "…"


def past(parts: Parts, session: SessionInfo, *, patiently: bool = True) -> list[Line]:
    """A whole session, as it stands now."""
    follower = Follower(parts, session.id, session.created)
    follower.catch_up(patiently=patiently)
    return [follower.opening(session.title), *follower.news(), follower.closing()]


def _name(node: int) -> str:
    return f"n{node}"
