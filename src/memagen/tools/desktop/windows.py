"""The Windows back end, through UI Automation. Experimental: it has not been run on a real system."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from memagen.catalog.tool import ToolError
from memagen.tools.desktop.backend import MOST_CHARACTERS
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.native import Native
from memagen.tools.desktop.node import (
    FIELDS,
    MENUS,
    ROWS,
    SWITCHES,
    TEXTS,
    Bounds,
    Node,
    Role,
    State,
    Surface,
    Window,
)

_ROLES: dict[str, Role] = {
    "Window": "window",
    "ToolBar": "toolbar",
    "StatusBar": "statusbar",
    "Document": "document",
    "Text": "label",
    "Image": "image",
    "ProgressBar": "progress",
    "Button": "button",
    "SplitButton": "button",
    "CheckBox": "checkbox",
    "RadioButton": "radio",
    "Hyperlink": "link",
    "Edit": "textbox",
    "Spinner": "spinbutton",
    "Slider": "slider",
    "ComboBox": "combobox",
    "MenuBar": "menubar",
    "Menu": "menu",
    "MenuItem": "menuitem",
    "TabItem": "tab",
    "List": "list",
    "ListItem": "listitem",
    "TreeItem": "listitem",
    "Tree": "table",
    "Table": "table",
    "DataGrid": "table",
    "DataItem": "cell",
    "HeaderItem": "header",
}
_UNINTERESTING = {"ScrollBar", "Separator", "Thumb", "ToolTip"}
_TERMINALS = {"TermControl", "ConsoleWindowClass"}
_KEYS = {
    "ctrl": 0x11,
    "alt": 0x12,
    "shift": 0x10,
    "super": 0x5B,
    "enter": 0x0D,
    "tab": 0x09,
    "space": 0x20,
    "escape": 0x1B,
    "backspace": 0x08,
    "delete": 0x2E,
    "insert": 0x2D,
    "home": 0x24,
    "end": 0x23,
    "pageup": 0x21,
    "pagedown": 0x22,
    "left": 0x25,
    "up": 0x26,
    "right": 0x27,
    "down": 0x28,
    "menu": 0x5D,
    "back": 0xA6,
    "+": 0xBB,
    ",": 0xBC,
    "-": 0xBD,
    ".": 0xBE,
    "/": 0xBF,
    "\n": 0x0D,
    "\t": 0x09,
    **{f"f{number}": 0x6F + number for number in range(1, 13)},
    **{each.lower(): ord(each) for each in "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"},
}
_WHEEL = {"up": (0x0800, 120), "down": (0x0800, -120), "left": (0x1000, -120), "right": (0x1000, 120)}


class Windows(Native):
    select_all = Chord("a", ("ctrl",))
    to_end = Chord("end", ("ctrl",))

    def __init__(self) -> None:
        super().__init__()
        self._uia: Any = importlib.import_module("uiautomation")
        self._failure: type[Exception] = importlib.import_module("comtypes").COMError
        self._controls: dict[object, Any] = {}

    async def activate(self, window: Window, node: Node) -> bool:
        if node.role in TEXTS:
            return await self.focus(node)
        ways = [
            ("Invoke", "Invoke"),
            ("Toggle", "Toggle"),
            ("SelectionItem", "Select"),
            ("ExpandCollapse", "Expand"),
        ]
        # To invoke a row is to open it, which a click does not.
        return await self._use(node, ways[2:3] if node.role in ROWS else ways)

    async def focus(self, node: Node) -> bool:
        return await self._act(lambda: bool(self._control(node).SetFocus()))

    async def set_value(self, node: Node, text: str) -> bool:
        if node.role in {"slider", "spinbutton"}:
            with suppress(ValueError):
                if await self._use(node, [("RangeValue", "SetValue")], float(text)):
                    return True
        return await self._use(node, [("Value", "SetValue")], text)

    async def choose(self, dropdown: Node, option: Node) -> bool:
        return await self._use(option, [("SelectionItem", "Select")])

    async def size(self) -> tuple[int, int]:
        width, height = await self._call(self._uia.GetScreenSize)
        return width, height

    async def surface(self, point: tuple[int, int] | None = None) -> Surface | None:
        def look() -> Surface | None:
            control = self._uia.ControlFromPoint(*point) if point else self._uia.GetForegroundControl()
            top = control and control.GetTopLevelControl()
            return (
                Surface(_app(top), top.Name * (top.ControlTypeName == "WindowControl"), top.ProcessId)
                if top
                else None
            )

        return await self._call(look)

    async def bring_forward(self, window: Window) -> None:
        await self._call(lambda: self._uia.SetForegroundWindow(self._control(window.root).NativeWindowHandle))

    async def click(self, x: int, y: int, button: str = "left") -> None:
        click = self._uia.RightClick if button == "right" else self._uia.Click
        await self._call(lambda: [click(x, y, 0) for _ in range(1 + (button == "double"))])

    async def scroll(self, x: int, y: int, direction: str, amount: int) -> None:
        wheel, notch = _WHEEL[direction]
        await self._call(
            lambda: (self._uia.SetCursorPos(x, y), self._uia.mouse_event(wheel, 0, 0, notch * amount, 0))
        )

    async def press(self, chord: Chord) -> None:
        if len(chord.key) == 1 and not chord.held:
            return await self.write(chord.key)
        if chord.key not in _KEYS:
            raise ToolError(f"Windows has no key {chord.key!r} to press with {chord.held[0]}.")
        return await self._call(lambda: self._strike([_KEYS[each] for each in (*chord.held, chord.key)]))

    async def write(self, text: str) -> None:
        def send() -> None:
            units = text.encode("utf-16-le")
            for unit in (chr(int.from_bytes(units[at : at + 2], "little")) for at in range(0, len(units), 2)):
                self._strike([_KEYS[unit]]) if unit in "\n\t" else self._uia.SendUnicodeChar(unit)

        await self._call(send)

    def _strike(self, codes: list[int]) -> None:
        for code in codes:
            self._uia.PressKey(code, 0)
        for code in reversed(codes):
            self._uia.ReleaseKey(code, 0)

    def _prepare_thread(self) -> None:
        self._uia.InitializeUIAutomationInCurrentThread()
        self._controls = {}  # A control may be used only on the thread that found it.

    def _control(self, node: Node) -> Any:
        if node.handle not in self._controls:
            self._read(True)
        if node.handle not in self._controls:
            raise ToolError(f'"{node.label}" has gone. Look again.')
        return self._controls[node.handle]

    def _pattern(self, control: Any, name: str) -> Any:
        return control.GetPattern(getattr(self._uia.PatternId, f"{name}Pattern"))

    async def _use(self, node: Node, ways: list[tuple[str, str]], *values: object) -> bool:
        def act() -> bool:
            for name, method in ways:
                if pattern := self._pattern(self._control(node), name):
                    with suppress(self._failure):
                        return bool(getattr(pattern, method)(*values, waitTime=0))
            return False

        return await self._act(act)

    def _tops(self, gaps: list[str]) -> Iterator[tuple[str, int, Any]]:
        self._controls = {}
        for top in reversed(self._uia.GetRootControl().GetChildren()):
            try:
                waiting = [top]
                while waiting:  # A dialog is a child of its owner.
                    window = waiting.pop()
                    waiting += (
                        each for each in window.GetChildren() if each.ControlTypeName == "WindowControl"
                    )
                    yield _app(top), window.ProcessId, window
            except self._failure:
                gaps.append("a window closed or did not answer")

    def _children(self, element: Any, node: Node) -> Iterable[Any]:
        with suppress(self._failure):
            return [
                each
                for each in element.GetChildren()
                if node.role not in {"window", "dialog"} or each.ControlTypeName != "WindowControl"
            ]
        return ()

    def _describe(self, element: Any) -> Node | None:
        with suppress(self._failure):
            kind = element.ControlTypeName.removesuffix("Control")
            if kind in _UNINTERESTING:
                return None
            box, handle = element.BoundingRectangle, tuple(element.GetRuntimeId()) or id(element)
            self._controls[handle] = element
            node = Node(_ROLES.get(kind, "group"), element.Name, handle=handle)
            if box.right > box.left and box.bottom > box.top:
                node.bounds = Bounds(box.left, box.top, box.right - box.left, box.bottom - box.top)
            flags: dict[State, bool] = {
                "hidden": element.IsOffscreen,
                "disabled": not element.IsEnabled,
                "focused": element.HasKeyboardFocus,
            }
            node.states = {state for state, holds in (flags | self._detail(element, node)).items() if holds}
            return node
        return None

    def _detail(self, control: Any, node: Node) -> dict[State, bool]:
        """Refines the role and sets the value, and gives the states that a pattern tells."""
        if control.ClassName in _TERMINALS:
            node.role = "terminal"
        elif node.role == "window" and (window := self._pattern(control, "Window")) and window.IsModal:
            node.role = "dialog"
            return {"modal": True}
        elif node.role in FIELDS | {"document"}:
            value, page = self._pattern(control, "Value"), node.role == "document"
            if control.IsPassword:
                node.role = "password"
            elif value and not (page and value.IsReadOnly):
                node.role, node.value = "textbox" if page else node.role, value.Value[:MOST_CHARACTERS]
                return {"readonly": node.role == "textbox" and value.IsReadOnly, "multiline": page}
            elif number := self._pattern(control, "RangeValue"):
                node.value = f"{number.Value:g}"
        elif node.role in SWITCHES | MENUS | ROWS | {"button", "tab"}:
            if toggle := self._pattern(control, "Toggle"):
                node.role = "toggle" if node.role == "button" else node.role
                return {"checkable": True, "checked": toggle.ToggleState == 1}
            if item := self._pattern(control, "SelectionItem"):
                return {"checked" if node.role == "radio" else "selected": item.IsSelected}
        return {}


def _app(top: Any) -> str:
    """A title ends with its program's name. A terminal is told by its class, whatever it is called."""
    kind = top.ClassName
    return str(kind if kind in _TERMINALS or "CASCADIA" in kind else top.Name.rpartition(" - ")[2] or kind)
