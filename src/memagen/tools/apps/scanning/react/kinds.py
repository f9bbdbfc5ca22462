"""Tells which tags are controls: by HTML, by role, by a component's name, or by what it wraps."""

import re
from typing import TypeAlias

from memagen.tools.apps.elements import Kind
from memagen.tools.apps.scanning.react.syntax import TAGS, Tag, source, walk
from memagen.tools.apps.scanning.react.texts import Spot, Texts

Sort: TypeAlias = tuple[Kind, str]
"""A kind, and for an input its type."""

_BUTTON: Sort = ("button", "")
_LINK: Sort = ("link", "")
_HTML: dict[str, Sort] = {
    "button": _BUTTON,
    "summary": _BUTTON,
    "a": _LINK,
    "input": ("input", "text"),
    "textarea": ("input", "textarea"),
    "select": ("input", "select"),
}
_ROLES: dict[str, Sort] = {
    **dict.fromkeys(("button", "tab", "menuitem"), _BUTTON),
    **dict.fromkeys(("checkbox", "switch"), ("input", "checkbox")),
    **dict.fromkeys(("textbox", "searchbox"), ("input", "text")),
    "link": _LINK,
    "radio": ("input", "radio"),
    "combobox": ("input", "select"),
}
# The first pattern that fits the end of a component's name gives its sort.
_COMPONENTS: tuple[tuple[str, Sort], ...] = (
    (r"Radio(Button|GroupItem|Input)?", ("input", "radio")),
    (r"(Check[bB]ox|Switch|FormCheck|Boolean)(Input|Field)?", ("input", "checkbox")),
    (r"(Select|Combo[bB]ox|Auto[cC]omplete|Cascader)(Input|Field)?", ("input", "select")),
    (r"Text[aA]rea(Autosize|Field|Input)?", ("input", "textarea")),
    (r"Slider", ("input", "range")),
    (r"(Input|Field)?Password(Input|Field)|InputPassword", ("input", "password")),
    (r"Input(Base|Number|Text|Field|Search)?|(Text|Number|Search|Email)(Field|[bB]ox)", ("input", "text")),
    (r"(Date|Time|Range)Picker", ("input", "text")),
    (r"Button(Base)?|Btn|Fab|ActionIcon|Pressable|Touchable(Opacity|Highlight)", _BUTTON),
    (r"(Menu|Dropdown)Item|^C?Tab|TabsTrigger|DropdownToggle", _BUTTON),
    (r"Link|Anchor", _LINK),
)
_STYLED = re.compile(r"""(?:styled|motion|tw|chakra)(?:\.(\w+)|\(\s*["']?([\w.]+))""")
_PRESSES = ("onClick", "onPress", "onDoubleClick")
_NOT_PRESSED = re.compile(r"(?i)(^form|^option|^label|overlay|backdrop|modal|dialog|provider)$")


def sort_of(tag: Tag, spot: Spot, texts: Texts) -> Sort | None:
    props, name = tag.props, real_name(tag, spot, texts)
    if name in {"Route", "Redirect", "Navigate", "link"} or name.endswith("Route"):
        return None
    instead = tag.word("as") or tag.word("component") or tag.word("tag")
    found = _ROLES.get(tag.word("role")) or _HTML.get(instead) or _by_name(instead) or _HTML.get(name)
    found = found or _by_name(name)
    found = found or _wrapped_field(tag, spot, texts)
    if not found and name in {"Field", "FastField", "FormControl"} and not tag.children:
        is_field = (
            not props.keys().isdisjoint({"name", "type", "placeholder", "label"}) and "render" not in props
        )
        found = ("input", "text") if is_field else None
    if name == "Switch" and tag.children:  # React Router's.
        return None
    if found == ("input", "text") and (written := tag.word("type")) and props["type"].type == "string":
        if written in {"submit", "button", "reset", "image"}:
            return _BUTTON
        return None if written == "hidden" else ("input", written)
    if found and found[0] == "input":
        return found
    presses = not props.keys().isdisjoint(_PRESSES)
    if "href" in props or "to" in props:
        is_markup = name[:1].islower() and name != "a"
        if not is_markup and (found or tag.children or "label" in props or "href" in props):
            return _BUTTON if presses and tag.word("href") == "#" else _LINK
    if found == _LINK and presses:
        return _BUTTON
    return found or (_BUTTON if presses and _is_pressed(tag, name) else None)


def real_name(tag: Tag, spot: Spot, texts: Texts) -> str:
    """Through `import { Button as B }` and `styled.button`, with no dots."""
    name = tag.name.removeprefix("motion.")
    for _ in range(4):
        if name[:1].islower() and "." not in name:
            break
        module, there = spot.script.imports.get(name, ("", ""))
        found = texts.resolve(spot.at(tag.name_node)) if name == tag.name and tag.name_node else None
        node = found.node if found else spot.script.declared(spot.script.root).get(name)
        if node and (styled := _STYLED.match(source(node)[:80])):
            base = styled[1] or styled[2]
            if base in _HTML or base[:1].isupper():
                name = base
                continue
            return name if name.endswith(("Button", "Item")) else base
        if there == "default" and module.startswith("@mui/") and "icons" not in module:
            return module.rpartition("/")[2]
        if re.search("icons?($|[/-])|lucide", module) or (there == "default" and module.endswith(".svg")):
            return f"{name.removesuffix('Icon')}Icon"
        name = there if there not in {"", "default", "*"} else name
        break
    return name.replace(".", "")


def _wrapped_field(tag: Tag, spot: Spot, texts: Texts) -> Sort | None:
    """A component of the project that draws one field, and is told what to call it."""
    if tag.children or not tag.name_node or tag.props.keys().isdisjoint({"label", "placeholder"}):
        return None
    found = texts.resolve(spot.at(tag.name_node)) if tag.name[0].isupper() else None
    tags = [Tag(each) for each in walk(found.node) if each.type in TAGS] if found else []
    fields = [(each, sort) for each in tags if (sort := _HTML.get(each.name) or _by_name(each.name))]
    match [pair for pair in fields if pair[1][0] == "input"]:
        case [(inner, ("input", "text"))] if "type" in inner.props and inner.props["type"].type == "string":
            return "input", inner.word("type")
        case [(_, sort)]:
            return sort
    return None


def _by_name(name: str) -> Sort | None:
    name = name.replace(".", "") if name[:1].isupper() else ""
    return next((sort for pattern, sort in _COMPONENTS if re.search(f"(?:{pattern})$", name)), None)


def _is_pressed(tag: Tag, name: str) -> bool:
    """Not a wrapper that only stops a click, or closes something on one."""
    handler = source(next(tag.props[each] for each in _PRESSES if each in tag.props))
    only_stops = re.fullmatch(r"\{[\w\s():.]*=>[\s{]*\w+\.stopPropagation\(\)[\s;}]*", handler)
    return not (only_stops or _NOT_PRESSED.search(name))
