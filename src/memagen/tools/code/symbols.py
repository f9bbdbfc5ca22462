"""The definitions in a source file: by a real parser where there is one, else by the look of its lines."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Symbol:
    """`names` runs from the outermost definition to this one. `line` names it, and `first` begins it."""

    names: tuple[str, ...]
    line: int
    first: int
    last: int


def symbols(name: str, text: str) -> list[Symbol]:
    return list(_READERS[PurePath(name).suffix.lower()](text))


def is_named(names: tuple[str, ...], file: str, wanted: str) -> bool:
    """`total`, `Cart.total` and `shop.cart.Cart.total` all name one method."""
    parts = parts_of(wanted)
    module = tuple(part for part in PurePath(file).with_suffix("").parts if part != "__init__")
    return any(full[-len(parts) :] == parts for full in (names, module + names))


def parts_of(wanted: str) -> tuple[str, ...]:
    return tuple(re.split(r"\.|::?|#(?=\w)", wanted.strip().removesuffix("()")))


def parse_python(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _python(text: str) -> Iterator[Symbol]:
    def within(parent: ast.AST, outer: tuple[str, ...]) -> Iterator[Symbol]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, Definition):
                first = min(each.lineno for each in (node, *node.decorator_list))
                yield Symbol((*outer, node.name), node.lineno, first, node.end_lineno or first)
                yield from within(node, (*outer, node.name))
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                if not outer or isinstance(parent, ast.ClassDef):
                    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                        if isinstance(target, ast.Name):
                            line = node.lineno
                            yield Symbol((*outer, target.id), line, line, node.end_lineno or line)
            elif not isinstance(node, ast.expr):
                yield from within(node, outer)

    tree = parse_python(text)
    return within(tree, ()) if tree else _by_look(text)


_SCRIPT_DEFINITIONS = re.compile(
    r"(generator_)?function_declaration|(abstract_)?class_declaration|(interface|type_alias|enum)_declaration"
    r"|method_definition|(abstract_)?method_signature|public_field_definition|internal_module"
)
_SCRIPT_FUNCTIONS = {"arrow_function", "function_expression"}


def _script(*, jsx: bool) -> Callable[[str], Iterator[Symbol]]:
    def read(text: str) -> Iterator[Symbol]:
        import tree_sitter_typescript as grammars
        from tree_sitter import Language, Node, Parser

        grammar = Language(grammars.language_tsx() if jsx else grammars.language_typescript())
        tree = Parser(grammar).parse(text.encode())
        pending: list[tuple[Node, tuple[str, ...], bool]] = [(tree.root_node, (), False)]
        while pending:
            node, names, is_local = pending.pop()
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            is_variable = node.type == "variable_declarator" and (
                not is_local or (value is not None and value.type in _SCRIPT_FUNCTIONS)
            )
            is_definition = is_variable or _SCRIPT_DEFINITIONS.fullmatch(node.type)
            if is_definition and name and name.text and name.type.endswith("identifier"):
                names = (*names, name.text.decode())
                yield Symbol(names, name.start_point[0] + 1, node.start_point[0] + 1, node.end_point[0] + 1)
            is_local = is_local or node.type == "statement_block"
            pending += [(child, names, is_local) for child in reversed(node.named_children)]

    return read


_NOT_A_TYPE = r"(?!(?:return|else|new|throw|await|if|for|while|switch|case|catch|match|do|go|defer)\b)"
_LOOKS = (
    # A keyword and a name, perhaps after modifiers and Go's receiver.
    r"\s*(?:[a-z]+(?:\(\w+\))? +)*?(?:def|fn|func|fun|function|class|struct|enum|interface|trait|type"
    r"|module|object|record|protocol|impl(?:<.*?>)?(?: .*? for)?) +"
    r"(?:\((?:\w+ +)?\*?(?P<owner>\w+).*?\) *|self\.)?"
    r"(?P<name>\w+)(?! +\**\w+(?:[;,]| *[=(]))",
    # A type, a name and parameters, as in C and Java.
    rf"\s*{_NOT_A_TYPE}\w[\w:<>\[\],*& ]*[ *&](?:(?P<owner>\w+)::)?"
    rf"{_NOT_A_TYPE}(?P<name>\w+)\((?:[^;]*$|.*\{{)",
    # A shell function.
    r"\s*(?P<owner>)(?P<name>[\w-]+) *\(\) *\{",
)


def _by_look(text: str) -> Iterator[Symbol]:
    """A definition is taken to last as long as the lines after it are indented further."""
    lines = text.split("\n")
    outer: list[Symbol] = []
    for number, line in enumerate(lines, 1):
        if match := next(filter(None, (re.match(look, line[:300]) for look in _LOOKS)), None):
            outer = [each for each in outer if each.last >= number]
            names = (*(outer[-1].names if outer else ()), *filter(None, match.group("owner", "name")))
            outer.append(Symbol(names, number, number, _block_end(lines, number)))
            yield outer[-1]


def _block_end(lines: list[str], first: int) -> int:
    def indent(line: str) -> int:
        return len(line) - len(line.lstrip())

    last = first
    for number in range(first + 1, len(lines) + 1):
        line = lines[number - 1]
        if not line.strip():
            continue
        if indent(line) <= indent(lines[first - 1]) and not line.lstrip().startswith(("{", ")")):
            closes = indent(line) == indent(lines[first - 1]) and re.match(r"\s*(\}|end\b)", line)
            return number if closes else last
        last = number
    return last


def _markdown(text: str) -> Iterator[Symbol]:
    lines = text.rstrip("\n").split("\n")
    headings = []
    is_code = False
    for number, line in enumerate(lines, 1):
        is_code ^= line.startswith(("```", "~~~"))
        if not is_code and (match := re.match(r"(#{1,6}) +(.+)", line)):
            headings.append((number, len(match[1]), match[2].strip()))
    for index, (number, level, title) in enumerate(headings):
        ends = (later - 1 for later, other, _ in headings[index + 1 :] if other <= level)
        yield Symbol((title,), number, number, next(ends, len(lines)))


_READERS: dict[str, Callable[[str], Iterator[Symbol]]] = {
    **dict.fromkeys((".py", ".pyi"), _python),
    **dict.fromkeys((".ts", ".mts", ".cts"), _script(jsx=False)),
    **dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), _script(jsx=True)),
    **dict.fromkeys((".go", ".rs", ".java", ".kt", ".scala", ".swift", ".cs", ".rb", ".php"), _by_look),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".hpp", ".lua", ".sh", ".bash"), _by_look),
    ".md": _markdown,
}
SUFFIXES = tuple(_READERS)
