"""The tools that the model is shown in one session. The list only grows at its end, so caches hit."""

import math
from collections.abc import Iterable, Mapping, Sequence

from memagen.catalog.namespace import Catalog, Entry
from memagen.core.messages import ToolSpec
from memagen.core.tokens import estimate

_RECENCY_TURNS = 8


def cost(spec: ToolSpec) -> int:
    """Tokens, with the envelope that a provider puts around a tool."""
    return estimate([spec.name, spec.description, spec.parameters]) + 24


class Offer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._entries: dict[str, Entry] = {}
        self._kept: set[str] = set()
        self._last_used: dict[str, int] = {}
        self._unused: set[str] = set()
        self._turn = 0
        self.specs: Sequence[ToolSpec] = ()
        self.tokens = 0
        self.sent: tuple[str, ...] = ()
        """The names in the latest request."""

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._entries)

    def add(self, names: Iterable[str], *, keep: bool = False) -> None:
        """With `keep`, the tools stay through a compaction although they went unused."""
        entries = dict(self._entries)
        for name in names:
            entry = self._catalog.get(name)
            if entry and entry.tier != "archived":
                if entry.name not in entries:
                    self._unused.add(entry.name)
                entries[entry.name] = entry
                if keep:
                    self._kept.add(entry.name)
        self._show(entries)

    def next_turn(self) -> None:
        """Follows the catalog: a changed tool keeps its place, and one that is gone leaves."""
        self._turn += 1
        current = ((name, self._catalog.get(name)) for name in self._entries)
        self._show({name: entry for name, entry in current if entry and entry.tier != "archived"})

    def used(self, name: str) -> None:
        self._last_used[name] = self._turn
        self._unused.discard(name)

    def recency(self) -> Mapping[str, float]:
        return {
            name: math.exp((turn - self._turn) / _RECENCY_TURNS) for name, turn in self._last_used.items()
        }

    def drop_unused(self) -> None:
        """Drops what was not called since the compaction before this one."""
        dropped = self._unused - self._kept
        self._show({name: entry for name, entry in self._entries.items() if name not in dropped})
        self._unused = set(self._entries)

    def fit(self, tokens: int) -> None:
        """Drops the tools that matter least until the rest cost no more than this."""
        while self.tokens > tokens and (spare := [e for e in self._entries.values() if not e.tool.always]):
            least = min(spare, key=lambda e: (self._last_used.get(e.name, -1), -cost(e.offered)))
            self._show({name: entry for name, entry in self._entries.items() if entry is not least})

    def _show(self, entries: dict[str, Entry]) -> None:
        if entries != self._entries:
            self._entries = entries
            self.specs = [entry.offered for entry in entries.values()]
            self.tokens = sum(map(cost, self.specs))
