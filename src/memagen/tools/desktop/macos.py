"""The macOS back end, through AXUIElement. Experimental: it has not been run on a real system."""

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

PERMISSION = (
    "macOS lets a program drive others only with your permission, and asks for it in the name of the "
    "terminal or editor that runs Memagen. Turn that on under System Settings > Privacy & Security > "
    "Accessibility, then start it again. Screenshots also need Screen Recording, on the same page."
)
_ROLES: dict[str, Role] = {
    "Window": "window",
    "Sheet": "dialog",
    "Toolbar": "toolbar",
    "WebArea": "document",
    "StaticText": "label",
    "Heading": "heading",
    "Image": "image",
    "ProgressIndicator": "progress",
    "Button": "button",
    "MenuButton": "button",
    "CheckBox": "checkbox",
    "RadioButton": "radio",
    "Link": "link",
    "TextField": "textbox",
    "TextArea": "textbox",
    "ComboBox": "textbox",
    "PopUpButton": "combobox",
    "Incrementor": "spinbutton",
    "Slider": "slider",
    "MenuBar": "menubar",
    "MenuBarItem": "menu",
    "Menu": "menu",
    "MenuItem": "menuitem",
    "List": "list",
    "Table": "table",
    "Outline": "table",
    "Row": "listitem",
    "Cell": "cell",
}
_SUBROLES: dict[str, Role] = {
    "AXSecureTextField": "password",
    "AXTabButton": "tab",
    "AXSwitch": "toggle",
    "AXToggle": "toggle",
    "AXDialog": "dialog",
    "AXSystemDialog": "dialog",
}
_UNINTERESTING = {"ScrollBar", "Splitter", "Column"}
_CANNOT_COMPLETE = -25204
# The places of the keys on an American keyboard, each at its code.
_KEYS = {key: code for code, key in enumerate("asdfhgzxcv\0bqweryt123465=97-80]ou[ip\nlj'k;\\,/nm.\t `")} | {
    "enter": 36,
    "tab": 48,
    "space": 49,
    "backspace": 51,
    "escape": 53,
    "delete": 117,
    "home": 115,
    "+": 24,
    "end": 119,
    "pageup": 116,
    "pagedown": 121,
    "left": 123,
    "right": 124,
    "down": 125,
    "up": 126,
    **{f"f{at}": code for at, code in enumerate((122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111), 1)},
}
_FLAGS = {"shift": 1 << 17, "ctrl": 1 << 18, "alt": 1 << 19, "super": 1 << 20}
_WHEEL = {"up": (1, 0), "down": (-1, 0), "left": (0, 1), "right": (0, -1)}


