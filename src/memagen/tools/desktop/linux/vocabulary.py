"""AT-SPI's numbers for roles and states, in neutral terms."""

from memagen.tools.desktop.node import Role, State

_NUMBERS: dict[Role, tuple[int, ...]] = {
    "window": (23, 69),
    "dialog": (2, 9, 16, 19, 22),
    "toolbar": (63,),
    "statusbar": (54,),
    "document": (82, 92, 93, 94, 95, 96),
    "canvas": (6, 18),
    "terminal": (60,),
    "label": (1, 29, 73, 81, 116),
    "heading": (83,),
    "image": (26, 27),
    "progress": (42, 103),
    "button": (43, 129),
    "toggle": (62, 130),
    "checkbox": (7,),
    "radio": (44,),
    "link": (88,),
    "textbox": (61, 77, 79),
    "password": (40,),
    "spinbutton": (52,),
    "slider": (15, 51),
    "combobox": (11,),
    "menubar": (34,),
    "menu": (33, 41),
    "menuitem": (8, 35, 45),
    "tab": (37,),
    "list": (31, 98),
    "listitem": (32, 91),
    "table": (55, 65, 66),
    "header": (10, 47, 57, 58),
    "cell": (56,),
}
ROLES: dict[int, Role] = {number: role for role, numbers in _NUMBERS.items() for number in numbers}
"""Any other is a group."""
UNINTERESTING = {48, 50, 59, 64}
"""Scroll bars, separators, tear-off lines and tool tips."""
CHECKABLE_ITEMS = {8, 45}
SCROLL_PANE = 49

EDITABLE, SENSITIVE, SHOWING, VISIBLE = (1 << bit for bit in (7, 24, 25, 30))
EXPANDABLE, ICONIFIED = 1 << 9, 1 << 15
_BITS: dict[int, State] = {
    1: "active",
    4: "checked",
    10: "expanded",
    12: "focused",
    16: "modal",
    17: "multiline",
    20: "checked",
    23: "selected",
    39: "default",
    41: "checkable",
}
LABELLED_BY = 2


def states_of(bits: int) -> set[State]:
    states = {state for bit, state in _BITS.items() if bits >> bit & 1}
    return states if bits & SENSITIVE else states | {"disabled"}
