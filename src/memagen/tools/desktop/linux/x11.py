"""The screen, the pointer and the keyboard of an X server, through its XTEST extension."""

import asyncio
import io
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

from Xlib import XK, X, error
from Xlib.display import Display
from Xlib.ext.xtest import fake_input
from Xlib.protocol.event import ClientMessage

from memagen.catalog.tool import ToolError
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.node import Bounds, Surface, Window

_BUTTONS = {"left": [1], "right": [3], "double": [1, 1]}
_WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_KEYSYMS = {
    "ctrl": "Control_L",
    "alt": "Alt_L",
    "shift": "Shift_L",
    "super": "Super_L",
    "enter": "Return",
    "backspace": "BackSpace",
    "pageup": "Prior",
    "pagedown": "Next",
    "space": "space",
    "back": "Escape",
    "\n": "Return",
    "\t": "Tab",
}
_CATCH_UP = 0.1


class X11:
    def __init__(self, name: str) -> None:
        try:
            with redirect_stdout(io.StringIO()):  # The library prints its warnings.
                self._display: Any = Display(name)
        except (
            error.DisplayError,
            error.ConnectionClosedError,
            error.XauthError,
            OSError,
            OverflowError,
        ) as failure:
            raise ToolError(
                f'The X display "{name}" cannot be opened. Check DISPLAY and XAUTHORITY.'
            ) from failure
        self._name = name
        self._display.set_error_handler(lambda *_: None)  # A window may close at any time.
        self._root = self._display.screen().root

    def close(self) -> None:
        with suppress(error.ConnectionClosedError):
            self._display.close()

    def bus_address(self) -> str:
        return self._text(self._root, "AT_SPI_BUS")

    async def size(self) -> tuple[int, int]:
        geometry = self._root.get_geometry()
        return geometry.width, geometry.height

    async def capture(self) -> bytes:
        from PIL import ImageGrab

        try:
            (await asyncio.to_thread(ImageGrab.grab, xdisplay=self._name)).save(saved := io.BytesIO(), "BMP")
        except OSError as failure:
            raise ToolError(f"The screen cannot be captured, as is usual on Wayland: {failure}.") from failure
        return saved.getvalue()

    async def surface(self, point: tuple[int, int] | None = None) -> Surface | None:
        with suppress(error.XError):
            if point:
                top = self._root.translate_coords(self._root, *point).child
            elif (top := self._display.get_input_focus().focus) in (X.PointerRoot, self._root):
                top = self._root.query_pointer().child
            if isinstance(top, int):
                return None
            while (parent := top.query_tree().parent) and parent != self._root:
                top = parent
            return self._surface(self._client(top) or top)
        return None

    def surfaces(self) -> list[Surface]:
        with suppress(error.ConnectionClosedError):
            return [surface for _, surface in self._clients()]
        return []

    def modal_titles(self, pid: int) -> set[str]:
        """The trees of Qt and GTK 4 do not say which dialogs are modal."""
        modal, titles = self._display.get_atom("_NET_WM_STATE_MODAL"), set()
        for client, surface in self._clients():
            with suppress(error.XError):
                if surface.pid == pid and modal in self._property(client, "_NET_WM_STATE"):
                    titles.add(surface.title)
        return titles

    def place(self, window: Window) -> Bounds | None:
        """Without the shadow that a window draws around itself."""
        with suppress(error.XError):
            if client := self._find(window):
                origin, size = self._root.translate_coords(client, 0, 0), client.get_geometry()
                left, right, top, bottom = self._property(client, "_GTK_FRAME_EXTENTS") or (0, 0, 0, 0)
                return Bounds(
                    origin.x + left, origin.y + top, size.width - left - right, size.height - top - bottom
                )
        return None

    def popup(self, pid: int, like: Bounds) -> Bounds | None:
        """The program's open popup that is nearest in shape."""
        found = []
        for top in self._root.query_tree().children:
            with suppress(error.XError):
                attributes = top.get_attributes()
                shows = attributes.override_redirect and attributes.map_state == X.IsViewable
                if shows and self._surface(top).pid in {pid, 0}:
                    box = top.get_geometry()
                    found.append(Bounds(box.x, box.y, box.width, box.height))
        shape = like.width / like.height
        return min(found, key=lambda each: abs(each.width / each.height - shape), default=None)

    async def bring_forward(self, window: Window) -> None:
        if not (client := self._find(window)):
            raise ToolError(
                f"{window.app} has no window on the X display. On Wayland, it takes no pointer or keys."
            )
        if self._property(self._root, "_NET_SUPPORTING_WM_CHECK"):
            kind = self._display.get_atom("_NET_ACTIVE_WINDOW")
            request = ClientMessage(window=client, client_type=kind, data=(32, [2, X.CurrentTime, 0, 0, 0]))
            self._root.send_event(request, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        else:
            client.configure(stack_mode=X.Above)
            client.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.sync()
        await asyncio.sleep(2 * _CATCH_UP)

    async def click(self, x: int, y: int, button: str = "left") -> None:
        await self._tap(x, y, _BUTTONS[button])

    async def scroll(self, x: int, y: int, direction: str, amount: int) -> None:
        await self._tap(x, y, [_WHEEL[direction]] * amount)

    async def press(self, chord: Chord) -> None:
        await self._strike([chord])

    async def write(self, text: str) -> None:
        await self._strike([Chord(each) for each in text])

    async def _tap(self, x: int, y: int, buttons: list[int]) -> None:
        for at in (abs(x - 1), x):  # A toolkit learns what is under the pointer from its movement.
            fake_input(self._display, X.MotionNotify, x=at, y=y)
            self._display.sync()
            await asyncio.sleep(0.03)
        for button in buttons:
            fake_input(self._display, X.ButtonPress, button)
            fake_input(self._display, X.ButtonRelease, button)
        self._display.sync()

    async def _strike(self, chords: list[Chord]) -> None:
        """A character that the keyboard lacks is put on a spare key for a moment."""
        display, first = self._display, self._display.display.info.min_keycode
        rows = list(
            enumerate(
                display.get_keyboard_mapping(first, display.display.info.max_keycode - first + 1), first
            )
        )
        places = {row[level]: (code, level) for level in (1, 0) for code, row in reversed(rows)}
        spare = [code for code, row in rows if not any(row)]
        lent: dict[int, int] = {}
        locked = bool(self._root.query_pointer().mask & X.LockMask)
        try:
            for chord in chords:
                symbol = _keysym(chord.key)
                if symbol not in places and symbol not in lent:
                    if not spare:
                        raise ToolError(f"The keyboard has no key for {chord.key!r}.")
                    if len(lent) == len(spare):
                        await asyncio.sleep(2 * _CATCH_UP)
                        lent.clear()
                    lent[symbol] = spare[len(lent)]
                    display.change_keyboard_mapping(lent[symbol], [(symbol, symbol)])
                    display.sync()
                    await asyncio.sleep(0.01)
                code, level = places.get(symbol) or (lent[symbol], 0)
                shifts = bool(level) != (
                    locked and not chord.held and len(chord.key) == 1 and chord.key.isalpha()
                )
                held = dict.fromkeys((*chord.held, *["shift"] * shifts))
                codes = [*(places[_keysym(each)][0] for each in held), code]
                # Nothing awaits between these, so a stop leaves no key down.
                for each in codes:
                    fake_input(display, X.KeyPress, each)
                for each in reversed(codes):
                    fake_input(display, X.KeyRelease, each)
                display.sync()
            await asyncio.sleep(2 * _CATCH_UP * bool(lent))
        finally:
            for code in spare if lent else ():
                display.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
            display.sync()

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found.value if found else ()

    def _text(self, window: Any, name: str) -> str:
        value = self._property(window, name)
        return value.decode(errors="replace") if isinstance(value, bytes) else ""

    def _client(self, window: Any, depth: int = 3) -> Any:
        """A program's own window, inside the frame that a window manager put around it."""
        if self._property(window, "WM_CLASS") or self._property(window, "_NET_WM_PID"):
            return window
        children = window.query_tree().children if depth else ()
        return next(filter(None, (self._client(each, depth - 1) for each in reversed(children))), None)

    def _surface(self, client: Any) -> Surface:
        title = self._text(client, "_NET_WM_NAME") or self._text(client, "WM_NAME")
        app = self._text(client, "WM_CLASS").strip("\0").rpartition("\0")[2].lower() or "desktop"
        pid = next(iter(self._property(client, "_NET_WM_PID")), 0)
        return Surface(app, "" if client.get_attributes().override_redirect else title, pid)

    def _clients(self) -> Iterator[tuple[Any, Surface]]:
        """The windows that show, the uppermost first."""
        for top in reversed(self._root.query_tree().children):
            with suppress(error.XError):
                attributes = top.get_attributes()
                shows = attributes.map_state == X.IsViewable and not attributes.override_redirect
                if shows and (client := self._client(top)):
                    yield client, self._surface(client)

    def _find(self, window: Window) -> Any:
        def fit(pair: tuple[Any, Surface]) -> tuple[bool, bool, bool]:
            surface = pair[1]
            titled = bool(window.title) and surface.title == window.title
            return surface.pid == window.pid, titled, bool(window.title) and window.title in surface.title

        best = max(self._clients(), key=fit, default=None)
        return best[0] if best and any(fit(best)[:2]) else None


def _keysym(key: str) -> int:
    if len(key) > 1 or key in _KEYSYMS:
        return XK.string_to_keysym(_KEYSYMS.get(key, key.capitalize()))
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)
