"""Turns a typed function with a docstring into a tool."""

import asyncio
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, get_type_hints, overload

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from memagen.catalog.context import Context
from memagen.catalog.tool import Tool, ToolError, ToolResult
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject

if TYPE_CHECKING:
    from memagen.safety.calls import Effect, Need

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean"}
_ARGUMENTS_HEADING = re.compile(r"^(?:Args|Arguments|Parameters):\n", re.MULTILINE)
_ARGUMENT = re.compile(r"^( +)(\w+)(?: \(.*?\))?: *(.*(?:\n\1 +.*)*)", re.MULTILINE)


class Options(TypedDict, total=False):
    """Fields of `Tool` that the function itself does not tell."""

    name: str
    effect: "Effect"
    needs: Callable[[JsonObject, Context], Sequence["Need"]]
    preview: Callable[[JsonObject, Context], str]
    advice: Callable[[JsonObject, Context], str]
    repeatable: bool
    waits: bool
    always: bool
    unasked: bool
    aliases: tuple[str, ...]
    parameter_aliases: Mapping[str, str]
    coerce: Callable[[JsonObject, Sequence[CallFinished]], JsonObject]


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[Options]) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[Options]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Makes a tool of a function, plain or async.

    The annotations give the schema, and the docstring the description, with an optional `Args:` section.
    A parameter of type `Context` is filled in and not shown. A plain function runs in a thread.
    """
    if function is None:
        return lambda decorated: tool(decorated, **options)
    inner = function.func if isinstance(function, partial) else function
    name = options.pop("name", None) or getattr(inner, "__name__", type(inner).__name__)
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        raise UsageError(f'"{name}" cannot name a tool. Pass name=, with up to 64 letters, digits, _ or -.')
    description, notes = _read_docstring(inner)
    hints = _hints(inner, name)
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    fixed = function.keywords if isinstance(function, partial) else {}
    declared = inspect.signature(function).parameters.values()
    parameters = [each for each in declared if each.kind not in variadic and each.name not in fixed]
    by_position = [each for each in parameters if each.kind is each.POSITIONAL_ONLY]
    contexts = [each.name for each in parameters if hints.get(each.name) is Context]
    shown = [each for each in parameters if each.name not in contexts]

    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        values = {key: _typed(key, value, hints.get(key, Any)) for key, value in arguments.items()}
        values |= dict.fromkeys(contexts, context)
        leading = [values.pop(each.name, each.default) for each in by_position]
        if inspect.iscoroutinefunction(function):
            return _as_result(await function(*leading, **values))
        result = await asyncio.to_thread(function, *leading, **values)
        # A plain decorator around an async function hides what it is.
        return _as_result(await result if inspect.isawaitable(result) else result)

    fields: dict[str, Any] = {"repeatable": options.get("effect") == "read", **options}
    return Tool(name, description, _schema(shown, hints, notes), run, function=function, **fields)


def _hints(function: Callable[..., Any], name: str) -> dict[str, Any]:
    annotated = function if hasattr(function, "__annotations__") else type(function).__call__
    try:
        return get_type_hints(annotated, include_extras=True)
    except NameError as error:
        raise UsageError(f"An annotation of {name} cannot be read: {error}. Import it at the top.") from error


def _read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    summary, *rest = _ARGUMENTS_HEADING.split(inspect.getdoc(function) or "", maxsplit=1)
    notes = {name: " ".join(text.split()) for _, name, text in _ARGUMENT.findall("".join(rest))}
    return " ".join(summary.split()), notes


def _schema(parameters: Sequence[inspect.Parameter], hints: JsonObject, notes: dict[str, str]) -> JsonObject:
    properties: JsonObject = {}
    definitions: JsonObject = {}
    for parameter in parameters:
        schema = properties[parameter.name] = _schema_of(hints.get(parameter.name, Any))
        definitions |= schema.pop("$defs", {})
        if parameter.default is None and {"type": "null"} in schema.get("anyOf", ()):
            # Leaving an argument out already says None, and the shorter schema suits small models.
            rest = [each for each in schema.pop("anyOf") if each != {"type": "null"}]
            schema |= rest[0] if len(rest) == 1 else {"anyOf": rest}
        if parameter.default not in (parameter.empty, None, "", (), False):
            schema["default"] = to_jsonable_python(parameter.default, fallback=str)
        if parameter.name in notes:
            schema["description"] = notes[parameter.name]
    whole: JsonObject = {"type": "object", "properties": properties}
    if required := [each.name for each in parameters if each.default is each.empty]:
        whole["required"] = required
    whole["additionalProperties"] = False
    return whole | ({"$defs": definitions} if definitions else {})


def _schema_of(hint: Any) -> JsonObject:
    # Most parameters are plain, and asking pydantic about each would slow every start.
    for plain, name in _PLAIN.items():
        if hint is plain:
            return {"type": name}
    return _adapter(hint).json_schema()


def _typed(name: str, value: Any, hint: Any) -> Any:
    if hint is str or hint is bool or hint is Any:
        return value
    try:
        return _adapter(hint).validate_python(value)
    except ValidationError as error:
        raise ToolError(f'"{name}": {error.errors()[0]["msg"]}.') from error


def _adapter(hint: Any) -> TypeAdapter[Any]:
    try:
        return _cached_adapter(hint)
    except TypeError:  # An annotation may hold something unhashable.
        return TypeAdapter(hint)


@lru_cache(maxsize=256)
def _cached_adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


def _as_result(value: Any) -> ToolResult:
    match value:
        case ToolResult():
            return value
        case str():
            return ToolResult(value)
        case None:
            return ToolResult("Done.")
        case _:
            return ToolResult(to_json(value, fallback=str).decode())
