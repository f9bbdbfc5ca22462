"""What the Windows and macOS back ends share: their libraries block, so they work on a thread."""

import asyncio
import io
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from memagen.catalog.tool import ToolError
from memagen.tools.desktop import naming
from memagen.tools.desktop.backend import DEEPEST, MOST_NODES, READING_SECONDS
from memagen.tools.desktop.node import MENUS, Node, Tree, Window

Result = TypeVar("Result")
_Job = tuple[Callable[[], Any], "Future[Any]"]

_ACTION_SECONDS = 2.0
_CALL_SECONDS = 30.0


class Native(ABC):
    """Neither system is asked for its events, so every look reads afresh."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job | None] | None = None

    @property
    def screen(self) -> Self:
        return self

    async def aclose(self) -> None:
        if self._jobs:
            self._jobs.put(None)
        self._jobs = None

    async def read(self, *, hidden: bool = False, fresh: bool = False) -> Tree:
        return await self._call(lambda: self._read(hidden))

    async def is_current(self, node: Node) -> bool:
        return True

    async def measure(self, window: Window, nodes: Sequence[Node]) -> None:  # noqa: B027
        """Bounds are read with the tree."""

    def lag(self, node: Node) -> float:
        return 0.15

    async def capture(self) -> bytes:
        from PIL import ImageGrab

        (await asyncio.to_thread(ImageGrab.grab)).save(saved := io.BytesIO(), "BMP")
        return saved.getvalue()

    def _prepare_thread(self) -> None:  # noqa: B027
        """Runs first on each new thread."""

    @abstractmethod
    def _tops(self, gaps: list[str]) -> Iterable[tuple[str, int, Any]]:
        """Each window's application, process and element."""

    @abstractmethod
    def _describe(self, element: Any) -> Node | None:
        """Without its children. None is for an element that has gone, or is of no interest."""

    @abstractmethod
    def _children(self, element: Any, node: Node) -> Iterable[Any]: ...

    def _read(self, hidden: bool) -> Tree:
        tree = Tree()
        for app, pid, top in self._tops(tree.gaps):
            if root := self._window(app, top, hidden, tree.gaps):
                naming.absorb(root)
                naming.name_by_layout(root)
                tree.windows.append(Window(app, root, pid))
        return tree

    def _window(self, app: str, top: Any, hidden: bool, gaps: list[str]) -> Node | None:
        left, end, gap = (
            MOST_NODES,
            time.monotonic() + READING_SECONDS,
            f"{app} is too large or slow to be read whole",
        )

        def build(element: Any, depth: int, unseen: bool, in_menu: bool) -> Node | None:
            nonlocal left
            if (left := left - 1) < 0 or depth > DEEPEST or time.monotonic() > end:
                gaps.extend({gap} - set(gaps))
                return None
            if not (node := self._describe(element)):
                return None
            if unseen := unseen or "hidden" in node.states:
                if not (hidden and in_menu):
                    return None
                node.states.add("hidden")
            in_menu = in_menu or node.role in MENUS | {"combobox"}
            children = (build(each, depth + 1, unseen, in_menu) for each in self._children(element, node))
            node.children = [each for each in children if each]
            return node

        return build(top, 0, False, False)

    async def _act(self, action: Callable[[], bool]) -> bool:
        """An action that opens a modal dialog may not return until that closes."""
        try:
            return await self._within(action, _ACTION_SECONDS)
        except TimeoutError:
            return True

    async def _call(self, work: Callable[[], Result]) -> Result:
        try:
            return await self._within(work, _CALL_SECONDS)
        except TimeoutError:
            raise ToolError("A program is not responding, and the desktop cannot be read past it.") from None

    async def _within(self, work: Callable[[], Result], seconds: float) -> Result:
        if not self._jobs:
            self._jobs = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=(self._jobs,), daemon=True).start()
        outcome: Future[Result] = Future()
        self._jobs.put((work, outcome))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), seconds)
        except TimeoutError:
            await self.aclose()  # The next job gets a thread that is not stuck.
            raise

    def _serve(self, jobs: "queue.SimpleQueue[_Job | None]") -> None:
        self._prepare_thread()
        while job := jobs.get():
            work, outcome = job
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except Exception as error:
                    outcome.set_exception(error)
