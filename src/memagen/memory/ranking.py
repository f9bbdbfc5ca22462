"""Ranks nodes for a question: words and meaning find candidates, and the graph around them adds to that."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memagen.memory.dates import period_in
from memagen.memory.graph import Graph, batches
from memagen.memory.nodes import HIDDEN, KINDS, STATED, Edge, Node
from memagen.memory.text_index import SPEAKER, terms_of
from memagen.store.tables.memory import nodes

if TYPE_CHECKING:
    from memagen.memory.vector_index import Comparison

WEIGHTS: Mapping[str, float] = {
    "words": 2.5,
    "meaning": 0.6,
    "neighbours": 1.5,
    "reply": 1.5,
    "conversation": 1.5,
    "speaker": 2.2,
    "date": 3.3,
    "answer": 1.5,
    "substance": 1.0,
    "graph": 2.5,
}
"""A score is the sum of these signals, each times its weight. `_Signals` says what each one is."""

_DAY = 86_400
_POOL = 60
_CONSIDERED = 5000
_MOST_TERMS = 32
_UNRELATED = 0.2
"""A cosine below this makes nothing a candidate."""
_HUB = 50
"""An entity with more facts than this, as the user has, says little about any of them."""

_TIME_WORDS = frozenset(
    """yesterday today tonight tomorrow ago last next recently since weekend week weeks month months year
    years monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
_OWN_WORDS = frozenset({"i", "my", "me", "we", "our"})
_OTHERS_WORDS = frozenset({"you", "your"})


@dataclass(frozen=True)
class Query:
    """With no `workspace`, all of them are searched. `wanted` narrows the search further."""

    text: str
    limit: int = 10
    as_of: float | None = None
    workspace: str | None = None
    wanted: Callable[[Node], bool] = lambda node: True
    weights: Mapping[str, float] = field(default_factory=lambda: WEIGHTS)


@dataclass(frozen=True)
class Ranked:
    node: Node
    score: float
    cosine: float


def rank(graph: Graph, query: Query, meaning: "Comparison | None") -> list[Ranked]:
    signals = _Signals(graph, query, meaning)
    scores = dict.fromkeys(signals.pool, 0.0)
    for name, weight in query.weights.items():
        for node, value in getattr(signals, name)().items():
            scores[node] += weight * value
    best = sorted(scores, key=lambda node: (scores[node], signals.pool[node].time), reverse=True)
    return [Ranked(signals.pool[n], scores[n], signals.cosines.get(n, 0.0)) for n in best[: query.limit]]


