"""JavaScript and TypeScript files as syntax trees, and what their names stand for."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import tree_sitter_typescript as grammars
from tree_sitter import Language, Node, Parser

from memagen.tools.apps.scanning.project import Project

SUFFIXES = (".tsx", ".jsx", ".js", ".ts", ".mjs")
TAGS = ("jsx_element", "jsx_self_closing_element")
_AMPERSAND = re.compile(r"(?<!&)&(?![&=]|#?\w+;)")
_WRAPPING = {
    *("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"),
    "jsx_expression",
}


def source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def unescaped(text: str) -> str:
    """Only whole references, so that the `&copy=1` of a URL stays."""
    return re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), text)


def inner(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"]


def bare(node: Node | None) -> Node | None:
    """Without its brackets and casts."""
    while node and node.type in _WRAPPING:
        node = next(iter(inner(node)), None)
    return node


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (each := pending.pop())
        pending += reversed(each.named_children)


def above(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def pairs(node: Node) -> dict[str, Node]:
    """An object literal's values by their keys."""
    found = {}
    for each in inner(node):
        if value := each.child_by_field_name("value"):
            found[source(each.child_by_field_name("key")).strip("'\"")] = value
        elif each.type in {"shorthand_property_identifier", "method_definition"}:
            found[source(each.child_by_field_name("name") or each)] = each
    return found


def defaults(pattern: Node) -> dict[str, Node]:
    """Those of `{ label = "Save" }`."""
    written = (inner(each) for each in walk(pattern) if each.type == "object_assignment_pattern")
    return {source(parts[0]): parts[-1] for parts in written}


@dataclass(frozen=True, eq=False)
class Tag:
    node: Node

    @cached_property
    def _opening(self) -> Node:
        return self.node.child_by_field_name("open_tag") or self.node

    @cached_property
    def name_node(self) -> Node | None:
        return self._opening.child_by_field_name("name")

    @cached_property
    def name(self) -> str:
        return source(self.name_node)

    @cached_property
    def props(self) -> dict[str, Node]:
        """A prop with no value stands for itself."""
        written = (inner(each) for each in self._opening.named_children if each.type == "jsx_attribute")
        return {source(parts[0]): parts[-1] for parts in written}

    @cached_property
    def spreads(self) -> list[Node]:
        return [each for each in self._opening.named_children if each.type == "jsx_expression"]

    @cached_property
    def children(self) -> list[Node]:
        return inner(self.node)[1:-1] if self.node.type == "jsx_element" else []

    def around(self) -> Iterator[Tag]:
        return (Tag(each) for each in above(self.node) if each.type in TAGS)

    def within(self) -> Iterator[Tag]:
        return (Tag(each) for child in self.children for each in walk(child) if each.type in TAGS)

    def word(self, prop: str) -> str:
        """A prop that is written as a plain string or name."""
        node = bare(self.props.get(prop))
        is_plain = node and node.type in {"string", "identifier", "member_expression", "template_string"}
        return unescaped(source(node).strip("'\"`")) if is_plain else ""


@dataclass(eq=False)
class Script:
    path: Path
    root: Node
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The module and the name there, by the name here."""
    passed_on: list[str] = field(default_factory=list)
    """The modules of `export * from`."""
    default: Node | None = None
    _declared: dict[int, dict[str, Node]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for statement in self.root.named_children:
            if module := source(statement.child_by_field_name("source")).strip("'\""):
                self._take_import(statement, module)
            elif statement.type == "export_statement" and "default" in (
                each.type for each in statement.children
            ):
                self.default = inner(statement)[-1]

    def declared(self, block: Node) -> dict[str, Node]:
        """The constants, enums and functions of one block."""
        if block.id not in self._declared:
            found = self._declared[block.id] = {}
            for statement in block.named_children:
                statement = statement.child_by_field_name("declaration") or statement
                is_list = statement.type in {"lexical_declaration", "variable_declaration"}
                for each in statement.named_children if is_list else [statement]:
                    name = each.child_by_field_name("name")
                    if name and name.type == "object_pattern":
                        found |= defaults(name)
                    elif name:
                        found[source(name)] = each.child_by_field_name("value") or each
        return self._declared[block.id]

    def _take_import(self, statement: Node, module: str) -> None:
        if statement.type == "export_statement" and len(inner(statement)) == 1:
            self.passed_on.append(module)
        for node in walk(statement):
            if node.type in {"import_specifier", "export_specifier"}:
                self.imports[source(inner(node)[-1])] = (module, source(inner(node)[0]))
            elif node.type == "identifier" and node.parent and node.parent.type == "import_clause":
                self.imports[source(node)] = (module, "default")
            elif node.type == "namespace_import":
                self.imports[source(inner(node)[0])] = (module, "*")


class Scripts:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._parsed: dict[Path, Script] = {}
        self._found: dict[tuple[Path, str], Path | None] = {}
        self._tsx = Parser(Language(grammars.language_tsx()))
        self._typescript = Parser(Language(grammars.language_typescript()))

    def at(self, path: Path) -> Script:
        if path not in self._parsed:
            text = self._project.text(path)
            text = f"export default {text}" if path.suffix == ".json" else text
            parser = self._typescript if path.suffix == ".ts" else self._tsx
            root = parser.parse(text.encode(errors="replace")).root_node
            if root.has_error:  # The grammar stumbles over a bare ampersand in markup.
                escaped = parser.parse(_AMPERSAND.sub("&amp;", text).encode(errors="replace")).root_node
                root = min((root, escaped), key=lambda top: sum(each.is_error for each in walk(top)))
            self._parsed[path] = Script(path, root)
        return self._parsed[path]

    def imported(self, script: Script, module: str) -> Script | None:
        key = (script.path.parent, module)
        if key not in self._found:
            self._found[key] = next(filter(os.path.isfile, self._places(*key)), None)
        return self.at(path) if (path := self._found[key]) else None

    def exported(self, script: Script, name: str, depth: int = 0) -> tuple[Script, Node] | None:
        if node := script.default if name == "default" else script.declared(script.root).get(name):
            return script, node
        ways = (
            [script.imports[name]] if name in script.imports else [(each, name) for each in script.passed_on]
        )
        for module, there in ways if depth < 4 else ():
            if (other := self.imported(script, module)) and there == "*":
                return other, other.root
            if other and (found := self.exported(other, there, depth + 1)):
                return found
        return None

    def _places(self, folder: Path, module: str) -> Iterator[Path]:
        """`@/x`, `~/x` and `components/x` are taken to start at some folder above."""
        if module.startswith("."):
            bases = [Path(os.path.normpath(folder / module))]
        else:
            rest = module.partition("/")[2] if module[:2] in {"@/", "~/", "#/"} else module.lstrip("@~")
            bases = [each / rest for each in (folder, *folder.parents[:6])] if rest and rest[0] != "/" else []
        for base in bases:
            if base.suffix in (*SUFFIXES, ".json"):
                yield base
                base = base.with_suffix("")
            for stem in (str(base), f"{base}/index"):
                yield from (Path(stem + suffix) for suffix in SUFFIXES)
