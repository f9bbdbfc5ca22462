"""`Memory`: the graph as a program uses it."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlalchemy import or_

from memagen.core.errors import UsageError
from memagen.core.seams import Clock
from memagen.memory import walks
from memagen.memory.cognition import Cognition
from memagen.memory.dates import Moment, seconds
from memagen.memory.facts import ALIAS, Facts, Mode, Statement
from memagen.memory.graph import Graph, batches
from memagen.memory.nodes import HIDDEN, KINDS, STATED, Draft, Link, Node, Origin, storable
from memagen.memory.ranking import WEIGHTS, Query, rank
from memagen.memory.statements import clauses
from memagen.memory.text_index import terms_of
from memagen.memory.walks import Limits
from memagen.search.embedding import Embedder, EmbeddingError
from memagen.store.database import Store
from memagen.store.tables.memory import nodes

if TYPE_CHECKING:
    from memagen.memory.erasure import Erased
    from memagen.memory.vector_index import Comparison, VectorIndex

_SHARED = Origin()
_LIMITS = Limits()
_KNOWN = (*STATED, "note", "belief", "goal", "insight")


@dataclass(frozen=True)
class Turn:
    """Its `id` is unique within its conversation."""

    id: str
    conversation: str
    speaker: str
    text: str
    time: Moment


@dataclass(frozen=True)
class Fact:
    """`valid_to` is None while it holds. The times have a zone unless `at` was a naive `datetime`."""

    subject: str
    relation: str
    value: str
    valid_from: datetime
    valid_to: datetime | None
    id: str = field(default="", compare=False)
    learned: datetime | None = field(default=None, compare=False)
    outside: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Hit:
    """`outdated` marks an ended fact, and a turn that stated one."""

    id: str
    kind: str
    text: str
    score: float
    node: Node = field(repr=False, compare=False)
    outdated: bool = False


class Memory:
    """Safe to use from several threads, and beside other processes that share the database."""

    embedding_seconds = math.inf
    """How long a search spends on embedding what is new."""

    def __init__(
        self,
        store: Store,
        *,
        embedder: Embedder | None = None,
        user: str = "me",
        clock: Clock = time.time,
        mask: Callable[[str], str] = str,
    ) -> None:
        self.graph = Graph(store, user, clock)
        self.cognition = Cognition(self.graph, mask)
        self.mask = mask
        self._embedder = embedder
        self._facts = Facts(self.graph)

    @classmethod
    def open(cls, location: Path | str, *, user: str = "me") -> "Memory":
        """Opens or creates a SQLite file, or a database at a `postgresql://` URL."""
        from memagen.search.embedders import default_embedder

        store = Store.open(str(location) if "://" in str(location) else Path(location).expanduser())
        return Memory(store, embedder=default_embedder(), user=user)

    def close(self) -> None:
        self.graph.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add_turns(self, turns: Iterable[Turn], *, origin: Origin = _SHARED) -> int:
        """Each follows the one added before it in its conversation. Returns how many were new."""
        graph, added = self.graph, 0
        latest: dict[str, str] = {}
        for batch in batches(turns):
            drafts: list[Draft] = []
            with graph.store.write():
                for turn in batch:
                    thread = storable(str(turn.conversation))
                    if thread not in latest:
                        last = graph.find(nodes.c.thread == thread, limit=1, newest=True)
                        latest[thread] = last[0].key if last else ""
                    node = Node(
                        graph.key("turn", thread, turn.id),
                        "turn",
                        self.mask(turn.text),
                        self._seconds(turn.time),
                        speaker=storable(turn.speaker),
                        thread=thread,
                        data={"id": turn.id},
                        **vars(origin),
                    )
                    drafts.append((node, [Link("follows", latest[thread])]))
                    latest[thread] = node.key
                added += len(graph.add(drafts))
        return added

    def note(self, text: str, *, at: Moment | None = None, origin: Origin = _SHARED) -> str:
        """Keeps free text, and returns its id."""
        if not text.strip():
            raise UsageError("A note needs some text.")
        text, moment = self.mask(text.strip()), self._seconds(at)
        key = self.graph.key("note", text, moment, origin.workspace, origin.outside)
        self.graph.add([(Node(key, "note", text, moment, **vars(origin)), [])])
        return key

    def tell(self, text: str, *, at: Moment | None = None, origin: Origin = _SHARED) -> list[str]:
        """Keeps a text as facts if rules can read all of it, and else as a note. Returns the ids."""
        told = clauses(self.mask(text))
        stated = [(clause.statement, clause) for clause in told if clause.statement]
        whole = len(terms_of(text)) - sum(len(terms_of(clause.text)) for _, clause in stated) <= 2
        if origin.outside or not stated or len(stated) < len(told) or not whole:
            return [self.note(text, at=at, origin=origin)]
        moment = self._seconds(at)
        return [
            self._facts.state(
                each, moment, self.placed(origin, each.subject, each.relation), cues=clause.cues
            )
            for each, clause in stated
        ]

    def placed(self, origin: Origin, subject: str, relation: str = "") -> Origin:
        """Where a new fact belongs: with all workspaces if it is personal, or if the one before it does."""
        return self._facts.placed(origin, subject, relation)

    def remember(
        self,
        subject: str,
        relation: str,
        value: str,
        *,
        at: Moment | None = None,
        replaces: bool = True,
        origin: Origin = _SHARED,
    ) -> str:
        """Ends the value before it, unless `replaces` is false. Returns the fact's id."""
        return self._state((subject, relation, value), "replaces" if replaces else "adds", at, origin)

    def end(
        self, subject: str, relation: str, value: str, *, at: Moment | None = None, origin: Origin = _SHARED
    ) -> str:
        """Ends a value that nothing replaces."""
        return self._state((subject, relation, value), "ends", at, origin)

    def alias(self, name: str, other: str) -> str:
        """Makes two names one entity, with one history. Forgetting the returned id parts them again."""
        return self.remember(name, ALIAS, other, replaces=False)

    def facts(
        self,
        subject: str,
        relation: str | None = None,
        *,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
    ) -> list[Fact]:
        """What held at `as_of`, by default now, going by what had been learned by `known_at`."""
        moment, known = self._seconds(as_of), None if known_at is None else self._seconds(known_at)
        history = self._facts.history(subject, relation, known)
        return [_fact(node) for node in history if node.held_at(moment) and node.data["relation"] != ALIAS]

    def history(
        self, subject: str, relation: str | None = None, *, workspace: str | None = None
    ) -> list[Fact]:
        """Every value that it has had, oldest first."""
        history = self._facts.history(subject, relation)
        return [_fact(node) for node in history if workspace is None or node.workspace in ("", workspace)]

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        as_of: Moment | None = None,
        workspace: str | None = None,
        kinds: Collection[str] = (),
        weights: Mapping[str, float] = WEIGHTS,
    ) -> list[Hit]:
        """Best first. An ended fact is found only as of a date, or when the query names its period."""
        if limit <= 0 or not query.strip():
            return []
        moment = None if as_of is None else self._seconds(as_of)
        meaning = self._compare(query, self.embedding_seconds) if "meaning" in weights else None
        asked = Query(query, limit, moment, workspace, lambda node: not kinds or node.kind in kinds, weights)
        ranked = rank(self.graph, asked, meaning)
        derived = self.graph.edges_to((hit.node.id for hit in ranked), "derives_from")
        known = self.graph.get(edge.source for edge in derived) | {hit.node.id: hit.node for hit in ranked}
        now = self._seconds(as_of)
        outdated = {
            n
            for n, node in known.items()
            if node.kind in STATED and node.ended is not None and node.ended <= now
        }
        outdated |= {edge.target for edge in derived if edge.source in outdated}
        return [
            Hit(n.name, n.kind, n.text, hit.score, n, n.id in outdated) for hit in ranked if (n := hit.node)
        ]

    def known(
        self, kinds: Collection[str] = (), limit: int = 50, *, workspace: str | None = None
    ) -> list[Node]:
        """The latest that still stand. By default what is known, as against what was merely said or done."""
        if unknown := set(kinds) - KINDS.keys():
            raise UsageError(f'Memory has no kind "{min(unknown)}". Choose from: {", ".join(KINDS)}.')
        standing = or_(nodes.c.ended.is_(None), nodes.c.ended > self.graph.clock())
        wanted = [nodes.c.kind.in_(kinds or _KNOWN), nodes.c.status.not_in(HIDDEN), standing]
        wanted += [] if workspace is None else [nodes.c.workspace.in_(["", workspace])]
        return self.graph.find(*wanted, limit=limit, newest=True)

    def similar_goals(self, text: str, limit: int = 5, *, workspace: str | None = None) -> list[Hit]:
        """Past goals and tasks like this one. Each node's `status` says how it ended."""
        hits = self.search(text, 4 * limit, workspace=workspace, kinds=("goal", "task"))
        return [hit for hit in hits if hit.node.status != "open"][:limit]

    def walk(self, start: str, limits: Limits = _LIMITS, *, as_of: Moment | None = None) -> list[walks.Step]:
        """What is near an entity or an id, nearest first."""
        return list(walks.walk(self.graph, self._named(start), limits, self._seconds(as_of)))

    def path(
        self, start: str, end: str, limits: Limits = _LIMITS, *, as_of: Moment | None = None
    ) -> list[Node]:
        return walks.path(self.graph, self._named(start), self._named(end), limits, self._seconds(as_of))

    def motifs(self, limits: Limits = _LIMITS) -> list[walks.Motif]:
        return walks.motifs(self.graph, limits)

    def containing(self, text: str) -> list[Node]:
        """Every memory that holds these words, whatever its status."""
        from memagen.memory import erasure

        return erasure.containing(self.graph, text)

    def forget(self, *ids: str, phrases: Iterable[str] = ()) -> "Erased":
        """Erases these for good, with what derives from them and the events that said or repeated them."""
        from memagen.memory import erasure

        return erasure.forget(self.graph, [self.graph.one(name) for name in ids], phrases)

    @cached_property
    def _vectors(self) -> "VectorIndex | None":
        """None when there is no embedder to be had. Touching it waits for the embedder to load."""
        if self._embedder is None or not self._embedder.ready(wait=True):
            return None
        from memagen.memory.vector_index import VectorIndex

        return VectorIndex(self.graph, self._embedder)

    def _compare(self, text: str, embedding_seconds: float) -> "Comparison | None":
        if not self.graph.ids_where(limit=1) or self._vectors is None:
            return None
        try:
            self._vectors.embed_new(embedding_seconds)
            return self._vectors.compare(text)
        except EmbeddingError:
            return None  # The embedder has warned, and words still find things.

    def _named(self, name: str) -> list[Node]:
        return list(self._facts.entities(name).values()) or [self.graph.one(name)]

    def _state(self, parts: tuple[str, str, str], mode: Mode, at: Moment | None, origin: Origin) -> str:
        subject, relation, value = (self.mask(str(part)) for part in parts)
        naive = isinstance(at, datetime) and at.tzinfo is None
        return self._facts.state(
            Statement(subject, relation, value, mode), self._seconds(at), origin, naive=naive
        )

    def _seconds(self, moment: Moment | None) -> float:
        now = self.graph.clock()
        return now if moment is None else seconds(moment, now)


def _fact(node: Node) -> Fact:
    data = node.data
    zone = None if data.get("naive") else UTC
    start, learned = (datetime.fromtimestamp(moment, zone) for moment in (node.time, node.learned))
    end = None if node.ended is None else datetime.fromtimestamp(node.ended, zone)
    return Fact(data["subject"], data["relation"], data["value"], start, end, node.key, learned, node.outside)