class _Signals:
    """Gathers a pool of candidates. Each public method is a signal, and gives its value for them."""

    def __init__(self, graph: Graph, query: Query, meaning: "Comparison | None") -> None:
        self._graph, self._query, self._meaning = graph, query, meaning
        self._moment = graph.clock() if query.as_of is None else query.as_of
        self._period = period_in(query.text, self._moment) if "date" in query.weights else None
        self._size = max(_POOL, 2 * query.limit)
        self.pool: dict[int, Node] = {}
        self.cosines: dict[int, float] = {}
        self._matches: dict[int, dict[str, float]] = {}
        self._before: dict[int, int] = {}
        self._after: dict[int, int] = {}

        terms = list(dict.fromkeys(terms_of(query.text)))[: 2 * _MOST_TERMS]
        counts = graph.text.counts([*terms, *(SPEAKER + term for term in terms)])
        self._names = {term for term in terms if SPEAKER + term in counts}
        rarities = graph.text.rarities(counts)
        for name in self._names:  # People are named in greetings far more than in what concerns them.
            rarities |= {term: rarities[term] / 5 for term in (name, SPEAKER + name) if term in rarities}
        self._rarities = dict(sorted(rarities.items(), key=lambda item: -item[1])[:_MOST_TERMS])

        self._admit(graph.text.best(counts, self._rarities, _CONSIDERED), self._size)
        if meaning:
            self._admit(meaning.nearest(), self._size, floor=_UNRELATED)
        if self._period:
            during = nodes.c.time.between(self._period[0], self._period[1] + 3 * _DAY)
            self._admit(graph.ids_where(during, limit=_CONSIDERED), 2 * self._size)
        self._relevance = self._measure()
        self._admit_neighbours(sorted(self.pool, key=lambda node: -self._relevance[node])[: self._size // 2])
        self._spread = self._spread_over_facts() if "graph" in query.weights else {}
        self._relevance = self._measure()

    def words(self) -> dict[int, float]:
        """BM25, as a share of the best."""
        return _shares({node: sum(terms.values()) for node, terms in self._matches.items()})

    def meaning(self) -> dict[int, float]:
        """The cosine, in standard deviations above the usual one."""
        meaning = self._meaning
        return {n: (c - meaning.usual) / meaning.spread for n, c in self.cosines.items()} if meaning else {}

    def neighbours(self) -> dict[int, float]:
        """BM25 of a turn together with the two on each side: a topic is seldom named twice."""
        scores = {}
        for node in self.pool:
            before, after = self._before.get(node, 0), self._after.get(node, 0)
            best: dict[str, float] = {}
            for near in (node, before, after, self._before.get(before, 0), self._after.get(after, 0)):
                for term, score in self._matches.get(near, {}).items():
                    best[term] = max(score, best.get(term, 0))
            scores[node] = sum(best.values())
        return _shares(scores)

    def reply(self) -> dict[int, float]:
        """The relevance of the question that a turn answers."""
        return {
            node: self._relevance[before]
            for node, before in self._before.items()
            if node in self.pool and before in self.pool and "?" in self.pool[before].text
        }

    def conversation(self) -> dict[int, float]:
        """The best relevance in the same conversation on the same day."""
        sittings = {n: (node.thread or node.key, node.time // _DAY) for n, node in self.pool.items()}
        best: dict[tuple[str, float], float] = defaultdict(float)
        for node, sitting in sittings.items():
            best[sitting] = max(best[sitting], self._relevance[node])
        return {node: best[sitting] for node, sitting in sittings.items()}

    def speaker(self) -> dict[int, float]:
        """It was said by someone whom the question names, or is no turn and names them."""
        return {
            n: any((SPEAKER if node.speaker else "") + name in self._matches[n] for name in self._names)
            for n, node in self.pool.items()
        }

    def date(self) -> dict[int, float]:
        """It falls in the period that the question names. People also tell of things a few days later."""
        if not self._period:
            return {}
        start, end = self._period
        return {
            n: 1 if _overlaps(node, start, end) else 0.3 * (end <= node.time < end + 7 * _DAY)
            for n, node in self.pool.items()
        }

    def answer(self) -> dict[int, float]:
        """It holds the kind of thing that is asked for: a time for "when", a name for "where" or "who"."""
        for question, holds in (("when|how long", _holds_time), ("where|which|who", _holds_name)):
            if re.match(rf"(?i)\W*(?:{question})\b", self._query.text):
                return {n: holds(node.text) for n, node in self.pool.items()}
        return {}

    def substance(self) -> dict[int, float]:
        """It tells something of the speaker, at some length, and does more than ask."""
        return {n: _substance(node.text) if node.kind == "turn" else 1 for n, node in self.pool.items()}

    def graph(self) -> dict[int, float]:
        """What spreads to a fact from relevant ones, over the entities that they share."""
        return self._spread

    def _admit(self, ranked: Iterable[int], most: int, floor: float | None = None) -> None:
        """Takes the first that this query may see, reading no more of the others than it must."""
        for batch in batches(ranked, most):
            if floor is not None and self._meaning:
                cosines = self._meaning.cosines(batch)
                batch = [node for node in batch if cosines[node] >= floor]
            new = self._graph.get(node for node in batch if node not in self.pool)
            self.pool |= {n: node for n, node in new.items() if self._visible(node)}
            most -= sum(node in self.pool for node in batch)
            if most <= 0 or not batch:
                return

    def _visible(self, node: Node) -> bool:
        query = self._query
        if node.status in HIDDEN or not KINDS[node.kind].searched or not query.wanted(node):
            return False
        if query.workspace is not None and node.workspace not in ("", query.workspace):
            return False
        if query.as_of is not None:
            return node.held_at(query.as_of)
        if node.kind not in STATED:
            return True
        past = self._period and self._period[1] <= self._moment and _overlaps(node, *self._period)
        return node.held_at(self._moment) or bool(past)

    def _measure(self) -> dict[int, float]:
        """Relevance by a node's own words and meaning, from 0 to 1."""
        new = [node for node in self.pool if node not in self._matches]
        for batch in batches(new):
            self._matches |= self._graph.text.matches(self._rarities, batch)
        self.cosines |= self._meaning.cosines(new) if self._meaning else {}
        meaning = self.meaning()
        return _shares({n: max(share + meaning.get(n, 0) / 7, 0) for n, share in self.words().items()})

    def _admit_neighbours(self, seeds: list[int]) -> None:
        reached = frontier = {node for node in seeds if self.pool[node].kind == "turn"}
        for _ in range(2):
            edges = [*self._graph.edges_from(frontier, "follows"), *self._graph.edges_to(frontier, "follows")]
            for later, _kind, earlier in edges:
                self._before[later], self._after[earlier] = earlier, later
            frontier = {*self._before, *self._after} - reached
            reached = reached | frontier
        if "neighbours" in self._query.weights:
            self._admit(reached, len(reached) + 1)

    def _spread_over_facts(self) -> dict[int, float]:
        facts = sorted(
            (n for n in self.pool if self.pool[n].kind in STATED), key=lambda n: -self._relevance[n]
        )
        heat = {node: self._relevance[node] for node in facts[:3]}
        spread = dict(heat)
        met = {node: set(self._matches[node]) for node in heat}
        for _ in range(2 if heat else 0):
            outward = sorted(self._graph.edges_from(heat, "refers_to"), key=lambda edge: heat[edge.source])
            sources = {  # The hottest source of each comes last, and stays.
                edge.source: source
                for source, _kind, entity in outward
                for edge in _unless_hub(self._graph.edges_to([entity], "about", limit=_HUB + 1))
            }
            self._admit(sources, len(sources) + 1)
            own, reached = self._measure(), {}
            for node in sources.keys() & self.pool.keys():
                source = sources[node]
                reached[node] = heat[source] * min(0.5 + 2 * own[node], 1.2)
                # A hop counts for most when it meets a word of the question that the way to it did not.
                completes = not self._matches[node].keys() <= met[source]
                spread[node] = max(2 * heat[source] if completes else reached[node], spread.get(node, 0))
                met[node] = met[source] | self._matches[node].keys()
            heat = dict(sorted(reached.items(), key=lambda item: -item[1])[:3])
        return spread


def _unless_hub(edges: list[Edge]) -> list[Edge]:
    return [] if len(edges) > _HUB else edges


def _shares(scores: Mapping[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=0) or 1
    return {node: score / best for node, score in scores.items()}


def _overlaps(node: Node, start: float, end: float) -> bool:
    if node.kind in STATED:
        return node.time < end and (node.ended is None or node.ended > start)
    return start <= node.time < end


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text[:600].lower())


def _holds_time(text: str) -> bool:
    return not _TIME_WORDS.isdisjoint(_tokens(text)) or bool(re.search(r"\b20\d\d\b", text))


def _holds_name(text: str) -> bool:
    return bool(re.search(r"[a-z] [\"“]?[A-Z][a-z]", text))


def _substance(text: str) -> float:
    tokens = _tokens(text)
    own = sum(map(_OWN_WORDS.__contains__, tokens)) > sum(map(_OTHERS_WORDS.__contains__, tokens))
    dated = not _TIME_WORDS.isdisjoint(tokens)
    return 0.3 * math.log1p(len(tokens) / 8) + 0.3 * own + 0.5 * dated - 0.5 * text.endswith("?")
