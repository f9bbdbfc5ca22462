"""BM25 over documents that are counts of terms."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

K1 = 1.2
B = 0.75


class Bm25:
    def __init__(self, documents: Sequence[Mapping[str, float]]) -> None:
        self._size = len(documents)
        lengths = [sum(document.values()) for document in documents]
        usual = sum(lengths) / self._size if any(lengths) else 1
        places: dict[str, list[int]] = defaultdict(list)
        weights: dict[str, list[float]] = defaultdict(list)
        for place, document in enumerate(documents):
            damping = K1 * (1 - B + B * lengths[place] / usual)
            for term, count in document.items():
                places[term].append(place)
                weights[term].append(count * (K1 + 1) / (count + damping))
        self._postings = {
            term: (np.array(found), np.array(weights[term], np.float32) * self._rarity(len(found)))
            for term, found in places.items()
        }

    def scores(self, terms: Iterable[str]) -> NDArray[np.float32]:
        """A score for each document, which is zero when it has none of the terms."""
        scores = np.zeros(self._size, np.float32)
        for term in dict.fromkeys(terms):
            if term in self._postings:
                places, weights = self._postings[term]
                scores[places] += weights
        return scores

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (self._size - holders + 0.5) / (holders + 0.5))
