"""The tools that read a project's structure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError
from memagen.core.errors import did_you_mean
from memagen.tools.code.project import Project, source_text
from memagen.tools.code.references import Defined, Module, may_mean, read_module, unused
from memagen.tools.code.symbols import SUFFIXES, is_named, parts_of, symbols
from memagen.tools.files.places import FOLDER_ALIASES, PAGE, PATH_ALIASES, paged, reads_path

_SYMBOL_ALIASES = dict.fromkeys(("name", "function", "query"), "symbol")
_SHOWN_DEFINITIONS = 5


def navigation_tools(home: Path) -> list[Tool]:
    tools = _Navigation(home)
    by_path = tool(effect="read", needs=reads_path, parameter_aliases=PATH_ALIASES | FOLDER_ALIASES)
    by_symbol = tool(effect="read", needs=reads_path, parameter_aliases=PATH_ALIASES | _SYMBOL_ALIASES)
    return [
        *map(by_path, (tools.code_outline, tools.code_unused)),
        *map(by_symbol, (tools.code_definition, tools.code_callers, tools.code_callees)),
    ]


@dataclass(frozen=True)
class _Navigation:
    home: Path

    def code_outline(self, context: Context, path: str, offset: int = 0) -> str:
        """Outline a source file: its classes, functions and methods, with their line numbers."""
        file = Project(path, context, self.home).root
        text = source_text(file) if file.suffix.lower() in SUFFIXES else None
        if text is None:
            raise ToolError(f"{path} is not a source file that can be outlined. Use fs_read on it.")
        lines = text.split("\n")
        outline = [
            f"{'  ' * (len(each.names) - 1)}{each.first}-{each.last}: {lines[each.line - 1].strip()[:200]}"
            for each in symbols(file.name, text)
        ]
        return paged(outline, offset, f"{path} defines nothing.")

    def code_definition(self, context: Context, symbol: str, path: str = ".") -> str:
        """Go to a symbol's definition: find where a function, class or constant is defined, with its source.

        Args:
            symbol: Such as total, or Cart.total
        """
        project = Project(path, context, self.home)
        found = [
            (file, text, each)
            for file, text in project.sources(SUFFIXES)
            if parts_of(symbol)[-1] in text and not file.endswith(".md")
            for each in symbols(file, text)
            if is_named(each.names, file, symbol)
        ]
        parts = []
        for file, text, each in found[:50]:
            part = f"{file}:{each.first}-{each.last}: {'.'.join(each.names)}"
            if len(found) <= _SHOWN_DEFINITIONS:
                source = "\n".join(text.split("\n")[each.first - 1 : each.last])
                room = (PAGE - 3000) // len(found)
                part += f"\n{source[:room]}\n" + "[Read the rest with fs_read.]\n" * (len(source) > room)
            parts.append(part)
        nothing = f"No definition of {symbol} was found. Try code_search."
        return paged(parts, 0, nothing, complete=project.walk.complete and len(found) == len(parts))

    def code_callers(self, context: Context, symbol: str, path: str = ".", offset: int = 0) -> str:
        """Find the callers of a Python function, method or class: who calls it, and where."""
        code = _Python(Project(path, context, self.home))
        parts = parts_of(symbol)
        name = parts[-2] if parts[1:] and parts[-1] == "__init__" else parts[-1]
        modules = list(code.modules(mentioning=name))
        targets = _named(modules, symbol.removesuffix(".__init__"))
        calls = [
            f"{module.file}:{use.line}: in {'.'.join(use.scope) or 'the module'}: "
            + module.lines[use.line - 1].strip()[:200]
            for module in modules
            for use in module.uses
            if use.is_call and use.dotted[-1] == name
            # What the project does not define, such as os.getenv, is matched as it is written.
            if any(may_mean(use, module, each) for each in targets)
            or (not targets and use.dotted[-len(parts) :] == parts)
        ]
        return code.answer(list(dict.fromkeys(calls)), offset, f"No call of {symbol} was found.")

    def code_callees(self, context: Context, symbol: str, path: str = ".", offset: int = 0) -> str:
        """Find the callees of a Python function or method: what it calls, and where those are defined."""
        code = _Python(Project(path, context, self.home))
        modules = {module.file: module for module in code.modules()}
        by_name = defaultdict(list)
        for module in modules.values():
            for each in module.defined:
                by_name[each.names[-1]].append(each)
        targets = _named(list(modules.values()), symbol)
        if not targets:
            raise ToolError(f"No Python file here defines {symbol}.{did_you_mean(symbol, by_name)}")
        calls: dict[tuple[Defined, tuple[str, ...]], str] = {}
        for target in targets:
            module = modules[target.file]
            for use in module.uses:
                if use.is_call and use.scope[: len(target.names)] == target.names:
                    meant = [each for each in by_name[use.dotted[-1]] if may_mean(use, module, each)]
                    places = " or ".join(f"{each.file}:{each.line}" for each in meant[:3])
                    line = f"{module.file}:{use.line}: {'.'.join(use.dotted)}"
                    calls.setdefault((target, use.dotted), f"{line}, defined at {places}" if meant else line)
        return code.answer(list(calls.values()), offset, f"{symbol} calls nothing.")

    def code_unused(self, context: Context, path: str = ".", offset: int = 0) -> str:
        """Find dead code: unused Python functions, methods and classes that nothing refers to.

        Args:
            path: The folder to examine. Uses from outside it are not seen
        """
        code = _Python(Project(path, context, self.home))
        lines = [f"{each.file}:{each.line}: {'.'.join(each.names)}" for each in unused(code.modules())]
        return code.answer(lines, offset, "No unused definition was found.")


class _Python:
    """Reads a project's modules, and owns up to those that it could not."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._unparsed: list[str] = []

    def modules(self, mentioning: str = "") -> Iterator[Module]:
        for file, text in self._project.sources((".py",)):
            if mentioning in text:
                if module := read_module(file, text):
                    yield module
                else:
                    self._unparsed.append(file)

    def answer(self, lines: list[str], offset: int, nothing: str) -> str:
        page = paged(lines, offset, nothing, complete=self._project.walk.complete)
        if self._unparsed:
            page += f"\n[Left out, for syntax errors: {', '.join(self._unparsed[:10])}]"
        return page


def _named(modules: list[Module], symbol: str) -> list[Defined]:
    return [each for module in modules for each in module.defined if is_named(each.names, each.file, symbol)]
