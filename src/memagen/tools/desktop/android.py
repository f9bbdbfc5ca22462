"""The Android back end, through adb and uiautomator. Experimental: it has not been run on a real device."""

import asyncio
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from xml.etree import ElementTree

from memagen.catalog.tool import ToolError
from memagen.tools.desktop import naming
from memagen.tools.desktop.backend import DEEPEST
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.node import TEXTS, Bounds, Node, Role, State, Surface, Tree, Window

_SECONDS = 30
_ROLES: dict[str, Role] = {
    "EditText|AutoCompleteTextView": "textbox",
    "CheckBox|CheckedTextView": "checkbox",
    "RadioButton": "radio",
    r"Switch\w*|ToggleButton": "toggle",
    "Button": "button",
    "Spinner": "combobox",
    "SeekBar|RatingBar": "slider",
    "ProgressBar": "progress",
    "ListView|RecyclerView|GridView": "list",
    "WebView": "document",
    "SurfaceView|TextureView": "canvas",
    "Tab": "tab",
    "ImageView": "image",
    "TextView": "label",
}
_STATES: tuple[State, ...] = ("checked", "focused", "selected", "checkable")
_KEYS = {
    "ctrl": "CTRL_LEFT",
    "alt": "ALT_LEFT",
    "shift": "SHIFT_LEFT",
    "super": "META_LEFT",
    "backspace": "DEL",
    "delete": "FORWARD_DEL",
    "end": "MOVE_END",
    "pageup": "PAGE_UP",
    "pagedown": "PAGE_DOWN",
    **{each: f"DPAD_{each.upper()}" for each in ("up", "down", "left", "right")},
    "\n": "ENTER",
    "\t": "TAB",
    "+": "PLUS",
    "-": "MINUS",
    ",": "COMMA",
    ".": "PERIOD",
    "/": "SLASH",
}
_SWIPES = {"up": (0, 1), "down": (0, -1), "left": (1, 0), "right": (-1, 0)}