class MacOS(Native):
    select_all = Chord("a", ("super",))
    to_end = Chord("down", ("super",))

    def __init__(self) -> None:
        super().__init__()
        self._ax: Any = importlib.import_module("ApplicationServices")
        self._cg: Any = importlib.import_module("Quartz")
        self._menu_bars: list[tuple[Any, Any]] = []

    def is_trusted(self, *, prompt: bool) -> bool:
        return bool(self._ax.AXIsProcessTrustedWithOptions({self._ax.kAXTrustedCheckOptionPrompt: prompt}))

    async def activate(self, window: Window, node: Node) -> bool:
        if node.role in TEXTS:
            return await self.focus(node)
        if node.role in ROWS:
            return await self._set(node, "AXSelected", True)
        # The second answer is what a press gives when its program has gone into a modal dialog.
        return await self._act(
            lambda: self._ax.AXUIElementPerformAction(node.handle, "AXPress") in {0, _CANNOT_COMPLETE}
        )

    async def focus(self, node: Node) -> bool:
        return await self._set(node, "AXFocused", True)

    async def set_value(self, node: Node, text: str) -> bool:
        with suppress(ValueError):
            return await self._set(node, "AXValue", text if node.role in TEXTS else float(text))
        raise ToolError(f'"{node.label}" takes a number.')

    async def choose(self, dropdown: Node, option: Node) -> bool:
        return False

    async def size(self) -> tuple[int, int]:
        size = self._cg.CGDisplayBounds(self._cg.CGMainDisplayID()).size
        return int(size.width), int(size.height)

    async def surface(self, point: tuple[int, int] | None = None) -> Surface | None:
        def look() -> Surface | None:
            system = self._ax.AXUIElementCreateSystemWide()
            if point:
                element = self._ax.AXUIElementCopyElementAtPosition(system, *point, None)[1]
                window = element and self._get(element, "AXWindow")
            else:
                element = self._get(system, "AXFocusedApplication")
                window = element and self._get(element, "AXFocusedWindow")
            if not element:
                return None
            pid = self._ax.AXUIElementGetPid(element, None)[1]
            title = self._get(window, "AXTitle") if window else ""
            return Surface(self._programs().get(pid, "desktop"), str(title or ""), pid)

        return await self._call(look)

    async def bring_forward(self, window: Window) -> None:
        def bring() -> None:
            self._ax.AXUIElementSetAttributeValue(
                self._ax.AXUIElementCreateApplication(window.pid), "AXFrontmost", True
            )
            self._ax.AXUIElementPerformAction(window.root.handle, "AXRaise")

        await self._call(bring)

    async def click(self, x: int, y: int, button: str = "left") -> None:
        cg, side = self._cg, "Right" if button == "right" else "Left"
        for count in range(1, 2 + (button == "double")):
            for way in ("Down", "Up"):
                kind, which = getattr(cg, f"kCGEvent{side}Mouse{way}"), getattr(cg, f"kCGMouseButton{side}")
                event = cg.CGEventCreateMouseEvent(None, kind, (x, y), which)
                cg.CGEventSetIntegerValueField(event, cg.kCGMouseEventClickState, count)
                self._post(event)

    async def scroll(self, x: int, y: int, direction: str, amount: int) -> None:
        cg, (down, across) = self._cg, _WHEEL[direction]
        self._post(cg.CGEventCreateMouseEvent(None, cg.kCGEventMouseMoved, (x, y), cg.kCGMouseButtonLeft))
        self._post(
            cg.CGEventCreateScrollWheelEvent(
                None, cg.kCGScrollEventUnitLine, 2, down * amount, across * amount
            )
        )

    async def press(self, chord: Chord) -> None:
        if len(chord.key) == 1 and not chord.held:
            self._strike(0, 0, chord.key)
        elif chord.key in _KEYS:
            self._strike(_KEYS[chord.key], sum(_FLAGS[each] for each in chord.held))
        else:
            raise ToolError(f"A Mac has no key {chord.key!r}.")

    async def write(self, text: str) -> None:
        for character in text:
            self._strike(_KEYS[character], 0) if character in "\n\t" else self._strike(0, 0, character)

    def _strike(self, code: int, flags: int, character: str = "") -> None:
        for down in (True, False):
            event = self._cg.CGEventCreateKeyboardEvent(None, code, down)
            self._cg.CGEventSetFlags(event, flags)
            if character:
                self._cg.CGEventKeyboardSetUnicodeString(
                    event, len(character.encode("utf-16-le")) // 2, character
                )
            self._post(event)

    def _post(self, event: Any) -> None:
        self._require_trust()  # Without it, events are dropped in silence.
        self._cg.CGEventPost(self._cg.kCGHIDEventTap, event)

    def _require_trust(self) -> None:
        if not self.is_trusted(prompt=True):
            raise ToolError(PERMISSION)

    def _get(self, element: Any, attribute: str) -> Any:
        failure, value = self._ax.AXUIElementCopyAttributeValue(element, attribute, None)
        return None if failure else value

    async def _set(self, node: Node, attribute: str, value: object) -> bool:
        return await self._act(
            lambda: self._ax.AXUIElementSetAttributeValue(node.handle, attribute, value) == 0
        )

    def _programs(self) -> dict[int, str]:
        """Those with an ordinary window on the screen."""
        listed = self._cg.CGWindowListCopyWindowInfo(
            self._cg.kCGWindowListOptionOnScreenOnly, self._cg.kCGNullWindowID
        )
        ordinary = (each for each in listed or () if each["kCGWindowLayer"] < 20)
        return {int(each["kCGWindowOwnerPID"]): str(each.get("kCGWindowOwnerName", "")) for each in ordinary}

    def _tops(self, gaps: list[str]) -> Iterator[tuple[str, int, Any]]:
        self._require_trust()
        self._ax.AXUIElementSetMessagingTimeout(self._ax.AXUIElementCreateSystemWide(), 1.5)
        self._menu_bars = []
        for pid, name in self._programs().items():
            program = self._ax.AXUIElementCreateApplication(pid)
            failure, windows = self._ax.AXUIElementCopyAttributeValue(program, "AXWindows", None)
            if failure == _CANNOT_COMPLETE:
                gaps.append(f"{name} is not responding")
            elif windows:
                # The menu bar belongs to no window, and acts on the front one.
                self._menu_bars.append((windows[0], self._get(program, "AXMenuBar")))
                for window in reversed(windows):
                    sheets = [each for each in self._get(window, "AXChildren") or () if self._is_sheet(each)]
                    yield from ((name, pid, each) for each in (window, *sheets))

    def _is_sheet(self, element: Any) -> bool:
        return bool(self._get(element, "AXRole") == "AXSheet")

    def _children(self, element: Any, node: Node) -> Iterable[Any]:
        children = self._get(element, "AXVisibleRows") if node.role == "table" else None
        children = list(children or self._get(element, "AXChildren") or ())
        if node.role not in {"window", "dialog"}:
            return children
        bars = [bar for window, bar in self._menu_bars if bar and window == element]
        return [*bars, *(each for each in children if not self._is_sheet(each))]

    def _describe(self, element: Any) -> Node | None:
        def get(name: str) -> Any:
            return self._get(element, f"AX{name}")

        kind = str(get("Role") or "").removeprefix("AX")
        if not kind or kind in _UNINTERESTING:
            return None
        role = _SUBROLES.get(get("Subrole")) or _ROLES.get(kind, "group")
        value, caption = None if role == "password" else get("Value"), get("TitleUIElement")
        names = (
            caption and self._get(caption, "AXValue"),
            value if role == "label" else get("Title"),
            get("Description"),
        )
        node = Node(role, str(next(filter(None, names), "")), bounds=self._bounds(element), handle=element)
        if role in FIELDS:
            node.aliases = (str(get("PlaceholderValue") or ""),)
            node.value = f"{value:g}" if isinstance(value, float) else str(value or "")[:MOST_CHARACTERS]
            node.label = "" if role == "combobox" and node.label == node.value else node.label
        flags: dict[State, object] = {
            "hidden": not node.bounds or get("Minimized"),
            "disabled": get("Enabled") is False,
            "focused": get("Focused"),
            "selected": get("Selected"),
            "checked": value == 1 if role in SWITCHES else role == "menuitem" and get("MenuItemMarkChar"),
            "modal": kind == "Sheet" or get("Modal"),
            "multiline": kind == "TextArea",
        }
        node.states = {state for state, holds in flags.items() if holds}
        return node

    def _bounds(self, element: Any) -> Bounds | None:
        place, size = self._get(element, "AXPosition"), self._get(element, "AXSize")
        if place is None or size is None:
            return None
        place = self._ax.AXValueGetValue(place, self._ax.kAXValueCGPointType, None)[1]
        size = self._ax.AXValueGetValue(size, self._ax.kAXValueCGSizeType, None)[1]
        return (
            Bounds(*map(int, (place.x, place.y, size.width, size.height)))
            if size.width and size.height
            else None
        )
