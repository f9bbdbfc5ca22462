"""Turns a call as it was written into the one call that it clearly means."""

from dataclasses import dataclass

from memagen.catalog.context import Context
from memagen.catalog.namespace import Catalog, Entry
from memagen.catalog.tool import ToolError
from memagen.core.messages import Call, JsonObject
from memagen.parsing.arguments import check, coerce
from memagen.parsing.names import nearest_names, resolve_name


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
    arguments = call.arguments
    if entry.tool.coerce and (own := entry.tool.coerce(arguments, context.earlier)) != arguments:
        arguments = own
        repairs += (f"{entry.name} reshaped its arguments",)
    arguments, coerced = coerce(arguments, entry.spec)
    return Repaired(entry, arguments, repairs + coerced, check(arguments, entry.spec))


def _resolve(call: Call, catalog: Catalog, context: Context) -> Entry:
    catalog.refresh()
    name = call.name
    if not catalog.get(name):
        offered = context.offer.specs if context.offer else ()
        name = (
            resolve_name(call.name, offered, call.arguments)
            or resolve_name(call.name, catalog.specs, call.arguments)
            or name
        )
    if entry := catalog.get(name):
        return entry
    nearest = nearest_names(call.name, [entry.name for entry in catalog.entries])
    hint = f" The nearest names are: {', '.join(nearest)}." if nearest else ""
    raise ToolError(f'There is no tool named "{call.name[:100]}".{hint} tools_find searches for others.')
