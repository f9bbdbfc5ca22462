"""Imitates argparse and click far enough to record the commands and parameters that a program declares."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from memagen.tools.apps.elements import Launch
from memagen.tools.apps.scanning.python.values import (
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Keywords,
    Module,
    Native,
    Value,
    is_known,
    items,
)

Place: TypeAlias = tuple[Module, int]

_PARSER = re.compile(r"Arg(ument)?Parser$|GooeyParser|ArgumentParser")
_CLICK = re.compile(r"\w*click\w*|cloup")
_READY_MADE: dict[str, tuple[str, Keywords]] = {
    "version_option": ("--version", {"is_flag": True, "help": "Show the version and exit."}),
    "help_option": ("--help", {"is_flag": True, "help": "Show this message and exit."}),
    "confirmation_option": ("--yes", {"is_flag": True, "help": "Confirm the action without prompting."}),
    "password_option": ("--password", {"prompt": True}),
    "simple_verbosity_option": ("--verbosity", {}),
}
_PARAMETERS = "__click_params__"
_SECTIONS = {"add_argument_group", "add_mutually_exclusive_group"}
_PARSING = {"parse_args", "parse_known_args", "parse_intermixed_args", "parse_known_intermixed_args"}


@dataclass(eq=False)
class Parameter(Instance):
    """`attributes` holds the keywords that it was declared with."""

    style: str = "argparse"
    """argparse, option or argument."""
    names: list[Value] = field(default_factory=list)
    place: Place | None = None


@dataclass(eq=False)
class Command(Instance):
    framework: str = "argparse"
    place: Place | None = None
    settings: Keywords = field(default_factory=dict)
    parameters: list[Value] = field(default_factory=list)
    children: dict[str, Value] = field(default_factory=dict)
    is_group: bool = False
    is_taken: bool = False
    """It is a subcommand, or only lends its parameters to others."""
    made_by: Launch | None = None
    started_by: Launch | None = None
    is_started: bool = False


@dataclass(eq=False)
class Subparsers(Instance):
    parent: Command = field(default_factory=Command)


def is_part(value: Value) -> bool:
    """Whether it belongs to a command line, or holds something that does."""
    held = value.attributes.values() if type(value) is Instance else ()
    return any(isinstance(each, Command | Subparsers) for each in (value, *held))


class Libraries:
    def __init__(self, call: Callable[[Value, list[Value], Keywords], Value]) -> None:
        self._call = call
        self.commands: list[Command] = []
        self.place: Place | None = None
        """The call that is being followed."""
        self.entry: Launch | None = None
        """The way into the program that is being followed."""
        self.stand_in: Callable[[bool], Command | None] = lambda for_a_command: None
        """The parser meant by one that cannot be traced."""

    def blank(self, kind: External) -> Instance | None:
        """A new object of a library's class, before its `__init__`."""
        is_click = _CLICK.fullmatch(kind.name.partition(".")[0]) or kind.name.startswith("flask.cli.")
        if _PARSER.search(kind.last):
            return self.command("argparse")
        if is_click and re.search("(Command|Group|CommandCollection)$", kind.last):
            return self.command("click", is_group=bool(re.search("Group|Multi|Collection", kind.last)))
        if is_click and kind.last.endswith(("Option", "Argument")) and not kind.last.startswith("NoSuch"):
            return Parameter(style="option" if kind.last.endswith("Option") else "argument", place=self.place)
        return None

    def call(self, function: External, arguments: list[Value], keywords: Keywords) -> Value:
        name, first = function.last, next(iter(arguments), None)
        if isinstance(first, Command | Parameter) and re.search(r"\.[A-Z]\w+\.\w+$", function.name):
            return self._call(self.method(first, name), arguments[1:], keywords)
        if made := self.blank(function):
            self._initialise(made, arguments, keywords)
            return made
        if not _CLICK.fullmatch(function.name.partition(".")[0]):
            return self._call(self.method(UNKNOWN, name), arguments, keywords)
        if name in {"command", "group"} and "optgroup" not in function.name:
            return self._decorator(None, name == "group", arguments, keywords)
        if name in {"option", "argument"}:
            return self._parameter(name, arguments, keywords)
        if name in _READY_MADE:
            flag, usual = _READY_MADE[name]
            flags = [each for each in arguments if isinstance(each, str) and each.startswith("-")]
            return self._parameter("option", flags or [flag], usual | keywords)
        if name in {"option_group", "adddc"}:
            return Native(partial(self._declare_all, arguments))
        if name[:1].isupper():  # A type, such as Choice.
            return Instance(Class(name, [function]), {"arguments": arguments, **keywords})
        return UNKNOWN

    def method(self, owner: Value, name: str) -> Value:
        if owner is UNKNOWN and name in {"add_argument", "add_parser", "add_subparsers", *_SECTIONS}:
            return Native(partial(self._untraced, name))
        if isinstance(owner, Parameter | Command) and name == "__init__":
            return Native(partial(self._initialise, owner))
        if isinstance(owner, Subparsers) and name == "add_parser":
            return Native(partial(self._add_parser, owner.parent))
        if isinstance(owner, Subparsers) and name == "choices":
            return owner.parent.children
        if not isinstance(owner, Command):
            return UNKNOWN
        if name in {*_PARSING, "main"}:
            return Native(lambda *_: self.start(owner))
        if owner.framework == "click":
            return self._of_click(owner, name)
        if name in {"add_argument", "add", "add_arg"}:
            return Native(partial(self._add_argument, owner))
        if name in _SECTIONS:
            return Native(lambda *_: Command(place=owner.place, parameters=owner.parameters))
        if name == "add_subparsers":
            return Native(partial(self._add_subparsers, owner))
        return owner.settings.get(name, UNKNOWN)

    def start(self, command: Command) -> Value:
        command.started_by = command.started_by or self.entry
        command.is_started = True
        return UNKNOWN

    def command(self, framework: str, is_group: bool = False) -> Command:
        made = Command(framework=framework, place=self.place, is_group=is_group, made_by=self.entry)
        self.commands.append(made)
        return made

    def _initialise(self, made: Instance, arguments: list[Value], keywords: Keywords) -> Value:
        if isinstance(made, Parameter):
            made.names = items(arguments[0] if arguments else keywords.get("param_decls"))
            made.attributes |= keywords
        elif isinstance(made, Command):
            names = ("name",) if made.framework == "click" else ("prog", "usage", "description")
            made.settings |= dict(zip(names, arguments, strict=False)) | keywords
            made.parameters += items(keywords.get("params") or [])
            for parent in items(keywords.get("parents") or keywords.get("sources") or []):
                if isinstance(parent, Command):
                    parent.is_taken = True
                    made.parameters += parent.parameters if "parents" in keywords else ()
                    made.children |= parent.children
            given = keywords.get("commands") or []
            for each in given.items() if isinstance(given, dict) else zip(items(given), strict=True):
                self._add_command(made, list(each)[::-1], {})
        return None

    def _untraced(self, name: str, arguments: list[Value], keywords: Keywords) -> Value:
        if name == "add_argument" and not (keywords or arguments[1:]):
            return UNKNOWN  # Selenium's options have a method of this name.
        if (owner := self.stand_in(name == "add_parser")) is None:
            return UNKNOWN
        receiver = Subparsers(parent=owner) if name == "add_parser" else owner
        return self._call(self.method(receiver, name), arguments, keywords)

    def _add_argument(self, owner: Command, arguments: list[Value], keywords: Keywords) -> Value:
        made = Parameter(None, dict(keywords), names=arguments, place=self.place)
        owner.parameters.append(made)
        return made

    def _add_subparsers(self, owner: Command, arguments: list[Value], keywords: Keywords) -> Value:
        owner.is_group = True
        owner.settings["needs_command"] = keywords.get("required") is True
        owner.settings["parser_class"] = keywords.get("parser_class", owner.of)
        return Subparsers(parent=owner)

    def _add_parser(self, parent: Command, arguments: list[Value], keywords: Keywords) -> Value:
        name, place, keywords = (
            arguments[0] if arguments else keywords.get("name"),
            self.place,
            dict(keywords),
        )
        listed: Keywords = {key: keywords.pop(key) for key in ("help", "aliases") if key in keywords}
        keywords.pop("name", None)
        made = self._call(parent.settings.get("parser_class"), [], keywords)
        if not isinstance(made, Command):
            self._initialise(made := self.command("argparse"), [], keywords)
        made.settings |= listed
        made.is_taken, made.place = True, place
        if name and is_known(name):
            parent.is_group = True
            parent.children[str(name)] = made
        return made

    def _of_click(self, owner: Command, name: str) -> Value:
        if name in {"command", "group"}:
            return Native(partial(self._decorator, owner, name == "group"))
        if name == "add_command":
            return Native(partial(self._add_command, owner))
        return {"params": owner.parameters, "commands": owner.children}.get(
            name, owner.settings.get(name, UNKNOWN)
        )

    def _add_command(self, parent: Command, arguments: list[Value], keywords: Keywords) -> Value:
        given = dict(zip(("cmd", "name"), arguments, strict=False)) | keywords
        if isinstance(child := given.get("cmd"), Command):
            names = (given.get("name"), child.settings.get("name"))
            if name := next((each for each in names if each and isinstance(each, str)), ""):
                child.is_taken = True
                parent.children[name] = child
        return None

    def _parameter(self, style: str, names: list[Value], keywords: Keywords) -> Value:
        made = Parameter(None, dict(keywords), style, names, self.place)

        def decorate(given: list[Value], _: Keywords) -> Value:
            target = given[0] if given else UNKNOWN
            if isinstance(target, Command):
                target.parameters.append(made)
            elif isinstance(target, Function):
                target.attributes.setdefault(_PARAMETERS, []).append(made)
            return target

        return Native(decorate)

    def _declare_all(self, declared: list[Value], given: list[Value], _: Keywords) -> Value:
        """Several options at once: cloup lists them, and clickdc keeps them as a dataclass's fields."""
        for each in reversed(declared):
            fields = each.attributes if isinstance(each, Class) else {"": each}
            for name, decorator in reversed(fields.items()):
                if isinstance(decorator, Native) and isinstance(self._call(decorator, given, {}), Function):
                    made = given[0].attributes[_PARAMETERS][-1]
                    named = f"--{name.replace('_', '-')}" if made.style == "option" else name
                    made.names = list(dict.fromkeys([named, *made.names])) if name else made.names
        return given[0]

    def _decorator(
        self, parent: Command | None, is_group: bool, arguments: list[Value], keywords: Keywords
    ) -> Value:
        def decorate(given: list[Value], _: Keywords) -> Value:
            if not (given and isinstance(function := given[0], Function)):
                return UNKNOWN
            settings = dict(zip(("name", "cls"), arguments, strict=False)) | keywords
            if not (settings.get("name") and isinstance(settings["name"], str)):
                name = str(function.attributes.get("__name__")).lower().replace("_", "-")
                settings["name"] = re.sub("(?<=.)-(command|cmd|group|grp)$", "", name)
            settings.setdefault("help", function.attributes.get("__doc__"))
            declared = items(function.attributes.pop(_PARAMETERS, []))
            settings["params"] = [*items(settings.get("params") or []), *reversed(declared)]
            kind = settings.pop("cls", None)
            made = self._call(kind, [], dict(settings))
            if not isinstance(made, Command):
                made = self.command("click")
            if "name" not in made.settings or any(each not in made.parameters for each in declared):
                self._initialise(made, [], settings)
            made.is_group |= is_group
            made.settings["callback"] = function
            made.place = (function.scope.module, function.node.lineno)
            if parent:
                self._add_command(parent, [made], {})
            return made

        if arguments and isinstance(arguments[0], Function):
            given, arguments = arguments[:1], []
            return decorate(given, {})
        return Native(decorate)
