"""Gives each control the label that a person would read for it, where its program gave none."""

from collections.abc import Iterator

from memagen.tools.desktop.labels import plain
from memagen.tools.desktop.node import BUTTONS, CONTROLS, FIELDS, SWITCHES, Bounds, Node

_FARTHEST_ABOVE = 48
_OVERLAP = 4
_LONGEST_CAPTION = 60


def absorb(node: Node) -> None:
    """Folds into a control the parts that only repeat it, such as the label inside a button."""
    for child in node.children:
        absorb(child)
    node.label = node.label.strip()
    if node.role in BUTTONS - {"menu"}:
        node.label = node.label or next(_texts(node), "")
        _drop_echoes(node, node)
    elif node.role == "group" and node.label:
        node.children = [each for each in node.children if each.role != "label" or each.label != node.label]


def _texts(node: Node) -> Iterator[str]:
    for child in node.children:
        if child.role in {"label", "cell"} and child.label:
            yield child.label
        elif child.role == "group":
            yield from _texts(child)


def _drop_echoes(parent: Node, control: Node) -> None:
    kept = []
    for child in parent.children:
        echoes = not child.label or plain(child.label) == plain(control.label)
        if child.role == "group":
            _drop_echoes(child, control)
        if not (echoes and child.role in {"label", "image", "cell", "group"} and not child.children):
            kept.append(child)
    parent.children = kept


def to_measure(root: Node) -> list[Node]:
    """The nodes whose bounds `name_by_layout` has to have."""
    parts = [node for node, _ in _parts(root, ()) if node.role not in SWITCHES or not node.label]
    return parts if any(node.role in FIELDS or _wants_name(node) for node in parts) else []


def name_by_layout(root: Node) -> None:
    """A field takes the label on its left or above it. Of two, the one that is closer kin wins.

    A field that has a name keeps it, and answers to that label too.
    """
    parts = [(node, line, node.bounds) for node, line in _parts(root, ()) if node.bounds]
    taken = {plain(node.label) for node, _, _ in parts if node.role in FIELDS}
    captions = {plain(node.label) for node, _, _ in parts if node.role == "label"}
    labels = [each for each in parts if each[0].role == "label"]
    fields = [each for each in parts if each[0].role in FIELDS]
    for field, line, box in parts:
        if not (_wants_name(field) or (field.role in FIELDS and plain(field.label) not in captions)):
            continue
        others = [place for node, _, place in fields if node is not field]
        ranked = [
            (-len(set(line) & set(kin)), side, gap, node.label)
            for node, kin, place in labels
            if place.y < box.bottom and place.bottom >= box.y - _FARTHEST_ABOVE
            if _may_name(node, kin, field, line)
            for side, gap in _beside(place, box, others, field.role in SWITCHES)
            if plain(node.label) not in taken or (side == 0 and not field.label)
        ]
        if not field.label:
            hint = next((each for each in field.aliases if len(each) <= _LONGEST_CAPTION), "")
            field.label = min(ranked)[-1] if ranked else _sole_heading(field, line) or hint
        elif ranked:
            field.aliases = (*field.aliases, min(ranked)[-1])


def _may_name(label: Node, kin: tuple[Node, ...], field: Node, line: tuple[Node, ...]) -> bool:
    """Not a sign, nor the text of another row, nor a notice above an editor's page."""
    is_notice = len(label.label) > _LONGEST_CAPTION or label.label.endswith(".")
    in_another_row = any(each.role == "listitem" and each not in line for each in kin)
    return any(map(str.isalnum, label.label)) and not (
        in_another_row or (is_notice and "multiline" in field.states)
    )


def order_by_layout(node: Node) -> None:
    """GTK 3 lists a grid's children backwards."""
    for child in node.children:
        order_by_layout(child)
    rows = [each.bounds.y for each in node.children if each.bounds]
    if (
        rows
        and rows[0] - rows[-1] > _FARTHEST_ABOVE // 2
        and "label" in (each.role for each in node.children)
    ):
        node.children.reverse()


def _wants_name(node: Node) -> bool:
    return not node.label and node.role in FIELDS | SWITCHES


def _parts(node: Node, line: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """The fields and the labels that stand alone, each with its ancestors."""
    for child in node.children:
        if "hidden" in child.states:
            continue
        if child.role in FIELDS | SWITCHES or child.role == "label":
            yield child, (*line, node)
        elif child.role not in CONTROLS or child.role in {"tab", "listitem"}:
            yield from _parts(child, (*line, node))


def _sole_heading(field: Node, line: tuple[Node, ...]) -> str:
    group = next((each for each in reversed(line) if each.label and each.role in {"group", "listitem"}), None)
    return group.label if group and sum(each.role in FIELDS for each in group.walk()) == 1 else ""


def _beside(label: Bounds, box: Bounds, others: list[Bounds], switch: bool) -> Iterator[tuple[int, int]]:
    """The side (0 is the same row, 1 above) and the gap, unless another field stands between."""

    middle = label.centre[1]

    def in_row(place: Bounds) -> bool:
        _, top, _, height = place
        return top <= middle < top + height or 0 <= top + height // 2 - label.y < label.height

    def in_column(place: Bounds) -> bool:
        return label.x < place.right and place.x < label.right

    if in_row(box) and label.right <= box.x + _OVERLAP:
        if not any(label.x <= each.x < box.x and in_row(each) for each in others):
            yield 0, box.x - label.right
    elif in_row(box) and switch:
        yield 0, abs(label.x - box.right)
    elif in_column(box) and -_OVERLAP <= (gap := box.y - label.bottom) <= _FARTHEST_ABOVE:
        claimed = any(in_row(each) and each.x >= label.x for each in others)
        if not (claimed or any(in_column(each) and label.y <= each.y < box.y for each in others)):
            yield 1, gap + abs(label.x - box.x)
