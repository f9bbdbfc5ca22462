"""One session's use of one screen: looking at it, and the steps that every kind of input shares."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.desktop.backend import MOST_CHARACTERS, Backend, open_backend
from memagen.tools.desktop.finding import Match, Miss, Query, find
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.node import ROWS, Bounds, Node, Surface, Tree, Window
from memagen.tools.desktop.own import Own
from memagen.tools.desktop.pace import Pace
from memagen.tools.desktop.showing import explain, named

AFTER_INPUT = 0.15
"""The seconds that a program gets to take in a real click or key."""
FRESH_SECONDS = 0.5
"""A target that was found longer ago, as when the person was asked, is found again before it is used."""
_PATIENCE = 2.0
"""For so long after an input, what is missing may be about to appear."""
_POLL = 0.1
_CHARACTERS_AT_ONCE = 32
_MOST_TURNS = 40

Outcome: TypeAlias = Awaitable[ToolResult | str]


@dataclass(frozen=True)
class Plan:
    """What a call turned out to mean. The gate judges `needs`, and only then does `run` happen."""

    needs: Sequence[Need]
    preview: str
    run: Callable[[Context], Outcome]
    gives_input: bool = True


class Desks:
    """A session's screens: this machine's under no name, and each Android device's."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._open: dict[str, Desk] = {}

    def get(self, device: str) -> "Desk":
        if device not in self._open:
            self._open[device] = Desk(open_backend(device, self._services.environ), self._services, device)
        return self._open[device]

    async def aclose(self) -> None:
        for desk in self._open.values():
            await desk.settle()
            await desk.backend.aclose()


