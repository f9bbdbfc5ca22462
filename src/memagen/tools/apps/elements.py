"""What a scan finds. The field names are a stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from memagen.core.messages import JsonObject

Kind: TypeAlias = Literal[
    "command", "option", "argument", "button", "input", "link", "route", "text", "image", "view"
]
HOLE = "…"
"""Stands for the part of a text that is known only at run time."""


@dataclass(frozen=True)
class Element:
    kind: Kind
    label: str
    file: str = ""
    line: int = 0
    id: str = ""
    """An option's destination, a control's id or name, or a view's resource id."""
    type: str = ""
    """Of an option: string, integer, number, flag or count. Of an input: text, checkbox, select and so on."""
    help: str = ""
    choices: Sequence[str] = ()
    command: Sequence[str] = ()
    """The program and the subcommands that this is, or belongs to."""
    flags: Sequence[str] = ()
    negation: str = ""
    """The flag that turns it off."""
    default: str = ""
    required: bool = False
    several: bool = False
    """It takes several values at once."""
    takes: int = 0
    """How many, when that is fixed."""
    repeats: bool = False
    """It may be given again."""
    hidden: bool = False
    dispatches: bool = False
    """The command does nothing without a subcommand."""
    target: str = ""
    """Where a link or a route leads."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """The other ways to find a control on its page, such as its placeholder or its test id."""

    def to_json(self) -> JsonObject:
        return {key: value for key, value in vars(self).items() if value or key == "label"}


@dataclass(frozen=True)
class Launch:
    """How a Python program starts: as a script that is installed, by a function, or by its module."""

    root: str
    """The folder from which its module is imported."""
    module: str
    file: str
    function: str = ""
    script: str = ""


@dataclass(frozen=True)
class Scan:
    framework: str
    elements: Sequence[Element]
    notes: Sequence[str] = ()
    launches: Mapping[str, Launch] = field(default_factory=dict)
    """By the program's name."""
    package: str = ""
    """An Android app's id."""
    url: str = ""
    """Where a web app's development server usually answers."""
