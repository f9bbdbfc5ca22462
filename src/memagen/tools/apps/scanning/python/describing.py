"""Turns recorded commands and parameters into elements."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from memagen.tools.apps.elements import HOLE, Element
from memagen.tools.apps.scanning.project import Project
from memagen.tools.apps.scanning.python.libraries import Command, Parameter, Place
from memagen.tools.apps.scanning.python.values import (
    UNKNOWN,
    Class,
    External,
    Instance,
    Keywords,
    Value,
    is_known,
    items,
)

_TYPES = {
    **dict.fromkeys(("int", "INT", "IntRange"), "integer"),
    **dict.fromkeys(("float", "FLOAT", "FloatRange"), "number"),
}
_SWITCHES = {"store_true", "store_false", "store_const", "append_const", "version", "help"}
_DEEPEST = 8


def describe(command: Command, path: tuple[str, ...], project: Project) -> Iterator[Element]:
    settings = command.settings | command.attributes
    texts = [_prose(settings.get(key)) for key in ("short_help", "help", "description")]
    children = {name: each for name, each in command.children.items() if isinstance(each, Command)}
    acts = settings.get("invoke_without_command") is True or settings.get("needs_command") is False
    own = Element("command", path[-1], help=next(filter(None, texts), ""), command=path)
    hidden = settings.get("hidden") is True
    yield _placed(replace(own, hidden=hidden, dispatches=bool(children) and not acts), command.place, project)
    seen = set()
    for parameter in command.parameters:
        element = isinstance(parameter, Parameter) and _parameter(parameter, path)
        if element and element.label not in seen:
            seen.add(element.label)
            yield _placed(element, parameter.place, project)
    for name, child in children.items() if len(path) < _DEEPEST else ():
        if isinstance(name, str) and is_known(name) and child is not command:
            yield from describe(child, (*path, name), project)


def _placed(element: Element, place: Place | None, project: Project) -> Element:
    return replace(element, file=project.name(place[0].file), line=place[1]) if place else element


def _parameter(parameter: Parameter, path: tuple[str, ...]) -> Element | None:
    given, style = parameter.attributes, parameter.style
    names = [each for each in parameter.names if each and isinstance(each, str) and is_known(each)]
    pairs = [[part.strip() for part in re.split("(?<=.)[/;]", each, maxsplit=1)] for each in names]
    flags = [each[0] for each in pairs if each[0][:1] in ("-", "+", "/") and style != "argument"]
    negations = [each[1] for each in pairs if each[1:] and style == "option"]
    words = [each for each in (*names, given.get("dest")) if isinstance(each, str) and each[:1].isalpha()]
    if not flags and (style == "option" or not words or len(names) < len(parameter.names)):
        return None
    long = [each for each in flags if each.startswith("--")] or sorted(flags, key=len)[-1:]
    if _kind_name(given.get("action")) == "BooleanOptionalAction":
        negations = [f"--no-{each[2:]}" for each in long if each.startswith("--")]
    negations = [each for each in negations if each.startswith("--")] or negations
    default, count = given.get("default"), given.get("nargs")
    is_rest = _kind_name(count) in {"REMAINDER", "ZERO_OR_MORE", "ONE_OR_MORE"} or count == "..."
    takes = (
        len(given["type"]) if isinstance(given.get("type"), list) else count if isinstance(count, int) else 0
    )
    several = is_rest or count in ("*", "+", -1) or takes > 1
    if flags or style == "argument":
        implied = style == "argument" and default is None and count != -1
        required = given.get("required", implied) is True
    else:
        required = count is None or count == "+" or isinstance(count, int)
    required |= bool(given.get("prompt")) and default is None and not (negations or given.get("is_flag"))
    return Element(
        "option" if flags else "argument",
        ", ".join([*long, *negations]) or words[0],
        id=re.sub(r"\W", "_", next(filter(None, [*(each.lstrip("-+/") for each in long), *words]), "")),
        type="flag" if negations else _type(given, style),
        help=_prose(given.get("help")).replace("%(default)s", _default(default) or HOLE).replace("%%", "%"),
        choices=_choices(given),
        command=path,
        flags=[*long, *(each for each in flags if each not in long)],
        negation=next(iter(negations), ""),
        default=_default(default),
        required=required,
        several=several,
        takes=takes if takes > 1 else 0,
        repeats=given.get("multiple") is True or given.get("action") in ("append", "extend"),
        hidden=given.get("hidden") is True or _kind_name(given.get("help")) == "SUPPRESS",
    )


def _type(given: Keywords, style: str) -> str:
    action = given.get("action")
    if action == "count" or given.get("count") is True:
        return "count"
    is_switch = isinstance(action, str) and action in _SWITCHES
    has_value = "flag_value" in given and given.get("is_flag") is not False
    if is_switch or has_value or given.get("is_flag") is True or given.get("nargs") == 0:
        return "flag"
    if isinstance(action, Class) and _takes_nothing(action):
        return "flag"
    if style != "argparse" and "type" not in given:
        return _TYPES.get(type(given.get("default")).__name__, "string")
    return _TYPES.get(_kind_name(given.get("type")), "string")


def _takes_nothing(action: Class) -> bool:
    """An action of the program's own says so in its `__init__`, or by its base."""
    if any(re.search("True|False|Const|Help|Version|Boolean", each.last) for each in action.externals()):
        return True
    written = (getattr(each.attributes.get("__init__"), "node", None) for each in action.lineage)
    return any(re.search(r"nargs\W*(\w+ *)?= ?0", ast.unparse(each)) for each in written if each)


def _kind_name(value: Value) -> str:
    kind = value.of if isinstance(value, Instance) else value
    if isinstance(kind, Class):
        kind = next(kind.externals(), None)
    return kind.last if isinstance(kind, External) else ""


def _choices(given: Keywords) -> list[str]:
    """All of them or none, since a call is held to this list."""
    listed, kind = given.get("choices", UNKNOWN), given.get("type")
    if isinstance(kind, Instance) and _kind_name(kind) == "Choice":
        listed = kind.attributes.get("choices") or items(kind.attributes.get("arguments") or [UNKNOWN])[0]
    found = items(listed)
    return [str(each) for each in found] if all(each is not None and is_known(each) for each in found) else []


def _default(value: Value) -> str:
    return str(value) if is_known(value) and value is not None and not isinstance(value, bool) else ""


def _prose(value: Value) -> str:
    """Its first paragraph, on one line."""
    if not isinstance(value, str):
        return ""
    text = " ".join(re.split(r"\n\s*\n|\f", value.replace("\b", "").strip())[0].split())
    return "" if text == HOLE else text[:400]
