"""Scores documents for a query by a blend of keywords and meaning."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memagen.search.bm25 import Bm25
from memagen.search.document import Document
from memagen.search.embedding import Embedder
from memagen.search.vectors import VectorCache
from memagen.search.words import words


class Ranking:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._keywords = Bm25([document.terms() for document in documents])
        self._meaning: tuple[Embedder, NDArray[np.float32]] | None = None

    def learn(self, embedder: Embedder, cache: VectorCache | None) -> None:
        texts = [document.text() for document in self._documents]
        self._meaning = embedder, cache.embed(embedder, texts) if cache else embedder.embed(texts)

    def best(self, query: str, limit: int, boosts: dict[int, float]) -> list[int]:
        keywords = self._keywords.scores(words(query))
        scores, matches = _standard(keywords), keywords > 0
        if self._meaning:
            embedder, vectors = self._meaning
            cosines = vectors @ embedder.embed([query])[0]
            scores, matches = 0.3 * scores + 0.7 * _standard(cosines), matches | (cosines > 0.25)
        for place, boost in boosts.items():
            scores[place] += 0.1 * boost
        return [int(place) for place in np.argsort(-scores, kind="stable") if matches[place]][:limit]


def _standard(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return (scores - scores.mean()) / (scores.std() or 1)
