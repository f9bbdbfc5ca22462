"""Runs a scanned command in the sandbox, with no shell."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from memagen.catalog.context import Context
from memagen.catalog.tool import Tool, ToolError, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.apps.actions import Action
from memagen.tools.apps.app import App, Program
from memagen.tools.apps.elements import Element

_SECONDS = 600


def tool_of(app: App, action: Action, services: Services) -> Tool:
    assert action.element
    program = app.programs[action.element.command[0]]
    argv = partial(_argv, app, action)

    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        return [Need("shell", shlex.join(argv(arguments)), network=app.network)]

    def preview(arguments: JsonObject, context: Context) -> str:
        fed = f"\nwith this input:\n{text}" if (text := _stdin(action, arguments)) else ""
        return f"$ {shlex.join(argv(arguments))}" + "\n(with the network)" * app.network + fed

    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        from memagen.tools.shell.session import Shell

        return await Shell.of(context, services).run_program(
            argv(arguments),
            _SECONDS,
            app.network,
            read=tuple(_readable(program, context.workspace)),
            env={"PYTHONPATH": program.imports_from, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"},
            stdin=_stdin(action, arguments).encode(errors="replace"),
        )

    return Tool(action.tool, action.description, action.schema, run, needs=needs, preview=preview)


def _stdin(action: Action, arguments: JsonObject) -> str:
    return "" if "stdin" in action.parameters else arguments.get("stdin") or ""


def _readable(program: Program, workspace: Path) -> Iterator[Path]:
    from memagen.safety.sandbox import toolchains

    yield from toolchains.on_path([os.path.dirname(program.argv[0])], workspace, Path.home().resolve())
    # These had no links in them when they were approved, and a command may have planted one since.
    yield from (each for each in map(Path, program.reads) if each.resolve() == each)


def _argv(app: App, action: Action, arguments: JsonObject) -> list[str]:
    assert action.element
    path = tuple(action.element.command)
    argv = list(app.programs[path[0]].argv)
    for end in range(1, len(path) + 1):
        given = [
            (name, each, arguments[name])
            for name, each in action.parameters.items()
            if tuple(each.command) == path[:end] and arguments.get(name) is not None
        ]
        options = [(each, value) for _, each, value in given if each.flags]
        values = [word for _, each, value in given if not each.flags for word in _words(value)]
        _require_no_gap(action, path[:end], arguments)
        is_dashed = any(_looks_like_a_flag(each) for each in values)
        if is_dashed and end < len(path):
            raise ToolError(f"An argument of {path[end - 1]} cannot begin with a dash.")
        # argparse gives all that follows to an option that takes any number of values.
        greedy = [pair for pair in options if pair[0].several and not pair[0].takes]
        first = [word for pair in options if pair not in greedy for word in _option(*pair)]
        last = [word for pair in greedy for word in _option(*pair)]
        argv += path[1:end][-1:]
        argv += [*first, *last, "--", *values] if is_dashed else [*first, *values, *last]
    if any("\0" in each for each in argv):
        raise ToolError("An argument cannot hold a NUL character.")
    return argv


def _require_no_gap(action: Action, path: tuple[str, ...], arguments: JsonObject) -> None:
    """Arguments go by position, so a later one would be read as the one that was left out."""
    missing = ""
    for name, each in action.parameters.items():
        if each.kind == "argument" and tuple(each.command) == path and not each.required:
            if arguments.get(name) is not None and missing:
                raise ToolError(f"{name} can be given only together with {missing}, which comes before it.")
            missing = name if arguments.get(name) is None and not each.several else missing


def _option(option: Element, value: Any) -> list[str]:
    flag = option.flags[0]
    if option.type == "flag":
        return [flag] if value else [option.negation] * bool(option.negation)
    if option.type == "count":
        return [flag] * int(value)
    if option.several:
        if any(map(_looks_like_a_flag, words := _words(value))):
            raise ToolError(
                f"The values of {flag} cannot begin with a dash, or they would be read as options."
            )
        step = option.takes or len(words) or 1
        if len(words) % step:
            raise ToolError(f"{flag} takes {step} values at a time, and was given {len(words)}.")
        return [word for start in range(0, len(words), step) for word in (flag, *words[start : start + step])]
    found: list[str] = []
    for word in _words(value):
        if flag.startswith("--"):
            found.append(f"{flag}={word}")
        else:
            found += [flag + "=" * (len(flag) > 2) + word] if word.startswith("-") else [flag, word]
    return found


def _looks_like_a_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _words(value: Any) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value])]
