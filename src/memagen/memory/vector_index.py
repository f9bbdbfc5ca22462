"""Each node's embedding: made after the write, stored in a byte a dimension, and searched in memory."""

import math
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, insert, select

from memagen.memory.graph import Graph, batches
from memagen.memory.nodes import KINDS, digest
from memagen.search.embedding import Embedder
from memagen.store.tables.memory import nodes, vectors

Vector: TypeAlias = NDArray[np.float32]

_BATCH = 32
_SHORT_BATCH = 4
"""The time is looked at only between batches, and a turn may be waiting."""
_BLOCK = 50_000
_RERANKED = 2000
_SAMPLED = 1000


@dataclass(frozen=True)
class _Block:
    """`signs` has a row for every 64 dimensions, so that comparing them runs along memory."""

    ids: NDArray[np.int64]
    rows: NDArray[np.int8]
    signs: NDArray[np.uint64]


class VectorIndex:
    def __init__(self, graph: Graph, embedder: Embedder) -> None:
        self._graph = graph
        self._embedder = embedder
        self._blocks: list[_Block] = []
        self._loading = threading.Lock()
        self._embedding = threading.Lock()

    def embed_new(self, seconds: float = math.inf) -> bool:
        """Embeds nodes in the order of their ids, and says whether it got through all of them."""
        # A second thread would only embed the same nodes, and throw them away.
        if not self._embedding.acquire(timeout=-1 if seconds == math.inf else max(seconds, 0)):
            return False
        try:
            return self._embed_for(seconds)
        finally:
            self._embedding.release()

    def _embed_for(self, seconds: float) -> bool:
        graph, deadline = self._graph, time.monotonic() + seconds
        self._adopt_embedder()
        kinds = [name for name, kind in KINDS.items() if kind.embedded]
        size = _BATCH if seconds >= 1 else _SHORT_BATCH
        while True:
            cursor = graph.cursor("embedded")
            with graph.store.read() as connection:
                query = select(*nodes.c["id", "kind", "speaker", "text", "session"]).where(
                    nodes.c.id > cursor
                )
                batch = connection.execute(query.order_by(nodes.c.id).limit(size)).all()
            if not batch or time.monotonic() > deadline:
                return not batch
            wanted = [row for row in batch if row.kind in kinds]
            made = self._embedder.embed([f"{row.speaker}: {row.text}".removeprefix(": ") for row in wanted])
            with graph.store.write() as connection:
                if graph.cursor("embedded") != cursor:
                    continue  # Another process was faster.
                left = set(connection.scalars(select(nodes.c.id).where(nodes.c.id.in_(r.id for r in wanted))))
                kept = [(row, vector) for row, vector in zip(wanted, made, strict=True) if row.id in left]
                if kept:
                    connection.execute(
                        insert(vectors), [{"node": row.id, "vector": _pack(v)} for row, v in kept]
                    )
                graph.log("embedding_computed", ((row.session, row.kind, row.id, None) for row, _ in kept))
                graph.move_cursor("embedded", batch[-1].id)

    def compare(self, text: str) -> "Comparison":
        self._adopt_embedder()
        return Comparison(self._load(), self._embedder.embed([text])[0])

    def _adopt_embedder(self) -> None:
        """Another embedder's vectors mean nothing to this one, so they are made again."""
        graph, mark = self._graph, int(digest(self._embedder.name)[:15], 16)
        if graph.cursor("embedder") != mark:
            with graph.store.write() as connection:
                connection.execute(delete(vectors))
                graph.move_cursor("embedded", 0)
                graph.move_cursor("embedder", mark)

    def _load(self) -> Sequence[_Block]:
        with self._loading, self._graph.store.read() as connection:
            blocks = self._blocks
            while True:
                after = int(blocks[-1].ids[-1]) if blocks else 0
                query = select(vectors).where(vectors.c.node > after).order_by(vectors.c.node).limit(_BLOCK)
                if not (new := connection.execute(query).all()):
                    return tuple(blocks)
                ids = np.array([row[0] for row in new], np.int64)
                rows = np.frombuffer(b"".join(row[1] for row in new), np.int8).reshape(len(new), -1)
                block = _Block(ids, rows, _signs(rows))
                # Joining only blocks of like size keeps them few, without copying much for each new vector.
                while blocks and len(blocks[-1].ids) <= min(2 * len(block.ids), _BLOCK // 2):
                    last = blocks.pop()
                    block = _Block(
                        np.hstack([last.ids, block.ids]),
                        np.vstack([last.rows, block.rows]),
                        np.hstack([last.signs, block.signs]),
                    )
                blocks.append(block)


class Comparison:
    """One text against every stored vector."""

    def __init__(self, blocks: Sequence[_Block], query: Vector) -> None:
        self._blocks = blocks
        self._query = query
        step = sum(len(block.ids) for block in blocks) // _SAMPLED + 1
        sample = np.hstack([[], *(self._cosines(block.rows[::step]) for block in blocks)])
        # Embedders differ in the range of their cosines. A few imagined ones steady a small sample.
        sample = np.hstack([sample, [0.0, 0.2] * 5])
        self.usual, self.spread = float(sample.mean()), float(sample.std())

    def nearest(self) -> list[int]:
        """Sign bits pick the candidates, and whole vectors order them."""
        if not self._blocks:
            return []
        signs = _signs(self._query[None])
        apart = [np.bitwise_count(block.signs ^ signs).sum(axis=0, dtype=np.uint16) for block in self._blocks]
        distances, ids = np.hstack(apart), np.hstack([block.ids for block in self._blocks])
        if len(ids) > _RERANKED:
            ids = ids[np.argpartition(distances.astype(np.int32), _RERANKED)[:_RERANKED]]
        cosines = self.cosines(ids.tolist())
        return sorted(cosines, key=cosines.__getitem__, reverse=True)

    def cosines(self, wanted: Collection[int]) -> dict[int, float]:
        ids = np.fromiter(wanted, np.int64)
        found: dict[int, float] = {}
        for block in self._blocks:
            places = np.searchsorted(block.ids, ids).clip(max=len(block.ids) - 1)
            places = places[block.ids[places] == ids]
            found.update(
                zip(block.ids[places].tolist(), self._cosines(block.rows[places]).tolist(), strict=True)
            )
        return found

    def _cosines(self, packed: NDArray[np.int8]) -> Vector:
        rows = packed.astype(np.float32)
        return np.asarray(rows @ self._query / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(min=1))


def stored_vectors(graph: Graph, ids: Collection[int]) -> dict[int, Vector]:
    """Of unit length, for those of the nodes that have one."""
    with graph.store.read() as connection:
        packed = {
            node: np.frombuffer(vector, np.int8).astype(np.float32)
            for batch in batches(ids)
            for node, vector in connection.execute(select(vectors).where(vectors.c.node.in_(batch)))
        }
    return {node: row / max(float(np.linalg.norm(row)), 1) for node, row in packed.items()}


def _pack(vector: Vector) -> bytes:
    return np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes()


def _signs(rows: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(rows > 0, axis=1)
    return np.ascontiguousarray(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T)
