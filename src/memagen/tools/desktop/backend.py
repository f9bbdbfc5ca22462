"""What a platform has to provide, and the choice of one."""

import sys
from collections.abc import Mapping, Sequence
from typing import Protocol

from memagen.catalog.tool import ToolError
from memagen.core.errors import MissingExtraError
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.node import Node, Surface, Tree, Window

MOST_NODES = 4000
"""Of one application."""
MOST_CHARACTERS = 4096
DEEPEST = 80
READING_SECONDS = 8.0


class Screen(Protocol):
    """The picture, the pointer and the keyboard. Points are in the units of `size`."""

    async def size(self) -> tuple[int, int]: ...

    async def capture(self) -> bytes:
        """The whole screen, in any format that Pillow reads."""

    async def surface(self, point: tuple[int, int] | None = None) -> Surface | None:
        """The window at a point, or else the one that has the keyboard."""

    async def bring_forward(self, window: Window) -> None: ...

    async def click(self, x: int, y: int, button: str = "left") -> None: ...

    async def scroll(self, x: int, y: int, direction: str, amount: int) -> None: ...

    async def press(self, chord: Chord) -> None: ...

    async def write(self, text: str) -> None: ...


class Backend(Protocol):
    """The tree. An action that answers False has done nothing, and the screen is used in its place."""

    select_all: Chord
    to_end: Chord

    @property
    def screen(self) -> Screen: ...

    async def read(self, *, hidden: bool = False, fresh: bool = False) -> Tree: ...

    async def is_current(self, node: Node) -> bool:
        """Whether a node that may have come from a cache is still as it says."""

    async def measure(self, window: Window, nodes: Sequence[Node]) -> None:
        """Sets their bounds on the screen."""

    async def activate(self, window: Window, node: Node) -> bool: ...

    async def focus(self, node: Node) -> bool: ...

    async def set_value(self, node: Node, text: str) -> bool: ...

    async def choose(self, dropdown: Node, option: Node) -> bool: ...

    def lag(self, node: Node) -> float:
        """The seconds that its toolkit lets pass between an action and its effect."""

    async def aclose(self) -> None: ...


def open_backend(device: str, environ: Mapping[str, str], platform: str = sys.platform) -> Backend:
    try:
        if device:
            from memagen.tools.desktop.android import Android

            return Android(device, environ)
        if platform == "win32":
            from memagen.tools.desktop.windows import Windows

            return Windows()
        if platform == "darwin":
            from memagen.tools.desktop.macos import MacOS

            return MacOS()
        from memagen.tools.desktop.linux import Linux

        return Linux(environ)
    except ImportError as error:
        raise ToolError(str(MissingExtraError("Driving the desktop", "desktop"))) from error
