"""Memory: search it, read a fact's history, add, correct and forget."""

import asyncio

from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.memory import Origin
from memagen.memory.agent import AgentMemory
from memagen.memory.nodes import Node
from memagen.server.web.api import Api
from memagen.server.web.web import Web

_MOST = 60


def register(api: Api, web: Web) -> None:
    def memory() -> AgentMemory:
        if web.runtime.memory is None:
            raise UsageError("Memory is off in Lite mode. Unset MEMAGEN_LITE_MODE to use it.")
        web.runtime.memory.catch_up()
        return web.runtime.memory

    @api.get("/memory")
    def search(query: str = "", as_of: str = "") -> list[JsonObject]:
        """With no query, the latest of what is known, as against what was merely said or done."""
        if query.strip():
            hits = memory().search(query, _MOST // 2, as_of=as_of or None)
            return [_row(hit.node) | {"outdated": hit.outdated} for hit in hits]
        return list(map(_row, memory().known(limit=_MOST)))

    @api.post("/memory")
    def tell(text: str) -> object:
        return memory().tell(text)

    @api.get("/memory/{key}/history")
    def history(key: str) -> object:
        fact = _stated(memory().graph.one(key))
        return memory().history(fact.data["subject"], fact.data["relation"])

    @api.post("/memory/{key}/correct")
    def correct(key: str, value: str) -> None:
        known = memory()
        node = _stated(known.graph.one(key))
        subject, relation, origin = node.data["subject"], node.data["relation"], Origin(node.workspace)
        if not value.strip():
            raise UsageError("The new value is empty. Write what is true now, or forget the memory.")
        if value.strip() == node.data["value"] and node.ended is None:
            return
        with known.graph.store.write():
            # Only this value ends: others of the same relation may hold beside it.
            known.end(subject, relation, node.data["value"], origin=origin)
            if node.kind == "preference":
                known.cognition.prefer(value, topic=relation.removeprefix("prefers "), origin=origin)
            else:
                known.remember(subject, relation, value.strip(), replaces=False, origin=origin)

    @api.delete("/memory/{key}")
    async def forget(key: str) -> object:
        erased = await asyncio.to_thread(lambda: memory().forget(key))
        web.activities.outdate()
        return erased

    @api.post("/insights/{key}")
    def review(key: str, accept: bool) -> None:
        memory().cognition.review(key, accept=accept)


def _stated(node: Node) -> Node:
    if "relation" not in node.data:
        raise UsageError(f"This {node.kind} is no fact, so it has no values. It can only be forgotten.")
    return node


def _row(node: Node) -> JsonObject:
    shown = {
        name: getattr(node, name) for name in ("kind", "time", "status", "speaker", "session", "outside")
    }
    return shown | {"id": node.key, "text": node.full_text[:2000], "value": node.data.get("value")}
