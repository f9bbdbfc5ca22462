"""Makes a timeline of lines: their times rise, and checkpoints stand among them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memagen.timeline.lines import (
    HEADER,
    Checkpoint,
    EdgeChanged,
    EdgeState,
    EmbeddingComputed,
    Line,
    NodeAdded,
    NodeRevoked,
    NodeState,
    NodeUpdated,
    ScenarioEnd,
    VectorLink,
    written,
)

_CHECKPOINT_SECONDS = 5
_SMALL_BYTES = 4096


class State:
    """The graph at one moment. web/src/timeline/player.ts follows the same rules."""

    def __init__(self) -> None:
        self.nodes: dict[str, NodeState] = {}
        self.edges: dict[tuple[str, str, str], EdgeState] = {}

    def apply(self, line: Line) -> bool:
        """Whether the line was about the graph."""
        nodes = self.nodes
        match line:
            case NodeAdded(id) if id not in nodes:
                nodes[id] = NodeState(id, line.kind, line.layer, line.label, line.earlier)
            case NodeUpdated(id) if id in nodes:
                nodes[id] = replace(nodes[id], label=line.label or nodes[id].label, revoked=line.revoked)
            case NodeRevoked(id) if id in nodes:
                nodes[id] = replace(nodes[id], revoked=True)
            case EmbeddingComputed(id) if id in nodes:
                nodes[id] = replace(nodes[id], pca=line.pca)
            case EdgeChanged() | VectorLink() if line.source in nodes and line.target in nodes:
                key = line.source, line.target, line.kind if isinstance(line, EdgeChanged) else "similar"
                self.edges[key] = EdgeState(*key, revoked=line.type == "edge_revoked")
            case _:
                return False
        return True


class Writer:
    def __init__(self) -> None:
        self._state = State()
        self._micros = -1
        self._changed_at: float | None = None
        self._owed = 0

    def add(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line in lines:
            line = self._stamped(line)
            if self._state.apply(line) and self._changed_at is None:
                self._changed_at = line.t
            yield line
            self._owed -= len(written(line))
            is_due = self._changed_at is not None and line.t - self._changed_at >= _CHECKPOINT_SECONDS
            if is_due and self._owed <= 0 and not isinstance(line, ScenarioEnd):
                yield self._checkpoint(line.t)

    def _checkpoint(self, t: float) -> Line:
        nodes, edges = self._state.nodes.values(), self._state.edges.values()
        checkpoint = self._stamped(Checkpoint(tuple(nodes), tuple(edges), t=t))
        # A large one is paid for with half its size in other lines, which keeps the file's growth linear.
        self._changed_at, self._owed = None, (len(written(checkpoint)) - _SMALL_BYTES) // 2
        return checkpoint

    def _stamped(self, line: Line) -> Line:
        """No two lines share a time, so no reader takes a repeated call for a duplicate."""
        self._micros = max(round(line.t * 1e6), self._micros + 1)
        return replace(line, t=self._micros / 1e6)


def whole_file(lines: Iterable[Line]) -> str:
    return HEADER + "".join(map(written, Writer().add(lines)))
