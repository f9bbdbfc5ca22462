"""The public surface as lines of text. `python -m tests.compatibility.surface` adds new ones to the list."""

import dataclasses
import importlib
import inspect
import pkgutil
import tempfile
from enum import Enum
from pathlib import Path

import click

from memagen.runtime import Runtime
from memagen.server.gateway.transports import PATH
from memagen.server.web import public, routes
from memagen.server.web.api import Api
from memagen.server.web.web import Web
from tests.support.command_tree import all_commands

PINNED = Path(__file__).with_name("surface.txt")
PACKAGES = ["memagen", "memagen.parsing", "memagen.catalog", "memagen.memory"]
MODULES_OF_TYPES = ["memagen.core.events", "memagen.core.approval"]


def surface(runtime):
    return {*_python(), *_commands(), *_routes(runtime), *_tools(runtime)}


def _python():
    for module in map(importlib.import_module, PACKAGES + MODULES_OF_TYPES):
        own = [name for name, it in vars(module).items() if getattr(it, "__module__", "") == module.__name__]
        for name in getattr(module, "__all__", own):
            if not name.startswith("_"):
                yield from _described(f"python {module.__name__}.{name}", getattr(module, name))


def _described(name, thing):
    yield name
    if not inspect.isclass(thing):
        yield from _parameters(name, thing) if inspect.isroutine(thing) else ()
    elif issubclass(thing, Enum):
        yield from (f"{name}.{member}" for member in thing.__members__)
    else:
        yield from _parameters(name, thing) if "__init__" in vars(thing) else ()
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        yield from (f"{name}.{field.name}" for field in fields)
        for member, value in vars(thing).items():
            if member[0] != "_" and isinstance(value, property | classmethod | staticmethod | type(surface)):
                yield from _described(f"{name}.{member}", getattr(thing, member))


def _parameters(name, function):
    """A line for each way to pass a parameter, so that adding an optional one changes no other line."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    needed = [each.name for each in parameters if each.default is each.empty and "*" not in str(each)[0]]
    yield f"{name}({', '.join(needed)})"
    for place, each in enumerate(parameters):
        if each.name not in needed:
            where = f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
            yield f"{name} takes {each.name}{where}"


def _commands():
    for context in all_commands():
        name, parameters = f"command {context.command_path}", context.command.params
        arguments = [each for each in parameters if isinstance(each, click.Argument)]
        yield name
        yield from (f"{name} ARGUMENT_{place}" for place, _ in enumerate(arguments, 1))
        for each in parameters:
            if isinstance(each, click.Option):
                yield from (f"{name} {flag}" for flag in each.opts + each.secondary_opts)


def _routes(runtime):
    web = Web(runtime, None, None, (), bool)
    private, open_to_all = Api(str), Api(str)
    public.register(open_to_all, web, "")
    for module in pkgutil.iter_modules(routes.__path__):
        importlib.import_module(f"{routes.__name__}.{module.name}").register(private, web)
    for prefix, api in (("/api", private), ("", open_to_all)):
        yield from (f"route {min(route.methods)} {prefix}{route.path}" for route in api.routes)
    yield f"route POST {PATH}"


def _tools(runtime):
    for entry in runtime.catalog.entries:
        if entry.built_in:
            yield f"tool {entry.name}"
            yield from (f"tool {entry.name} {name}" for name in entry.tool.parameters.get("properties", ()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        lines = surface(Runtime(environ={"MEMAGEN_HOME": home})) | set(PINNED.read_text().splitlines())
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
