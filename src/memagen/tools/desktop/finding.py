"""Finds the one node that a label means, or says why there is no such one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from memagen.tools.desktop.labels import is_near, plain
from memagen.tools.desktop.node import CONTROLS, FIELDS, MENUS, TEXTS, Node, Role, Tree, Window

_MOST_CANDIDATES = 12
_AGREEING = {"yes", "yes to all", "ok", "okay", "continue", "proceed", "accept", "apply"}
_ANY_FIELD = {
    *("", "text", "textbox", "text box", "text area", "textarea", "text field", "text view", "field"),
    *("entry", "editor", "document", "input"),
}


@dataclass(frozen=True)
class Query:
    label: str
    roles: frozenset[Role] = frozenset()
    window: str = ""
    nth: int = 0
    """Which of several equal matches, from 1."""


@dataclass(frozen=True)
class Match:
    window: Window
    line: tuple[Node, ...]
    """From the window's root down to the node."""
    exact: bool = True

    @property
    def node(self) -> Node:
        return self.line[-1]


@dataclass(frozen=True)
class Miss:
    problem: str
    candidates: Sequence[Match]
    gaps: Sequence[str]
    absent: bool = False


def windows_called(name: str, windows: Sequence[Window]) -> list[Window]:
    """By title or application, whole or else in part. A window's modal dialogs go with it."""
    word = plain(name)
    tests: tuple[Callable[[str], bool], ...] = (
        lambda text: plain(text) == word,
        lambda text: word in plain(text),
        lambda text: is_near(name, text),
    )
    for test in tests if word else ():
        if named := [each for each in windows if test(each.title) or test(each.app)]:
            wanted = [*named, *(blocker(each, windows) for each in named)]
            return [each for each in windows if each in wanted]
    return [] if word else list(windows)


def blocker(window: Window, windows: Sequence[Window]) -> Window | None:
    """The modal dialog that takes this window's input. Of several, that is the newest."""
    family = [each for each in windows if (each.app, each.pid) == (window.app, window.pid)]
    modal = [each for each in family if "modal" in each.root.states]
    if not modal or window is modal[-1]:
        return None
    opened_later = family.index(window) > family.index(modal[-1])
    return None if opened_later and (not window.title or "active" in window.root.states) else modal[-1]


def everything(window: Window) -> Iterator[Match]:
    return (Match(window, line) for line in window.lines)


def meaning(window: Window, node: Node) -> str:
    """What the gate judges. A button that only agrees means whatever its dialog asks."""
    if node.role != "button" or plain(node.label) not in _AGREEING:
        return node.label
    nodes = [each for each in window.root.walk() if "hidden" not in each.states]
    is_dialog = window.root.role == "dialog" or not any(each.role in FIELDS | MENUS for each in nodes)
    asked = [each.label for each in nodes if each.role not in CONTROLS and "?" in each.label and is_dialog]
    return ", ".join([node.label, *asked])


def names(node: Node) -> Iterator[str]:
    return filter(None, (node.label, *node.aliases, node.id, node.id.rpartition("/")[2]))


def find(query: Query, tree: Tree) -> Match | Miss:
    windows = windows_called(query.window, tree.windows)
    if not windows:
        return no_window(query.window, tree)
    if only := _only_one(query, windows, tree):
        return only
    pool = [match for window in windows for match in everything(window)]
    blocked = {window for window in windows if blocker(window, tree.windows)}
    fitting = [each for each in pool if not query.roles or each.node.role in query.roles]
    usable = [each for each in fitting if each.window not in blocked]
    if same := _same(query, usable):
        return _one(query, same, tree)
    if behind := _same(query, fitting):
        dialog = blocker(behind[0].window, tree.windows)
        assert dialog, "only a blocked window is not usable"
        buttons = [each for each in everything(dialog) if each.node.role == "button" and each.node.label]
        problem = f'"{query.label}" is behind the dialog "{dialog.title}". Answer that first.'
        return Miss(problem, buttons[:_MOST_CANDIDATES], tree.gaps)
    near = [each for each in usable if any(is_near(query.label, name) for name in names(each.node))]
    # The very label may be in the part that was not read, or belong to another role.
    if near and not tree.gaps and not _same(query, [each for each in pool if each.node.role in CONTROLS]):
        return _one(query, [replace(each, exact=False) for each in near], tree)
    others = [each for each in pool if each.window not in blocked]
    problem = f'Nothing matches "{query.label}".{tree.advice}'
    return Miss(problem, nearest(query, others), tree.gaps, absent=True)


