"""Finds and parses a project's modules, and the console scripts that it declares."""

import ast
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memagen.tools.apps.scanning.project import Project
from memagen.tools.apps.scanning.python.values import Module

TELLING = re.compile(
    r"(?i:argparse|arg(ument)?_?parser|subparser)|add_argument|add_parser|add_command"
    r"|(import|from) \w*(click|cloup|typer)|\bclick\.|\.(command|group)\(.*\n\s*(@|def |async )"
)
_SCRIPT = re.compile(r"""([\w.-]+)["']?\s*=\s*["']?([\w.]+)\s*:\s*([\w.]+)""")
_MOST_REPAIRS = 30
_IMITATED = {
    "argparse",
    "click",
    "typer",
    "functools",
    "importlib",
    "pkgutil",
    "dataclasses",
    "enum",
    "typing",
}
"""Known by name, so their own source is not followed even where it lies beside the program."""


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_file: dict[Path, Module | None] = {}
        self._found: dict[tuple[Path, str], Module | None] = {}
        self.files = [each for each in project.files if self._is_python(each)]
        self._roots = list(dict.fromkeys([*map(_root_of, self.files), project.folder]))[:50]

    def at(self, file: Path) -> Module | None:
        if file not in self._by_file:
            root = _root_of(file)
            name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            text = "" if file.name == "__init__.py" and not file.exists() else self._project.text(file)
            tree = self._parse(file, text)
            self._by_file[file] = Module(name, file, root, tree, bool(TELLING.search(text))) if tree else None
        return self._by_file[file]

    def find(self, name: str, importer: Module | None = None) -> Module | None:
        """A module of the project. Those of other installed packages are not read."""
        key = (importer.file.parent if importer else self._project.folder, name)
        if key not in self._found:
            self._found[key] = next(map(self.at, self._candidates(name, importer)), None)
        return self._found[key]

    def within(self, package: Module) -> list[str]:
        folder = package.file.parent
        found = [*folder.glob("*.py"), *(each.parent for each in folder.glob("*/__init__.py"))]
        return sorted(each.stem for each in found if each.stem != "__init__")

    def scripts(self) -> Iterator[tuple[str, str, str]]:
        """The name, module and function of each console script."""
        for folder in dict.fromkeys([*self._project.upwards(), *self._roots]):
            texts = [self._declared(folder / "pyproject.toml")]
            for file in (folder / "setup.py", folder / "setup.cfg"):
                texts += self._project.text(file).split("console_scripts")[1:] if file.is_file() else ()
            for file in folder.glob("*-info/entry_points.txt") if folder in self._roots else ():
                texts += re.findall(r"\[console_scripts\]([^[]*)", self._project.text(file))
            yield from _SCRIPT.findall("\n".join(texts))

    def _declared(self, file: Path) -> str:
        with suppress(tomllib.TOMLDecodeError, AttributeError, TypeError):
            settings = tomllib.loads(self._project.text(file) if file.is_file() else "")
            tables = (settings.get("project", {}), settings.get("tool", {}).get("poetry", {}))
            return "\n".join(f"{k}={v}" for each in tables for k, v in each.get("scripts", {}).items())
        return ""

    def _candidates(self, name: str, importer: Module | None) -> Iterator[Path]:
        parts = name.lstrip(".").split(".") if name.strip(".") else []
        if not all(part.isidentifier() or part[:1].isdigit() for part in parts):
            return
        if importer and (level := len(name) - len(name.lstrip("."))):
            roots = list(importer.file.parents[level - 1 : level])
        elif parts and parts[0] not in _IMITATED:
            own = [importer.root, importer.root.parent] if importer else []
            roots = [each for each in dict.fromkeys([*own, *self._roots]) if self._offers(each, parts[0])]
        else:
            return
        places = [root.joinpath(*parts) for root in roots]
        for place in places:
            yield from filter(Path.is_file, (place / "__init__.py", place.with_name(f"{place.name}.py")))
        yield from (each / "__init__.py" for each in places if each.is_dir() and any(each.glob("*.py")))

    def _offers(self, root: Path, top: str) -> bool:
        scanned = self._project.path
        if scanned.is_relative_to(root / top) or scanned == root / f"{top}.py":
            return True
        return root in self._roots and not root.name.endswith("-packages")

    def _is_python(self, file: Path) -> bool:
        if file.suffix.lower() in {".py", ".pyw"}:
            return file.name != "setup.py" or file == self._project.path
        if file.suffix and file != self._project.path:
            return False
        with suppress(OSError):
            if file.is_file():
                with file.open("rb") as opened:
                    return bool(re.match(rb"#!.*(python|uv run)", opened.read(100)))
        return False

    def _parse(self, file: Path, text: str) -> ast.Module | None:
        """A line that does not parse is blanked, so that one slip, or newer syntax, costs little."""
        lines, first = text.split("\n"), 0
        for _ in range(_MOST_REPAIRS):
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse("\n".join(lines))
            except SyntaxError as error:
                number = min(error.lineno or 1, len(lines))
                first = first or number
                lines[number - 1] = _repaired(lines[number - 1], error)
            except (ValueError, RecursionError, MemoryError):
                break
            else:
                if first:
                    self._project.note(file, f"has a syntax error in line {first}; the rest was read")
                return tree
        self._project.note(file, f"was left out, as it has a syntax error in line {first or 1}")
        return None


def _repaired(line: str, error: SyntaxError) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    if (generic := re.sub(r"^(\s*(?:async def|def|class) \w+)\[.*?\](?=[(:])", r"\1", line)) != line:
        return generic
    if isinstance(error, IndentationError) or line.strip() in {"pass", "if 0:", "...,"}:
        return "" if line.strip() else " pass"
    if (help_ := re.match(r"\s*\w+=", line)) and line.rstrip().endswith(","):
        return f"{help_[0]}..., "
    opens = line.rstrip().endswith(":") or re.match(r"\s*(def|class|if|for|while|with) ", line)
    return indent + ("if 0:" if opens else "pass")


def _root_of(file: Path) -> Path:
    """The folder above its outermost package."""
    root = file.parent
    for folder in file.parents[:-1]:
        if folder.name.endswith("-packages"):
            return folder
        if (folder / "__init__.py").exists() and folder in (root, root.parent):
            root = folder.parent
    return root
