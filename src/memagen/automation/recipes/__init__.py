"""Recipes: stored routines whose runs survive a crash, with their schedules and workers."""

import json
from functools import lru_cache

from sqlalchemy import select

from memagen.agent.parts import Parts
from memagen.automation.steps import RoutineTool
from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence, Source, Supplier, Tool, ToolResult
from memagen.core.messages import JsonObject
from memagen.store.tables.recipes import recipes

_CURRENT = select(recipes.c.name, recipes.c.version).where(recipes.c.current).order_by(recipes.c.name)


def supplier(parts: Parts) -> Supplier:
    @lru_cache(maxsize=1)
    def sources(versions: tuple[tuple[str, int], ...]) -> list[Source]:
        tools = [_tool(parts, *each) for each in versions]
        return [Source("recipes", Precedence.MACRO, tools)] if tools else []

    def supply() -> list[Source]:
        with parts.store.read() as connection:
            return sources(tuple((name, version) for name, version in connection.execute(_CURRENT)))

    return supply


def _tool(parts: Parts, name: str, version: int) -> Tool:
    query = select(recipes.c.listing, recipes.c.routine).filter_by(name=name, version=version)
    with parts.store.read() as connection:
        listing, stored = connection.execute(query).one()

    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        from memagen.automation.steps.as_tool import run_as_tool
        from memagen.automation.steps.model import Routine

        return await run_as_tool("recipes", Routine.model_validate_json(stored), arguments, context, parts)

    description, schema = json.loads(listing)
    return RoutineTool(name, description, schema, run, stored=stored)
