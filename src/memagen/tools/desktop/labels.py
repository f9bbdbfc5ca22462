"""When two labels, or two words for a role, mean the same."""

import re
import unicodedata
from functools import lru_cache
from typing import get_args

from rapidfuzz.distance import OSA

from memagen.catalog.tool import ToolError
from memagen.tools.desktop.node import FIELDS, MENUS, ROWS, SWITCHES, TEXTS, Role

# A hint at a key: "Save\tCtrl+S", "New tab (Ctrl+T)", or the "(&S)" that follows a label in Japanese.
_HINT = re.compile(
    r"\t.*|(?<=.)[(\[](?:(?:ctrl|alt|shift|cmd)\+[^)\]]*|f\d\d?|escape)[)\]]|"
    r"\([_&]\w\)|(?<=[^\x00-\u2e7f])\([a-z]\)"
)
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2066-\u2069]|[_&](?=\\w)")

_ROLE_WORDS: dict[str, frozenset[Role]] = {
    "button pushbutton btn": frozenset({"button", "toggle"}),
    "toggle togglebutton switch checkbox check checkbutton checkmenuitem": SWITCHES | {"menuitem"},
    "radio radiobutton radiomenuitem": frozenset({"radio", "menuitem"}),
    "menu menuitem": MENUS,
    "textbox entry edit edittext textfield textarea textview lineedit editor": TEXTS,
    "field input": FIELDS,
    "text": TEXTS | {"label"},
    "passwordtext": frozenset({"password"}),
    "static statictext": frozenset({"label"}),
    "dropdown combo select spinner": frozenset({"combobox"}),
    "spin spinbox": frozenset({"spinbutton"}),
    "pagetab tabitem": frozenset({"tab"}),
    "listitem cell item row tablecell treeitem": ROWS,
    "option": ROWS | {"menuitem"},
    "window frame": frozenset({"window", "dialog"}),
    "alert": frozenset({"dialog"}),
    "tree": frozenset({"table"}),
    "icon": frozenset({"image"}),
    "panel": frozenset({"group"}),
}


@lru_cache(maxsize=8192)
def plain(label: str) -> str:
    """Without case, mnemonics, key hints, and the dots or colon at the end."""
    text = unicodedata.normalize("NFKC", label).casefold().strip()
    text = " ".join(
        _UNSEEN.sub("", _HINT.sub("", text)).replace("’", "'").replace("−", "-").replace("&&", "&").split()
    )
    return text.rstrip(".:* ") or text


def is_near(asked: str, label: str) -> bool:
    """A slip of the pen, and never another word: not Import for Export, nor Tab 1 for Tab 2."""
    ours, theirs = plain(asked).split(), plain(label).split()
    if "".join(ours) == "".join(theirs):
        return bool(ours) and _numbers(asked) == _numbers(label)
    if len(ours) != len(theirs) or _numbers(asked) != _numbers(label):
        return False
    edits = 0
    for one, other in zip(ours, theirs, strict=True):
        distance, length = OSA.distance(one, other), max(len(one), len(other))
        if distance and (one[0] != other[0] or distance > (length >= 4) + (length >= 9)):
            return False
        edits += distance
    return edits <= 2


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def roles_called(word: str) -> frozenset[Role]:
    """Takes the toolkits' own words too. No word at all gives no roles, which stands for any."""
    name = re.sub(r"[\s_-]", "", word.casefold())
    for spelling in (name, name.removesuffix("s"), name.removesuffix("es")):
        for words, roles in _ROLE_WORDS.items():
            if spelling in words.split():
                return roles
        if same := frozenset(role for role in get_args(Role) if role == spelling):
            return same
    if name in {"", "any"}:
        return frozenset()
    raise ToolError(f'"{word}" is not a role. Leave it out, or use one of: {", ".join(get_args(Role))}.')
