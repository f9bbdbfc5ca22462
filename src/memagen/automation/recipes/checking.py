"""Reads a recipe file, and finds all that can be found wrong with it before it runs."""

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import BaseModel, ValidationError

from memagen.automation.recipes.document import Document, DocumentError, Place
from memagen.automation.steps.calls import fill
from memagen.automation.steps.model import Parameter, Routine, Step
from memagen.automation.steps.outcome import FIELDS
from memagen.automation.steps.templates import TemplateError, braced, is_template, names_in
from memagen.catalog.namespace import Catalog, Entry
from memagen.core.decoding import read_text
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.arguments import check, coerce
from memagen.parsing.names import nearest_names

Problem: TypeAlias = tuple[Place, str]

_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_GIVEN = {"steps", "now", "today"}
_KEYS = {*Routine.model_fields, *Parameter.model_fields, *Step.model_fields}
_RESERVED = _GIVEN | {"item", "true", "false", "none", "self", "loop"}
_WORDING = {
    "missing": '"{key}" is missing.',
    "string_pattern_mismatch": "A name has up to 64 letters, digits, _ and -.",
    "too_short": '"{key}" needs at least one step.',
    "model_type": "This must be keys with their values, as in `name: report` or `tool: fs_read`.",
    "dict_type": '"{key}" must be keys with their values.',
    "tuple_type": '"{key}" must be a list.',
}


def read_recipe(path: Path, catalog: Catalog) -> Routine:
    try:
        document = Document.read(read_text(path))
    except DocumentError as error:
        raise UsageError(f"{path}, line {error.line}: {error.problem}") from error
    if document.data is None:
        raise UsageError(f'{path} is empty. A recipe has a "name" and "steps".')
    try:
        routine = Routine.model_validate(document.data)
    except ValidationError as error:
        problems = list(_of_shape(error))
    else:
        problems = list(_Checker(routine, catalog).problems())
        if not problems:
            return routine
    lines = sorted({(document.line(place), problem) for place, problem in problems})
    raise UsageError("\n".join(f"{path}, line {line}: {problem}" for line, problem in lines))


def checked_values(routine: Routine, given: JsonObject) -> JsonObject:
    """The values of a run's parameters, with their defaults, each of its declared type."""
    for name in given.keys() - routine.parameters.keys():
        hint = (
            did_you_mean(name, routine.parameters) or f" It has: {', '.join(routine.parameters) or 'none'}."
        )
        raise UsageError(f'{routine.name} has no parameter "{name}".{hint}')
    values = {}
    for name, value in routine.with_defaults(given).items():
        parameter = routine.parameters[name]
        if value is None:
            raise UsageError(f"{routine.name} needs {name} ({parameter.type}). Add: --set {name}=VALUE")
        values[name] = _typed(parameter, value)
        if values[name] is None:
            raise UsageError(f"{name} must be {_wanted(parameter)}, and {value!r} is not.")
    return values


def _typed(parameter: Parameter, value: Any) -> Any:
    """None when the value does not fit."""
    spec = ToolSpec(
        "", "", {"type": "object", "properties": {"v": parameter.json_schema()}, "required": ["v"]}
    )
    as_written = parameter.type == "string" and isinstance(value, str)
    arguments = {"v": value} if as_written else coerce({"v": value}, spec)[0]
    return None if check(arguments, spec) else arguments["v"]


def _wanted(parameter: Parameter) -> str:
    return f"one of {', '.join(map(str, parameter.enum))}" if parameter.enum else f"of type {parameter.type}"


def _of_shape(error: ValidationError) -> Iterator[Problem]:
    errors = error.errors()
    for each in errors:
        place, kind = each["loc"], each["type"]
        key = next((part for part in reversed(place) if part in _KEYS), "")
        if kind == "extra_forbidden":
            holder: type[BaseModel] = Parameter if place[0] == "parameters" else Step
            known = (holder if len(place) > 1 else Routine).model_fields
            hint = did_you_mean(str(place[-1]), known) or f" The keys here are: {', '.join(known)}."
            yield place, f'Unknown key "{place[-1]}".{hint}'
        elif kind == "value_error":
            yield place, f"{each['ctx']['error']}."
        elif kind != "too_short" or len(errors) == 1:  # A list is also short of the members that failed.
            yield place, _WORDING.get(kind, '"{key}": {message}.').format(key=key, message=each["msg"])


