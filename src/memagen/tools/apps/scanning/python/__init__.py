"""Finds argparse and click programs, by following their source from each way in."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memagen.tools.apps.elements import Element, Launch, Scan
from memagen.tools.apps.scanning.project import Project
from memagen.tools.apps.scanning.python.describing import describe
from memagen.tools.apps.scanning.python.expressions import called_name
from memagen.tools.apps.scanning.python.libraries import Command, Parameter
from memagen.tools.apps.scanning.python.modules import TELLING, Modules
from memagen.tools.apps.scanning.python.plain import MISFITS
from memagen.tools.apps.scanning.python.reader import ExhaustedError, Reader
from memagen.tools.apps.scanning.python.values import UNKNOWN, Function, Instance, Module, Value, is_known

# In the order in which functions that nothing was seen to call are followed.
_DECLARING = ("ArgumentParser", "add_subparsers", "add_parser", "add_command", "command", "add_argument")
_COMMAND_FOLDERS = {"commands", "subcommands", "cmds", "cmd", "command"}


def scan(project: Project) -> Scan:
    return _Survey(project).scan()


class _Survey:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules = Modules(project)
        self._reader = Reader(self._modules)
        self._libraries = self._reader.libraries
        self._files = set(self._modules.files)

    def scan(self) -> Scan:
        files = [each for each in self._modules.files if TELLING.search(self._project.text(each))]
        if not files:
            return Scan("argparse", [])
        files += [
            each for each in self._modules.files if each.stem == "__main__" or each == self._project.path
        ]
        modules = [self._reader.load(each) for each in map(self._modules.at, dict.fromkeys(files)) if each]
        for script, name, function in dict.fromkeys(self._modules.scripts()):
            if (module := self._modules.find(name)) and module.file in self._files:
                self._try(_launch(module, function, script), partial(self._start, module, function))
        for module in modules:
            self._try(_launch(module), partial(self._reader.follow, module.guarded, module.scope))
        for unreached in self._declaring(modules):
            if not self._reader.entered[unreached.node]:
                self._follow_alone(unreached)
        return self._result()

    def _try(self, entry: Launch | None, work: Callable[[], object]) -> None:
        self._libraries.entry = entry
        self._reader.begin()
        with suppress(ExhaustedError, RecursionError, *MISFITS):
            work()

    def _start(self, module: Module, function: str) -> None:
        value: Value = module
        for name in function.split("."):
            value = self._reader.attribute(value, name)
        self._reader.call(value, [], {})

    def _declaring(self, modules: list[Module]) -> list[Function]:
        """The functions that declare something, or call one that does. Callers come first."""
        calls = {
            function: _calls_in(node)
            for node, function in self._reader.functions.items()
            if function.scope.module in modules
        }
        ranks = {
            function: min(rank for rank, name in enumerate(_DECLARING) if name in names)
            for function, names in calls.items()
            if names.intersection(_DECLARING)
        }
        for _ in range(3):
            named = {_name(each): rank for each, rank in sorted(ranks.items(), key=lambda pair: -pair[1])}
            for function, names in calls.items():
                if inner := [named[each] for each in names if each in named]:
                    ranks[function] = min(ranks.get(function, len(_DECLARING)), *inner)
        called = {name for function in ranks for name in calls[function] - {_name(function)}}
        return sorted(ranks, key=lambda each: (ranks[each], _name(each) != "main", _name(each) in called))

    def _follow_alone(self, function: Function) -> None:
        """Its arguments are unknown, as with a plugin's `register(subparsers)`."""
        reader, module, owner = self._reader, function.scope.module, function.scope.owner

        def work() -> None:
            receiver: Value = UNKNOWN
            if owner and function.binding != "staticmethod":
                receiver = owner if function.binding == "classmethod" else reader.call(owner, [], {})
            if not reader.entered[function.node]:
                reader.call(function, [receiver] if owner else [], self._groups_for(function))

        self._libraries.stand_in = partial(self._stand_in, function)
        is_main = not owner and _name(function) in {"main", "cli", "run"}
        self._try(_launch(module, _name(function)) if is_main else None, work)

    def _groups_for(self, function: Function) -> dict[str, Value]:
        """A hook such as `register(cli)` means the click group that its parameter is named after."""
        groups = [each for each in self._libraries.commands if each.framework == "click" and each.is_group]
        named = {str(each.settings.get("name")): each for each in reversed(groups)}
        named = dict.fromkeys(("cli", "group", "main"), groups[0]) | named if groups else {}
        return {each.arg: named[each.arg] for each in function.node.args.args if each.arg in named}

    def _glean(self) -> None:
        """A parser that is filled from a table which could not be followed gets the table's literal flags."""
        known = [p for c in self._libraries.commands for p in c.parameters if isinstance(p, Parameter)]
        flags = {name for each in known for name in each.names if isinstance(name, str)}
        for root in self._roots():
            gaps = [each for each in root.parameters if UNKNOWN in getattr(each, "names", ())]
            if not (gaps and root.place and root.framework == "argparse"):
                continue
            for file in sorted(each for each in self._files if each.parent == root.place[0].file.parent):
                module = self._modules.at(file) if "help=" in self._project.text(file) else None
                for node in ast.walk(module.tree) if module else ():
                    if module and isinstance(node, ast.Call):
                        self._try(None, partial(self._glean_call, node, module, root, flags))

    def _glean_call(self, node: ast.Call, module: Module, root: Command, flags: set[str]) -> None:
        given = {each.arg: each.value for each in node.keywords if each.arg}
        written = [*node.args, *(given[key] for key in ("flags", "names") if key in given)]
        parts = [part for each in written for part in getattr(each, "elts", [each])]
        names = [str(each.value) for each in parts if isinstance(each, ast.Constant)]
        names = [each for each in names if re.fullmatch(r"--?\w[\w-]*", each)]
        if "help" in given and names and flags.isdisjoint(names):
            scope = self._reader.load(module).scope
            settings = {key: self._reader.value(each, scope) for key, each in given.items()}
            root.parameters.append(Parameter(None, settings, names=list(names), place=(module, node.lineno)))
            flags.update(names)

    def _stand_in(self, function: Function, for_a_command: bool) -> Command:
        module, owner = function.scope.module, function.scope.owner
        parsers = [each for each in self._roots() if each.framework == "argparse"]
        if not parsers:
            parsers.append(Command(place=(module, function.node.lineno)))
            self._libraries.commands += parsers
        main = max(parsers, key=lambda each: (each.is_group, bool(each.started_by), len(each.parameters)))
        told = Instance(owner) if owner else module
        names = [self._reader.attribute(told, key) for key in ("name", "NAME", "command_name", "command")]
        names += [module.file.stem] * (module.file.parent.name in _COMMAND_FOLDERS)
        name = next((each for each in names if each and isinstance(each, str) and is_known(each)), "")
        is_command = name and not name.startswith("_") and (main.is_group or name == module.file.stem)
        if for_a_command or not is_command:
            return main
        helps = [self._reader.attribute(told, key) for key in ("help", "description", "__doc__")]
        settings = {"help": next((each for each in helps if isinstance(each, str)), "")}
        made = Command(place=(module, function.node.lineno), settings=settings)
        child: Command = main.children.setdefault(name, made)
        return child

    def _roots(self) -> list[Command]:
        def stands_alone(each: Command) -> bool:
            has_script = each.framework == "click" and each.started_by and each.started_by.script
            return bool(each.place and (has_script or not each.is_taken))

        return list(filter(stands_alone, self._libraries.commands))

    def _adopt(self) -> None:
        """A group that loads its commands at run time gets those that nothing else has or starts."""
        roots = [each for each in self._roots() if each.framework == "click"]
        groups = [each for each in roots if each.is_group and (each.of or each.is_started)]
        if not groups:
            return
        main = max(groups, key=lambda each: (bool(each.started_by), len(each.children)))
        loads = any("get_command" in each.attributes for each in (main.of.lineage if main.of else ()))
        for each in roots:
            if each is main or each.started_by or not each.place or "callback" not in each.settings:
                continue
            file, name = each.place[0].file, each.settings.get("name")
            if loads or file.parent.name in _COMMAND_FOLDERS:
                stem = file.parent.name if file.stem in {"__init__", "cli"} else file.stem
                name = stem.removeprefix("cmd_") if name in {"cli", "command", "main", "cmd"} else name
                each.is_taken = True
                main.children.setdefault(str(name), each)

    def _result(self) -> Scan:
        self._reader.typer.finish()
        self._adopt()
        self._glean()
        launches: dict[str, Launch] = {}
        found: dict[tuple[object, ...], Element] = {}
        frameworks: Counter[str] = Counter()
        shapes: list[set[tuple[object, ...]]] = []
        names: dict[object, str] = {}
        for root, launch in self._programs():
            # A program may have several parsers, and a parser that nothing starts may be one seen before.
            same = names.get(launch) or (None if root.started_by else names.get(root.place))
            name = (root.framework == "argparse" and same) or _unused(_program(root, launch), launches)
            elements = self._own(list(describe(root, (name,), self._project)))
            shape: set[tuple[object, ...]] = {(e.label, e.file, e.line, *e.command[1:]) for e in elements[1:]}
            if not shape and root.framework == "click":  # A command with no options is still a program.
                shape = {(root.place,)}
            if not elements or (not launch.script and any(shape <= each for each in shapes)):
                continue
            names = {launch: name, root.place: name} | names
            shapes.append(shape)
            launches.setdefault(name, launch)
            frameworks[root.framework] += len(elements)
            for each in elements:
                found.setdefault((each.kind, each.label, *each.command), each)
        framework = max(frameworks, key=frameworks.__getitem__, default="argparse")
        return Scan(framework, list(found.values()), launches=launches)

    def _programs(self) -> Iterator[tuple[Command, Launch]]:
        """Those that a console script starts come first, and the larger before the smaller."""

        def rank(root: Command) -> tuple[bool, bool, int]:
            entry = root.started_by or root.made_by
            return (
                not (entry and entry.script),
                not root.started_by,
                -len(root.parameters) - len(root.children),
            )

        for root in sorted(self._roots(), key=rank):
            assert root.place
            module = root.place[0]
            if root.framework == "argparse":
                yield root, root.started_by or root.made_by or _launch(module)
            elif root.started_by or root.children or "callback" in root.settings:
                holder = next((name for name, each in module.scope.names.items() if each is root), "")
                yield root, root.started_by or _launch(module, holder)

    def _own(self, elements: list[Element]) -> list[Element]:
        """What the scanned files declare, with the commands above it and all that is below."""
        names = set(map(self._project.name, self._files))
        mine = {tuple(each.command) for each in elements if each.file in names}
        above = {path[:end] for path in mine for end in range(1, len(path))}
        paths = [tuple(each.command) for each in elements]
        return [
            each
            for each, path in zip(elements, paths, strict=True)
            if any(path[:end] in mine for end in range(1, len(path) + 1))
            or (path in above and (each.kind == "command" or each.required))
        ] or (elements if self._project.path.is_file() and self._starts_here() else [])

    def _starts_here(self) -> bool:
        """The one file that was named only starts a program that is declared elsewhere."""
        entries = (each.started_by for each in self._libraries.commands)
        return any(each and Path(each.file) == self._project.path for each in entries)


def _calls_in(function: ast.AST) -> set[str]:
    names = set()
    for statement in getattr(function, "body", ()):
        for node in ast.walk(statement):
            if isinstance(node, ast.Call):
                names.add("ArgumentParser" if called_name(node).endswith("Parser") else called_name(node))
            elif any("group" in ast.dump(each) for each in getattr(node, "decorator_list", ())):
                names.add("command")
    return names


def _launch(module: Module, function: str = "", script: str = "") -> Launch:
    return Launch(str(module.root), module.name, str(module.file), function, script)


def _name(function: Function) -> str:
    return getattr(function.node, "name", "")


def _program(root: Command, launch: Launch) -> str:
    told = root.settings.get("prog") or root.settings.get("name")
    words = told.split() if isinstance(told, str) and is_known(told) and "%" not in told else []
    file = Path(launch.file)
    stem = file.parent.name if file.stem in {"__main__", "__init__"} else file.stem
    return launch.script or (words[-1] if words else stem)


def _unused(name: str, taken: dict[str, Launch]) -> str:
    return next(
        each for n in range(1, len(taken) + 2) if (each := f"{name}-{n}" if n > 1 else name) not in taken
    )
