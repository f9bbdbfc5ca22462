"""Reads one program's tree a level at a time, and keeps what it read until the program says otherwise."""

import html
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from memagen.tools.desktop import naming
from memagen.tools.desktop.backend import DEEPEST, MOST_CHARACTERS, MOST_NODES, READING_SECONDS
from memagen.tools.desktop.linux import vocabulary as words
from memagen.tools.desktop.linux.bus import DAEMON, Bus, Question, Ref, get
from memagen.tools.desktop.node import (
    BUTTONS,
    FIELDS,
    MENUS,
    ROWS,
    SWITCHES,
    TEXTS,
    Bounds,
    Node,
    Role,
    Tree,
    Window,
)

_MOST_ROWS = 400
_LEAVES: frozenset[Role] = frozenset(
    {"label", "image", "password", "slider", "progress", "spinbutton", "terminal"}
)
_CLASS_NAME = re.compile(r"(Gtk|Adw|Hdy)[A-Z]\w+|([A-Z][a-z]+)+(View|Entry|Button|Row|Box)")
_ANY_CLASS_NAME = re.compile(r"([A-Z][a-z]+){2,}")


class _Reach(Enum):
    """What holds an object, where that makes it worth reading though it does not show."""

    SHOWING = auto()
    SCROLLED = auto()
    LIST = auto()
    MENU = auto()
    DROPDOWN = auto()


@dataclass(slots=True)
class Record:
    """What the program said of one object. `role` is None until more than its state was asked."""

    bits: int
    role: Role | None = None
    number: int = 0
    """Its role as AT-SPI has it, once that and its name are known."""
    name: str = ""
    children: list[Ref] = field(default_factory=list)
    label: str = ""
    value: str = ""
    aliases: tuple[str, ...] = ()
    box: Bounds | None = None
    partial: bool = False
    description: str | None = None
    first_action: str = ""
    """A button's, once it has been checked as a target."""

    @property
    def is_expander(self) -> bool:
        return words.ROLES.get(self.number) == "toggle" and bool(self.bits & words.EXPANDABLE)


