"""Gives each embedding three coordinates, and finds the ones that it is close to."""

from collections.abc import Iterator, Mapping

import numpy as np

from memagen.memory.vector_index import Vector
from memagen.timeline.lines import EmbeddingComputed, VectorLink

_FITTED = 2000
_COMPARED = 500
_LINKS = 2
_CLOSE = 0.6


class Space:
    """The basis is fitted anew each time the vectors have doubled, so each is placed twice on average."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: list[Vector] = []
        self._fitted = 0

    def add(self, vectors: Mapping[str, Vector]) -> Iterator[EmbeddingComputed | VectorLink]:
        if not vectors:
            return
        if self._rows and len(self._rows[0]) != len(next(iter(vectors.values()))):
            self._ids, self._rows, self._fitted = [], [], 0  # Another embedder has taken over.
        first = moved = len(self._ids)
        self._ids += vectors
        self._rows += vectors.values()
        if len(self._ids) >= 2 * self._fitted:
            self._fitted, moved = len(self._ids), 0
            self._centre, self._basis = _fit(np.array(self._rows[:: self._fitted // _FITTED + 1]))
        for id, row in zip(self._ids[moved:], self._rows[moved:], strict=True):
            x, y, z = (round(float(each), 3) + 0.0 for each in self._basis @ (row - self._centre))
            yield EmbeddingComputed(id, len(row), (x, y, z))
        yield from self._links(first)

    def _links(self, first: int) -> Iterator[VectorLink]:
        start = max(first - _COMPARED, 0)
        ids, rows = self._ids[start:], np.array(self._rows[start:])
        for at in range(first - start, len(ids)):
            oldest = max(at - _COMPARED, 0)
            cosines = rows[oldest:at] @ rows[at]
            for other in np.argsort(-cosines, kind="stable")[:_LINKS]:
                if cosines[other] >= _CLOSE:
                    yield VectorLink(ids[at], ids[oldest + other], round(float(cosines[other]), 2))


def _fit(rows: Vector) -> tuple[Vector, Vector]:
    """The centre and three principal axes. An axis points the way of its largest component."""
    centre = rows.mean(axis=0)
    _, strengths, axes = np.linalg.svd(rows - centre, full_matrices=False)
    basis = np.zeros((3, rows.shape[1]), np.float32)
    # An axis along which nothing varies is arbitrary, and so stays zero.
    for place, axis in enumerate(axes[strengths > 1e-4][:3]):
        basis[place] = axis * np.sign(axis[np.abs(axis).round(5).argmax()])
    return centre, basis