class Android:
    """A view has no action that adb can call, so all input is by touch and keys."""

    select_all = Chord("a", ("ctrl",))
    to_end = Chord("end")

    def __init__(self, device: str, environ: Mapping[str, str]) -> None:
        if not re.fullmatch(r"\w[\w.:\[\]-]*", device):
            raise ToolError(f'"{device}" is not a device. Write "android", or a serial from `adb devices`.')
        if not (adb := shutil.which("adb", path=environ.get("PATH"))):
            raise ToolError('adb is not on PATH. Install Android\'s platform tools, or leave "device" out.')
        self._argv = [adb] if device.casefold() == "android" else [adb, "-s", device]
        self._environ = environ
        self._front: Surface | None = None
        self._turned = False

    @property
    def screen(self) -> "Android":
        return self

    async def aclose(self) -> None:
        """Each command is a process of its own, so nothing stays open."""

    async def read(self, *, hidden: bool = False, fresh: bool = False) -> Tree:
        said = (await self._adb("exec-out", "uiautomator", "dump", "/dev/tty")).decode(errors="replace")
        # It writes a sentence after the XML, or in its place when the screen never comes to rest.
        try:
            top = ElementTree.fromstring(said[said.index("<hierarchy") : said.rindex("</hierarchy>") + 12])
        except (ValueError, ElementTree.ParseError):
            return Tree(gaps=[f"uiautomator gave no tree ({said.strip()[:200]})"])
        self._turned = top.get("rotation") in {"1", "3"}
        windows = []
        for at, view in enumerate(top):
            content = _node(view, (at,), "window")
            root = Node(
                "window", view.get("package", ""), bounds=content.bounds, children=[content], handle=()
            )
            naming.absorb(root)
            naming.name_by_layout(root)
            windows.append(Window(root.label, root))
        self._front = Surface(windows[-1].app, windows[-1].title) if windows else None
        return Tree(windows)

    async def is_current(self, node: Node) -> bool:
        return True

    async def measure(self, window: Window, nodes: Sequence[Node]) -> None:
        """The dump has every view's bounds."""

    async def activate(self, window: Window, node: Node) -> bool:
        return False

    async def focus(self, node: Node) -> bool:
        return False

    async def choose(self, dropdown: Node, option: Node) -> bool:
        return False

    def lag(self, node: Node) -> float:
        return 0.3

    async def set_value(self, node: Node, text: str) -> bool:
        """The old text is deleted key by key, since older systems have no way to select all."""
        _check(text)
        if node.role not in TEXTS or not node.bounds:
            raise ToolError(f"On Android, a {node.role} cannot be given a value. Use desktop_click_at.")
        if "multiline" not in node.states and re.search("[\n\t]", text):
            return False
        await self.click(*node.bounds.centre)
        if length := max(len(node.value), 64 * (node.role == "password")):
            await self._input("keyevent", "KEYCODE_MOVE_END", *["KEYCODE_DEL"] * length)
        await self.write(text)
        return True

    async def launch(self, target: str) -> None:
        if not re.fullmatch(r"\w+(\.\w+)+(/[\w.$]+)?", target):
            raise ToolError(f'"{target}" is not an Android package, such as com.example.app.')
        launcher = ("monkey", "-p", target, "-c", "android.intent.category.LAUNCHER", "1")
        said = await self._shell(*(("am", "start", "-n", target) if "/" in target else launcher))
        if failure := re.search(r"^Error.*|No activities found.*", said, re.MULTILINE):
            raise ToolError(f"{target} did not start: {failure[0].strip()}")

    async def size(self) -> tuple[int, int]:
        # An override, where there is one, comes last.
        if not (sizes := re.findall(r"(\d+)x(\d+)", await self._shell("wm", "size"))):
            raise ToolError("The device did not tell the size of its screen.")
        width, height = map(int, sizes[-1])
        return (height, width) if self._turned else (width, height)

    async def capture(self) -> bytes:
        return await self._adb("exec-out", "screencap", "-p")

    async def surface(self, point: tuple[int, int] | None = None) -> Surface | None:
        if not self._front:
            await self.read()
        return self._front or Surface("android")

    async def bring_forward(self, window: Window) -> None:
        """Only the window in front is ever read."""

    async def click(self, x: int, y: int, button: str = "left") -> None:
        for _ in range(1 + (button == "double")):
            await self._input(*(("swipe", x, y, x, y, 800) if button == "right" else ("tap", x, y)))

    async def scroll(self, x: int, y: int, direction: str, amount: int) -> None:
        (across, down), (width, height) = _SWIPES[direction], await self.size()
        far = amount * min(width, height) // 8
        end = min(max(x + across * far, 0), width - 1), min(max(y + down * far, 0), height - 1)
        await self._input("swipe", x, y, *end, 300)

    async def press(self, chord: Chord) -> None:
        codes = [f"KEYCODE_{_KEYS.get(each, each.upper())}" for each in (*chord.held, chord.key)]
        if not re.fullmatch(r"\w+", codes[-1], re.ASCII):
            raise ToolError(f"Android has no key {chord.key!r}. Use desktop_type_text.")
        await self._input("keycombination" if chord.held else "keyevent", *codes)
        self._front = None

    async def write(self, text: str) -> None:
        _check(text)
        # `input text` reads %s as a space, so a real one is sent in two parts.
        for part in filter(None, re.split(r"([\n\t])|(?<=%)(?=s)", text)):
            await (
                self.press(Chord(part)) if part in "\n\t" else self._input("text", part.replace(" ", "%s"))
            )

    async def _input(self, *words: object) -> None:
        if failure := re.search(
            r"^(Error|Unknown command|Exception|java\.).*", await self._shell("input", *words), re.M
        ):
            raise ToolError(f"The device refused the input: {failure[0].strip()}")

    async def _shell(self, *words: object) -> str:
        """adb joins its arguments for the device's shell, so each is quoted."""
        return (await self._adb("shell", *(shlex.quote(str(each)) for each in words))).decode(
            errors="replace"
        )

    async def _adb(self, *words: str) -> bytes:
        pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            *self._argv, *words, stdin=nowhere, stdout=pipe, stderr=pipe, env=self._environ
        )
        try:
            output, errors = await asyncio.wait_for(process.communicate(), _SECONDS)
        except TimeoutError:
            raise ToolError(f"The device did not answer in {_SECONDS} seconds.") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            said = (errors or output).decode(errors="replace").strip()[:300]
            raise ToolError(f"adb failed: {said}. `adb devices` shows what is attached and allowed.")
        return output


def _check(text: str) -> None:
    if not text.isascii():
        raise ToolError("adb can type only ASCII text, so nothing was typed.")


def _node(view: ElementTree.Element, path: tuple[int, ...], parent: Role) -> Node:
    def flag(name: str) -> bool:
        return view.get(name) == "true"

    kind = view.get("class", "")
    role: Role = next((role for ending, role in _ROLES.items() if re.search(f"({ending})$", kind)), "group")
    if role in {"group", "label", "image"} or (role == "checkbox" and not flag("checkable")):
        plain: Role = "listitem" if parent == "list" else "button" if flag("clickable") else role
        role = "checkbox" if flag("checkable") else plain
    text, description, hint = (view.get(each, "") for each in ("text", "content-desc", "hint"))
    states = {each for each in _STATES if flag(each)}
    if view.get("enabled") == "false":
        states.add("disabled")
    left, top, right, bottom = [*map(int, re.findall(r"-?\d+", view.get("bounds", ""))), 0, 0, 0, 0][:4]
    bounds = Bounds(left, top, right - left, bottom - top) if right > left and bottom > top else None
    views = enumerate(view if len(path) < DEEPEST else ())
    children = [node for at, each in views if (node := _node(each, (*path, at), role)).bounds]
    key = view.get("resource-id", "")
    node = Node(
        role, text or description, "", states, bounds, children, (path, key, kind), (description,), key
    )
    if role == "textbox":
        node.role = "password" if flag("password") else role
        node.label, node.value = description or hint, "" if text == hint else text
        node.aliases = (hint,)
    elif role == "combobox":
        node.value = next((each.label for child in children for each in child.walk() if each.label), text)
        node.label, node.children = description, []
    return node
