"""Finds the macros and recipes that a routine calls, so that they can be looked into and pinned."""

from collections.abc import Mapping
from contextvars import ContextVar

from memagen.automation.steps import RoutineTool
from memagen.automation.steps.model import Routine, leaves
from memagen.catalog.namespace import Catalog, Entry

PINNED: ContextVar[Mapping[str, Routine]] = ContextVar("pinned")
"""What the current run has kept of the routines that it calls, by their names in the catalog."""


def routine_of(entry: Entry | None) -> Routine | None:
    tool = entry and entry.tool
    return Routine.model_validate_json(tool.stored) if isinstance(tool, RoutineTool) else None


def called_by(routine: Routine, catalog: Catalog) -> dict[str, Routine]:
    """Each routine that its steps reach, however deep, as it is now."""
    found: dict[str, Routine] = {}
    waiting = [routine]
    while waiting:
        for _, step in leaves(waiting.pop().steps):
            entry = catalog.get(step.tool)
            if entry and entry.name not in found and (inner := routine_of(entry)):
                found[entry.name] = inner
                waiting.append(inner)
    return found
