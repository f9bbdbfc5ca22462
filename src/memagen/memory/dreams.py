"""Consolidation in small steps, each a transaction, so a dream can stop anywhere and be repeated."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists

from memagen.core.config.memory import MemorySettings
from memagen.memory.extraction import Extraction
from memagen.memory.graph import Graph
from memagen.memory.nodes import Edge, Link, Node, fold
from memagen.memory.walks import Limits, motifs
from memagen.models.exchange import Model
from memagen.store.tables.memory import edges, nodes

_STEP = 100
_LONG_CHAIN = 8


@dataclass
class Dreamt:
    """What one dream did. `stopped` says why it ended early, if it did."""

    merged: int = 0
    folded: int = 0
    motifs: int = 0
    retired: int = 0
    facts: int = 0
    summaries: int = 0
    insights: int = 0
    tokens: int = 0
    stopped: str = ""


class Dream:
    def __init__(self, graph: Graph, settings: MemorySettings, disturbed: Callable[[], bool]) -> None:
        self._graph = graph
        self._settings = settings
        self._disturbed = disturbed
        self._done: Counter[str] = Counter()

    async def run(self, model: Model | None) -> Dreamt:
        work = asyncio.ensure_future(self._work(model))
        try:
            # The person may return in another process, which only the event log tells.
            while not (await asyncio.wait([work], timeout=0.25))[0]:
                if self._disturbed():
                    return Dreamt(**self._done, stopped="The person returned.")
            return Dreamt(stopped=work.result(), **self._done)
        finally:
            work.cancel()

    async def _work(self, model: Model | None) -> str:
        for step in (self._merge_duplicates, self._fold_chains, self._find_motifs, self._retire_observations):
            while await asyncio.to_thread(step):
                pass
        if model is None:
            return ""
        return await Extraction(self._graph, model, self._settings.dream_tokens_per_day, self._done).run()

    def _next(self, cursor: str, kinds: ColumnElement[bool]) -> list[Node]:
        """The next nodes for a step, which must be inside its transaction."""
        name = f"{cursor} of {self._graph.owner}"
        batch = self._graph.find(kinds, nodes.c.id > self._graph.cursor(name), limit=_STEP)
        if batch:
            self._graph.move_cursor(name, batch[-1].id)
        return batch

    def _merge_duplicates(self) -> bool:
        """The latest of equal texts stands for all. `slot` remembers each text that has been seen."""
        graph = self._graph
        with graph.store.write():
            batch = self._next("merged", nodes.c.kind.in_(["note", "observation"]))
            for node in batch:
                slot = graph.key(node.kind, fold(node.text), node.workspace, node.outside)
                equal = [
                    *graph.find(nodes.c.slot == slot, nodes.c.status == ""),
                    graph.update(node, slot=slot),
                ]
                *older, latest = sorted(
                    {n.id: n for n in equal}.values(), key=lambda each: (each.time, each.key)
                )
                for each in (each for each in older if not each.status):
                    graph.revise(each, status="repeat")
                    graph.link([Edge(each.id, "repeats", latest.id)])
                    self._done["merged"] += 1
        return bool(batch)

    def _fold_chains(self) -> bool:
        graph = self._graph
        with graph.store.write():
            tasks = self._next("folded", nodes.c.kind == "task")
            for task in tasks:
                found = graph.get(edge.source for edge in graph.edges_to([task.id], "part_of")).values()
                calls = sorted(found, key=lambda call: call.time)
                if len(calls) >= _LONG_CHAIN and graph.add(
                    [(_summary(graph, task, calls), _sources([task, *calls]))]
                ):
                    for call in calls:
                        graph.revise(call, status="retired")
                    self._done["folded"] += 1
        return bool(tasks)

    def _find_motifs(self) -> bool:
        graph = self._graph
        for motif in motifs(graph, Limits(depth=4, nodes=2000))[:10]:
            text = f"These tools are often called in a row: {', '.join(motif.tools)}"
            calls = [run[0] for run in motif.occurrences[-5:]]
            outside = any(call.outside for call in calls)
            node = Node(graph.key("motif", *motif.tools), "motif", text, calls[-1].time, outside=outside)
            self._done["motifs"] += len(
                graph.add([(node, [Link("supported_by", call.key) for call in calls])])
            )
        return False

    def _retire_observations(self) -> bool:
        """Those that a belief rests on stay."""
        graph = self._graph
        stale = nodes.c.time < graph.clock() - self._settings.stale_days * 86_400
        cited = exists().where(edges.c.target == nodes.c.id, edges.c.kind == "supported_by")
        with graph.store.write():
            batch = graph.find(
                nodes.c.kind == "observation", nodes.c.status == "", stale, ~cited, limit=_STEP
            )
            for node in batch:
                graph.revise(node, status="retired")
            self._done["retired"] += len(batch)
        return bool(batch)


def _sources(sources: list[Node]) -> list[Link]:
    return [Link("derives_from", node.key) for node in sources]


def _summary(graph: Graph, task: Node, calls: list[Node]) -> Node:
    tools = ", ".join(
        f"{tool} ×{count}" for tool, count in Counter(call.data["tool"] for call in calls).items()
    )
    shown = dict.fromkeys(call.text for call in sorted(calls, key=lambda call: call.data["outcome"] == "ok"))
    return Node(
        graph.key("summary", task.key),
        "summary",
        f"{task.text} Used {tools}. Among them: {'; '.join(list(shown)[:12])}",
        task.time,
        workspace=task.workspace,
        session=task.session,
        outside=any(node.outside for node in (task, *calls)),
    )
