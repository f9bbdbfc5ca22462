"""Turns a call as it was written into the one call that it clearly means."""

from dataclasses import dataclass

from memagen.catalog.context import Context
from memagen.catalog.namespace import Catalog, Entry
from memagen.catalog.tool import ToolError
from memagen.core.messages import Call, JsonObject
from memagen.parsing.arguments import check, coerce
from memagen.parsing.names import nearest_names, resolve_name, spelled_like, undecorated


@dataclass(frozen=True)
class Repaired:
    entry: Entry
    arguments: JsonObject
    repairs: tuple[str, ...]
    problem: str | None
    """Why the arguments still do not fit the schema."""


def repair(call: Call, catalog: Catalog, context: Context) -> Repaired:
    entry = catalog.get(call.name) or _resolve(call, catalog, context)
    repairs = call.repairs
    if entry.name != call.name:
        repairs += (f'read "{call.name}" as {entry.name}',)
    arguments = _reshaped(call, entry, context)
    if arguments != call.arguments:
        repairs += (f"{entry.name} reshaped its arguments",)
    arguments, coerced = coerce(arguments, entry.spec)
    return Repaired(entry, arguments, repairs + coerced, check(arguments, entry.spec))


def _reshaped(call: Call, entry: Entry, context: Context) -> JsonObject:
    return entry.tool.coerce(call.arguments, context.earlier) if entry.tool.coerce else call.arguments


def _resolve(call: Call, catalog: Catalog, context: Context) -> Entry:
    catalog.refresh()
    if entry := catalog.get(call.name):
        return entry
    for specs in (context.offer.specs if context.offer else (), catalog.specs):
        # The arguments must fit the tool, and some fit only once its own coercer has seen them.
        alike = spelled_like(undecorated(call.name), specs)
        meant = catalog.get(alike[0].name) if len(alike) == 1 else None
        name = resolve_name(call.name, specs, _reshaped(call, meant, context) if meant else call.arguments)
        if name and (entry := catalog.get(name)):
            return entry
    nearest = nearest_names(call.name, [entry.name for entry in catalog.entries])
    hint = f" The nearest names are: {', '.join(nearest)}." if nearest else ""
    raise ToolError(f'There is no tool named "{call.name[:100]}".{hint} {_otherwise(catalog)}')


def _otherwise(catalog: Catalog) -> str:
    """A tool that a small model makes up is mostly one that a command would stand in for."""
    search = "tools_find searches for others."
    return (
        f"{search} To do it with a command, call shell_execute." if catalog.get("shell_execute") else search
    )