class Program:
    def __init__(self, bus: Bus, root: Ref) -> None:
        self.root = root
        self.name = self.toolkit = self.address = ""
        self.pid = 0
        self.records: dict[Ref, Record] = {}
        self._bus = bus
        self._tops: list[Ref] = []
        self._built: dict[tuple[tuple[Ref, ...], bool], Tree] = {}

    def forget(self, ref: Ref | None = None) -> None:
        """One object, or all."""
        self._built = {}
        if ref:
            self.records.pop(ref, None)
        else:
            self.records.clear()

    @property
    def gtk4(self) -> bool:
        """It marks nothing as showing, and knows positions only within a window."""
        return self.toolkit == "GTK"

    async def read(self, hidden: bool) -> Tree:
        if not self.toolkit:
            await self._introduce()
        held = {ref: self.records[ref].bits for ref in self._tops if ref in self.records}
        checks = [Question(ref, "Accessible", "GetState") for ref in held]
        listed, *states = await self._bus.ask([Question(self.root, "Accessible", "GetChildren"), *checks])
        self._tops = tops = _refs(listed)
        has_returned = any(ref in self.records and ref not in held for ref in tops)
        if has_returned or list(held.values()) != list(map(_bits, states)):
            self.forget()
        built, key = self._built, (tuple(tops), hidden)
        if key not in built:
            built[key] = await self._assemble(tops, hidden)
        return built[key]

    async def _assemble(self, tops: list[Ref], hidden: bool) -> Tree:
        # An event may empty the cache at any await, so a reading holds its own records.
        records, gaps = await self._gather(tops, hidden)
        seen: set[Ref] = set()
        # An open menu is listed as a window too, and belongs under its item.
        tops.sort(key=lambda ref: ref in records and records[ref].role in {"menu", "list"})
        roots = [node for ref in tops for node in self._build(ref, records, seen, False, hidden, 0)]
        windows = [Window(self.name, root, self.pid) for root in roots if root.children or root.label]
        for window in windows:
            if (
                self.toolkit == "gtk"
            ):  # It says that every cell shows, but gives a place only to those that do.
                cells = [each for each in window.root.walk() if each.role == "cell"]
                await self.measure(cells, fresh=False)
                for cell in cells:
                    cell.states |= set() if cell.bounds else {"hidden"}
            naming.absorb(window.root)
            await self.measure(naming.to_measure(window.root), fresh=False)
            naming.name_by_layout(window.root)
            if self.toolkit == "gtk":
                naming.order_by_layout(window.root)
        return Tree(windows, gaps)

    async def measure(self, nodes: Sequence[Node], *, fresh: bool = True) -> None:
        known = {node: self.records.get(node.handle) for node in nodes}
        asked = [node for node, record in known.items() if fresh or not (record and record.box)]
        boxes = dict(
            zip(asked, await self._bus.ask([self._extents(each.handle) for each in asked]), strict=True)
        )
        for node, record in known.items():
            node.bounds = _box(boxes[node]) if node in boxes else record.box if record else None
            if record:
                record.box = node.bounds

    async def is_current(self, ref: Ref) -> bool:
        questions = [Question(ref, "Accessible", "GetState"), get(ref, "Accessible", "Name")]
        if ref in self.records and self.records[ref].role == "button":
            questions.append(Question(ref, "Action", "GetName", "i", (0,)))
        bits, name, *action = await self._bus.ask(questions)
        record = self.records.get(ref)
        if record and (record.bits, record.name) == (_bits(bits), name):
            record.first_action = next(filter(None, action), "")
            return True
        self.forget()
        return False

    async def _introduce(self) -> None:
        self.pid = (
            await self._bus.one(Question(DAEMON, DAEMON[0], "GetConnectionUnixProcessID", "s", self.root[:1]))
            or 0
        )
        self.name = self.name or _command(self.pid)
        name, toolkit = await self._bus.ask(
            [get(self.root, "Accessible", "Name"), get(self.root, "Application", "ToolkitName")]
        )
        if toolkit == "gtk":
            self.address = (
                await self._bus.one(Question(self.root, "Application", "GetApplicationBusAddress")) or ""
            )
        self.name, self.toolkit = " ".join((name or self.name).split()), toolkit or "unknown"

    def _extents(self, ref: Ref) -> Question:
        return Question(ref, "Component", "GetExtents", "u", (int(self.gtk4),))

    async def _each(self, refs: Sequence[Ref], interface: str, member: str) -> list[Any]:
        return await self._bus.ask([Question(ref, interface, member) for ref in refs])

    def _shows(self, record: Record) -> bool:
        if self.gtk4:
            return bool(record.bits & words.VISIBLE and record.box)
        return bool(record.bits & words.SHOWING) and not record.bits & words.ICONIFIED

    async def _gather(self, tops: list[Ref], hidden: bool) -> tuple[dict[Ref, Record], list[str]]:
        if self.toolkit == "gtk" and tops and not self.records:
            await self._list_all()
        records: dict[Ref, Record] = {}
        level, end = dict.fromkeys(tops, _Reach.SHOWING), time.monotonic() + READING_SECONDS
        while level:
            if len(records) > MOST_NODES or time.monotonic() > end:
                return records, [f"{self.name} is too large or slow to be read whole"]
            known = {ref: self.records[ref] for ref in level if ref in self.records}
            known |= await self._states([ref for ref in level if ref not in known])
            wanted = {
                ref: record
                for ref, record in known.items()
                if self._shows(record) or self._is_reachable(record, level[ref])
            }
            await self._describe({ref: record for ref, record in wanted.items() if record.role is None})
            records |= wanted
            self.records |= known
            level = {
                child: _reach(record, level[ref]) if hidden else _Reach.SHOWING
                for ref, record in wanted.items()
                for child in record.children
                if child not in records
            }
        long = any(record.partial for record in records.values())
        return records, [f"a long list in {self.name} was read in part"] * long

    async def _list_all(self) -> None:
        """GTK 3 tells the state, role and name of nearly all its objects in one reply."""
        items = await self._bus.one(Question((self.root[0], "/org/a11y/atspi/cache"), "Cache", "GetItems"))
        for (name, path), *_, label, number, description, bits in items or ():
            self.records[name, path] = Record(_bits(bits), None, number, label, description=description)

    def _is_reachable(self, record: Record, reach: _Reach) -> bool:
        """Qt calls no closed menu or scrolled-away row visible, nor does any toolkit a dropdown's list."""
        if self.gtk4 or reach is _Reach.SHOWING:
            return False
        is_qt_item = reach in {_Reach.MENU, _Reach.LIST} and self.toolkit == "Qt"
        return bool(record.bits & words.VISIBLE) or is_qt_item or reach is _Reach.DROPDOWN

    async def _states(self, refs: list[Ref]) -> dict[Ref, Record]:
        states = await self._each(refs, "Accessible", "GetState")
        records = {ref: Record(_bits(bits)) for ref, bits in zip(refs, states, strict=True)}
        if self.gtk4:
            visible = [ref for ref in refs if records[ref].bits & words.VISIBLE]
            for ref, box in zip(visible, await self._bus.ask(list(map(self._extents, visible))), strict=True):
                records[ref].box = _box(box)
        return records

    async def _describe(self, records: dict[Ref, Record]) -> None:
        """A record gets its role last, so that one whose reading was cut short is read again."""
        unknown = [ref for ref, record in records.items() if not record.number]
        pairs = [(Question(ref, "Accessible", "GetRole"), get(ref, "Accessible", "Name")) for ref in unknown]
        said = await self._bus.ask([each for pair in pairs for each in pair])
        for ref, number, name in zip(unknown, said[::2], said[1::2], strict=True):
            records[ref].number, records[ref].name = number or 0, name or ""
        roles: dict[Ref, Role] = {}
        for ref, record in records.items():
            roles[ref] = words.ROLES.get(record.number, "group")
            record.label = self._label(record.name, roles[ref])
        parents = [ref for ref, record in records.items() if self._may_have_parts(record, roles[ref])]
        lists = [ref for ref in parents if roles[ref] in {"list", "table"}]
        for ref, count in zip(
            lists, await self._bus.ask([get(ref, "Accessible", "ChildCount") for ref in lists]), strict=True
        ):
            if (count or 0) > _MOST_ROWS:
                parents.remove(ref)
                records[ref].children, records[ref].partial = await self._rows_in_view(ref, count), True
        for ref, children in zip(
            parents, await self._each(parents, "Accessible", "GetChildren"), strict=True
        ):
            records[ref].children = _refs(children)
        asked = {ref: self._about(ref, record, roles[ref]) for ref, record in records.items()}
        answers = iter(await self._bus.ask([each for about in asked.values() for each in about.values()]))
        for ref, record in records.items():
            if asked[ref]:
                await self._detail(ref, record, roles[ref], {key: next(answers) for key in asked[ref]})
            record.role = roles[ref]

    def _may_have_parts(self, record: Record, role: Role) -> bool:
        if role in _LEAVES or record.number in words.UNINTERESTING:
            return False
        is_line = role == "textbox" and "multiline" not in words.states_of(record.bits)
        is_plain = record.name and role in SWITCHES | {"button", "header"} and not record.is_expander
        return self.gtk4 or not (is_line or is_plain)

    def _about(self, ref: Ref, record: Record, role: Role) -> dict[str, Question]:
        """What more to ask of a field, or of a control that has no name."""
        if not (
            role in FIELDS | {"progress"} or (not record.label and role in SWITCHES | {"label", "button"})
        ):
            return {}
        about = {}
        if record.name or role not in TEXTS or self.toolkit != "Qt":  # Qt names a field after its label.
            about["relations"] = Question(ref, "Accessible", "GetRelationSet")
        if role in TEXTS:
            about["length"] = get(ref, "Text", "CharacterCount")
        else:
            about["interfaces"] = Question(ref, "Accessible", "GetInterfaces")
        if role in TEXTS and self.toolkit != "Qt":
            about["attributes"] = Question(ref, "Accessible", "GetAttributes")
        if record.description is None:
            about["description"] = get(ref, "Accessible", "Description")
        return about

    def _label(self, name: str, role: Role) -> str:
        """GTK 4 names an object after its class, or repeats a label with and without its mnemonic."""
        if not self.gtk4 or role in {"label", "window", "dialog"}:
            return name
        if _CLASS_NAME.fullmatch(name) or (
            role not in BUTTONS and _ANY_CLASS_NAME.fullmatch(name) and role not in FIELDS
        ):
            return ""
        name = re.sub(r"_(?=\w)", "", name) if role in BUTTONS else name
        half = len(name) // 2
        return name[:half] if name[:half] == name[half + 1 :] and name[half : half + 1] == " " else name

    async def _rows_in_view(self, ref: Ref, count: int) -> list[Ref]:
        """Asking for every cell of a long table would freeze the program."""
        first = 0
        if box := _box(await self._bus.one(self._extents(ref))):
            point = (box.x + 8, box.y + min(48, box.height // 2), int(self.gtk4))
            if cell := _refs(
                [await self._bus.one(Question(ref, "Component", "GetAccessibleAtPoint", "iiu", point))]
            ):
                first = max(
                    0, (await self._bus.one(Question(cell[0], "Accessible", "GetIndexInParent")) or 0) - 24
                )
        places = range(first, min(count, first + _MOST_ROWS))
        return _refs(
            await self._bus.ask([Question(ref, "Accessible", "GetChildAtIndex", "i", (at,)) for at in places])
        )

    async def _detail(self, ref: Ref, record: Record, role: Role, said: dict[str, Any]) -> None:
        """A field's value, and the other names of a control. A password's text is never asked for."""
        ask, one = self._bus.ask, self._bus.one
        relations, attributes, length = map(said.get, ("relations", "attributes", "length"))
        description = said.get("description", record.description)
        has = {each.rpartition(".")[2] for each in said.get("interfaces") or ()}
        if "Text" in has and role not in BUTTONS:
            length = await one(get(ref, "Text", "CharacterCount"))
        if role == "combobox" and not self.gtk4:
            chosen = Question(ref, "Selection", "GetSelectedChild", "i", (0,))
            items = _refs([await one(chosen)]) if "Selection" in has else []
            record.value = await one(get(items[0], "Accessible", "Name")) or "" if items else record.name
            record.label = "" if record.label == record.value else record.label
        elif length:
            text = Question(ref, "Text", "GetText", "ii", (0, min(length, MOST_CHARACTERS)))
            record.value = "*" if role == "password" else await one(text) or ""
        elif "Value" in has and (number := await one(get(ref, "Value", "CurrentValue"))) is not None:
            record.value = f"{number:g}"
        if role == "label":
            record.label, record.value = record.value, ""
        # Qt says that a whole group's title labels each field in it.
        labels = [
            each for kind, refs in relations or () if kind == words.LABELLED_BY for each in _refs(refs)
        ][:1]
        for label in labels:
            number, name = await ask(
                [Question(label, "Accessible", "GetRole"), get(label, "Accessible", "Name")]
            )
            if words.ROLES.get(number) == "label" and name:
                record.label = record.label if record.label and not self.gtk4 else name
            elif name == record.label and role in FIELDS:
                record.label = ""
        description = html.unescape(re.sub(r"<[^>]*>", "", description or ""))
        hints = (attributes or {}).get("placeholder-text"), description
        record.aliases = tuple(each for each in hints if each and each != record.label)

    def _build(
        self, ref: Ref, records: dict[Ref, Record], seen: set[Ref], unseen: bool, hidden: bool, depth: int
    ) -> Iterator[Node]:
        record = records.get(ref)
        if (
            not (record and record.role)
            or ref in seen
            or depth > DEEPEST
            or record.number in words.UNINTERESTING
        ):
            return
        seen.add(ref)
        role, states = record.role, words.states_of(record.bits)
        if unseen := unseen or not self._shows(record):
            states.add("hidden")
        if any(each in records and records[each].name == "GtkPopoverContent" for each in record.children):
            role = "menu"
        if depth and role in {"window", "dialog"}:
            role = "group"
        elif not depth and role == "group":
            role = "dialog" if self.gtk4 else "window"
        if record.number in words.CHECKABLE_ITEMS:
            states.add("checkable")
        if role == "textbox" and not record.bits & words.EDITABLE:
            states.add("readonly")
        children = [
            node
            for each in record.children
            for node in self._build(each, records, seen, unseen, hidden, depth + 1)
        ]
        children, beside = ([], children) if record.is_expander and not self.gtk4 else (children, [])
        yield self._mended(
            Node(role, record.label, record.value, states, None, children, ref, record.aliases)
        )
        yield from beside

    def _mended(self, node: Node) -> Node:
        inner = next((each for each in node.children if each.role in {"button", "toggle", "menu"}), None)
        if node.role == "button" and inner and inner.role != "menu":  # GTK 4 wraps the button of a menu.
            inner.label = inner.label or node.label
            node.role, node.label = "group", ""
        elif node.role == "menuitem" and inner and inner.role == "menu":
            node.role = "menu"
        if (
            node.role == "button"
            and not node.label
            and node.aliases
            and not any(each.label for each in node.walk())
        ):
            node.label = node.aliases[0]
        elif (
            node.role == "menu" and node.label and node.children and not node.children[0].states & {"hidden"}
        ):
            node.states.add("expanded")
        elif node.role == "combobox" and self.gtk4:
            # It is a button around the chosen label, beside a popup.
            button = next((each for each in node.walk() if each.role in {"button", "toggle"}), None)
            if button:
                node.value = next((each.label for each in button.walk() if each.role == "label"), "")
                node.label = "" if node.label == node.value else node.label
                button.role, button.label, button.children = "group", "", []
        if node.role in ROWS | {"group", "label"}:
            node.states -= {"multiline", "disabled"} if node.role != "listitem" else set()
        return node


def _reach(parent: Record, above: _Reach) -> _Reach:
    if parent.role == "combobox":
        return _Reach.DROPDOWN
    if parent.role in MENUS or above in {_Reach.MENU, _Reach.DROPDOWN}:
        return _Reach.MENU
    if parent.role in {"list", "table"}:
        return _Reach.LIST
    return _Reach.SCROLLED if parent.number == words.SCROLL_PANE else above


def _bits(pair: Sequence[int] | None) -> int:
    return pair[0] | pair[1] << 32 if pair else 0


def _box(extents: Sequence[int] | None) -> Bounds | None:
    return (
        Bounds(*extents)
        if extents and extents[2] > 0 and extents[3] > 0 and extents[0] > -(1 << 30)
        else None
    )


def _refs(listed: Sequence[Sequence[str] | None] | None) -> list[Ref]:
    return [(each[0], each[1]) for each in listed or () if each and each[0] and not each[1].endswith("/null")]


def _command(pid: int) -> str:
    """A name for a program that is too hung to give its own."""
    try:
        with open(f"/proc/{pid}/comm", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return "a program"
