"""Routes: React Router's tags and objects, TanStack's calls, and the files of Next.js."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from memagen.tools.apps.elements import HOLE
from memagen.tools.apps.scanning.react.syntax import TAGS, Tag, above, inner, pairs, source
from memagen.tools.apps.scanning.react.texts import Spot, Texts

_OF_A_ROUTE = {"element", "component", "Component", "lazy", "loader", "getParentRoute", "exact", "redirect"}
_NESTING = {"children", "routes"}


def declared(spot: Spot, texts: Texts) -> Iterator[str]:
    """The whole paths that this tag, object or call declares."""
    node = spot.node
    if node.type == "call_expression":
        if re.fullmatch("create(Lazy)?FileRoute", source(inner(node)[0])):
            yield from (texts.of(spot.at(each))[0] for each in inner(inner(node)[-1])[:1])
    elif _props(node, spot) is not None:
        for turn in texts.turns(spot):
            outer = [each for each in above(node) if _props(each, spot) is not None and _nests(each, node)]
            paths = [""]
            for each in (*reversed(outer), node):
                paths = [_joined(old, new) for old in paths for new in _own(each, turn, texts)]
            if {"path", "index"} & (_props(node, spot) or {}).keys():
                yield from (each or "/" for each in paths if each.strip(f"/{HOLE}") or HOLE not in each)


def of_file(file: Path, top: Path) -> str:
    """The route of a Next.js page, or nothing."""
    parts = file.relative_to(top).with_suffix("").parts
    match parts[1:] if parts[0] == "src" else parts:
        case ["app", *folders, "page"]:
            steps = [each for each in folders if not each.startswith(("(", "@"))]
        case ["pages", *steps] if steps and steps[0] != "api" and not steps[-1].startswith("_"):
            steps = steps[:-1] if steps[-1] == "index" else steps
        case _:
            return ""
    return "/" + "/".join(re.sub(r"^\[+(?:\.\.\.)?(.*?)\]+$", r":\1", each) for each in steps)


def _props(node: Node, spot: Spot) -> dict[str, Node] | None:
    if node.type in TAGS:
        tag = Tag(node)
        name = spot.script.imports.get(tag.name, ("", ""))[1] + " " + tag.name
        return tag.props if re.search(r"Route(?![a-z])", name) else None
    if node.type != "object":
        return None
    found = pairs(node)
    is_route = found.keys() & _OF_A_ROUTE or (found.keys() & _NESTING and "path" in found)
    return found if is_route and found.keys() & {"path", "index", *_NESTING} else None


def _nests(outer: Node, node: Node) -> bool:
    """A route in another's `element` is not below it."""
    holders = (
        Tag(outer).children if outer.type in TAGS else [v for k, v in pairs(outer).items() if k in _NESTING]
    )
    return any(each.start_byte <= node.start_byte < each.end_byte for each in holders)


def _own(node: Node, spot: Spot, texts: Texts) -> list[str]:
    written = (_props(node, spot) or {}).get("path")
    if written is None:
        return [""]
    found = texts.resolve(spot.at(written))
    if found and found.node.type == "array":
        return [texts.of(found.at(each))[0] for each in inner(found.node)]
    return texts.of(spot.at(written))


def _joined(outer: str, own: str) -> str:
    if own.startswith(("/", HOLE)) or not own:
        return own or outer
    return own if own == "*" and not outer else f"{outer.removesuffix('*').rstrip('/')}/{own}"
