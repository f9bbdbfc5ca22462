"""Finds how two runs behaved differently. Ids, times and wording do not count."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from rapidfuzz.distance import Indel

from memagen.timeline.lines import EdgeChanged, Line, NodeAdded, NodeRevoked, ScenarioEnd, ToolCall

_VOLATILE = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?:[0-9a-f]{12}|[0-9a-f]{16})\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*"
)
"""A UUID, a session's or a memory's id, and a time to the second."""


@dataclass(frozen=True)
class Difference:
    """None is a call that this run did not make."""

    what: str
    a: str | int | None
    b: str | int | None


def differences(a: Sequence[Line], b: Sequence[Line]) -> Iterator[Difference]:
    calls_a, calls_b = _calls(a), _calls(b)
    end_a = end_b = 0
    for same in Indel.editops(calls_a, calls_b).as_matching_blocks():
        unmatched = zip_longest(calls_a[end_a : same.a], calls_b[end_b : same.b])
        yield from (Difference("call", *pair) for pair in unmatched)
        end_a, end_b = same.a + same.size, same.b + same.size
    counts_a, counts_b = Counter(_changes(a)), Counter(_changes(b))
    for what in sorted(counts_a | counts_b):
        if counts_a[what] != counts_b[what]:
            yield Difference(what, counts_a[what], counts_b[what])
    if _ending(a) != _ending(b):
        yield Difference("ending", _ending(a), _ending(b))


def _calls(lines: Sequence[Line]) -> list[str]:
    calls = (line for line in lines if isinstance(line, ToolCall))
    steps = groupby(calls, lambda call: call.step or -call.t)
    return [spelled for _, step in steps for spelled in sorted(map(_spelled, step))]


def _spelled(call: ToolCall) -> str:
    # A result's `ref` is random in each run.
    arguments = call.arguments | ({"ref": "*"} if call.tool == "result_read" else {})
    text = json.dumps(arguments, sort_keys=True, ensure_ascii=False)
    return f"{call.tool} {_VOLATILE.sub('*', text)}: {call.status}"


def _changes(lines: Sequence[Line]) -> Iterator[str]:
    kinds = {}
    for line in lines:
        match line:
            case NodeAdded() if line.id not in kinds:
                kinds[line.id] = line.kind
                if not line.earlier:
                    yield f"{line.kind} nodes added"
            case NodeRevoked() if line.id in kinds:
                yield f"{kinds[line.id]} nodes revoked"
            case EdgeChanged():
                yield f"{line.kind} edges {line.type.removeprefix('edge_')}"


def _ending(lines: Sequence[Line]) -> str:
    return next((line.ending for line in lines if isinstance(line, ScenarioEnd)), "") or "unfinished"
