"""Questions about the graph's shape: what is near, how two things connect, and what recurs."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from memagen.memory.graph import Graph
from memagen.memory.nodes import STATED, Node
from memagen.store.tables.memory import nodes


@dataclass(frozen=True)
class Limits:
    """A fact between two entities counts as one hop of `depth`. With no `workspace`, a walk sees all."""

    depth: int = 3
    nodes: int = 500
    seconds: float = 1.0
    workspace: str | None = None


@dataclass(frozen=True)
class Step:
    """How a walk reached a node: over an edge of this kind, from the node with the id `previous`."""

    node: Node
    depth: int
    edge: str = ""
    previous: int = 0


@dataclass(frozen=True)
class Motif:
    """Tools that were called in a row, with the calls of each time."""

    tools: tuple[str, ...]
    occurrences: list[list[Node]]


def walk(graph: Graph, starts: Collection[Node], limits: Limits, as_of: float) -> Iterator[Step]:
    """Breadth first, along edges in both directions, through what held at that time."""
    deadline = time.monotonic() + limits.seconds
    queue = [Step(node, 0) for node in starts if _in_reach(node, limits)]
    seen = {node.id for node in starts}
    yield from list(queue)
    for step in queue:
        room, here = limits.nodes - len(queue), step.node
        if room <= 0 or time.monotonic() > deadline:
            return
        if step.depth >= limits.depth and here.kind not in STATED:
            continue
        near = {edge.target: edge.kind for edge in graph.edges_from([here.id])}
        near |= {edge.source: edge.kind for edge in graph.edges_to([here.id], limit=limits.nodes)}
        for node in graph.get(near.keys() - seen).values():
            across_fact = (
                here.kind in STATED and node.kind == "entity" and step.edge in {"about", "refers_to"}
            )
            depth = step.depth + (not across_fact)
            if room > 0 and depth <= limits.depth and _stood(node, as_of) and _in_reach(node, limits):
                seen.add(node.id)
                room -= 1
                queue.append(Step(node, depth, near[node.id], here.id))
                yield queue[-1]


def path(
    graph: Graph, starts: Collection[Node], ends: Collection[Node], limits: Limits, as_of: float
) -> list[Node]:
    """A shortest way, or nothing when there is none within the limits."""
    goals = {node.id for node in ends}
    steps = {}
    for step in walk(graph, starts, limits, as_of):
        steps[step.node.id] = step
        if step.node.id in goals:
            way = [step]
            while way[-1].previous:
                way.append(steps[way[-1].previous])
            return [each.node for each in reversed(way)]
    return []


def motifs(graph: Graph, limits: Limits, fewest: int = 3) -> list[Motif]:
    """Runs of up to `depth` tools among the latest calls, most frequent first, less parts of longer ones."""
    deadline = time.monotonic() + limits.seconds
    threads: dict[tuple[str | None, str], list[Node]] = defaultdict(list)
    for call in reversed(graph.find(nodes.c.kind == "call", limit=limits.nodes, newest=True)):
        threads[call.thread, call.workspace].append(call)
    found: dict[tuple[str, ...], list[list[Node]]] = defaultdict(list)
    for length in range(2, limits.depth + 1):
        for calls in threads.values() if time.monotonic() < deadline else ():
            for run in (calls[start : start + length] for start in range(len(calls) - length + 1)):
                tools = tuple(call.data.get("tool", "") for call in run)
                overlaps = found[tools] and found[tools][-1][-1] in run
                if len(set(tools)) > 1 and not overlaps:
                    found[tools].append(run)
    frequent = {tools: runs for tools, runs in found.items() if len(runs) >= fewest}
    parts = {
        part
        for tools, runs in frequent.items()
        for part in (tools[1:], tools[:-1])
        if len(found[part]) <= len(runs)
    }
    kept = (Motif(tools, runs) for tools, runs in frequent.items() if tools not in parts)
    cycles: dict[tuple[str, ...], Motif] = {}  # A loop is one motif, wherever it is entered.
    for motif in sorted(kept, key=lambda motif: (-len(motif.occurrences), motif.tools)):
        tools = motif.tools
        cycles.setdefault(min(tools[at:] + tools[:at] for at in range(len(tools))), motif)
    return list(cycles.values())


def _in_reach(node: Node, limits: Limits) -> bool:
    return limits.workspace is None or node.workspace in ("", limits.workspace)


def _stood(node: Node, moment: float) -> bool:
    if node.kind in STATED:
        return node.held_at(moment) and not node.status
    return node.kind == "entity" or node.time <= moment
