"""Keeps the results of the read-only tools that the person opted in, for the seconds that they chose."""

import json
from collections.abc import Awaitable, Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.namespace import Entry
from memagen.catalog.tool import ToolResult
from memagen.core.messages import JsonObject
from memagen.core.seams import Clock

_MOST_RESULTS = 256


class ResultCache:
    def __init__(self, lifetimes: Mapping[str, int], clock: Clock) -> None:
        self._lifetimes = lifetimes
        self._clock = clock
        self._results: dict[tuple[str, Path, bool, str], tuple[float, ToolResult]] = {}

    async def through(
        self, entry: Entry, arguments: JsonObject, context: Context, run: Callable[[], Awaitable[ToolResult]]
    ) -> ToolResult:
        if entry.effect != "read":
            self._results.clear()  # Any change may be the one that makes a kept result wrong.
            return await run()
        seconds = next((each for glob, each in self._lifetimes.items() if fnmatchcase(entry.name, glob)), 0)
        if not seconds:
            return await run()
        key = (entry.identity, context.workspace, context.for_a_step, json.dumps(arguments, sort_keys=True))
        if key in self._results and self._clock() < self._results[key][0]:
            return self._results[key][1]
        result = await run()
        if not result.failed:
            self._results[key] = (self._clock() + seconds, result)
            if len(self._results) > _MOST_RESULTS:
                del self._results[next(iter(self._results))]
        return result
