"""Follows names, attributes and calls through a project's modules. No code of the project ever runs."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from memagen.tools.apps.scanning.python import plain
from memagen.tools.apps.scanning.python.libraries import Command, Libraries, is_part
from memagen.tools.apps.scanning.python.modules import Modules
from memagen.tools.apps.scanning.python.statements import Statements
from memagen.tools.apps.scanning.python.typer import Typer
from memagen.tools.apps.scanning.python.values import (
    UNKNOWN,
    Class,
    External,
    Factory,
    Function,
    Import,
    Instance,
    Keywords,
    Module,
    Native,
    Partial,
    Scope,
    Super,
    Value,
    as_text,
    better,
    is_known,
    items,
    truth,
)

_STEPS = 400_000
"""For one module or one entry point."""
_DEEPEST = 24
_DEEPEST_ASIDE = 4
_CALLS_ASIDE = 400
_ABSENT = object()
_TYPES = {"str": str, "list": list, "tuple": list, "dict": dict, "bool": bool, "int": int}


class ExhaustedError(Exception):
    """Following some code has taken too many steps."""


class Reader(Statements):
    def __init__(self, modules: Modules) -> None:
        super().__init__()
        self.modules = modules
        self.libraries = Libraries(self.call)
        self.typer = Typer(self.libraries, self.value)
        self.entered: Counter[ast.AST] = Counter()
        self.steps = _STEPS
        self._stack: list[Function] = []
        self._aside = 0
        self._resolving: set[Import] = set()

    def begin(self) -> None:
        self.steps = _STEPS

    def spend(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise ExhaustedError

    def load(self, module: Module) -> Module:
        if not module.is_loaded:
            module.is_loaded = True
            libraries = self.libraries
            outer = self.steps, self._stack, self._aside, libraries.entry, libraries.place
            self.steps, self._stack, self._aside, libraries.entry = _STEPS, [], 0, None
            try:
                with suppress(ExhaustedError):
                    self.follow(module.tree.body, module.scope)
            finally:
                self.steps, self._stack, self._aside, libraries.entry, libraries.place = outer
        return module

    def look_up(self, name: str, scope: Scope) -> Value:
        place: Scope | None = scope
        while place and name not in place.names:
            place = place.parent
        if place:
            return self._resolved(place.names[name])
        if hasattr(builtins, name):
            return External(name)
        return next(self._from_stars(scope.module, name), UNKNOWN)

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case External():
                return External(f"{owner.name}.{name}")
            case Module():
                return self._of_module(owner, name)
            case str() | list() | dict():
                return plain.method(owner, name)
            case Function():
                return owner.attributes.get(name, UNKNOWN)
            case Instance() if name in owner.attributes:
                return owner.attributes[name]
            case Instance() if name == "__class__":
                return owner.of or UNKNOWN
            case Instance() if name == "_replace":
                return Native(lambda _, changes: Instance(owner.of, owner.attributes | changes))
            case Instance():
                return self._inherited(owner.of.lineage if owner.of else [], owner, name)
            case Class() if name == "__subclasses__":
                return Native(lambda *_: [each for each in self.classes if owner in each.bases])
            case Class():
                return self._inherited(owner.lineage, owner, name)
            case Super(above=above, receiver=receiver):
                own = receiver.of if isinstance(receiver, Instance) else receiver
                lineage = own.lineage if isinstance(own, Class) and above in own.lineage else above.lineage
                return self._inherited(lineage[lineage.index(above) + 1 :], receiver, name)
        return self.libraries.method(owner, name)

    def call_at(
        self, node: ast.Call, scope: Scope, function: Value, arguments: list[Value], keywords: Keywords
    ) -> Value:
        self.libraries.place = (scope.module, node.lineno)
        if function == External("super"):
            return Super(scope.owner, scope.receiver) if scope.owner else UNKNOWN
        return self.call(function, arguments, keywords)

    def call(self, function: Value, arguments: list[Value], keywords: Keywords) -> Value:
        match function:
            case Function():
                return self._enter(function, arguments, keywords)
            case Partial():
                return self.call(
                    function.function, [*function.arguments, *arguments], function.keywords | keywords
                )
            case Native():
                return function.run(arguments, keywords)
            case Class():
                return self._construct(function, arguments, keywords)
            case External():
                return self._external(function, arguments, keywords)
            case Command():
                self.libraries.start(function)
            case Instance(of=Class()):
                return self.call(self.attribute(function, "__call__"), arguments, keywords)
        return UNKNOWN

    def _resolved(self, value: Value) -> Value:
        if not isinstance(value, Import):
            return value
        if value in self._resolving:
            return _ABSENT
        module = self.modules.find(value.module, value.importer)
        if module is None:
            return External(f"{value.module}.{value.name}".strip("."))
        self._resolving.add(value)
        try:
            return self._of_module(module, value.name) if value.name else module
        finally:
            self._resolving.discard(value)

    def _of_module(self, module: Module, name: str) -> Value:
        found = self._resolved(self.load(module).scope.names.get(name, _ABSENT))
        if found is not _ABSENT:
            return found
        inner = self.modules.find(f".{name}", module) if module.file.stem == "__init__" else None
        return inner or next(self._from_stars(module, name), UNKNOWN)

    def _from_stars(self, module: Module, name: str) -> Iterator[Value]:
        for star in module.starred:
            source = self._resolved(star)
            if isinstance(source, Module) and name in self.load(source).scope.names:
                yield self._of_module(source, name)
            elif isinstance(source, External) and source.name in {"argparse", "click"}:
                yield External(f"{source.name}.{name}")

    def _inherited(self, lineage: list[Class], receiver: Value, name: str) -> Value:
        found = next((each.attributes[name] for each in lineage if name in each.attributes), _ABSENT)
        if found is _ABSENT:
            return self.libraries.method(receiver, name)
        if not isinstance(found, Function) or found.binding == "staticmethod":
            return self._resolved(found)
        if found.binding == "classmethod":
            return Partial(found, [receiver.of if isinstance(receiver, Instance) else receiver])
        if not isinstance(receiver, Instance):
            return found
        return self.call(found, [receiver], {}) if found.binding else Partial(found, [receiver])

    def _construct(self, kind: Class, arguments: list[Value], keywords: Keywords) -> Value:
        if any(each.last == "Typer" for each in kind.externals()):
            return self.typer.app(keywords)
        made = next(filter(None, map(self.libraries.blank, kind.externals())), None) or Instance()
        made.of = kind
        if (initialise := self.attribute(made, "__init__")) is UNKNOWN:
            fields = [name for each in reversed(kind.lineage) for name in each.fields]
            for name in fields:
                if isinstance(usual := self.attribute(made, name), Factory):
                    made.attributes[name] = self.call(usual.make, [], {})
            made.attributes |= dict(zip(fields, arguments, strict=False)) | keywords
            self.call(self.attribute(made, "__post_init__"), [], {})
        self.call(initialise, arguments, keywords)
        return made

    def _enter(self, function: Function, arguments: list[Value], keywords: Keywords) -> Value:
        """Code that has nothing to do with the command line is followed only a short way."""
        node, outer = function.node, function.scope
        matters = outer.module.is_telling or any(map(is_part, (*arguments, *keywords.values())))
        aside = 0 if matters else self._aside + 1
        too_far = aside > _DEEPEST_ASIDE or (aside and self.entered[node] > _CALLS_ASIDE)
        if too_far or len(self._stack) > _DEEPEST or self._stack.count(function) > 2:
            return UNKNOWN
        self.entered[node] += 1
        in_class = outer.owner and outer.names is outer.owner.attributes
        scope = Scope(outer.module, outer.parent if in_class else outer, owner=outer.owner)
        scope.receiver = arguments[0] if in_class and arguments else outer.receiver
        self._bind(node.args, list(arguments), dict(keywords), scope, outer)
        self._stack.append(function)
        self._aside, before = aside, self._aside
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            self.follow(node.body, scope)
        finally:
            self._stack.pop()
            self._aside = before
        return _result(scope)

    def _bind(
        self, written: ast.arguments, given: list[Value], keywords: Keywords, scope: Scope, outer: Scope
    ) -> None:
        names = [each.arg for each in (*written.posonlyargs, *written.args)]
        defaults: dict[str, ast.expr | None] = dict(zip(names[::-1], written.defaults[::-1], strict=False))
        defaults |= {k.arg: v for k, v in zip(written.kwonlyargs, written.kw_defaults, strict=True) if v}
        scope.names |= dict(zip(names, given, strict=False))
        for name in (*names[len(given) :], *(each.arg for each in written.kwonlyargs)):
            if name in keywords:
                scope.names[name] = keywords.pop(name)
            else:
                scope.names[name] = self.value(defaults[name], outer) if name in defaults else UNKNOWN
        if written.vararg:
            scope.names[written.vararg.arg] = given[len(names) :]
        if written.kwarg:
            scope.names[written.kwarg.arg] = keywords

    def _external(self, function: External, arguments: list[Value], keywords: Keywords) -> Value:
        if function.name.startswith("typer."):
            return self.typer.call(function.last, arguments, keywords)
        if (made := self.libraries.call(function, arguments, keywords)) is not UNKNOWN:
            return made
        match function.name.removeprefix("functools.").removeprefix("importlib."), arguments:
            case "partial", [inner, *rest]:
                return Partial(inner, rest, keywords)
            case "wraps", [wrapped, *_]:
                return Native(lambda given, _: _wrap(given[0], wrapped) if given else UNKNOWN)
            case "update_wrapper", [wrapper, wrapped, *_]:
                return _wrap(wrapper, wrapped)
            case "reduce", [step, steps, result]:
                for each in items(steps):
                    result = better(result, self.call(step, [result, each], {}))
                return result
            case "map", [step, steps]:
                return [self.call(step, [each], {}) for each in items(steps)]
            case "getattr", [owner, str(name), *_]:
                return self.attribute(owner, name)
            case "setattr", [Instance() | Function() as owner, str(name), value]:
                owner.attributes[name] = value
            case "type", [Instance(of=Class() as kind)]:
                return kind
            case "callable", [value] if truth(value) is not None:
                return isinstance(value, Function | Class | Native | Partial | Command)
            case "isinstance", [value, External(name=name)] if name in _TYPES and truth(value) is not None:
                return isinstance(value, _TYPES[name])
            case "dataclasses.field" | "attrs.field" | "attr.ib", _:
                make = keywords.get("default_factory") or keywords.get("factory")
                return Factory(make) if make else keywords.get("default", UNKNOWN)
            case "import_module" | "__import__", [str(name), *rest] if self.libraries.place:
                package = keywords.get("package", next(iter(rest), ""))
                name = f"{package}{name}" if name.startswith(".") and isinstance(package, str) else name
                return self.modules.find(name, self.libraries.place[0]) or UNKNOWN
            case "pkgutil.iter_modules" | "pkgutil.walk_packages", [[Module() as package], *rest]:
                prefix = as_text(keywords.get("prefix", next(iter(rest), "")))
                kind = Class("ModuleInfo", [], fields=["module_finder", "name", "ispkg"])
                return [Instance(kind, {"name": prefix + each}) for each in self.modules.within(package)]
            case _ if function.last in plain.FUNCTIONS and function.name.count(".") < 2:
                return plain.attempt(plain.FUNCTIONS[function.last], arguments, keywords)
        return UNKNOWN


def _wrap(wrapper: Value, wrapped: Value) -> Value:
    if isinstance(wrapper, Function) and isinstance(wrapped, Function):
        wrapper.attributes |= {"__wrapped__": wrapped} | wrapped.attributes  # The innermost function.
    return wrapper


def _result(scope: Scope) -> Value:
    if scope.yielded is not None:
        return scope.yielded
    results = scope.results or [UNKNOWN]
    telling = [each for each in results if each is not UNKNOWN and not is_known(each)]
    if telling:
        return next(filter(is_part, reversed(telling)), telling[-1])
    return results[0] if all(each == results[0] for each in results) else UNKNOWN
