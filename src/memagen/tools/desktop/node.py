"""What is on a screen, in terms that no platform owns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

Role: TypeAlias = Literal[
    "window", "dialog", "group", "toolbar", "statusbar", "document", "canvas", "terminal", "label", "heading",
    "image", "progress", "button", "toggle", "checkbox", "radio", "link", "textbox", "password", "spinbutton",
    "slider", "combobox", "menubar", "menu", "menuitem", "tab", "list", "listitem", "table", "header", "cell",
]  # fmt: skip
State: TypeAlias = Literal[
    "disabled", "focused", "checked", "selected", "expanded", "readonly", "multiline", "default", "active",
    "modal", "checkable", "hidden",
]  # fmt: skip

TEXTS: frozenset[Role] = frozenset({"textbox", "password"})
FIELDS: frozenset[Role] = TEXTS | {"spinbutton", "slider", "combobox"}
SWITCHES: frozenset[Role] = frozenset({"toggle", "checkbox", "radio"})
MENUS: frozenset[Role] = frozenset({"menu", "menuitem"})
ROWS: frozenset[Role] = frozenset({"listitem", "cell"})
BUTTONS: frozenset[Role] = SWITCHES | MENUS | ROWS | {"button", "link", "tab", "header"}
CONTROLS: frozenset[Role] = BUTTONS | FIELDS


class Bounds(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def overlap(self, other: Bounds) -> Bounds:
        x, y = max(self.x, other.x), max(self.y, other.y)
        return Bounds(x, y, min(self.right, other.right) - x, min(self.bottom, other.bottom) - y)

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom


@dataclass(eq=False, slots=True)
class Node:
    """A node that is `hidden` is in a closed menu or list, or is scrolled out of sight."""

    role: Role
    label: str = ""
    value: str = ""
    states: set[State] = field(default_factory=set)
    bounds: Bounds | None = None
    """Where asking costs time, this is None until the back end has measured the node."""
    children: list[Node] = field(default_factory=list)
    handle: Any = None
    aliases: tuple[str, ...] = ()
    """What else it answers to, such as a placeholder."""
    id: str = ""
    """The name that its program knows it by."""

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting.extend(reversed(node.children))


@dataclass(eq=False)
class Window:
    app: str
    root: Node
    pid: int = 0

    @cached_property
    def lines(self) -> list[tuple[Node, ...]]:
        """Each node under the root, in order, with its ancestors before it."""
        found = []
        waiting: list[tuple[Node, ...]] = [(self.root, child) for child in reversed(self.root.children)]
        while waiting:
            found.append(line := waiting.pop())
            waiting.extend((*line, child) for child in reversed(line[-1].children))
        return found

    @property
    def title(self) -> str:
        return self.root.label


class Surface(NamedTuple):
    """A window as the screen knows it, whether or not it has a tree. A popup has no title."""

    app: str
    title: str = ""
    pid: int = 0


@dataclass
class Tree:
    windows: list[Window] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Why a part could not be read."""
    silent: list[str] = field(default_factory=list)
    """The programs that have a window on the screen and offer no tree."""

    @property
    def advice(self) -> str:
        """A line to add wherever something is not found, or nothing."""
        return bool(self.silent) * (
            f"\nNo tree comes from {', '.join(self.silent)}. A program that started before accessibility was "
            "turned on offers one once it is started again; desktop_screenshot shows any other."
        )
