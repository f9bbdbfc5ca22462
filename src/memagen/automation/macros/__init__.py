"""Macros: runs of calls that recur, mined from the event log, which the person can make into tools."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache

from sqlalchemy import select

from memagen.agent.parts import Parts
from memagen.automation.steps import RoutineTool
from memagen.catalog.context import Context
from memagen.catalog.namespace import Catalog, Entry
from memagen.catalog.tool import Precedence, Source, Supplier, Tool, ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.core.messages import JsonObject
from memagen.store.tables.macros import macros

_APPROVED = (
    select(macros.c.name, macros.c.approved).where(macros.c.status == "approved").order_by(macros.c.name)
)


def supplier(parts: Parts) -> Supplier:
    @lru_cache(maxsize=1)
    def sources(rows: Sequence[tuple[str, str]]) -> list[Source]:
        tools = [_tool(parts, name, json.loads(approved)) for name, approved in rows]
        return [Source("macros", Precedence.MACRO, tools)] if tools else []

    def supply() -> list[Source]:
        with parts.store.read() as connection:
            return sources(tuple((name, approved) for name, approved in connection.execute(_APPROVED)))

    return supply


def fingerprint(entry: Entry) -> str:
    """Changes with the tool's schema, or when another source takes its name. Wording does not count."""
    from memagen.parsing.signature import signature

    return hashlib.sha256(f"{entry.identity} {signature(entry.spec)}".encode()).hexdigest()[:16]


def why_stale(tools: Mapping[str, str], catalog: Catalog) -> str:
    """`tools` holds the fingerprint of each tool that the macro runs, through its inner macros too."""
    for name, approved in tools.items():
        entry = catalog.get(name)
        if entry is None or entry.tier == "archived":
            return f"{name} is no longer in the catalog."
        if fingerprint(entry) != approved:
            return f"{name} has changed since the macro was approved."
    return ""


def _tool(parts: Parts, name: str, approved: JsonObject) -> Tool:
    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        from memagen.automation.steps.as_tool import run_as_tool
        from memagen.automation.steps.foresight import foresee
        from memagen.automation.steps.model import Routine
        from memagen.automation.steps.running import scope_of

        if reason := why_stale(approved["tools"], parts.catalog):
            raise ToolError(f"{name} is stale, and none of it ran: {reason} Call its steps one by one.")
        routine, caller = Routine.model_validate(approved["routine"]), context.caller.root
        can_ask = caller.approver or caller.inbox or caller.background
        steps = foresee(routine, scope_of(routine, arguments, parts.clock()), context)
        stopped = [step for step in steps if step.certain and (step.forbidden if can_ask else step.obstacle)]
        if stopped:
            raise RefusedError(
                "\n".join([f"None of {name} ran.", *(f"{s.does}: {s.obstacle}" for s in stopped)])
            )
        return await run_as_tool("macros", routine, arguments, context, parts)

    stored = json.dumps(approved["routine"])
    return RoutineTool(name, approved["description"], approved["schema"], run, stored=stored)
