"""What one Python file defines and uses. Names are followed through imports, but no types are inferred."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from memagen.tools.code.symbols import Definition, parse_python

# Any other decorator may register what it wraps, which is a use that no name shows.
_PLAIN_DECORATORS = frozenset(
    {"property", "staticmethod", "classmethod", "cached_property", "cache", "lru_cache", "dataclass"}
    | {"contextmanager", "asynccontextmanager", "abstractmethod", "final"}
)


@dataclass(frozen=True)
class Use:
    """`dotted` is the name as written, with an import's alias spelt out. "" stands for an expression."""

    dotted: tuple[str, ...]
    line: int
    scope: tuple[str, ...]
    is_call: bool = False
    is_imported: bool = False
    is_attribute: bool = False


@dataclass(frozen=True)
class Defined:
    file: str
    names: tuple[str, ...]
    line: int
    is_class: bool
    is_method: bool
    bases: tuple[str, ...]
    """A class's own, or those of a method's class."""
    is_registered: bool


@dataclass
class Module:
    file: str
    lines: list[str]
    defined: list[Defined] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)


def read_module(file: str, text: str) -> Module | None:
    """None when it does not parse."""
    if (tree := parse_python(text)) is None:
        return None
    module = Module(file, text.split("\n"))
    imports: dict[str, tuple[str, ...]] = {}
    written: list[tuple[tuple[str, ...], int, tuple[str, ...], bool]] = []
    called: set[ast.AST] = set()
    pending: list[tuple[ast.AST, tuple[str, ...], Definition | None]] = [(tree, (), None)]
    while pending:
        node, scope, owner = pending.pop()
        if isinstance(node, Definition):
            scope = (*scope, node.name)
            module.defined.append(_defined(file, scope, node, owner))
            called.update(node.decorator_list)
            owner = node
        elif isinstance(node, ast.Call):
            called.add(node.func)
        elif isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Store):
            written.append((_dotted(node), node.end_lineno or node.lineno, scope, node in called))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isidentifier():
            # As in `__all__`, `getattr` and a quoted annotation.
            module.uses.append(Use(("", node.value), node.lineno, scope))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports |= _imported(node)
            if file.endswith("__init__.py"):
                module.uses += [Use(("", alias.name), node.lineno, scope) for alias in node.names]
        pending += [(child, scope, owner) for child in reversed(list(ast.iter_child_nodes(node)))]
    for (first, *rest), line, scope, is_call in written:
        dotted = (*imports.get(first, (first,)), *rest)
        module.uses.append(Use(dotted, line, scope, is_call, first in imports, bool(rest)))
    return module


def may_mean(use: Use, module: Module, target: Defined) -> bool:
    """False only where the use plainly means something else of the same name."""
    *qualifiers, name = use.dotted
    if name != target.names[-1]:
        return False
    if target.is_method:
        if qualifiers in (["self"], ["cls"]):
            own = [each for each in module.defined if each.is_method and each.names[-1] == name]
            own = [each for each in own if use.scope[: len(each.names) - 1] == each.names[:-1]]
            return not own or target in own or own[0].names[-2] in target.bases
        return use.is_attribute
    if use.is_imported:
        # A package may pass on what one of its modules defines.
        return not qualifiers or qualifiers[-1] in PurePath(target.file).with_suffix("").parts
    is_shadowed = module.file != target.file and any(each.names == (name,) for each in module.defined)
    return not qualifiers and not is_shadowed


def unused(modules: Iterable[Module]) -> Iterator[Defined]:
    """Definitions whose name nothing else uses, but for those that Python or a framework calls."""
    defined: list[Defined] = []
    used: set[str] = set()
    for module in modules:
        defined += module.defined
        # Calling itself does not keep a function alive.
        used.update(
            use.dotted[-1]
            for use in module.uses
            if use.scope[-1:] != use.dotted[-1:] or use.dotted[:-1] not in {(), ("self",)}
        )
    classes = {each.names[-1] for each in defined if each.is_class} | {"object", "ABC", "Protocol", "Generic"}
    for each in defined:
        name = each.names[-1]
        may_override = each.is_method and not classes.issuperset(each.bases)
        is_test = name.startswith(("test", "Test", "pytest_")) or "TestCase" in each.bases
        is_implicit = (name.startswith("__") and name.endswith("__")) or (is_test and "test" in each.file)
        if not (name in used or each.is_registered or may_override or is_implicit):
            yield each


def _defined(file: str, names: tuple[str, ...], node: Definition, owner: Definition | None) -> Defined:
    of_class = node if isinstance(node, ast.ClassDef) else owner
    bases = of_class.bases if isinstance(of_class, ast.ClassDef) else []
    return Defined(
        file=file,
        names=names,
        line=node.lineno,
        is_class=isinstance(node, ast.ClassDef),
        is_method=isinstance(owner, ast.ClassDef),
        bases=tuple(map(_last_name, bases)),
        is_registered=not _PLAIN_DECORATORS.issuperset(map(_last_name, node.decorator_list)),
    )


def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, tuple[str, ...]]:
    package = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
    found = {}
    for alias in node.names:
        parts = alias.name.split(".")
        found[alias.asname or parts[0]] = (*package, *(parts if alias.asname else parts[:1]))
    return found


def _dotted(node: ast.expr) -> tuple[str, ...]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    return (node.id if isinstance(node, ast.Name) else "", *attributes)


def _last_name(node: ast.expr) -> str:
    if isinstance(node, ast.Call):
        node = node.func
    return _dotted(node.value if isinstance(node, ast.Subscript) else node)[-1]
