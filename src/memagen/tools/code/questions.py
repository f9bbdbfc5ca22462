"""Answers questions about a project's structure, as text for the model."""

from collections import defaultdict
from collections.abc import Iterator

from memagen.catalog.tool import ToolError
from memagen.core.errors import did_you_mean
from memagen.tools.code.project import Project, source_text
from memagen.tools.code.references import Defined, Module, Use, may_mean, read_module, unused
from memagen.tools.code.symbols import SUFFIXES, is_named, parts_of, symbols
from memagen.tools.files.places import PAGE, paged

_SHOWN_WITH_SOURCE = 5


class Questions:
    def __init__(self, project: Project, offset: int) -> None:
        self._project = project
        self._offset = offset
        self._unparsed: list[str] = []

    def outline(self) -> str:
        file = self._project.root
        text = source_text(file) if file.suffix.lower() in SUFFIXES else None
        if text is None:
            raise ToolError(f"{file.name} is not a source file that can be outlined. Use fs_read on it.")
        lines = text.split("\n")
        outline = [
            f"{'  ' * (len(each.names) - 1)}{each.first}-{each.last}: {lines[each.line - 1].strip()[:200]}"
            for each in symbols(file.name, text)
        ]
        return self._answer(outline, f"{file.name} defines nothing.")

    def definition(self, symbol: str) -> str:
        found = [
            (file, text, each)
            for file, text in self._project.sources(SUFFIXES)
            if parts_of(symbol)[-1] in text and not file.endswith(".md")
            for each in symbols(file, text)
            if is_named(each.names, file, symbol)
        ]
        parts = []
        for file, text, each in found:
            part = f"{file}:{each.first}-{each.last}: {'.'.join(each.names)}"
            if len(found) <= _SHOWN_WITH_SOURCE:
                source = "\n".join(text.split("\n")[each.first - 1 : each.last])
                room = (PAGE - 3000) // len(found)
                part += f"\n{source[:room]}\n" + "[Read the rest with fs_read.]\n" * (len(source) > room)
            parts.append(part)
        return self._answer(parts, f"No definition of {symbol} was found. Try code_search.")

    def callers(self, symbol: str) -> str:
        symbol = symbol.removesuffix(".__init__")
        parts = parts_of(symbol)
        modules = list(self._modules(mentioning=parts[-1]))
        targets = _named(modules, symbol)
        calls = [
            f"{module.file}:{use.line}: in {'.'.join(use.scope) or 'the module'}: "
            + module.lines[use.line - 1].strip()[:200]
            for module in modules
            for use in module.uses
            if use.is_call
            # What the project does not define, such as os.getenv, is matched as it is written.
            if any(may_mean(use, module, each) for each in targets)
            or (not targets and use.dotted[-len(parts) :] == parts)
        ]
        return self._answer(list(dict.fromkeys(calls)), f"No call of {symbol} was found.")

    def callees(self, symbol: str) -> str:
        modules = {module.file: module for module in self._modules()}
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
                if use.is_call and use.line >= target.line and use.scope[: len(target.names)] == target.names:
                    meant = [each for each in by_name[use.dotted[-1]] if may_mean(use, module, each)]
                    line = f"{module.file}:{use.line}: {'.'.join(use.dotted)}{_where(use, meant)}"
                    calls.setdefault((target, use.dotted), line)
        return self._answer(list(calls.values()), f"{symbol} calls nothing.")

    def unused(self) -> str:
        lines = [f"{each.file}:{each.line}: {'.'.join(each.names)}" for each in unused(self._modules())]
        return self._answer(lines, "No unused definition was found.")

    def _modules(self, mentioning: str = "") -> Iterator[Module]:
        for file, text in self._project.sources((".py",)):
            if mentioning in text:
                if module := read_module(file, text):
                    yield module
                else:
                    self._unparsed.append(file)

    def _answer(self, lines: list[str], nothing: str) -> str:
        page = paged(lines, self._offset, nothing, complete=self._project.walk.complete)
        if self._unparsed:
            page += f"\n[Left out, for syntax errors: {', '.join(self._unparsed[:10])}]"
        return page


def _named(modules: list[Module], symbol: str) -> list[Defined]:
    return [each for module in modules for each in module.defined if is_named(each.names, each.file, symbol)]


def _where(use: Use, meant: list[Defined]) -> str:
    if not meant:
        return ""
    if len(meant) > 3:
        return f", a name that {len(meant)} definitions have"
    is_guess = meant[0].is_method and use.dotted[:-1] != ("self",)
    return f", {'perhaps ' * is_guess}defined at " + " or ".join(f"{each.file}:{each.line}" for each in meant)