class _Checker:
    def __init__(self, routine: Routine, catalog: Catalog) -> None:
        self._routine = routine
        self._catalog = catalog
        self._ids: set[str] = set()

    def problems(self) -> Iterator[Problem]:
        routine = self._routine
        for name, parameter in routine.parameters.items():
            if not name.isidentifier() or keyword.iskeyword(name) or name in _RESERVED:
                yield ("parameters", name), f'A template cannot call a value "{name}". Choose another word.'
            if parameter.default is not None and _typed(parameter, parameter.default) is None:
                yield ("parameters", name, "default"), f"The default must be {_wanted(parameter)}."
        for index, step in enumerate(routine.steps):
            yield from self._of_step(step, ("steps", index), frozenset(self._ids))
        yield from self._of_templates(routine.output, ("output",), frozenset(self._ids))

    def _of_step(self, step: Step, place: Place, earlier: frozenset[str]) -> Iterator[Problem]:
        if step.id in self._ids:
            yield (*place, "id"), f'Two steps have the id "{step.id}". Rename one.'
        elif step.id and not step.id.replace("-", "_").isidentifier():
            yield (*place, "id"), "An id is a word of letters, digits and _, with no digit first."
        elif step.id:
            self._ids.add(step.id)
        for index, member in enumerate(step.parallel):
            yield from self._of_step(member, (*place, "parallel", index), earlier)
        items = braced(step.for_each) if isinstance(step.for_each, str) else step.for_each
        yield from self._of_templates(items, (*place, "for_each"), earlier)
        when = braced(step.when) if isinstance(step.when, str) else None
        written = {"args": step.args, "prompt": step.prompt, "approval": step.approval, "when": when}
        yield from self._of_templates(written, place, earlier, ("item",) if items is not None else ())
        for index, name in enumerate(step.tools):
            if not any(fnmatchcase(entry.name, name) for entry in self._catalog.entries):
                yield from self._of_tool(name, (*place, "tools", index))
        if step.tool:
            yield from self._of_tool(step.tool, (*place, "tool"))
            if entry := self._catalog.get(step.tool):
                yield from _of_arguments(step.args, entry, (*place, "args"))

    def _of_tool(self, name: str, place: Place) -> Iterator[Problem]:
        entry = self._catalog.get(name)
        if name == self._routine.name and (entry is None or entry.source.origin == "recipes"):
            yield place, "A recipe cannot call itself."
        elif entry is None or entry.tier == "archived":
            nearest = nearest_names(name, [entry.name for entry in self._catalog.entries])
            hint = f"The nearest names are: {', '.join(nearest)}." if nearest else "See `memagen tools list`."
            yield place, f'There is no tool named "{name}". {hint}'

    def _of_templates(
        self, value: Any, place: Place, earlier: frozenset[str], local: Sequence[str] = ()
    ) -> Iterator[Problem]:
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from self._of_templates(each, (*place, key), earlier, local)
            return
        known = {*self._routine.parameters, *_GIVEN, *local}
        try:
            for path in names_in(value) if is_template(value) else ():
                match path:
                    case (name,) if name not in known:
                        hint = did_you_mean(name, known) or ' Declare it under "parameters".'
                        yield place, f'There is no value "{name}".{hint}'
                    case ("steps", name) if name not in earlier:
                        yield place, f'No earlier step has the id "{name}".{did_you_mean(name, earlier)}'
                    case ("steps", _, name) if name not in FIELDS:
                        hint = did_you_mean(name, FIELDS) or f" It has: {', '.join(FIELDS)}."
                        yield place, f'A step has no "{name}".{hint}'
        except TemplateError as error:
            yield place, str(error)


def _of_arguments(written: JsonObject, entry: Entry, place: Place) -> Iterator[Problem]:
    schema, aliases = entry.tool.parameters, entry.tool.parameter_aliases
    known = schema.get("properties", {})
    keys = {key: key if key in known else aliases.get(key, key) for key in written}
    is_open = schema.get("additionalProperties", not known) is not False
    unknown = [key for key in written if keys[key] not in known and not is_open]
    for key in unknown:
        hint = did_you_mean(key, known) or f" It takes: {', '.join(known) or 'none'}."
        yield (*place, key), f'{entry.name} has no argument "{key}".{hint}'
    if unknown:
        return
    if missing := [key for key in schema.get("required", ()) if key not in keys.values()]:
        yield place, f'{entry.name} needs the argument "{missing[0]}".'
        return
    for key, value in written.items():
        if isinstance(value, str) and "{%" not in value:
            try:  # Whether a command's values can be quoted depends only on where they stand.
                fill(
                    entry,
                    key,
                    _EXPRESSION.sub(lambda found: "x" if "raw" in found[0] else "{{ 0 }}", value),
                    {},
                )
            except TemplateError as error:
                yield (*place, key), str(error)
    fixed = {key: value for key, value in written.items() if not is_template(value)}
    spec = replace(entry.spec, parameters=schema | {"required": []})
    # A tool that reshapes its own arguments may accept more than its schema says.
    if not entry.tool.coerce and (problem := check(coerce(fixed, spec)[0], spec)):
        yield place, problem.partition("\n")[0]
