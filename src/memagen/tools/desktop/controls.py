"""Plans the calls that name a control by its label: click, type, check, select and menu."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.safety.calls import Need
from memagen.tools.desktop import vision
from memagen.tools.desktop.desk import FRESH_SECONDS, Desk, Outcome, Plan, missed
from memagen.tools.desktop.finding import Match, Miss, Query, everything, find, meaning
from memagen.tools.desktop.keyboard import pressed_by
from memagen.tools.desktop.keys import Chord
from memagen.tools.desktop.labels import plain, roles_called
from memagen.tools.desktop.node import (
    BUTTONS,
    CONTROLS,
    FIELDS,
    MENUS,
    ROWS,
    SWITCHES,
    TEXTS,
    Node,
    Tree,
)
from memagen.tools.desktop.showing import named, placed, quoted

_MOST_PAGES = 30
_OPTIONS = MENUS | ROWS | {"label"}


async def click(
    desk: Desk, label: str, role: str = "", window: str = "", nth: int = 0, button: str = "left"
) -> Plan:
    query = Query(label, roles_called(role), window, nth)
    found = await desk.find(query)
    if isinstance(found, Miss):
        return vision.instead(desk, found, label, button) or missed(found, label)

    async def act(match: Match) -> str:
        dropdown = next((each for each in match.line[:-1] if each.role == "combobox"), None)
        if dropdown and "hidden" in match.node.states:
            await _choose(desk, _up_to(match, dropdown), match.node.label)
        else:
            await _reach(desk, match, button)
        return f"Clicked the {placed(match)}."

    verb = {"left": "Click", "right": "Right-click", "double": "Double-click"}[button]
    asked = meaning(found.window, found.node).removeprefix(found.node.label).removeprefix(", ")
    answering = f", which answers {quoted(asked)}" if asked else ""
    return _plan(desk, query, found, f"{verb} the {placed(found)}{answering}", act)


async def type(
    desk: Desk,
    field: str,
    text: str,
    window: str = "",
    nth: int = 0,
    append: bool = False,
    enter: bool = False,
) -> Plan:
    text = text.replace("\r\n", "\n")
    desk.check_text(text)
    query = Query(field, FIELDS, window, nth)
    found = await desk.find(query)
    if isinstance(found, Miss):
        return missed(found, field)
    if _editable(found).node.role == "combobox":
        return await select(desk, field, text, window, nth)

    async def act(match: Match) -> ToolResult | str:
        target = _editable(match)
        wanted = await _fill(desk, target, text, append)
        held = await _value(desk, target)
        if held is not None and wanted is not None and not _agrees(held, wanted):
            problem = f"The {placed(match)} did not take the text as it is. It holds {quoted(held)}."
            return ToolResult(problem, failed=True)
        if enter:
            await _focus(desk, target)
            await desk.send([Chord("enter")], match.window)
        return f"Typed {len(text)} characters into the {placed(match)}."

    also = pressed_by([Chord("enter")], found.window, found.node) if enter else []
    shown = "(a password)" if found.node.role == "password" else text
    preview = f"Type into the {placed(found)}{', and press Enter' * enter}:\n{shown}"
    return _plan(desk, query, found, preview, act, also)


async def check(desk: Desk, label: str, checked: bool = True, window: str = "", nth: int = 0) -> Plan:
    query, state = Query(label, SWITCHES | {"menuitem"}, window, nth), "checked" if checked else "unchecked"
    found = await desk.find(query, fresh=True)
    if isinstance(found, Miss):
        return missed(found, label)
    if found.node.role == "menuitem" and not found.node.states & {"checkable", "checked"}:
        return missed(Miss(f'"{label}" shows no tick. Choose it with desktop_menu.', [found], ()), label)

    async def act(match: Match) -> ToolResult | str:
        if ("checked" in match.node.states) == checked:
            return f"The {placed(match)} was already {state}."
        await _reach(desk, match)
        after = await _again(desk, match, hidden=match.node.role == "menuitem")
        if after and ("checked" in after.node.states) != checked:
            advice = " Check another of its group instead." * (match.node.role == "radio")
            return ToolResult(f"The {placed(match)} was clicked, but is not {state}.{advice}", failed=True)
        return f"The {placed(match)} is now {state}."

    return _plan(desk, query, found, f"Make the {placed(found)} {state}", act)


async def select(desk: Desk, field: str, option: str, window: str = "", nth: int = 0) -> Plan:
    query = Query(field, frozenset({"combobox"}), window, nth)
    found = await desk.find(query)
    if isinstance(found, Miss):
        return missed(found, field)
    label = option
    whole = await _again(desk, found, hidden=True) or found
    if any(each.role in MENUS | ROWS for each in whole.node.walk()):
        listed = _within(whole, Query(option, MENUS | ROWS))
        if isinstance(listed, Miss):
            return missed(listed, option)
        label = listed.node.label

    async def act(match: Match) -> ToolResult | str:
        await _choose(desk, match, label)
        if (held := await _value(desk, match)) and plain(held) != plain(label):
            return ToolResult(f"The {placed(match)} shows {quoted(held)}, not {quoted(label)}.", failed=True)
        return f"Chose {quoted(label)} in the {placed(match)}."

    plan = _plan(desk, query, found, f"Choose {quoted(label)} in the {placed(found)}", act, [label])
    return replace(plan, needs=[replace(plan.needs[0], asked=f"{field}, {option}")])


async def menu(desk: Desk, path: str, window: str = "") -> Plan:
    first, *rest = [part for part in re.split(r"\s*(?:->|=>|[>→›»])\s*", path.strip()) if part] or [""]
    query = Query(first, MENUS, window)
    found = await desk.find(query)
    if isinstance(found, Miss) and found.absent:  # A menu may hang from a button.
        found = await desk.find(query := replace(query, roles=BUTTONS))
    if isinstance(found, Miss):
        return missed(found, path)
    # A menu that is filled as it opens has no labels yet. Those stay as written, and must then be exact.
    labels, reached = list(rest), await _again(desk, found, hidden=True) or found
    for at, part in enumerate(rest):
        if not any(each.role in MENUS and each.label for each in list(reached.node.walk())[1:]):
            break
        item = _within(reached, Query(part, MENUS))
        if isinstance(item, Miss):
            return missed(item, path)
        labels[at], reached = item.node.label, item
    whole = " > ".join([found.node.label, *labels])

    async def act(match: Match) -> str:
        for label in labels:
            item = _within(await _again(desk, match, hidden=True) or match, Query(label, MENUS))
            if isinstance(item, Match) and item.exact:
                match = item
            else:
                await _reach(desk, match)
                match = await _opened(desk, match, label)
        await _reach(desk, match)
        return f"Chose {quoted(whole)} in {match.window.app}."

    plan = _plan(desk, query, found, f"Choose {quoted(whole)} in {found.window.app}", act)
    return replace(plan, needs=[replace(plan.needs[0], label=whole, asked=path)])


def _plan(
    desk: Desk,
    query: Query,
    found: Match,
    preview: str,
    act: Callable[[Match], Outcome],
    also: Sequence[str] = (),
) -> Plan:
    if "disabled" in found.node.states:
        return missed(Miss(f"The {named(found.node)} is disabled.", [found], ()), query.label)
    seen = time.monotonic()

    async def run(context: Context) -> ToolResult | str:
        match = found
        if time.monotonic() - seen > FRESH_SECONDS:
            again = await desk.find(query, fresh=True)
            if isinstance(again, Miss) or _judged(again) != _judged(found):
                raise ToolError(f"Nothing was done, since the {placed(found)} has changed. Look again.")
            match = again
        return await act(match)

    label = ", ".join(filter(None, [*_judged(found)[1], *also]))
    return Plan([Need("ui_input", found.window.app, label=label, asked=query.label)], preview, run)


def _judged(match: Match) -> tuple[str, list[str], str, bool]:
    """A click on a picture or a caption lands on the control that holds it."""
    node = match.node
    holders = [each.label for each in match.line[:-1] if each.role in BUTTONS and node.role not in CONTROLS]
    own = meaning(match.window, node) or node.id.rpartition("/")[2]
    return match.window.app, [*holders[-1:], own], node.role, "disabled" in node.states


def _up_to(match: Match, ancestor: Node) -> Match:
    return replace(match, line=match.line[: match.line.index(ancestor) + 1])


def _within(parent: Match, query: Query) -> Match | Miss:
    """Among the nearest descendants that have a label."""

    def nearest(node: Node) -> list[Node]:
        return [
            found
            for child in node.children
            for found in ([child] if child.label and child.role in query.roles else nearest(child))
        ]

    items = {replace(each, children=[]): each for each in nearest(parent.node)}
    found = find(query, Tree([replace(parent.window, root=Node("window", children=list(items)))]))
    lines = {each.node: each for each in everything(parent.window)}
    if isinstance(found, Match):
        return replace(lines[items[found.node]], exact=found.exact)
    problem = f'The {named(parent.node)} has no single "{query.label}".'
    return Miss(problem, [lines[each] for each in items.values()], ())


async def _again(desk: Desk, match: Match, *, hidden: bool = False) -> Match | None:
    """The same node as it is now."""
    windows = (await desk.read(hidden=hidden)).windows
    nodes = (each for window in windows if window.app == match.window.app for each in everything(window))
    return next((each for each in nodes if each.node.handle == match.node.handle), None)


async def _value(desk: Desk, match: Match) -> str | None:
    now = await _again(desk, match) if match.node.role != "password" else None
    return now.node.value if now else None


def _agrees(held: str, wanted: str) -> bool:
    """A field may add a unit, or the separators of its mask."""
    try:
        return float(re.sub(r"[^\d.,-]", "", held).replace(",", ".")) == float(wanted)
    except ValueError:
        ours, theirs = (re.sub(r"\W", "", each).casefold() for each in (wanted, held))
        return ours[:2000] == theirs[:2000] and bool(held.strip()) == bool(wanted.strip())


async def _reach(desk: Desk, match: Match, button: str = "left") -> None:
    if "disabled" in match.node.states:
        raise ToolError(f"The {placed(match)} is disabled.")
    await desk.activate(match, button)


async def _opened(desk: Desk, opener: Match, label: str, pages: int = 0) -> Match:
    """The item of this very label, among what an opened menu or list has added to the screen."""
    before = {(each.handle, each.label) for each in opener.window.root.walk() if "hidden" not in each.states}
    offered: dict[str, None] = {}
    for turn in range(4 + pages):
        desk.expect(0.1)
        windows = [each for each in (await desk.read()).windows if each.app == opener.window.app]
        new = [
            each
            for window in windows
            for each in everything(window)
            if each.node.role in _OPTIONS | BUTTONS and each.node.label
            if (each.node.handle, each.node.label) not in before or _is_under(each, opener)
        ]
        if same := [each for each in new if plain(each.node.label) == plain(label)]:
            return same[0]
        known, offered = len(offered), offered | dict.fromkeys(each.node.label for each in new)
        if turn > 5 and len(offered) == known:
            break
        if pages and new and turn > 1:
            await desk.send([Chord("pagedown")] * 2 if turn > 2 else [Chord("home")], opener.window)
    if offered:
        await desk.send([Chord("escape")], opener.window)
    there = ", ".join(map(quoted, offered)) or "nothing"
    raise ToolError(f"The {named(opener.node)} has no {quoted(label)}. It offers {there}.")


def _is_under(match: Match, opener: Match) -> bool:
    return match.node.role in MENUS | ROWS and any(
        each.handle == opener.node.handle for each in match.line[:-1]
    )


async def _choose(desk: Desk, dropdown: Match, label: str) -> None:
    if plain(dropdown.node.value) == plain(label):
        return
    whole = await _again(desk, dropdown, hidden=True) or dropdown
    option = _within(whole, Query(label, MENUS | ROWS))
    if isinstance(option, Match) and option.exact and await desk.backend.choose(whole.node, option.node):
        return
    await desk.take_keyboard(dropdown.window)
    await desk.activate(dropdown)
    await _reach(desk, await _opened(desk, dropdown, label, _MOST_PAGES))


def _editable(match: Match) -> Match:
    """A dropdown that can be typed in holds a text field."""
    inner = (each for each in everything(match.window) if match.node in each.line and each.node.role in TEXTS)
    return next(inner, match) if match.node.role == "combobox" else match


async def _focus(desk: Desk, match: Match) -> None:
    await desk.take_keyboard(match.window)
    if not await desk.backend.focus(match.node):
        await desk.backend.screen.click(*await desk.point_of(match))


async def _fill(desk: Desk, match: Match, text: str, append: bool) -> str | None:
    """Gives what the field should now hold, when that is known."""
    node = match.node
    if "readonly" in node.states:
        raise ToolError(f"The {placed(match)} is read-only.")
    if not append and await desk.backend.set_value(node, text):
        return text
    if "multiline" not in node.states and re.search("[\n\t]", text):
        raise ToolError(f'The {placed(match)} takes one line. To press Enter after it, pass "enter".')
    await _focus(desk, match)
    start = desk.backend.to_end if append else desk.backend.select_all
    await desk.send([start, text if text or append else Chord("backspace")], match.window)
    return None if append else text
