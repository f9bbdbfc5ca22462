"""What can be done with an app: an action for each command or control, and a few for its whole screen."""

import re
import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from memagen.catalog.namespace import safe_name
from memagen.core.messages import JsonObject
from memagen.tools.apps.app import App
from memagen.tools.apps.elements import HOLE, Element

ROUTE_PARAMETER = re.compile(r"[:$](\w+)(?:\([^)]*\))?(\??)")
_TEXT = {"type": "string"}
_WHOLE = {"type": "integer"}
_NAME_CHARS = 32
_VERBS = {"checkbox": "check", "radio": "check", "select": "select"}
_TAKES: dict[str, tuple[JsonObject, list[str], str]] = {
    "click": ({}, [], "Click"),
    "fill": ({"text": _TEXT, "enter": {"type": "boolean"}}, ["text"], "Type into"),
    "check": ({"checked": {"type": "boolean", "default": True}}, [], "Tick or untick"),
    "select": ({"option": _TEXT}, ["option"], "Choose an option of"),
}
_OF_THE_SCREEN: dict[str, tuple[JsonObject, list[str], str]] = {
    "open": ({"path": _TEXT}, [], "Open {}."),
    "look": ({}, [], "Read what {} shows now."),
    "wait": (
        {
            "text": _TEXT,
            "gone": {"type": "boolean"},
            "seconds": {"type": "number", "minimum": 0, "maximum": 60},
        },
        ["text"],
        "Wait until {} shows some text, or until it is gone.",
    ),
    "key": ({"keys": _TEXT}, ["keys"], 'Press keys in {}, such as "enter" or "ctrl+s".'),
    "scroll": (
        {"direction": _TEXT | {"enum": ["up", "down", "left", "right"]}, "amount": _WHOLE | {"minimum": 1}},
        ["direction"],
        "Scroll in {}.",
    ),
    "click_at": (dict.fromkeys("xy", _WHOLE | {"minimum": 0}), ["x", "y"], "Click a point in {}."),
}


@dataclass(frozen=True)
class Action:
    app: str
    name: str
    verb: str
    """run, click, fill, check, select or nav for an element. Else it is the action's own name."""
    description: str
    properties: JsonObject
    required: Sequence[str]
    element: Element | None = None
    parameters: Mapping[str, Element] = field(default_factory=dict)
    """A command's options and arguments, with those of the commands above it, by property."""

    @property
    def tool(self) -> str:
        """`app#name` is a spelling of this."""
        return safe_name(f"{self.app}#{self.name}")

    @property
    def schema(self) -> JsonObject:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.properties, **required, "additionalProperties": False}

    def __str__(self) -> str:
        shown = (each for each in self.properties if each not in {"within", "nth", "stdin", "enter"})
        return (
            f"{self.app}#{self.name}({', '.join(each + '?' * (each not in self.required) for each in shown)})"
        )


def actions_of(app: App) -> list[Action]:
    found: dict[str, Action] = {}
    for action in _of_commands(app) if app.programs else _of_a_screen(app):
        others = [slug(each) for each in (action.element.id, action.element.kind)] if action.element else []
        names = [action.name, *(f"{action.name}_{each}" for each in others if each and each != action.name)]
        name = next((each for each in names if each not in found), "") or unused(action.name, found)
        found[name] = replace(action, name=name)
    return list(found.values())


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = "_".join(re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", plain)).lower()
    return words if len(words) <= _NAME_CHARS else words[: _NAME_CHARS + 1].rsplit("_", 1)[0]


def unused(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def _of_commands(app: App) -> Iterator[Action]:
    declared: dict[tuple[str, ...], list[Element]] = {}
    for each in app.elements:
        if each.kind != "command" and (each.required or not each.hidden):
            declared.setdefault(tuple(each.command), []).append(each)
    for command in app.elements:
        path = tuple(command.command)
        if command.kind != "command" or command.dispatches or command.hidden:
            continue
        parameters: dict[str, Element] = {}
        for end in range(len(path), 0, -1):
            for each in declared.get(path[:end], ()):
                if end == len(path) or each.id not in {"help", "version"}:
                    name = slug(each.id) if len(each.id) > 1 else each.id
                    name = f"{slug(path[end - 1])}_{name}" if name in parameters and end < len(path) else name
                    parameters[unused(name or "value", parameters)] = each
        properties = {name: _schema(each) for name, each in parameters.items()}
        properties.setdefault("stdin", _TEXT)
        is_main = path[0] == next(iter(app.programs))
        words = path[1:] if (is_main and path[1:]) or slug(path[0]) == slug(app.name) else path
        description = f"{' '.join(path)}: {command.help}" if command.help else f"Run {' '.join(path)}."
        required = [name for name, each in parameters.items() if each.required]
        name = "_".join(filter(None, map(slug, words))) or "run"
        yield Action(app.name, name, "run", description, properties, required, command, parameters)


def _schema(element: Element) -> JsonObject:
    schema: JsonObject = {"type": {"flag": "boolean", "count": "integer"}.get(element.type, element.type)}
    if element.type == "count":
        schema |= {"minimum": 0, "maximum": 20}
    elif element.choices and element.type == "string":
        schema["enum"] = list(element.choices)
    elif element.choices and element.type == "integer" and all(map(str.isdecimal, element.choices)):
        schema["enum"] = list(map(int, element.choices))
    if (element.several or element.repeats) and element.type not in {"flag", "count"}:
        schema = {"type": "array", "items": schema}
    return schema | ({"description": element.help} if element.help else {})


def _of_a_screen(app: App) -> Iterator[Action]:
    is_web = app.framework == "react"
    for name, (properties, required, description) in _OF_THE_SCREEN.items():
        properties = properties if is_web or name != "open" else {}
        yield Action(app.name, name, name, description.format(f"the app {app.name}"), properties, required)
    seen = set()
    for element in app.elements:
        if (key := (element.kind, element.label, element.id, element.target)) in seen:
            continue
        seen.add(key)
        if element.kind == "route":
            yield from _of_a_route(app, element)
        elif _can_be_found(element, app):
            verb = _VERBS.get(element.type, "fill") if element.kind == "input" else "click"
            properties, required, does = _TAKES[verb]
            properties = properties | ({"within": _TEXT} if is_web else {}) | {"nth": _WHOLE | {"minimum": 1}}
            name = slug(element.label.partition(" / ")[0]) if is_web else ""
            name = name or slug(element.id) or slug(element.label) or element.kind
            options = f" Options: {', '.join(element.choices[:20])}." if element.choices else ""
            description = f'{does} the {element.kind} "{element.label}" in {app.name}.{options}'
            yield Action(app.name, name, verb, description, properties, required, element)


def _can_be_found(element: Element, app: App) -> bool:
    """Whether the source tells enough to find it on the screen, and it is worth a tool."""
    if app.framework == "android":
        return element.type != "range" and (element.kind != "text" or bool(element.id))
    return bool(element.target.strip(HOLE) or element.marks)


def _of_a_route(app: App, route: Element) -> Iterator[Action]:
    path = route.target.removesuffix("/*")
    if "*" not in path and HOLE not in path:
        found = ROUTE_PARAMETER.findall(path)
        name = slug(re.sub(r"[:$]", "by/", path)) or "home"
        required = [each for each, optional in found if not optional]
        properties = {each: _TEXT for each, _ in found}
        yield Action(
            app.name, f"{name}_page", "nav", f"Go to {path} in {app.name}.", properties, required, route
        )
