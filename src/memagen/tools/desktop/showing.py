"""Writes nodes out for a model, in few tokens."""

import json
from collections.abc import Iterator, Sequence

from memagen.core.messages import JsonObject
from memagen.tools.desktop.finding import Match, Miss, everything
from memagen.tools.desktop.labels import plain
from memagen.tools.desktop.node import CONTROLS, FIELDS, MENUS, Node, Role, State, Window

MASK = "••••"
_LONGEST_LABEL = 300
_LONGEST_VALUE = 1000
_MOST_CANDIDATES = 30
_SHOWN: tuple[State, ...] = ("modal", "disabled", "checked", "selected", "expanded", "focused", "readonly")
_WORTH_A_LINE: frozenset[Role] = CONTROLS - MENUS | {"canvas", "progress"}


def quoted(text: str, longest: int = _LONGEST_LABEL) -> str:
    """On one line, so that a program's text cannot pass for another node."""
    return json.dumps(text[:longest], ensure_ascii=False) + "…" * (len(text) > longest)


def named(node: Node) -> str:
    return f"{node.role} {quoted(node.label)}" if node.label else node.role


def placed(match: Match) -> str:
    window = match.window
    where = f" in {quoted(window.title)}" if window.title and len(match.line) > 1 else ""
    return f"{named(match.node)}{where} ({window.app})"


def value_of(node: Node) -> str:
    return MASK if node.role == "password" and node.value else node.value


def line(node: Node) -> str:
    value = f" = {quoted(value_of(node), _LONGEST_VALUE)}" if node.value else ""
    states = ", ".join(each for each in _SHOWN if each in node.states)
    key = f" #{node.id.rpartition('/')[2]}" if node.id and node.role in CONTROLS else ""
    return f"{named(node)}{key}{value}" + f" [{states}]" * bool(states)


def outline(window: Window, roles: frozenset[Role], note: str = "") -> tuple[list[str], list[JsonObject]]:
    """The window's lines, and the same nodes as data."""
    visible = [each for each in everything(window) if "hidden" not in each.node.states]
    repeated = {plain(each.node.label) for each in visible if each.node.role in FIELDS} if not roles else ()
    lines, elements, shown = [f"{line(window.root)} ({window.app}){note}"], [], set()
    for match in visible:
        node = match.node
        if (roles and node.role not in roles) or not _says_something(node):
            continue
        if node.role == "label" and plain(node.label) in repeated:
            continue
        shown.add(node)
        lines.append(" " * sum(each in shown for each in match.line) + line(node))
        element = {"role": node.role, "label": node.label, "value": value_of(node), "id": node.id}
        elements.append(element | {"states": sorted(node.states), "window": window.title})
    return lines, elements


def _says_something(node: Node) -> bool:
    if node.role in {"cell", "listitem", "header", "tab"} and not node.label:
        return bool(node.value)
    return bool(node.label or node.value) or node.role in _WORTH_A_LINE


def completeness(gaps: Sequence[str]) -> str:
    return f"The tree is incomplete: {'; '.join(gaps)}." if gaps else "The tree is complete."


def explain(miss: Miss) -> str:
    return "\n".join([miss.problem, *_candidates(miss.candidates), completeness(miss.gaps)])


def _candidates(candidates: Sequence[Match]) -> Iterator[str]:
    if candidates:
        yield "Candidates:"
    for number, match in enumerate(candidates[:_MOST_CANDIDATES], 1):
        within = [each.label for each in match.line[1:-1] if each.label]
        under = f", under {quoted(' > '.join(within))}" if within else ""
        yield f"{number}. {placed(match)}{under}" + " [disabled]" * ("disabled" in match.node.states)
