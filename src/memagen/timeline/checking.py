"""Says whether a run is far from earlier ones."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, pvariance

from memagen.timeline.lines import EmbeddingComputed, Line, NodeAdded, ScenarioStart, Thought, ToolCall

FEWEST_RUNS = 3
_FAR = 3.5
_LONGEST_PAUSE = 5
_FEWEST_POINTS = 4
_ACTIVITY = ("agent_thought", "agent_tool_call", "node_added", "node_revoked", "edge_added", "edge_revoked")

_LEAST_DEVIATION = {
    "events per second": 0.7,
    "calls per message": 0.5,
    "failed calls per message": 0.4,
    "nodes per message": 0.4,
    "edges per message": 0.5,
    "revocations per message": 0.35,
    "embedding spread": 0.06,
}
"""In log(1 + value). Without a floor, the least change from a few equal runs would be far."""


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    usual: float
    far: bool


def check(run: Sequence[Line], earlier: Sequence[Sequence[Line]]) -> Iterator[Measure]:
    """Each measure that this run shares with enough earlier ones, by its modified z-score."""
    history = list(map(_measures, earlier))
    for name, value in _measures(run).items():
        values = [each[name] for each in history if name in each]
        if len(values) >= FEWEST_RUNS:
            centre = median(map(math.log1p, values))
            deviation = 1.4826 * median(abs(math.log1p(each) - centre) for each in values)
            far = abs(math.log1p(value) - centre) > _FAR * max(deviation, _LEAST_DEVIATION[name])
            yield Measure(name, round(value, 2), round(median(values), 2), far)


def _measures(lines: Sequence[Line]) -> dict[str, float]:
    active = [line for line in lines if line.type in _ACTIVITY]
    seconds = sum(min(later.t - line.t, _LONGEST_PAUSE) for line, later in pairwise(active))
    counts = Counter(line.type for line in lines)
    totals = {
        "calls": counts["agent_tool_call"],
        "failed calls": sum(isinstance(it, ToolCall) and it.status in ("error", "denied") for it in lines),
        "nodes": sum(isinstance(it, NodeAdded) and not it.earlier for it in lines),
        "edges": counts["edge_added"],
        "revocations": counts["node_revoked"] + counts["edge_revoked"],
    }
    messages = sum(isinstance(line, Thought) and line.role == "user" for line in lines) or 1
    measures = {f"{name} per message": total / messages for name, total in totals.items()}
    measures["events per second"] = len(active) / max(seconds, 1)
    points = {line.id: line.pca for line in lines if isinstance(line, EmbeddingComputed)}.values()
    is_rescaled = any(isinstance(line, ScenarioStart) and line.anonymized for line in lines)
    if len(points) >= _FEWEST_POINTS and not is_rescaled:
        measures["embedding spread"] = math.sqrt(sum(map(pvariance, zip(*points, strict=True))))
    return measures
