"""Finds the words by which a page names its controls and forms."""

from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from memagen.tools.web.blueprint import brief

_LABEL_CHARS = 160
_LABELABLE = "input:not([type=hidden i]), select, textarea, button"
_WORDLESS = {"select", "textarea", "script", "style", "datalist", "noscript", "-comment"}


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def words(node: LexborNode | None) -> str:
    """Its text, without that of the controls in it."""
    pieces: list[str] = []
    waiting = [node] if node else []
    while waiting and len(pieces) < 60:
        each = waiting.pop()
        if each.is_text_node:
            pieces.append(each.text_content or "")
        elif each.tag == "img":
            pieces.append(f" {each.attributes.get('alt') or ''} ")
        elif each.tag not in _WORDLESS:
            waiting += reversed(list(each.iter(include_text=True)))
    return brief("".join(pieces), _LABEL_CHARS).strip(" :*")


class Labels:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._groups: dict[int, str] = {}

    @cached_property
    def by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._tree.css("[id]")) if node.id}

    def of_control(self, node: LexborNode, *, follows: bool) -> str:
        """`follows` says that loose text after the control is its label, as for a checkbox."""
        given = node.attributes
        return (
            self._aria(node)
            or words(self._labels.get(node.mem_id))
            or brief(given.get("placeholder") or given.get("title") or "", _LABEL_CHARS)
            or _beside(node, follows)
        )

    def of_button(self, node: LexborNode) -> str:
        given = node.attributes
        shown = words(node) if node.tag == "button" else given.get("alt") or given.get("value")
        return brief(shown or self._aria(node) or given.get("title") or "Submit", _LABEL_CHARS)

    def of_group(self, fieldset: LexborNode) -> str:
        if fieldset.mem_id not in self._groups:
            self._groups[fieldset.mem_id] = self._aria(fieldset) or words(first_legend(fieldset))
        return self._groups[fieldset.mem_id]

    def of_form(self, node: LexborNode) -> str:
        inner = node.css_first("h1, h2, h3, h4")
        return self._aria(node) or words(inner or self._headings.get(node.mem_id))

    def _aria(self, node: LexborNode) -> str:
        given = node.attributes
        named = (words(self.by_id.get(each)) for each in (given.get("aria-labelledby") or "").split())
        return brief(" ".join(named) or given.get("aria-label") or "", _LABEL_CHARS)

    @cached_property
    def _labels(self) -> dict[int, LexborNode]:
        labels: dict[int, LexborNode] = {}
        for label in self._tree.css("label"):
            given = label.attributes
            if control := self.by_id.get(given["for"]) if "for" in given else label.css_first(_LABELABLE):
                labels.setdefault(control.mem_id, label)
        return labels

    @cached_property
    def _headings(self) -> dict[int, LexborNode | None]:
        """The heading before each form, unless an earlier form has it."""
        headings: dict[int, LexborNode | None] = {}
        last = None
        for node in self._tree.css("h1, h2, h3, h4, form"):
            if node.tag == "form":
                headings[node.mem_id] = last
            last = None if node.tag == "form" else node
        return headings


def first_legend(fieldset: LexborNode) -> LexborNode | None:
    return next((child for child in fieldset.iter() if child.tag == "legend"), None)


def _beside(node: LexborNode, follows: bool) -> str:
    """Old pages put a label in loose text, or in the table cell before."""
    cell = node.parent
    for start in (node, cell) if cell and cell.tag in ("td", "dd") and not follows else (node,):
        other = start.next if follows else start.prev
        while other and other.tag not in ("input", "select", "textarea", "button"):
            if text := words(other):
                return text
            other = other.next if follows else other.prev
    return ""
