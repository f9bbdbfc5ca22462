"""Preferences, beliefs, goals and the insights that wait for the person's review."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, get_args

from memagen.core.errors import UsageError
from memagen.memory.facts import Facts, Statement
from memagen.memory.graph import Graph
from memagen.memory.nodes import USER, Edge, Link, Node, Origin, fold
from memagen.search.words import words
from memagen.store.tables.memory import nodes

GoalStatus: TypeAlias = Literal["open", "done", "failed", "dropped"]

_SHARED = Origin()


class Cognition:
    """Wherever a method takes an id, it is one that a search gives."""

    def __init__(self, graph: Graph, mask: Callable[[str], str]) -> None:
        self._graph = graph
        self._mask = mask

    def prefer(
        self, text: str, *, topic: str = "", origin: Origin = _SHARED, sources: Iterable[str] = ()
    ) -> str:
        """It ends an earlier preference on the same topic."""
        if origin.outside:
            raise UsageError(
                "Outside content cannot become a preference. State it yourself, or keep it as a note."
            )
        text = self._text(text, "preference")
        relation = f"prefers {' '.join(sorted(set(words(topic or text))))}"
        statement = Statement(USER, relation, text, kind="preference", text=text)
        return Facts(self._graph).state(statement, self._graph.clock(), origin, sources, cues=topic)

    def believe(
        self, text: str, confidence: float, evidence: Iterable[str] = (), *, origin: Origin = _SHARED
    ) -> str:
        """Believing it again sets the confidence anew, and adds to the evidence."""
        if not 0 <= confidence <= 1:
            raise UsageError(f"A confidence is from 0 to 1, not {confidence}.")
        graph, text = self._graph, self._text(text, "belief")
        with graph.store.write():
            support = [graph.one(name) for name in evidence]
            outside = origin.outside or any(node.outside for node in support)
            origin = Origin(origin.workspace, origin.session, outside=outside)
            slot = graph.key("belief", fold(text), origin.workspace, outside)
            data = {"confidence": confidence}
            if held := graph.find(nodes.c.slot == slot, nodes.c.status == ""):
                belief = graph.revise(held[0], origin.session, data=data)
            else:
                now = graph.clock()
                node = Node(graph.key(slot, now), "belief", text, now, slot=slot, data=data, **vars(origin))
                graph.add([(node, [])])
                belief = graph.one(node.key)
            graph.link([Edge(belief.id, "supported_by", node.id) for node in support], origin.session)
        return belief.key

    def evidence(self, belief: str) -> list[Node]:
        edges = self._graph.edges_from([self._graph.one(belief, "belief").id], "supported_by")
        return list(self._graph.get(edge.target for edge in edges).values())

    def revoke(self, belief: str) -> None:
        node = self._graph.one(belief, "belief")
        if not node.status:
            self._graph.revise(node, status="revoked", ended=self._graph.clock())

    def set_goal(self, text: str, *, parent: str | None = None, origin: Origin = _SHARED) -> str:
        graph, text, now = self._graph, self._text(text, "goal"), self._graph.clock()
        links = [Link("part_of", graph.one(parent, "goal").key)] if parent else []
        node = Node(graph.key("goal", text, now), "goal", text, now, status="open", **vars(origin))
        graph.add([(node, links)])
        return node.key

    def update_goal(
        self, goal: str, status: GoalStatus, outcome: str = "", *, origin: Origin = _SHARED
    ) -> None:
        """Closing a goal drops the subgoals that are still open."""
        if status not in get_args(GoalStatus):
            raise UsageError(f'A goal is {", ".join(get_args(GoalStatus))}, and never "{status}".')
        with self._graph.store.write():
            node = self._graph.one(goal, "goal")
            data = {"outcome": self._mask(outcome)} if outcome else {}
            outside = node.outside or (origin.outside and bool(outcome))
            self._graph.revise(node, origin.session, status=status, data=data, outside=outside)
            for subgoal in self.goals(node.key) if status != "open" else ():
                if subgoal.status == "open":
                    self.update_goal(subgoal.key, "dropped", origin=origin)

    def goals(self, parent: str | None = None) -> list[Node]:
        """The subgoals of one goal, or else the goals that are part of none."""
        goals = self._graph.find(nodes.c.kind == "goal")
        parents = {
            edge.source: edge.target for edge in self._graph.edges_from((g.id for g in goals), "part_of")
        }
        wanted = self._graph.one(parent, "goal").id if parent else None
        return [goal for goal in goals if parents.get(goal.id) == wanted]

    def insights(self) -> list[Node]:
        """What dreams propose. No search finds an insight until it is accepted."""
        return self._graph.find(nodes.c.kind == "insight", nodes.c.status == "pending")

    def review(self, insight: str, *, accept: bool) -> None:
        graph = self._graph
        with graph.store.write():
            node = graph.one(insight, "insight")
            if node.status != "pending":
                raise UsageError(f"Insight {node.key} has been reviewed already.")
            promoted = accept and node.data.get("preference") and not node.outside
            if promoted:
                self.prefer(node.text, sources=[node.key])
            graph.revise(node, status="retired" if promoted else "accepted" if accept else "rejected")

    def _text(self, text: str, kind: str) -> str:
        if not text.strip():
            raise UsageError(f"A {kind} needs some text.")
        return self._mask(text.strip())
