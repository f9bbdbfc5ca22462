"""Describes a button, an input or a link: what a person would call it, and how to find it on the page."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from memagen.tools.apps.elements import HOLE, Element
from memagen.tools.apps.scanning.react.kinds import Sort, real_name, sort_of
from memagen.tools.apps.scanning.react.syntax import Tag, above, source
from memagen.tools.apps.scanning.react.texts import Spot, Texts, tidy

_ARIA = ("aria-label", "ariaLabel", "accessibilityLabel")
_MARKS = ("data-testid", "data-test", "data-cy", "id", "name", "placeholder", "title")
_LABELLING = re.compile(r"(Form(ControlLabel|Item|Field|Group|Row|Control)?|Field|InputWrapper|Labeled)$")
_TELLS = (
    r"(?i)label|text|title|(?<!class)name$|^id$|testid|placeholder|icon|^to$|href|content|value|checked"
    r"|source"
)
_FIELDS = {"input", "select", "textarea"}
_LABEL = re.compile(r"(^label|Label)$")
_OPTION = re.compile(r"(^option|Option|MenuItem|SelectItem)$")


def controls(tag: Tag, spot: Spot, tags: Sequence[Tag], texts: Texts) -> Iterator[Element]:
    """`tags` are all of its file's. A tag in a loop over a constant list gives an element for each item."""
    sort = sort_of(tag, spot, texts)
    if sort and not _is_part_of_another(tag, spot, texts) and not _speaks_for_itself(tag, spot, texts):
        for turn in texts.turns(spot):
            yield _Control(tag, turn, tags, texts).element(sort)


def _is_part_of_another(tag: Tag, spot: Spot, texts: Texts) -> bool:
    """It hands its part to its child, or is the anchor of a link or an option of a list."""
    parent = next(tag.around(), None)
    if "asChild" in tag.props or (parent and tag.name == "a" and parent.name == "Link"):
        return True
    return bool(_OPTION.search(tag.name)) and any(
        sort_of(each, spot.at(each.node), texts) == ("input", "select") for each in tag.around()
    )


def _speaks_for_itself(tag: Tag, spot: Spot, texts: Texts) -> bool:
    """A component of the project that is told nothing to show. Its control is found where it is defined."""
    if tag.children or not tag.name_node or any(re.search(_TELLS, each) for each in tag.props) or tag.spreads:
        return False
    found = texts.resolve(spot.at(tag.name_node)) if tag.name[0].isupper() else None
    return bool(found and texts.is_scanned(found.script) and not source(found.node).startswith("styled"))


