"""What an expression may stand for when source is followed without being run.

Strings, numbers, lists and dicts stand for themselves. A tuple or a set is a list.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from memagen.tools.apps.elements import HOLE

Value: TypeAlias = Any
Keywords: TypeAlias = dict[str, Value]
Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
LONGEST = 20_000


class _Unknown:
    """Known only at run time."""


UNKNOWN = _Unknown()


@dataclass(frozen=True)
class External:
    """A dotted name from outside the project, or a built-in one."""

    name: str

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


ELLIPSIS = External("Ellipsis")


@dataclass(frozen=True, eq=False)
class Annotated:
    """What stands between the brackets of a `typing.Annotated`, to be read when it is needed."""

    parts: ast.expr
    scope: Scope


@dataclass(eq=False)
class Scope:
    module: Module
    parent: Scope | None = None
    names: dict[str, Value] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """Declared global."""
    owner: Class | None = None
    """The class whose body or method this is."""
    receiver: Value = UNKNOWN
    results: list[Value] = field(default_factory=list)
    yielded: list[Value] | None = None


@dataclass(eq=False)
class Module:
    name: str
    file: Path
    root: Path
    tree: ast.Module
    is_telling: bool
    """Its text speaks of parsers or commands."""
    starred: list[Value] = field(default_factory=list)
    guarded: list[ast.stmt] = field(default_factory=list)
    """What it runs only as the main program."""
    is_loaded: bool = False

    def __post_init__(self) -> None:
        self.scope = Scope(self, names={"__name__": self.name, "__doc__": ast.get_docstring(self.tree)})
        package = self.name if self.file.stem == "__init__" else self.name.rpartition(".")[0]
        self.scope.names |= {"__package__": package, "__path__": [self]}


@dataclass(frozen=True)
class Import:
    """Followed only when its name is used."""

    importer: Module
    module: str
    name: str = ""


@dataclass(eq=False)
class Function:
    node: Definition | ast.Lambda
    scope: Scope
    attributes: dict[str, Value] = field(default_factory=dict)
    binding: str = ""
    """staticmethod, classmethod or property."""


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    attributes: dict[str, Value] = field(default_factory=dict)
    fields: list[str] = field(default_factory=list)
    members: list[Instance] | None = None
    """An enumeration's."""

    def __post_init__(self) -> None:
        inherited = [each for base in self.bases if isinstance(base, Class) for each in base.lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]

    def externals(self) -> Iterator[External]:
        return (base for each in self.lineage for base in each.bases if isinstance(base, External))


@dataclass(eq=False)
class Instance:
    of: Class | None = None
    attributes: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Partial:
    """Also a bound method."""

    function: Value
    arguments: list[Value]
    keywords: Keywords = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Native:
    """A library's function, imitated here."""

    run: Callable[[list[Value], Keywords], Value]


@dataclass(frozen=True, eq=False)
class Factory:
    """A dataclass field's `default_factory`."""

    make: Value


@dataclass(frozen=True, eq=False)
class Super:
    above: Class
    receiver: Value


def is_known(value: Value) -> bool:
    """Whether it is a scalar with nothing left open."""
    return value is None or isinstance(value, int | float) or (isinstance(value, str) and HOLE not in value)


def truth(value: Value) -> bool | None:
    if is_known(value):
        return bool(value)
    if isinstance(value, list | dict):
        return True if value else None  # Code that was not followed may have filled it.
    return True if isinstance(value, Instance | Function | Class | Native | Partial) else None


def items(value: Value) -> list[Value]:
    """What a loop over it would give."""
    if isinstance(value, list | dict):
        return list(value)
    if isinstance(value, Instance) and value.of and value.of.fields:
        return [value.attributes.get(name, UNKNOWN) for name in value.of.fields]
    if isinstance(value, Class) and value.members is not None:
        return list(value.members)
    return list(value) if isinstance(value, str) and is_known(value) else [UNKNOWN]


def as_text(value: Value) -> str:
    return str(value) if isinstance(value, str) or is_known(value) else HOLE


def better(old: Value, new: Value) -> Value:
    """Of two values that a name may hold, the one that says more."""
    return old if new is UNKNOWN or (new is None and old is not UNKNOWN) else new
