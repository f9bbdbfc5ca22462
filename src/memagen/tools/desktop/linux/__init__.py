"""The Linux back end: AT-SPI over D-Bus for the tree, and X11 for the pointer and the keyboard."""

import asyncio
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from dbus_fast import Message, Variant

from memagen.catalog.tool import ToolError
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.linux.bus import (
    DAEMON,
    PROPERTIES,
    REPLY_SECONDS,
    Bus,
    Question,
    Ref,
    Stalled,
    aside,
    connect,
    get,
)
from memagen.tools.desktop.linux.program import Program
from memagen.tools.desktop.linux.x11 import X11
from memagen.tools.desktop.node import MENUS, ROWS, TEXTS, Bounds, Node, Tree, Window

_REGISTRY = "org.a11y.atspi.Registry"
_EVENTS = ("object:children-changed", "object:state-changed", "object:property-change", "window:")
_CACHE_SECONDS = 60
_STARTING_SECONDS = 10
_ACTIONS = ("click", "press", "toggle", "showmenu", "jump", "open", "check", "uncheck", "activate", "select")


class Linux:
    select_all = Chord("a", ("ctrl",))
    to_end = Chord("end", ("ctrl",))

    def __init__(self, environ: Mapping[str, str], *, announce: bool = True) -> None:
        self._announce = announce
        self._environ = environ
        self._bus: Bus | None = None
        self._x11: X11 | None = None
        self._programs: dict[str, Program] = {}
        self._cached_at = 0.0
        self._reading = asyncio.Lock()

    @property
    def screen(self) -> X11:
        if not (display := self._environ.get("DISPLAY")):
            raise ToolError("There is no display for the pointer, keys or a screenshot: DISPLAY is not set.")
        self._x11 = self._x11 or X11(display)
        return self._x11

    async def aclose(self) -> None:
        for connection in (self._bus, self._x11):
            if connection:
                connection.close()

    async def read(self, *, hidden: bool = False, fresh: bool = False) -> Tree:
        async with self._reading:
            bus = await self._connected()
            if fresh or time.monotonic() - self._cached_at > _CACHE_SECONDS:
                self._cached_at = time.monotonic()
                for program in self._programs.values():
                    program.forget()
            # The programs are mostly those of last time, so they are read while the registry lists them.
            known = self._programs
            roots, early = await asyncio.gather(_roots(bus), self._read_all(known, hidden))
            if roots is None:
                bus.close()
                raise ToolError(
                    "The desktop's accessibility registry does not answer. Is at-spi2-core whole?"
                )
            self._programs = {name: known.get(name) or Program(bus, (name, path)) for name, path in roots}
            new = {name: each for name, each in self._programs.items() if name not in known}
            trees = early | await self._read_all(new, hidden)
            parts = [trees[name] for name in self._programs]
        windows = [each for part in parts for each in part.windows]
        gaps = [gap for part in parts for gap in part.gaps]
        return Tree(windows, gaps, self._without_a_tree(windows) if fresh else [])

    async def is_current(self, node: Node) -> bool:
        with suppress(Stalled, ToolError):
            return await self._program(node).is_current(node.handle)
        return False

    async def measure(self, window: Window, nodes: Sequence[Node]) -> None:
        program = self._program(window.root)
        popups = [each for each in window.root.walk() if program.gtk4 and each.role == "menu"]
        with _answering(program):
            await program.measure([window.root, *popups, *nodes])
        if not program.gtk4:
            return
        # Its positions are within a window or a popup, and only the X server knows where those are.
        frames = {frame: frame.bounds for frame in (window.root, *popups)}
        holders = {node: frame for frame in frames for node in frame.walk()}
        places = {window.root: self.screen.place(window)}
        places |= {each: each.bounds and self.screen.popup(window.pid, each.bounds) for each in popups}
        for node in set(nodes):
            box, frame, place = node.bounds, frames[holders[node]], places[holders[node]]
            node.bounds = _moved(box, frame, place) if box and frame and place else None

    async def activate(self, window: Window, node: Node) -> bool:
        program = self._program(node)
        with _answering(program):
            # The action of a field is Enter, and that of a row opens or deselects it.
            if node.role in TEXTS:
                return await self.focus(node)
            if node.role in ROWS | {"tab"} and not (program.toolkit == "Qt" and node.role == "tab"):
                return await self._select(node)
            if node.role == "combobox" and program.gtk4:
                node = next((each for each in node.walk() if each is not node and not each.children), node)
            if (action := await self._action(node)) is None:
                return False
            if program.toolkit == "Qt" and node.role in MENUS and not node.children:
                await self._close_menus(window)
            return await self._act(program, action)

    async def focus(self, node: Node) -> bool:
        program = self._program(node)
        with _answering(program):
            return not program.gtk4 and await self._act(
                program, Question(node.handle, "Component", "GrabFocus")
            )

    async def set_value(self, node: Node, text: str) -> bool:
        program, ref = self._program(node), node.handle
        with _answering(program):
            has = await self._ask(Question(ref, "Accessible", "GetInterfaces"))
            is_number = node.role not in TEXTS and "org.a11y.atspi.Value" in (has[0] or ())
            limits = [get(ref, "Value", each) for each in ("MinimumValue", "MaximumValue")]
            low, high = await self._ask(*limits) if is_number else (0, 0)
            if low or high:  # Qt's field for a date or a time has neither.
                if not (low or 0) <= (number := _number(text)) <= (high or 0):
                    raise ToolError(f'"{node.label}" takes a number from {low or 0:g} to {high or 0:g}.')
                body = ("org.a11y.atspi.Value", "CurrentValue", Variant("d", number))
                return await self._act(program, Question(ref, PROPERTIES, "Set", "ssv", body))
            setting = Question(ref, "EditableText", "SetTextContents", "s", (text,))
            return "org.a11y.atspi.EditableText" in (has[0] or ()) and await self._act(program, setting)

    async def choose(self, dropdown: Node, option: Node) -> bool:
        program = self._program(dropdown)
        with _answering(program):
            return program.toolkit == "gtk" and await self._select(option, dropdown.handle)

    def lag(self, node: Node) -> float:
        """Both GTK 4 and Qt show a button pressed for a moment before they click it."""
        program = self._programs.get(node.handle[0])
        return {"GTK": 0.35, "Qt": 0.15}.get(program.toolkit if program else "", 0.1 * (node.role in MENUS))

    async def _connected(self) -> Bus:
        if self._bus and self._bus.connected:
            return self._bus
        environ, published = self._environ, ""
        if not any(
            map(environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"))
        ):
            raise ToolError("There is no display: DISPLAY is not set. Run Memagen inside a desktop session.")
        with suppress(ToolError):
            published = "" if environ.get("DBUS_SESSION_BUS_ADDRESS") else self.screen.bus_address()
        bus = self._bus = await connect(environ, self._changed, published, self._announce)
        self._programs = {}
        registry = (_REGISTRY, "/org/a11y/atspi/registry")
        rules = [f"type='signal',interface='org.a11y.atspi.Event.{each}'" for each in ("Object", "Window")]
        with suppress(Stalled):
            await bus.ask([Question(DAEMON, DAEMON[0], "AddMatch", "s", (rule,)) for rule in rules])
            listening = [Question(registry, "Registry", "RegisterEvent", "s", (each,)) for each in _EVENTS]
            await bus.ask(listening, _STARTING_SECONDS)
        return bus

    def _changed(self, signal: Message) -> None:
        if not (program := self._programs.get(signal.sender or "")):
            return
        shown = signal.member == "StateChanged" and signal.body[0] in {"showing", "visible"}
        if shown or signal.interface == "org.a11y.atspi.Event.Window":
            program.forget()
        else:
            program.forget((program.root[0], signal.path or ""))

    async def _read_all(self, programs: Mapping[str, Program], hidden: bool) -> dict[str, Tree]:
        trees = await asyncio.gather(*(self._read(each, hidden) for each in programs.values()))
        return dict(zip(programs, trees, strict=True))

    async def _read(self, program: Program, hidden: bool) -> Tree:
        try:
            tree = await program.read(hidden)
        except Stalled:
            return Tree(gaps=[f"{program.name} is not responding"])
        if program.toolkit in {"Qt", "GTK"} and len(tree.windows) > 1:
            with suppress(ToolError):
                titles = self.screen.modal_titles(program.pid)
                for window in tree.windows:
                    if window.root.role == "dialog" and any(each.startswith(window.title) for each in titles):
                        window.root.states.add("modal")
        return tree

    def _without_a_tree(self, windows: Sequence[Window]) -> list[str]:
        """A program in a container has another process id on the screen, so a title counts too."""
        known = {each.pid for each in self._programs.values()} | {each.title for each in windows}
        with suppress(ToolError):
            shown = [each for each in self.screen.surfaces() if each.title]
            return sorted({each.app for each in shown if known.isdisjoint({each.pid, each.title})})
        return []

    def _program(self, node: Node) -> Program:
        if program := self._programs.get(node.handle[0]):
            return program
        raise ToolError("The program has ended.")

    async def _ask(self, *questions: Question) -> list[Any]:
        return await (await self._connected()).ask(questions)

    async def _action(self, node: Node) -> Question | None:
        ref = node.handle
        if node.role in {"label", "group", "image", "spinbutton", "slider"}:
            return None
        record = self._program(node).records.get(ref)
        if record and record.first_action.lower() in _ACTIONS:  # The usual case, with no exchange.
            return Question(ref, "Action", "DoAction", "i", (0,))
        if "org.a11y.atspi.Action" not in (
            (await self._ask(Question(ref, "Accessible", "GetInterfaces")))[0] or ()
        ):
            return None
        count = min((await self._ask(get(ref, "Action", "NActions")))[0] or 0, 4)
        names = await self._ask(*(Question(ref, "Action", "GetName", "i", (at,)) for at in range(count)))
        known = [at for at, name in enumerate(names) if (name or "").lower() in _ACTIONS]
        return Question(ref, "Action", "DoAction", "i", known[:1]) if known else None

    async def _act(self, program: Program, question: Question) -> bool:
        """A reply that does not come is waiting for a dialog which the action has opened."""
        if question.member != "DoAction":
            program.forget(question.ref)
        if program.address and (done := await aside(program.address, question)) is not None:
            return done
        try:
            return bool(await (await self._connected()).one(question, REPLY_SECONDS))
        except Stalled:
            return True

    async def _select(self, node: Node, holder: Ref | None = None) -> bool:
        """For a tab, or for an option of a dropdown. Only the pointer does to a row what a click does."""
        if not holder and node.role != "tab":
            return False
        ref = node.handle
        parent, index = await self._ask(
            get(ref, "Accessible", "Parent"), Question(ref, "Accessible", "GetIndexInParent")
        )
        if not parent or index is None or index < 0:
            return False
        choice = Question(holder or (parent[0], parent[1]), "Selection", "SelectChild", "i", (index,))
        return await self._act(self._program(node), choice)

    async def _close_menus(self, window: Window) -> None:
        """Qt leaves a menu open, and holding the keyboard, when its item's action is called."""
        for node in reversed(list(window.root.walk())):
            is_open = any(each.role == "menu" and "hidden" not in each.states for each in node.children)
            if is_open and (action := await self._action(node)):
                await self._act(self._program(node), action)


async def _roots(bus: Bus) -> list[Ref] | None:
    desktop = Question((_REGISTRY, "/org/a11y/atspi/accessible/root"), "Accessible", "GetChildren")
    with suppress(Stalled):
        roots: list[Ref] | None = await bus.one(desktop, _STARTING_SECONDS)
        return roots
    return None


@contextmanager
def _answering(program: Program) -> Iterator[None]:
    try:
        yield
    except Stalled:
        raise ToolError(f"{program.name} is not responding. Try again when it has recovered.") from None


def _moved(box: Bounds, frame: Bounds, place: Bounds) -> Bounds:
    """By their centres, since a window may draw a border of its own around the frame."""
    scale = max(1, round(place.width / frame.width))
    x, y = (to + (at - of) * scale for to, at, of in zip(place.centre, box[:2], frame.centre, strict=True))
    return Bounds(x, y, box.width * scale, box.height * scale)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
