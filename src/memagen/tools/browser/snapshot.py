"""Writes a page's accessibility tree in few tokens, and says what each reference in it stands for."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias
from urllib.parse import urljoin

from memagen.core.messages import JsonObject

Node: TypeAlias = JsonObject | str

_FIELDS = {"textbox", "searchbox", "spinbutton", "slider", "combobox", "listbox"}
_PRESSED = {"button", "link", "checkbox", "radio", "switch", "tab", "option", "menuitem", "treeitem"}
_STATES = ("checked", "selected", "disabled", "expanded", "pressed", "invalid")


@dataclass(frozen=True)
class Element:
    role: str
    label: str
    """All that a click on it may mean: its name, the text in it, and the control that it is part of."""
    url: str
    """That of its own frame."""


@dataclass
class Snapshot:
    hidden: Collection[str] = ()
    """Values that no field may show."""
    elements: dict[str, Element] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def add(
        self, nodes: Sequence[Node], url: str, frames: dict[str, str], depth: int = 0, within: str = ""
    ) -> None:
        """`frames` has the URL in each iframe, by the iframe's reference."""
        for node in nodes:
            if isinstance(node, str):
                self.lines.append(f"{' ' * depth}{node}")
                continue
            role, ref = node["role"], node.get("ref", "")
            acts = _takes_input(node)
            label = " ".join(dict.fromkeys(filter(None, [within, *_words(node)]))) if acts else within
            if acts and ref:
                self.elements[ref] = Element(role, label, url)
            line = self._line(node, url) + (f" [{ref}]" if acts and ref else "")
            if line:
                self.lines.append(f"{' ' * depth}{line.strip()}")
            self.add(node.get("children", ()), frames.get(ref, url), frames, depth + bool(line), label)

    def _line(self, node: JsonObject, url: str) -> str:
        role, text = node["role"], node.get("text", "")
        if role in _FIELDS and any(" ".join(value.split()) in text for value in self.hidden):
            text = "(hidden)"
        parts = [
            "" if role in {"generic", "paragraph", "rowgroup", "text"} else role,
            json.dumps(node["name"], ensure_ascii=False) if node.get("name") else "",
            *(f"({state})" for state in _STATES if node.get(state)),
            f"= {text}" if text and role in _FIELDS else text,
            _link(url, node["url"]) if "url" in node else "",
        ]
        return " ".join(filter(None, parts))


def walk(nodes: Sequence[Node]) -> Iterator[JsonObject]:
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from walk(node.get("children", ()))


def _takes_input(node: JsonObject) -> bool:
    """Scripts make buttons and editors of plain elements, so those with text of their own count too."""
    role = node["role"]
    plain = role == "generic" and ("text" in node or "name" in node)
    return plain or role in _FIELDS | _PRESSED or role.startswith("menuitem") or "cursor" in node


def _words(node: Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
        return
    yield node.get("name") or node.get("placeholder", "")
    if node["role"] not in _FIELDS:
        yield node.get("text", "")
        for child in node.get("children", ()):
            yield from _words(child)


def _link(base: str, written: str) -> str:
    try:
        return "" if written.startswith(("#", "javascript:", "data:")) else urljoin(base, written)
    except ValueError:
        return ""
