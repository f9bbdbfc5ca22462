"""Plans the calls that go to whatever has the keyboard, and works out which controls they may press."""

import time
from collections.abc import Sequence

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError
from memagen.safety.calls import Need
from memagen.tools.desktop.desk import FRESH_SECONDS, Desk, Plan, missed, window_of
from memagen.tools.desktop.finding import Match, Miss, blocker, everything, meaning, no_window, windows_called
from memagen.tools.desktop.keys import Chord, parse
from memagen.tools.desktop.node import BUTTONS, FIELDS, MENUS, Node, Surface, Tree, Window
from memagen.tools.desktop.showing import placed

_STAYS_IN_A_FIELD = {"space", "backspace", "delete", "home", "end", "left", "right", "insert"}


async def focus(desk: Desk, window: str) -> Plan:
    found = one_window(desk, window, await desk.read())
    if isinstance(found, Miss):
        return missed(found, window)
    shown = placed(Match(found, (found.root,)))

    async def run(context: Context) -> str:
        await desk.backend.screen.bring_forward(found)
        await desk.take_keyboard(found)
        return f"The {shown} is in front."

    return Plan([Need("ui_input", found.app)], f"Bring the {shown} to the front", run)


async def keys(desk: Desk, keys: str, window: str = "") -> Plan:
    chords = parse(keys)
    return await _sending(desk, chords, chords, window, f"Press {' '.join(map(str, chords))}")


async def type_text(desk: Desk, text: str, window: str = "") -> Plan:
    text = text.replace("\r\n", "\n")
    desk.check_text(text)
    chords = [Chord({"\n": "enter", "\t": "tab", " ": "space"}.get(each, each)) for each in text]
    return await _sending(desk, [text], chords, window, f"Type {len(text)} characters", f":\n{text}")


def one_window(desk: Desk, name: str, tree: Tree) -> Window | Miss:
    """A window that a modal dialog blocks stands for that dialog."""
    found = [each for each in windows_called(name, tree.windows) if not blocker(each, tree.windows)]
    allowed = [each for each in found if not desk.own.reason(each)]
    if found and not allowed:
        desk.own.check(found[0])
    allowed = [each for each in allowed if each.title] or allowed
    if len(allowed) == 1:
        return allowed[0]
    if not allowed:
        return no_window(name, Tree([each for each in tree.windows if not desk.own.reason(each)], tree.gaps))
    problem = f'{len(allowed)} windows could be meant. Give a title as "window".'
    return Miss(problem, [Match(each, (each.root,)) for each in allowed], tree.gaps)


def check_surface(desk: Desk, surface: Surface, tree: Tree) -> None:
    """A popup has no title to tell by, so it is off limits if any window of its program is."""
    desk.own.check(surface)
    for window in tree.windows:
        if window is window_of(surface, tree) or (
            not surface.title and surface.pid and window.pid == surface.pid
        ):
            desk.own.check(window)


async def tree_or_nothing(desk: Desk) -> Tree:
    """A canvas can be used where there is no accessibility service at all."""
    try:
        return await desk.read()
    except ToolError as error:
        return Tree(gaps=[str(error).rstrip(".")])


async def _sending(
    desk: Desk, inputs: Sequence[Chord | str], chords: Sequence[Chord], name: str, what: str, more: str = ""
) -> Plan:
    async def target() -> tuple[Window | Surface | Miss, list[str]]:
        tree, front = await tree_or_nothing(desk), await desk.backend.screen.surface()
        if name or not front:
            found = one_window(desk, name, tree)
        else:
            check_surface(desk, front, tree)
            if not (window := window_of(front, tree)):
                return front, []
            found = blocker(window, tree.windows) or window
        if isinstance(found, Miss):
            return found, []
        focused = [each for each in found.root.walk() if "focused" in each.states and each is not found.root]
        return found, pressed_by(chords, found, focused[-1] if focused else None)

    to, labels = await target()
    if isinstance(to, Miss):
        return missed(to, name)
    seen = time.monotonic()

    async def run(context: Context) -> str:
        if time.monotonic() - seen > FRESH_SECONDS:
            now, reached = await target()
            if isinstance(now, Miss) or now.app != to.app or not set(reached) <= set(labels):
                raise ToolError('No key was pressed, since the focus has moved. Name the "window".')
        if isinstance(to, Window):
            await desk.take_keyboard(to)
        await desk.send(inputs, to)
        return f"The keys were pressed in {to.app}."

    may = f"\nThat may press: {', '.join(labels)}" if labels else ""
    return Plan([Need("ui_input", to.app, label=", ".join(labels))], f"{what} in {to.app}{more}{may}", run)


def pressed_by(chords: Sequence[Chord], window: Window, focused: Node | None) -> list[str]:
    """The labels that the gate judges. Once the focus may have moved, they are all of the window's."""
    buttons = [each for each in everything(window) if each.node.role in BUTTONS and each.node.label]
    items = [each.node for each in buttons if any(node.role in MENUS for node in each.line[:-1])]
    pressable = [each.node for each in buttons if each.node.role not in {"cell", "listitem", "header"}]
    reached: list[Node] = []
    deletes = False
    for chord in dict.fromkeys(chords) if focused and Chord("tab") not in chords else chords:
        in_field = bool(focused and focused.role in FIELDS) and not items
        letter = len(chord.key) == 1
        if chord.key == "enter" and in_field and focused and "multiline" not in focused.states:
            default = [each for each in pressable if "default" in each.states]
            reached += default or [each for each in pressable if each.role == "button"]
        elif chord.key in {"enter", "space"} and not in_field:
            reached += items or ([focused] if focused else pressable)
            reached += (each for each in pressable if chord.key == "enter" and "default" in each.states)
        elif letter and ("alt" in chord.held or (not in_field and "ctrl" not in chord.held)):
            # Any letter of a label may be its mnemonic.
            near = items or (pressable if chord.held or window.root.role == "dialog" else [])
            reached += (each for each in near if chord.key.casefold() in each.label.casefold())
        elif chord.key == "delete" and not in_field:
            deletes = True
        elif not (
            letter or chord.key in _STAYS_IN_A_FIELD or (in_field and chord.key in {"enter", "up", "down"})
        ):
            focused = None
    labels = [meaning(window, each) for each in reached if each.label]
    return list(dict.fromkeys([*labels, *["Delete"] * deletes]))
