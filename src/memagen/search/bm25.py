"""BM25F: keyword scores for documents that have several fields."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memagen.search.words import words

K1 = 2.0


@dataclass(frozen=True)
class Field:
    texts: Sequence[str]
    """One for each document."""
    weight: float
    length_penalty: float


class Bm25:
    def __init__(self, fields: Sequence[Field]) -> None:
        self._size = len(fields[0].texts)
        counts: dict[str, dict[int, float]] = defaultdict(dict)
        for field in fields:
            documents = [Counter(words(text)) for text in field.texts]
            usual = sum(map(Counter.total, documents)) / (sum(map(bool, documents)) or 1) or 1
            for place, document in enumerate(documents):
                weight = field.weight / (1 + field.length_penalty * (document.total() / usual - 1))
                for term, count in document.items():
                    holders = counts[term]
                    holders[place] = holders.get(place, 0) + weight * count
        self._postings = {term: self._posting(holders) for term, holders in counts.items()}

    def scores(self, query: str) -> NDArray[np.float32]:
        """A score for each document, which is zero when it has none of the query's terms."""
        scores = np.zeros(self._size, np.float32)
        for term in dict.fromkeys(words(query)):
            if term in self._postings:
                places, weights = self._postings[term]
                scores[places] += weights
        return scores

    def _posting(self, holders: dict[int, float]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        rarity = math.log(1 + (self._size - len(holders) + 0.5) / (len(holders) + 0.5))
        counts = np.fromiter(holders.values(), np.float32)
        return np.fromiter(holders, np.intp), rarity * counts * (K1 + 1) / (counts + K1)
