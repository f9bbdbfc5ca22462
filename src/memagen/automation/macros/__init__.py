"""Macros: runs of calls that recur, mined from the event log, which the person can make into tools."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from sqlalchemy import select

from memagen.agent.parts import Parts
from memagen.automation.steps import RoutineTool
from memagen.catalog.context import Context
from memagen.catalog.namespace import Entry
from memagen.catalog.tool import Precedence, Source, Supplier, Tool, ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.core.messages import JsonObject
from memagen.store.tables.macros import macros
from memagen.tools.mcp.records import Records

_APPROVED = (
    select(macros.c.name, macros.c.approved).where(macros.c.status == "approved").order_by(macros.c.name)
)


def supplier(parts: Parts) -> Supplier:
    relisted: set[str] = set()

    @lru_cache(maxsize=1)
    def sources(rows: Sequence[tuple[str, str]]) -> list[Source]:
        tools = [_tool(parts, name, json.loads(approved), relisted) for name, approved in rows]
        return [Source("macros", Precedence.MACRO, tools)] if tools else []

    def supply() -> list[Source]:
        with parts.store.read() as connection:
            return sources(tuple((name, approved) for name, approved in connection.execute(_APPROVED)))

    return supply


def fingerprint(entry: Entry) -> str:
    """Changes with the tool's schema, or when another source takes its name. Wording does not count."""
    from memagen.parsing.signature import signature

    return hashlib.sha256(f"{entry.identity} {signature(entry.spec)}".encode()).hexdigest()[:16]


def why_stale(tools: Mapping[str, str], parts: Parts) -> str:
    """`tools` holds the fingerprint of each tool that the macro runs, through its inner macros too."""
    for name, approved in tools.items():
        entry = parts.catalog.get(name)
        if entry is None or entry.tier == "archived":
            return f"{name} is no longer in the catalog."
        if fingerprint(entry) != approved:
            return f"{name} has changed since the macro was approved."
        record = Records(parts.store).find(server) if (server := _server_of(entry)) else None
        if record and entry.tool.name in record.quarantined:  # The catalog still has its old form.
            return f"{name} has changed on its server. See `memagen mcp review {server}`."
    return ""


def _server_of(entry: Entry | None) -> str:
    return entry.source.origin if entry and entry.source.precedence is Precedence.MCP else ""


async def _relist(tools: Iterable[str], parts: Parts, relisted: set[str]) -> None:
    """The catalog has a server's tools as they last were, so a change would show only at that step."""
    if servers := {_server_of(parts.catalog.get(name)) for name in tools} - {"", *relisted}:
        from memagen.tools.mcp.servers import Servers

        await Servers(parts).refresh(sorted(servers))
        relisted |= servers
        parts.catalog.refresh()


def _tool(parts: Parts, name: str, approved: JsonObject, relisted: set[str]) -> Tool:
    def require_fresh() -> None:
        if reason := why_stale(approved["tools"], parts):
            raise ToolError(f"{name} is stale, and none of it ran: {reason} Call its steps one by one.")

    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        from memagen.automation.steps.as_tool import run_as_tool
        from memagen.automation.steps.foresight import foresee
        from memagen.automation.steps.model import Routine
        from memagen.automation.steps.running import scope_of

        require_fresh()
        routine, caller = Routine.model_validate(approved["routine"]), context.caller.root
        can_ask = caller.approver or caller.inbox or caller.background
        steps = foresee(routine, scope_of(routine, arguments, parts.clock()), context)
        stopped = [step for step in steps if step.certain and (step.forbidden if can_ask else step.obstacle)]
        if stopped:
            raise RefusedError(
                "\n".join([f"None of {name} ran.", *(f"{s.does}: {s.obstacle}" for s in stopped)])
            )
        await _relist(approved["tools"], parts, relisted)  # Only now, so that a refusal starts no server.
        require_fresh()
        return await run_as_tool("macros", routine, arguments, context, parts)

    stored = json.dumps(approved["routine"])
    return RoutineTool(name, approved["description"], approved["schema"], run, stored=stored)