def no_window(name: str, tree: Tree) -> Miss:
    problem = (f'No window is called "{name}".' if name else "No window could be read.") + tree.advice
    return Miss(problem, [Match(each, (each.root,)) for each in tree.windows], tree.gaps, absent=not name)


def nearest(query: Query, pool: Sequence[Match]) -> list[Match]:
    """The likeliest controls of one application, so that a miss needs leave to see only that one."""

    def likeness(match: Match) -> tuple[float, ...]:
        node = match.node
        score = fuzz.WRatio(plain(query.label), plain(node.label)) if len(node.label) > 2 else 0
        return score * (score >= 70), node.role in query.roles, "hidden" not in node.states, score

    controls = [
        each for each in pool if each.node.role in CONTROLS and (each.node.label or each.node.role in FIELDS)
    ]
    ranked = sorted(controls, key=likeness, reverse=True)
    return [each for each in ranked if each.window.app == ranked[0].window.app][:_MOST_CANDIDATES]


def _only_one(query: Query, windows: Sequence[Window], tree: Tree) -> Match | None:
    """The usual case, which needs no ranking: one node has the label, and it can take the input."""
    word = plain(query.label)
    found = [
        Match(each, line) for each in windows for line in each.lines if word in map(plain, names(line[-1]))
    ]
    if len(found) != 1 or query.nth > 1 or blocker(found[0].window, tree.windows):
        return None
    return found[0] if not query.roles or found[0].node.role in query.roles else None


def _same(query: Query, pool: Sequence[Match]) -> list[Match]:
    word = plain(query.label)
    found = [each for each in pool if word in map(plain, names(each.node))]
    if not found and word in _ANY_FIELD and (query.roles or not word):
        # An editor's page has no label.
        fits = [each for each in pool if "hidden" not in each.node.states and each.node.role in query.roles]
        fits = [each for each in fits if each.node.role in TEXTS] or ([] if word else fits)
        fits = [each for each in fits if not each.node.label] or fits
        return [each for each in fits if "multiline" in each.node.states] or fits
    return found


def _one(query: Query, found: Sequence[Match], tree: Tree) -> Match | Miss:
    preferences: tuple[Callable[[Match], bool], ...] = (
        lambda each: each.node.role in CONTROLS,
        lambda each: "hidden" not in each.node.states,
        lambda each: plain(each.node.label) == plain(query.label),
        # An open menu takes all input, and a control may be wrapped in another of its name.
        lambda each: any(node.role in MENUS for node in each.line[:-1]) and len(_apps(found)) == 1,
        lambda each: not any(other is not each and each.node in other.line for other in found),
    )
    for prefers in preferences:
        found = list(filter(prefers, found)) or found
    if query.nth > len(found):
        return Miss(f'"{query.label}" has only {len(found)} matches.', found, tree.gaps)
    if len(found) > 1 and not query.nth:
        # Only spelling tells "Save" from "Save…", and then only within one window.
        spelled = [each for each in found if each.node.label == query.label]
        if len(spelled) == 1 and len({each.window for each in found}) == 1:
            return spelled[0]
        problem = f'"{query.label}" is ambiguous: {len(found)} match. Add "window", "role" or "nth".'
        return Miss(problem, found, tree.gaps)
    return found[max(query.nth, 1) - 1]


def _apps(found: Sequence[Match]) -> set[tuple[str, int]]:
    return {(each.window.app, each.window.pid) for each in found}
