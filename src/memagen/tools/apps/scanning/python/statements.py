"""Follows statements. Where a condition is unknown, both branches are taken."""

import ast
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from memagen.tools.apps.scanning.python import plain
from memagen.tools.apps.scanning.python.expressions import Expressions
from memagen.tools.apps.scanning.python.values import (
    UNKNOWN,
    Class,
    Definition,
    External,
    Function,
    Import,
    Instance,
    Keywords,
    Scope,
    Value,
    items,
    truth,
)

_BINDINGS = {"staticmethod", "classmethod", "property", "cached_property"}


class Statements(Expressions):
    def __init__(self) -> None:
        self.classes: list[Class] = []
        self.functions: dict[ast.AST, Function] = {}

    @abstractmethod
    def call(self, function: Value, arguments: list[Value], keywords: Keywords) -> Value: ...

    def follow(self, body: Sequence[ast.stmt], scope: Scope, surely: bool = True) -> ast.stmt | None:
        """Gives the return, continue or break that certainly ends it."""
        for node in body:
            # Branches that never run together can give a statement values that it could not take.
            with suppress(RecursionError, *plain.MISFITS):
                if ending := self._statement(node, scope, surely):
                    return ending
        return None

    def _statement(self, node: ast.stmt, scope: Scope, surely: bool) -> ast.stmt | None:
        match node:
            case ast.Expr(value=inner):
                self.value(inner, scope)
            case ast.Assign(targets=targets, value=inner):
                value = self.value(inner, scope)
                for target in targets:
                    self.assign(target, value, scope, surely)
            case ast.AnnAssign(target=target, value=ast.expr() as inner):
                self.assign(target, self.value(inner, scope), scope, surely)
            case ast.AugAssign(target=target, op=how, value=inner):
                old = self.value(target, scope)
                new = plain.operate(how, old, self.value(inner, scope))
                if isinstance(old, list) and isinstance(new, list):
                    old[:] = new
                else:
                    self.assign(target, new, scope, surely)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                scope.names[node.name] = self._function(node, scope)
            case ast.ClassDef():
                scope.names[node.name] = self._class(node, scope)
            case ast.Import() | ast.ImportFrom():
                _import(node, scope)
            case ast.Global(names=names):
                scope.shared.update(names)
            case ast.Return(value=given):
                scope.results.append(self.value(given, scope))
                return node
            case ast.Continue() | ast.Break():
                return node
            case ast.If():
                return self._branches(node, scope, surely)
            case ast.For() | ast.AsyncFor():
                return self._loop(node, scope, surely)
            case ast.While(body=body):
                self.follow(body, scope, surely=False)
            case ast.With() | ast.AsyncWith():
                for each in node.items:
                    value = self.value(each.context_expr, scope)
                    if each.optional_vars:  # A generator under @contextmanager gives what it yields.
                        value = value[0] if isinstance(value, list) and value else value
                        self.assign(each.optional_vars, value, scope)
                return self.follow(node.body, scope, surely)
            case ast.Try() | ast.TryStar():
                if not self.follow([*node.body, *node.orelse], scope, surely):
                    for handler in node.handlers:
                        before = dict(scope.names)
                        self.follow(handler.body, scope, surely=False)
                        scope.names |= before
                self.follow(node.finalbody, scope, surely)
            case ast.Match(cases=cases):
                for case in cases:
                    self.follow(case.body, scope, surely=False)
        return None

    def _branches(self, node: ast.If, scope: Scope, surely: bool) -> ast.stmt | None:
        if scope is scope.module.scope and _is_main_guard(node.test):
            scope.module.guarded += node.body
            return None
        if (holds := truth(self.value(node.test, scope))) is not None:
            return self.follow(node.body if holds else node.orelse, scope, surely)
        endings = [self.follow(each, scope, surely=False) for each in (node.orelse, node.body)]
        return endings[0] if all(endings) else None

    def _loop(self, node: ast.For | ast.AsyncFor, scope: Scope, surely: bool) -> ast.stmt | None:
        for item in items(self.value(node.iter, scope)):
            for name in ast.walk(node.target):
                scope.names.pop(getattr(name, "id", ""), None)
            self.assign(node.target, item, scope)
            ending = self.follow(node.body, scope, surely and item is not UNKNOWN)
            if isinstance(ending, ast.Break | ast.Return) and item is not UNKNOWN:
                return ending if isinstance(ending, ast.Return) else None
        return self.follow(node.orelse, scope, surely=False)

    def _function(self, node: Definition, scope: Scope) -> Value:
        function = Function(node, scope, {"__name__": node.name, "__doc__": ast.get_docstring(node)})
        function.attributes["__module__"] = scope.module.name
        self.functions.setdefault(node, function)
        made: Value = function
        for written in reversed(node.decorator_list):
            decorator = self.value(written, scope)
            if isinstance(decorator, External) and decorator.last in _BINDINGS:
                function.binding = decorator.last.removeprefix("cached_")
            elif isinstance(result := self.call(decorator, [made], {}), Function | Instance):
                made = result
        return made

    def _class(self, node: ast.ClassDef, scope: Scope) -> Class:
        made = Class(node.name, [self.value(each, scope) for each in node.bases])
        made.attributes |= {"__name__": node.name, "__doc__": ast.get_docstring(node)}
        made.attributes["__module__"] = scope.module.name
        self.follow(node.body, Scope(scope.module, scope, made.attributes, owner=made))
        annotated = (each.target for each in node.body if isinstance(each, ast.AnnAssign))
        made.fields = [each.id for each in annotated if isinstance(each, ast.Name)]
        if any(each.last.endswith(("Enum", "Flag")) for each in made.externals()):
            made.members = []
            for name, value in made.attributes.items():
                if not (name.startswith("_") or isinstance(value, Function)):
                    made.attributes[name] = Instance(made, {"name": name, "value": value})
                    made.members.append(made.attributes[name])
        self.classes.append(made)
        for written in reversed(node.decorator_list):
            self.call(self.value(written, scope), [made], {})  # It may put the class in a registry.
        return made


def _import(node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.asname or alias.name.partition(".")[0]
            scope.names[name] = Import(scope.module, alias.name if alias.asname else name)
        elif alias.name == "*":
            scope.module.starred.append(Import(scope.module, "." * node.level + (node.module or "")))
        else:
            source = "." * node.level + (node.module or "")
            scope.names[alias.asname or alias.name] = Import(scope.module, source, alias.name)


def _is_main_guard(test: ast.expr) -> bool:
    parts = list(ast.walk(test))
    return any(getattr(each, "id", "") == "__name__" for each in parts) and any(
        isinstance(each, ast.Constant) and each.value == "__main__" for each in parts
    )
