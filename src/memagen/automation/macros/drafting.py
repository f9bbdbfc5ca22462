"""Writes the routine that a group of runs has in common: its constants, parameters and wires."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memagen.automation.macros.values import canonical, fields_of, is_telling
from memagen.automation.steps.model import Parameter, Routine, Step
from memagen.automation.steps.templates import literal
from memagen.core.events import CallFinished

MOST_PARAMETERS = 5

_ABSENT = object()
_RESERVED = (
    "steps",
    "item",
    "self",
    "loop",
    "now",
    "today",
    "true",
    "false",
    "none",
    "in",
    "is",
    "not",
    "and",
    "or",
    "if",
    "else",
)
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}

Run = Sequence[CallFinished]


@dataclass(frozen=True)
class Draft:
    routine: Routine
    steadiness: float
    """The share of the varying arguments that keep one type."""
    is_tied: bool
    """Some step takes a value from another, or shares one with it."""


def draft(runs: Sequence[Run]) -> Draft:
    """`runs` are the successful ones."""
    parameters: dict[str, Parameter] = {}
    names: dict[str, str] = {}
    steady: list[bool] = []
    steps, is_tied = [], False
    for number, calls in enumerate(zip(*runs, strict=True)):
        arguments = {}
        for key in dict.fromkeys(key for call in calls for key in call.arguments):
            values = [call.arguments.get(key, _ABSENT) for call in calls]
            column = canonical([() if value is _ABSENT else [value] for value in values])
            if _ABSENT not in values and len(set(map(canonical, values))) == 1:
                arguments[key] = literal(values[0])
                continue
            kind, is_steady = _type_of(values)
            steady.append(is_steady)
            if wire := _wire(values, runs, number):
                expression, is_tied = wire, True
            elif column in names:
                expression, is_tied = names[column], True
            elif values.count(_ABSENT) * 2 < len(values):
                expression = names[column] = _parameter_name(key, parameters)
                parameters[expression] = Parameter(type=kind, description=f"{key} of {calls[0].tool}")
            else:
                continue
            # A whole command is the caller's to write, and passes the gate as written.
            is_command = key == "command" and calls[0].origin == "builtin"
            arguments[key] = f"{{{{ {expression}{' | raw' * is_command} }}}}"
        steps.append(Step(id=f"step{number + 1}", tool=calls[0].tool, args=arguments))
    tools = [step.tool for step in steps]
    description = f"Runs {', then '.join(map(_in_words, steps))}."
    routine = Routine(name=_name(tools), description=description, parameters=parameters, steps=tuple(steps))
    return Draft(routine, sum(steady) / len(steady) if steady else 1, is_tied)


def rename_parameters(routine: Routine, names: dict[str, str]) -> Routine:
    templates = {
        f"{{{{ {old}{raw} }}}}": f"{{{{ {new}{raw} }}}}"
        for old, new in names.items()
        for raw in ("", " | raw")
    }

    def renamed(step: Step) -> Step:
        args = {
            key: templates.get(value, value) if isinstance(value, str) else value
            for key, value in step.args.items()
        }
        return step.model_copy(update={"args": args})

    parameters = {names.get(name, name): each for name, each in routine.parameters.items()}
    return routine.model_copy(update={"parameters": parameters, "steps": tuple(map(renamed, routine.steps))})


def can_name_a_parameter(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)) and name.lower() not in _RESERVED


def _type_of(values: Sequence[Any]) -> tuple[Any, bool]:
    kinds = Counter(_TYPES.get(type(value)) for value in values)
    if "number" in kinds:
        kinds["number"] += kinds.pop("integer", 0)
    commonest = next((kind for kind, _ in kinds.most_common() if kind), "string")
    return commonest, list(kinds) == [commonest]


def _wire(values: Sequence[Any], runs: Sequence[Run], number: int) -> str:
    """The expression that gives these values from an earlier step's result, in every run."""
    if _ABSENT in values or not any(map(is_telling, values)):
        return ""
    for earlier in reversed(range(number)):
        paths: list[str] | None = None
        for value, run in zip(values, runs, strict=True):
            wanted = canonical(value)
            here = [path for path, field in fields_of(run[earlier].output) if canonical(field) == wanted]
            paths = here if paths is None else [path for path in paths if path in here]
            if not paths:
                break
        if paths:
            return f"steps.step{earlier + 1}.{paths[0]}"
    return ""


def _parameter_name(key: str, taken: dict[str, Parameter]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]", "_", key)
    stem = stem if can_name_a_parameter(stem) else f"the_{stem}"
    return next(
        name for name in (stem, *(f"{stem}{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )


def _in_words(step: Step) -> str:
    first = next(iter(step.args.values()), "")
    return (
        f"{step.tool} {first}"
        if isinstance(first, str) and re.fullmatch(r"[^{\n]{1,40}", first)
        else step.tool
    )


def _name(tools: Sequence[str]) -> str:
    short = [re.sub(r"^(fs|code|net)_|_execute$", "", tool) for tool in tools]
    ends = dict.fromkeys(short if len(short) <= 3 else [short[0], short[-1]])
    name = "_then_".join(ends) if len(ends) > 1 else f"{short[0]}_routine"
    return name[:56]
