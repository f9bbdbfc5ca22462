"""Tools with which a model searches and changes memory."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Literal

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, ToolError, ToolResult, built_in
from memagen.core.messages import JsonObject

if TYPE_CHECKING:
    from collections.abc import Iterable

    from memagen.memory import Origin
    from memagen.memory.agent import AgentMemory
    from memagen.memory.nodes import Node
    from memagen.tools import Services

_LONGEST = 500
_QUERY = {"text": "query", "q": "query"}


def supplier(services: Services) -> Supplier:
    if services.lite:
        return tuple

    def current() -> AgentMemory:
        assert services.memory
        services.memory.catch_up()
        return services.memory

    def in_reach(name: str, context: Context) -> Node:
        node = current().graph.one(name)
        if node.workspace not in ("", str(context.workspace)):
            raise ToolError(f"{name} belongs to another workspace.")
        return node

    @tool(effect="read", unasked=True, aliases=("search_memory", "recall"), parameter_aliases=_QUERY)
    def memory_search(query: str, context: Context, limit: int = 8, as_of: str = "") -> ToolResult:
        """Search your memory of earlier conversations, facts about the user, notes, goals and past tasks.

        Args:
            as_of: A date, to see what was true then.
        """
        hits = current().search(query, min(limit, 50), as_of=as_of or None, workspace=str(context.workspace))
        return _listing(
            (hit.node for hit in hits),
            "Memory has nothing on that.",
            {hit.node.id for hit in hits if hit.outdated},
        )

    @tool(effect="read", unasked=True, parameter_aliases={"entity": "subject", "query": "subject"})
    def memory_history(subject: str, context: Context, relation: str = "") -> ToolResult:
        """See how the remembered facts about a person or thing changed over time, oldest first.

        Args:
            subject: A name, or "me" for the user.
        """
        memory = current()
        ids = [
            fact.id for fact in memory.history(subject, relation or None, workspace=str(context.workspace))
        ]
        facts = sorted(memory.graph.by_keys(ids[-100:]), key=lambda node: node.time)
        return _listing(facts, "Memory has no such facts. Try memory_search.")

    @tool(effect="read", unasked=True)
    def memory_connections(start: str, context: Context, end: str = "") -> ToolResult:
        """Follow remembered facts from a person or thing, or find how it is connected to another."""
        from memagen.memory import Limits

        memory, limits = current(), Limits(depth=4 if end else 2, workspace=str(context.workspace))
        found = memory.path(start, end, limits) if end else [step.node for step in memory.walk(start, limits)]
        return _listing([node for node in found if node.kind != "entity"][:30], "Memory knows no connection.")

    @tool(aliases=("remember", "save_memory"), parameter_aliases={"content": "text", "fact": "text"})
    def memory_remember(
        context: Context,
        text: str = "",
        subject: str = "",
        relation: str = "",
        value: str = "",
        replaces: bool = True,
        kind: Literal["note", "preference", "belief"] = "note",
        confidence: float = 0.7,
        evidence: tuple[str, ...] = (),
    ) -> str:
        """Remember something for later conversations: text, or a fact as subject, relation and value.

        Args:
            subject: A name, or "me" for the user.
            replaces: The value ends the one before it.
            confidence: Of a belief. 0 revokes it.
            evidence: Of a belief: ids of memories.
        """
        memory, origin = current(), _origin(context)
        if subject or relation or value:
            origin = memory.placed(origin, subject, relation)
            saved = memory.remember(subject, relation, value, replaces=replaces, origin=origin)
        elif kind == "preference":
            saved = memory.cognition.prefer(text, origin=memory.placed(origin, "me"))
        elif kind == "belief":
            saved = memory.cognition.believe(
                text, confidence, [in_reach(each, context).key for each in evidence], origin=origin
            )
            if not confidence:
                memory.cognition.revoke(saved)
        else:
            saved = ", ".join(memory.tell(text, origin=origin))
        return f"Remembered as {saved}."

    @tool
    def memory_goal(
        context: Context,
        text: str = "",
        parent: str = "",
        id: str = "",
        status: Literal["open", "done", "failed", "dropped"] = "done",
    ) -> ToolResult:
        """Set a long-term goal or subgoal and see how similar ones ended, or with an id, close one.

        Args:
            text: The goal, or with an id, how it ended.
            parent: The id of the goal that it is part of.
        """
        memory, origin = current(), _origin(context)
        if id:
            memory.cognition.update_goal(in_reach(id, context).key, status, text, origin=origin)
            return ToolResult(f"Goal {id} is {status}.")
        goal = memory.cognition.set_goal(text, parent=parent and in_reach(parent, context).key, origin=origin)
        similar = _listing(
            (hit.node for hit in memory.similar_goals(text, workspace=origin.workspace)), "none"
        )
        return ToolResult(f"Set goal {goal}. Similar past goals:\n{similar.text}", outside=similar.outside)

    def what_goes(arguments: JsonObject, context: Context) -> str:
        return f"Erase for good, with its sources:\n{_listing([in_reach(arguments['id'], context)], '').text}"

    @tool(effect="destructive", preview=what_goes)
    def memory_forget(id: str, context: Context) -> str:
        """Forget a memory for good, when the user asks. memory_search gives its id."""
        erased = current().forget(in_reach(id, context).key)
        return f"Erased {erased.memories} memories and {erased.events} events."

    return built_in(
        "memory",
        memory_search,
        memory_history,
        memory_connections,
        memory_remember,
        memory_goal,
        memory_forget,
    )


def _origin(context: Context) -> Origin:
    from memagen.memory import Origin

    return Origin(str(context.workspace), context.caller.session, outside=context.caller.exposure.exposed)


def _listing(found: Iterable[Node], empty: str, outdated: Iterable[int] = ()) -> ToolResult:
    from memagen.memory.dates import day

    nodes, lines = list(found), []
    for node in nodes:
        marks = (
            f"{node.status} {node.kind}".strip(),
            node.speaker and f"by {json.dumps(node.speaker, ensure_ascii=False)}",
            "confidence" in node.data and f"{node.data['confidence']:.0%} sure",
            f"ended {day(node.ended)}" if node.ended is not None else node.id in outdated and "since changed",
            node.outside and "from outside content",
        )
        text = json.dumps(node.full_text[:_LONGEST], ensure_ascii=False)
        lines.append(f"[{node.key}] {day(node.time)}, {', '.join(mark for mark in marks if mark)}: {text}")
    return ToolResult("\n".join(lines) or empty, outside=any(node.outside for node in nodes))