class _Control:
    def __init__(self, tag: Tag, spot: Spot, tags: Sequence[Tag], texts: Texts) -> None:
        self._tag = tag
        self._spot = spot
        self._tags = tags
        self._texts = texts

    def element(self, sort: Sort) -> Element:
        kind, type = sort
        tag = self._tag
        target = self._prop(tag, "to", "href")[:1] if kind == "link" else []
        marks = {key: found[0] for key in _MARKS if (found := self._prop(tag, key))}
        ways = self._of_input(type) if kind == "input" else self._of_pressed()
        names = next(filter(None, ways), [])
        if not re.search(r"\w", "".join(names)) and (told := self._prop(tag, "title")):
            names = [*told, *names]
        id = next(
            (marks[key] for key in ("id", "name", "data-testid") if HOLE not in marks.get(key, HOLE)), ""
        )
        label = " / ".join(names) or id or next(filter(None, self._guesses(target)), tag.name)
        marks |= {"text": "\n".join(names)} if names else {}
        if tag.name[:1].islower():
            classes = self._prop(tag, "className")[:1]
            marks |= {"tag": tag.name} | ({"class": classes[0]} if classes and HOLE not in classes[0] else {})
        return Element(
            kind,
            label,
            line=tag.node.start_point[0] + 1,
            id=id,
            type=type,
            choices=self._options() if type == "select" else (),
            required="required" in tag.props,
            target="".join(target),
            marks=marks,
        )

    def _of_pressed(self) -> Iterator[list[str]]:
        tag = self._tag
        yield self._prop(tag, *_ARIA)
        yield self._labelled_by()
        if "className" not in tag.props or "material-" not in source(tag.props["className"]):
            yield self._shown(tag)
        yield self._prop(
            tag, "label", "text", "content", "children", "primary", "primaryText", "title", "tooltip"
        )
        yield self._prop(tag, "value", "alt") if tag.name in {"input", "img"} else []
        for each in list(tag.within())[:6]:
            yield self._prop(each, "primary", "label", "title", "text")
        for each in list(tag.around())[:2]:
            if re.search("Tooltip|Tippy", each.name):
                yield self._prop(each, "title", "label", "content", "text")
        yield ["Submit"] if tag.name == "input" and tag.word("type") == "submit" else []

    def _of_input(self, type: str) -> Iterator[list[str]]:
        tag = self._tag
        yield self._prop(tag, *_ARIA)
        yield self._labelled_by()
        yield self._prop(tag, "label", "floatingLabel", "labelText")
        for props in filter(None, map(tag.props.get, ("inputProps", "slotProps"))):
            found = self._texts.member(self._spot.at(props), "aria-label")
            yield _known(self._texts.of(found)) if found else []
        own = {_key(tag, each) for each in ("id", "inputId")} - {""}
        yield from (self._shown(each) for each in self._near() if _key(each, "htmlFor") in own)
        if type in {"checkbox", "radio"}:
            yield self._shown(tag)
        for each in list(tag.around())[:3]:
            if _LABELLING.search(each.name.replace(".", "")):
                yield self._prop(each, "label")
            if _LABEL.search(each.name):
                yield self._shown(each)
        yield from map(self._shown, self._beside(type))
        yield self._prop(tag, "placeholder", "title", "source")

    def _beside(self, type: str) -> Iterator[Tag]:
        """A label with no `htmlFor`, just before the field or the wrapper of it, or after a box."""
        for holder in [self._tag, *list(self._tag.around())[:1]]:
            node = holder.node
            ticks = type in {"checkbox", "radio"}
            for sibling in (*[node.next_named_sibling] * ticks, node.prev_named_sibling):
                label = Tag(sibling) if sibling and sibling.type == "jsx_element" else None
                if label and _LABEL.search(label.name) and _FIELDS.isdisjoint(e.name for e in label.within()):
                    yield label

    def _labelled_by(self) -> list[str]:
        wanted = _key(self._tag, "aria-labelledby") or _key(self._tag, "labelId")
        return (
            next((self._shown(each) for each in self._near() if _key(each, "id") == wanted), [])
            if wanted
            else []
        )

    def _near(self) -> list[Tag]:
        """Two components of one file may use the same id."""
        return sorted(self._tags, key=lambda each: abs(each.node.start_byte - self._tag.node.start_byte))

    def _guesses(self, target: list[str]) -> Iterator[str]:
        """For a control whose text is known only at run time, or that has none."""
        tag, texts = self._tag, self._texts
        for each in list(tag.around())[:2]:
            yield from (
                self._prop(each, "name", "controlId") if _LABELLING.search(each.name.replace(".", "")) else ()
            )
        for spread in tag.spreads:
            yield from re.findall(r"""(?:register|get\w+Props)\(\s*["']([^"']+)""", source(spread))
        written = [tag.props[each] for each in (*_ARIA, "label", "text", "placeholder") if each in tag.props]
        for node in (*written, *(part for child in tag.children for part in _expressions(child))):
            if re.fullmatch(r"\{[\w.?]+\}", source(node)) and "children" not in source(node):
                yield _spoken(re.sub(r"(this\.)?(props|state)\.", "", source(node)))
        yield from self._prop(tag, "icon", "iconName")
        inside = [*tag.within(), tag]
        icons = [
            name for each in inside if "Icon" in (name := real_name(each, self._spot.at(each.node), texts))
        ]
        icons += re.findall(r"<(\w+)", source(tag.props.get("icon")))
        yield from (_spoken(re.sub("Icon|Outlined|Button", "", each)) for each in icons)
        yield from target
        for prop in ("value", "checked", "onClick", "onChange"):
            words = re.findall(r"[A-Za-z_]\w+", source(tag.props.get(prop)).rpartition("=>")[2])
            names = [each for each in words if each not in {"this", "props", "state", "dispatch", "void"}]
            yield _spoken(re.sub("^(handle|on|set)(?=[A-Z])|Click$", "", names[0])) if names else ""
        yield from (_spoken(tag.name),) if tag.name[:1].isupper() else self._prop(tag, "className")
        yield from (_spoken(source(each.child_by_field_name("name"))) for each in above(tag.node))

    def _options(self) -> list[str]:
        """All of them or none, since a call is held to this list."""
        found = []
        for each in self._tag.within():
            for turn in self._texts.turns(self._spot.at(each.node)) if _OPTION.search(each.name) else ():
                found.append(tidy(self._texts.shown(turn, each.children)[0]))
        has_others = any(
            each.type == "jsx_expression" and "<" not in source(each) and "(" in source(each)
            for each in self._tag.children
        )
        return (
            []
            if has_others or any(HOLE in each or not each for each in found)
            else list(dict.fromkeys(found))
        )

    def _prop(self, tag: Tag, *names: str) -> list[str]:
        values = (tag.props[name] for name in names if name in tag.props)
        return next(filter(None, (_known(self._texts.of(self._spot.at(each))) for each in values)), [])

    def _shown(self, tag: Tag) -> list[str]:
        return _known(self._texts.shown(self._spot, tag.children))


def _known(texts: list[str]) -> list[str]:
    """Without those that another only adds to, as `Save {busy && "(busy)"}` does."""
    found = list(dict.fromkeys(filter(None, map(tidy, texts))))
    return [
        each
        for each in found
        if not any(each != other and other in each.split(f" {HOLE}") for other in found)
    ]


def _expressions(child: Node) -> list[Node]:
    return [part for each in Tag(child).children for part in _expressions(each)] or [child]


def _key(tag: Tag, prop: str) -> str:
    return source(tag.props.get(prop)).strip("{}'\"")


def _spoken(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
