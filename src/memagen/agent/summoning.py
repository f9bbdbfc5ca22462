"""Chooses the tools that a turn is offered without a search, since small models seldom search."""

import json
from collections.abc import Sequence

from memagen.catalog.finder import Finder
from memagen.catalog.namespace import Catalog, Entry
from memagen.catalog.offer import Offer, cost
from memagen.catalog.tool import Precedence
from memagen.core.messages import ToolSpec

_FIRST = ("fs_read", "fs_write", "fs_edit", "shell_execute", "tools_find")
_FEW_TOOLS = 16
_FEW_TOKENS = 2_500
_FEW_PYTHON_TOOLS = 40
_MATCH_TOKENS = 300


def summon(offer: Offer, catalog: Catalog, finder: Finder, said: Sequence[str]) -> None:
    """`said` holds the person's last few messages, the latest first."""
    offer.next_turn()
    offer.add([*_FIRST, *(entry.name for entry in catalog.entries if entry.tier == "always")], keep=True)
    offer.add((entry.name for entry in _few(catalog.entries)), keep=True)
    room = _MATCH_TOKENS
    for entry in finder.clear_matches(said):
        if entry.name not in offer and cost(entry.offered) <= room:
            room -= cost(entry.offered)
            offer.add([entry.name])


def offer_cost(catalog: Catalog, finder: Finder) -> dict[str, int]:
    """What the tools cost in a first request: all of them whole, and those that are offered."""

    def tokens(specs: Sequence[ToolSpec]) -> int:
        functions = [
            {key: getattr(spec, key) for key in ("name", "description", "parameters")} for spec in specs
        ]
        return len(json.dumps([{"type": "function", "function": each} for each in functions])) // 4

    offer = Offer(catalog)
    summon(offer, catalog, finder, [])
    counts = {"tools": len(catalog.entries), "offered": len(offer.specs)}
    return counts | {"full_tokens": tokens(catalog.specs), "offered_tokens": tokens(offer.specs)}


def _few(entries: Sequence[Entry]) -> list[Entry]:
    """The tools that the person added, when there are so few that a search would cost more than it saves."""
    python = [entry for entry in entries if entry.source.precedence is Precedence.PYTHON]
    not_others = (Precedence.BUILT_IN, Precedence.PYTHON, Precedence.DESKTOP)  # Nobody added the desktop.
    others = [entry for entry in entries if entry.source.precedence not in not_others]
    few = len(others) <= _FEW_TOOLS and sum(cost(entry.offered) for entry in others) <= _FEW_TOKENS
    # Descriptions from a web site are outside content, which a session takes in only when it needs them.
    others = [entry for entry in others if few and not entry.source.outside]
    return (python if len(python) <= _FEW_PYTHON_TOOLS else []) + others
