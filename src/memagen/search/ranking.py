"""Orders documents for a query by a blend of keywords and meaning.

Scores are in units of cosine. `benchmarks/tool_ranking.py` measures any change to the weights.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memagen.search.bm25 import Bm25, Field
from memagen.search.document import Document
from memagen.search.embedding import Embedder, EmbeddingError

KEYWORD_WEIGHT = 0.018
TOPIC_WEIGHT = 0.6
INTENT_SHARE = 0.4
NEAR_TIE = 0.04
"""The share of its score that a full boost adds to a document."""
SHORTLIST = 50
CLOSE = 0.18
"""Without a keyword, a query must be this close to some document, and closer than it is to nonsense."""
MAX_QUERY_CHARS = 600

Vectors: TypeAlias = NDArray[np.floating[Any]]

# Quotations, numbers, paths and proper names are a call's arguments, and say little about which tool it is.
_ARGUMENTS = r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|(?<!\S)\S*[\d/]\S*|(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*"""
_NONSENSE = ("xqj vkz", "brfgl wrrp", "aaaa bbbb", "lorem ipsum")
_UNRELATED = ("Boil the pasta.", "A tax refund", "Restart the router", "Who won the match?", "violin sonata")


@dataclass(frozen=True)
class _Meaning:
    embedder: Embedder
    documents: Vectors
    topics: Vectors
    topic_rows: Sequence[Sequence[int]]
    nonsense: Vectors
    floor: float
    """The cosine of unrelated texts, which is near 0 for some models and near 0.7 for others."""

    def closeness(self, vectors: Vectors, query: Vectors) -> Vectors:
        # Unlike `@`, einsum wakes no pool of threads.
        cosines: Vectors = np.einsum("ij,j->i", vectors.astype(np.float32, copy=False), query)
        return (cosines - self.floor) / (1 - self.floor)

    def nearest_topic(self, places: NDArray[np.intp], query: Vectors) -> Vectors:
        rows = [self.topic_rows[place] for place in places]
        starts = np.cumsum([0, *map(len, rows[:-1])])
        return np.maximum.reduceat(self.closeness(self.topics[np.concatenate(rows)], query), starts)


class Ranking:
    """Keywords alone decide until `learn` has returned."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._meaning: _Meaning | None = None
        self._keywords = Bm25(
            [
                Field([document.title for document in documents], weight=2, length_penalty=0.3),
                Field([document.description for document in documents], weight=1, length_penalty=0.5),
                Field([document.parameters for document in documents], weight=0.7, length_penalty=0.5),
            ]
        )

    def learn(self, embedder: Embedder, embed: Callable[[Sequence[str]], Vectors]) -> None:
        """`embed` gives the embedder's vectors, perhaps from a cache."""
        vectors = embed([document.whole for document in self._documents]).astype(np.float32)
        vectors += embed([document.headline for document in self._documents])
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        topics: dict[str, int] = {}
        rows = [[topics.setdefault(t, len(topics)) for t in document.topics] for document in self._documents]
        unrelated = embed(_UNRELATED).astype(np.float32)
        floor = float(np.clip((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean(), 0, 0.9))
        self._meaning = _Meaning(embedder, vectors, embed(list(topics)), rows, embed(_NONSENSE), floor)

    def best(self, query: str, limit: int, boosts: Mapping[int, float]) -> list[int]:
        """Places in the list of documents, best first."""
        places, scores = self._scored(query, max(limit, SHORTLIST))
        lifts = np.clip([boosts.get(int(place), 0) for place in places], 0, 1)
        order = np.lexsort((places, -(scores + NEAR_TIE * lifts * np.abs(scores))))
        return [int(place) for place in places[order[:limit]]]

    def _scored(self, query: str, count: int) -> tuple[NDArray[np.intp], Vectors]:
        keywords = KEYWORD_WEIGHT * self._keywords.scores(query)
        if self._meaning:
            with suppress(EmbeddingError):
                return _blended(self._meaning, query[:MAX_QUERY_CHARS], keywords, count)
        places = _top(keywords, keywords > 0, count)
        return places, keywords[places]


def _blended(
    meaning: _Meaning, query: str, keywords: Vectors, count: int
) -> tuple[NDArray[np.intp], Vectors]:
    intent = " ".join(re.sub(_ARGUMENTS, "", query).split())
    vectors = meaning.embedder.embed(list(dict.fromkeys([query, intent or query])))
    closeness = meaning.closeness(
        meaning.documents, (1 - INTENT_SHARE) * vectors[0] + INTENT_SHARE * vectors[-1]
    )
    needed = max(CLOSE, meaning.closeness(meaning.nonsense, vectors[0]).max())
    if not keywords.any() and closeness.max() < needed:
        return np.empty(0, np.intp), keywords[:0]
    scores = closeness + keywords
    places = _top(scores, (keywords > 0) | (closeness > 0), count)
    return places, scores[places] + TOPIC_WEIGHT * meaning.nearest_topic(places, vectors[0])


def _top(scores: Vectors, matching: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
    places = np.flatnonzero(matching)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
