"""Imitates Typer, which makes click commands out of functions' signatures."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from memagen.tools.apps.scanning.python.libraries import Command, Libraries, Parameter
from memagen.tools.apps.scanning.python.values import (
    ELLIPSIS,
    UNKNOWN,
    Annotated,
    Class,
    External,
    Function,
    Instance,
    Keywords,
    Native,
    Scope,
    Value,
)

_LISTS = {"list", "List", "Sequence"}


@dataclass(eq=False)
class _Declared(Instance):
    """A `typer.Option` or a `typer.Argument`. `attributes` holds its keywords."""

    style: str = "option"
    given: list[Value] = field(default_factory=list)


class Typer:
    def __init__(self, libraries: Libraries, value: Callable[[ast.expr, Scope], Value]) -> None:
        self._libraries = libraries
        self._value = value
        self._apps: list[Command] = []
        self._merged: list[tuple[Command, Command]] = []

    def call(self, name: str, arguments: list[Value], keywords: Keywords) -> Value:
        match name, arguments:
            case "Typer", _:
                return self.app(keywords)
            case "Option" | "Argument", _:
                return _Declared(None, dict(keywords), name.lower(), arguments)
            case "run", [Function() as function]:
                self._take(app := self.app({}), function, {})
                self._libraries.start(app)
            case "get_command", [Command() as app]:
                return app
        return UNKNOWN

    def app(self, keywords: Keywords) -> Command:
        self._apps.append(app := self._libraries.command("click"))
        app.settings |= keywords
        self._take(app, keywords.get("callback"), {})
        app.attributes |= {
            "command": Native(partial(self._decorator, app, self._add_command)),
            "callback": Native(partial(self._decorator, app, self._take)),
            "add_typer": Native(partial(self._add_typer, app)),
        }
        return app

    def finish(self) -> None:
        """An app that was added with no name lends its commands, and a program's only command is itself."""
        for parent, app in self._merged * 2:  # Twice, for one that lends what was lent to it.
            parent.children |= app.children
        for app in self._apps:
            if len(app.children) == 1 and not (app.is_group or app.is_taken or "callback" in app.settings):
                _, only = app.children.popitem()
                app.parameters = only.parameters
                app.settings |= {key: each for key, each in only.settings.items() if key != "name"}

    def _decorator(
        self,
        app: Command,
        register: Callable[[Command, Value, Keywords], None],
        arguments: list[Value],
        keywords: Keywords,
    ) -> Value:
        def decorate(given: list[Value], _: Keywords) -> Value:
            register(app, given[0], dict(zip(("name",), arguments, strict=False)) | keywords)
            return given[0]

        return Native(decorate)

    def _add_command(self, app: Command, function: Value, settings: Keywords) -> None:
        if isinstance(function, Function):
            name = settings.get("name") or str(function.attributes.get("__name__")).lower().replace("_", "-")
            app.children[name] = made = self._libraries.command("click")
            self._take(made, function, settings)
            made.is_taken, made.place = True, (function.scope.module, function.node.lineno)

    def _add_typer(self, parent: Command, arguments: list[Value], keywords: Keywords) -> None:
        if isinstance(app := next(iter(arguments), keywords.get("typer_instance")), Command):
            app.settings |= keywords
            app.is_taken = parent.is_group = True
            if name := app.settings.get("name"):
                parent.children[name] = app
            else:
                self._merged.append((parent, app))

    def _take(self, command: Command, function: Value, settings: Keywords) -> None:
        if isinstance(function, Function):
            command.settings = {"help": function.attributes.get("__doc__")} | command.settings | settings
            command.settings["callback"] = function
            command.parameters = list(self._parameters(function))

    def _parameters(self, function: Function) -> Iterator[Parameter]:
        function = function.attributes.get("__wrapped__", function)
        written, scope = function.node.args, function.scope
        defaults = [*[None] * (len(written.args) - len(written.defaults)), *written.defaults]
        pairs = zip((*written.args, *written.kwonlyargs), (*defaults, *written.kw_defaults), strict=False)
        for each, default in pairs:
            parts = list(self._parts(each.annotation, scope))
            if not any(isinstance(part, External) and part.last == "Context" for part in parts):
                made = _parameter(each.arg, parts, self._value(default, scope) if default else ELLIPSIS)
                made.place = (scope.module, each.lineno)
                yield made

    def _parts(self, hint: ast.expr | None, scope: Scope) -> Iterator[Value]:
        """All that an annotation names, the outermost first."""
        match hint:
            case None | ast.Constant(value=None):
                pass
            case ast.Tuple(elts=hints):
                for each in hints:
                    yield from self._parts(each, scope)
            case ast.BinOp(left=left, right=right):
                yield from self._parts(ast.Tuple([left, right], ast.Load()), scope)
            case ast.Subscript(value=outer, slice=inner):
                yield from self._parts(ast.Tuple([outer, inner], ast.Load()), scope)
            case _ if isinstance(value := self._value(hint, scope), Annotated):
                yield from self._parts(value.parts, value.scope)
            case _ if not (isinstance(value, External) and value.last in {"Annotated", "Optional", "Union"}):
                yield value


def _parameter(name: str, parts: list[Value], default: Value) -> Parameter:
    kinds = [each for each in parts if not isinstance(each, _Declared)]
    if isinstance(declared := default, _Declared):
        default, *flags = declared.given or [declared.attributes.get("default", ELLIPSIS)]
    else:
        usual = _Declared(style="argument" if default == ELLIPSIS else "option")
        declared = next((each for each in parts if isinstance(each, _Declared)), usual)
        flags = [each for each in declared.given if isinstance(each, str)]
    given = declared.attributes | {"default": None if default == ELLIPSIS else default}
    given["required"] = default == ELLIPSIS and "default_factory" not in given
    is_option = declared.style == "option"
    match kinds:
        case [External(last=outer), *rest] if outer in _LISTS:
            given, kinds = given | ({"multiple": True} if is_option else {"nargs": -1}), rest
        case [External(last="tuple" | "Tuple"), *rest]:
            given, kinds = given | {"nargs": len(rest)}, []
    match kinds:
        case [External(last="Literal"), *choices]:
            given["choices"] = choices
        case [Class(members=list(members))]:
            given["choices"] = [each.attributes["value"] for each in members]
            given["default"] = default.attributes["value"] if default in members else given["default"]
        case [kind]:
            given["type"] = kind
    given["is_flag"] = is_option and (
        kinds == [External("bool")] or (not kinds and isinstance(default, bool))
    )
    dashed = name.replace("_", "-")
    flags = flags or [f"--{dashed}/--no-{dashed}" if given["is_flag"] else f"--{dashed}"]
    return Parameter(None, given, declared.style, flags if is_option else [name])