class Desk:
    def __init__(self, backend: Backend, services: Services, device: str) -> None:
        self.backend = backend
        self.device = device
        self.services = services
        self.own = Own(services.home)
        self.pace = Pace(services.home, services.clock)
        self._quiet_at = 0.0

    def expect(self, seconds: float) -> None:
        """An input takes this long to show. The call returns at once, and the next look waits."""
        self._quiet_at = time.monotonic() + seconds

    async def settle(self) -> None:
        if (left := self._quiet_at - time.monotonic()) > 0:
            await asyncio.sleep(left)

    async def read(self, *, hidden: bool = False, fresh: bool = True) -> Tree:
        await self.settle()
        return await self.backend.read(hidden=hidden, fresh=fresh)

    async def find(self, query: Query, *, fresh: bool = False) -> Match | Miss:
        """The cache is believed only for an exact match, and only if the node itself bears it out."""
        found = self._find(query, await self.read(fresh=fresh))
        if isinstance(found, Match) and found.exact and await self.backend.is_current(found.node):
            return found
        while True:
            found = self._find(query, await self.read(hidden=True))
            sure = isinstance(found, Match) and found.exact and "disabled" not in found.node.states
            if sure or (isinstance(found, Miss) and found.gaps) or not self.pace.idle() < _PATIENCE:
                return found
            await asyncio.sleep(_POLL)

    def _find(self, query: Query, tree: Tree) -> Match | Miss:
        """Memagen's own windows never match or offer candidates, and asking for a part of one is refused."""
        allowed = [each for each in tree.windows if not self.own.reason(each)]
        found = find(query, replace(tree, windows=allowed))
        unsure = found.absent or bool(query.window) if isinstance(found, Miss) else not found.exact
        if unsure and len(allowed) < len(tree.windows):
            meant = find(query, tree)
            if isinstance(meant, Match):
                self.own.check(meant.window)
            elif meant.candidates and not meant.absent and len(meant.candidates[0].line) > 1:
                self.own.check(meant.candidates[0].window)
        return found

    async def activate(self, match: Match, button: str = "left") -> None:
        """By the node's own action, or else with the pointer."""
        if button == "left" and await self.backend.activate(match.window, match.node):
            self.expect(self.backend.lag(match.node))
            return
        await self.backend.screen.click(*await self.point_of(match), button)
        self.expect(AFTER_INPUT)

    async def point_of(self, match: Match) -> tuple[int, int]:
        """A point of the node that no other window covers."""
        node = match.node
        await self.backend.measure(match.window, [node])
        if node.role in ROWS and (view := await self._view_of(match)):
            point = await self._scroll_to(match, *view)
        else:
            point = _aim(node) if "hidden" not in node.states else None
        return await self._uncovered(match, point)

    async def _uncovered(self, match: Match, point: tuple[int, int] | None) -> tuple[int, int]:
        screen = self.backend.screen
        if not (point and Bounds(0, 0, *await screen.size()).holds(*point)):
            raise ToolError(f"The {named(match.node)} is out of sight. Scroll to it, or open what holds it.")
        if not _is_part_of(await screen.surface(point), match.window):
            await screen.bring_forward(match.window)
            if not _is_part_of(await screen.surface(point), match.window):
                raise ToolError(
                    f"The {named(match.node)} is covered by another window, so it was not touched."
                )
        return point

    async def _view_of(self, row: Match) -> tuple[Node, Bounds] | None:
        """A row's list, and the part of the screen in which that shows its rows. A popup has none."""
        places = [at for at, each in enumerate(row.line) if each.role in {"list", "table"}]
        if not places or any(each.role in {"combobox", "menu"} for each in row.line):
            return None
        holder, frames = row.line[places[-1]], row.line[max(places[-1] - 2, 0) : places[-1]]
        headers = [each for each in holder.children if each.role == "header"][:1]
        await self.backend.measure(row.window, [holder, *frames, *headers])
        if not (view := holder.bounds) or "hidden" in holder.states:
            return None
        for frame in frames:  # A list may be as long as all its rows, inside a pane that scrolls.
            view = view.overlap(frame.bounds) if frame.role == "group" and frame.bounds else view
        for header in headers:
            if header.bounds and header.bounds.y <= view.y + header.bounds.height // 2:
                view = view.overlap(view._replace(y=header.bounds.bottom))
        return holder, view

    async def _scroll_to(self, row: Match, holder: Node, view: Bounds) -> tuple[int, int] | None:
        """Turns the wheel until the row is in view: what lies beyond a list's edge is another control."""
        rows, before = [each for each in holder.walk() if each.role in ROWS], None
        for _ in range(_MOST_TURNS):
            if (point := _aim(row.node)) and view.holds(*point):
                return point
            await self.backend.measure(row.window, rows)
            points = list(map(_aim, rows))
            shown = [at for at, each in enumerate(points) if each and view.holds(*each)]
            place = rows.index(row.node)
            if not shown or points == before or shown[0] <= place <= shown[-1]:
                return point if (point := points[place]) and view.holds(*point) else None
            way, away = ("up", shown[0] - place) if place < shown[0] else ("down", place - shown[-1])
            await self.pace.wait()
            middle, before = await self._uncovered(row, view.centre), points
            await self.backend.screen.scroll(*middle, way, max(1, 2 * away // len(shown)))
            await asyncio.sleep(2 * AFTER_INPUT)
            await self.backend.measure(row.window, [row.node])
        return None

    async def take_keyboard(self, window: Window) -> None:
        screen = self.backend.screen
        if not _is_part_of(await screen.surface(), window):
            await screen.bring_forward(window)
            if not _is_part_of(await screen.surface(), window):
                raise ToolError(f"{window.app} did not take the keyboard, so no key was pressed.")

    async def send(self, inputs: Sequence[Chord | str], to: Window | Surface) -> None:
        """Presses chords and writes texts, for as long as the keyboard stays with the judged program."""
        screen = self.backend.screen
        for number, piece in enumerate(_in_pieces(inputs)):
            if number:
                await self.pace.wait()
            front = await screen.surface()
            if front:
                self.own.check(front)
            if not front or not (front.pid == to.pid if front.pid and to.pid else _is_part_of(front, to)):
                raise ToolError(f"The keyboard left {to.app}, so the input stopped after {number} parts.")
            await (screen.write(piece) if isinstance(piece, str) else screen.press(piece))
            await asyncio.sleep(0.05)
        self.expect(AFTER_INPUT)

    def check_text(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ToolError(f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}.")
        if odd := [
            each for each in text if (each < " " and each not in "\n\t") or "\ud7ff" < each < "\ue000"
        ]:
            raise ToolError(f"The text holds {odd[0]!r}, which cannot be typed. desktop_keys presses keys.")
        self.own.check_text(text)


def _aim(node: Node) -> tuple[int, int] | None:
    if not (box := node.bounds):
        return None
    x, y = box.centre
    # A row may be far wider than its list.
    return min(x, box.x + 3 * box.height) if node.role in ROWS else x, y


def window_of(surface: Surface | None, tree: Tree) -> Window | None:
    found = [each for each in tree.windows if _is_part_of(surface, each)]
    titled = [each for each in found if surface and each.title == surface.title]
    return next(reversed(titled or found), None)


def _is_part_of(surface: Surface | None, window: Window | Surface) -> bool:
    if not surface:
        return False
    if surface.pid and surface.pid == window.pid:
        return (
            not (surface.title and window.title)
            or surface.title in window.title
            or window.title in surface.title
        )
    # A program in a container has another process id there.
    return surface.title == window.title and (bool(surface.title) or surface.app == window.app)


def missed(miss: Miss, asked: str) -> Plan:
    """The candidates are a program's content, so even a miss passes the gate."""
    candidates = [{"role": each.node.role, "label": each.node.label} for each in miss.candidates]

    async def report(context: Context) -> ToolResult:
        details = {"candidates": candidates, "complete": not miss.gaps}
        return ToolResult(explain(miss), failed=True, details=details)

    apps = dict.fromkeys(each.window.app for each in miss.candidates)
    needs = [Need("ui_input", app, asked=asked) for app in apps]
    return Plan(needs, f"{miss.problem}\nTell the agent what there is instead.", report, gives_input=False)


def _in_pieces(inputs: Sequence[Chord | str]) -> list[Chord | str]:
    pieces: list[Chord | str] = []
    for each in inputs:
        if isinstance(each, str):
            pieces += (each[at : at + _CHARACTERS_AT_ONCE] for at in range(0, len(each), _CHARACTERS_AT_ONCE))
        else:
            pieces.append(each)
    return pieces
