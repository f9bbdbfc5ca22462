"""Works out what an expression stands for, as far as the source tells."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from memagen.tools.apps.elements import HOLE
from memagen.tools.apps.scanning.python import plain
from memagen.tools.apps.scanning.python.values import (
    ELLIPSIS,
    LONGEST,
    UNKNOWN,
    Annotated,
    External,
    Function,
    Instance,
    Keywords,
    Scope,
    Value,
    as_text,
    better,
    is_known,
    items,
    truth,
)

_PASS_TEXT_ON = {
    *("_", "N_", "_t", "tr", "gettext", "gettext_lazy", "ugettext", "ngettext", "lazy_gettext", "translate"),
    *("dedent", "cleandoc", "fill", "style"),
}


class Expressions(ABC):
    @abstractmethod
    def look_up(self, name: str, scope: Scope) -> Value: ...
    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...
    @abstractmethod
    def call_at(
        self, node: ast.Call, scope: Scope, function: Value, arguments: list[Value], keywords: Keywords
    ) -> Value: ...
    @abstractmethod
    def spend(self) -> None:
        """Raises once the work allowed is used up."""

    def value(self, node: ast.expr | None, scope: Scope) -> Value:
        self.spend()
        match node:
            case None:
                return None
            case ast.Constant(value=value) if value is ...:
                return ELLIPSIS
            case ast.Constant(value=value):
                return value if isinstance(value, str) or is_known(value) else UNKNOWN
            case ast.Name(id=name):
                return self.look_up(name, scope)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner, scope), name)
            case ast.Call():
                return self._call(node, scope)
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
                return self._spread(parts, scope)
            case ast.Dict(keys=keys, values=values):
                return self._mapping(list(zip(keys, values, strict=True)), scope)
            case ast.JoinedStr(values=parts):
                return "".join(as_text(self.value(each, scope)) for each in parts)[:LONGEST]
            case ast.FormattedValue(value=inner) | ast.Await(value=inner):
                return self.value(inner, scope)
            case ast.BinOp(left=left, op=how, right=right):
                return plain.operate(how, self.value(left, scope), self.value(right, scope))
            case ast.Compare(left=left, ops=[how], comparators=[right]):
                return plain.compare(how, self.value(left, scope), self.value(right, scope))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return UNKNOWN if (holds := truth(self.value(operand, scope))) is None else not holds
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return plain.attempt(operator.neg, [self.value(operand, scope)], {})
            case ast.BoolOp(op=how, values=parts):
                return self._either(parts, isinstance(how, ast.Or), scope)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                if (holds := truth(self.value(test, scope))) is not None:
                    return self.value(body if holds else otherwise, scope)
                return better(self.value(otherwise, scope), self.value(body, scope))
            case ast.Subscript(value=owner, slice=key):
                return self._item(self.value(owner, scope), key, scope)
            case ast.Lambda():
                return Function(node, scope)
            case ast.NamedExpr(target=target, value=inner):
                self.assign(target, value := self.value(inner, scope), scope)
                return value
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return [self.value(node.elt, each) for each in self._turns(node.generators, scope)]
            case ast.DictComp(key=key, value=inner):
                made = (self._mapping([(key, inner)], each) for each in self._turns(node.generators, scope))
                return {key: value for each in made for key, value in each.items()}
            case ast.Yield(value=inner) | ast.YieldFrom(value=inner):
                given = self.value(inner, scope)
                scope.yielded = scope.yielded or []
                scope.yielded += ([given] if isinstance(node, ast.Yield) else items(given))[:200]
        return UNKNOWN

    def assign(self, target: ast.expr, value: Value, scope: Scope, surely: bool = True) -> None:
        """In a branch that may not be taken, a value that says less leaves the earlier one."""
        table: dict[Value, Value]
        match target:
            case ast.Name(id=key):
                table = scope.module.scope.names if key in scope.shared else scope.names
            case ast.Attribute(value=inner, attr=key):
                table = getattr(self.value(inner, scope), "attributes", {})
            case ast.Subscript(value=inner, slice=index):
                table, key = self.value(inner, scope), self.value(index, scope)
                if not isinstance(table, dict) or isinstance(key, list | dict):
                    return
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                left = items(value) if isinstance(value, list | Instance) else []
                for number, each in enumerate(targets, 1):
                    if isinstance(each, ast.Starred):
                        end = max(len(left) - (len(targets) - number), 0)
                        self.assign(each.value, left[:end] if left else UNKNOWN, scope)
                        del left[:end]
                    else:
                        self.assign(each, left.pop(0) if left else UNKNOWN, scope, surely)
                return
            case _:
                return
        old = table.get(key)
        table[key] = (
            value if old is None or (surely and not isinstance(old, Instance)) else better(old, value)
        )

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        function, arguments = self.value(node.func, scope), self._spread(node.args, scope)
        keywords: Keywords = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, dict):
                keywords |= {key: each for key, each in value.items() if isinstance(key, str)}
        result = self.call_at(node, scope, function, arguments, keywords)
        names = {called_name(node), function.last if isinstance(function, External) else ""}
        if (
            result in (UNKNOWN, HOLE)
            and arguments
            and isinstance(arguments[0], str)
            and names & _PASS_TEXT_ON
        ):
            return arguments[0]
        return result

    def _spread(self, parts: Sequence[ast.expr], scope: Scope) -> list[Value]:
        values: list[Value] = []
        for part in parts:
            starred = isinstance(part, ast.Starred)
            value = self.value(part.value if isinstance(part, ast.Starred) else part, scope)
            values += items(value) if starred else [value]
        return values[:LONGEST]

    def _mapping(self, pairs: Sequence[tuple[ast.expr | None, ast.expr]], scope: Scope) -> dict[Value, Value]:
        made: dict[Value, Value] = {}
        for written, inner in pairs:
            key, value = self.value(written, scope), self.value(inner, scope)
            if written is None:
                made |= value if isinstance(value, dict) else {UNKNOWN: UNKNOWN}
            else:
                made[UNKNOWN if isinstance(key, list | dict) else key] = value
        return made

    def _either(self, parts: Sequence[ast.expr], stops_at: bool, scope: Scope) -> Value:
        is_open = False
        for part in parts:
            value = self.value(part, scope)
            if (holds := truth(value)) is stops_at:
                return value
            is_open |= holds is None
        return UNKNOWN if is_open and is_known(value) else value

    def _item(self, owner: Value, key: ast.expr, scope: Scope) -> Value:
        if isinstance(owner, External) and owner.last == "Annotated":
            return Annotated(key, scope)
        if not isinstance(owner, str | list | dict):
            return UNKNOWN if isinstance(owner, Instance) else owner  # `Base[T]` is that base.
        if isinstance(key, ast.Slice):
            index = slice(*(self.value(each, scope) for each in (key.lower, key.upper, key.step)))
            return plain.attempt(operator.getitem, [owner, index], {})
        return plain.attempt(operator.getitem, [owner, self.value(key, scope)], {})

    def _turns(self, loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        for item in items(self.value(loops[0].iter, scope)):
            inner = Scope(scope.module, scope)
            self.assign(loops[0].target, item, inner)
            if all(truth(self.value(test, inner)) is not False for test in loops[0].ifs):
                yield from self._turns(loops[1:], inner)


def called_name(node: ast.Call) -> str:
    match node.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
