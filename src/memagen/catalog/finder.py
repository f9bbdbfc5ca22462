"""Searches the catalog as it is now, and describes what it finds in few tokens."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from memagen.catalog.distil import summary
from memagen.catalog.index import ToolIndex
from memagen.catalog.namespace import Catalog, Entry
from memagen.parsing.signature import signature
from memagen.search.embedding import Embedder
from memagen.search.vectors import VectorCache
from memagen.store.sessions import EventLog

_PATIENCE_SECONDS = 5.0
"""How long a search waits for vectors before it goes by keywords alone."""
_SUMMARY_CHARS = 130
_CLEAR_MATCHES = 3


class Finder:
    def __init__(
        self, catalog: Catalog, embedder: Embedder | None, cache: VectorCache, log: EventLog
    ) -> None:
        self._catalog = catalog
        self._embedder = embedder
        self._cache = cache
        self._log = log
        self._indexed: tuple[Sequence[Entry], ToolIndex] | None = None
        self._waited: ToolIndex | None = None

    def find(
        self,
        query: str,
        recency: Mapping[str, float],
        limit: int = 5,
        patience: float | None = _PATIENCE_SECONDS,
    ) -> list[Entry]:
        """It blocks, so call it in a thread. Recency, then use in earlier sessions, breaks ties."""
        index = self._index()
        if self._waited is not index:
            self._waited = index
            index.prepare(patience)
        boosts = {name: max(habit, recency.get(name, 0)) for name, habit in self._habits.items()}
        return self._entries(index.search(query, limit, {**recency, **boosts}))

    def prepare(self) -> None:
        """Starts on the vectors in the background, for a door that will stay open."""
        self._index().prepare()

    def clear_matches(self, messages: Sequence[str]) -> list[Entry]:
        names = (name for text in messages for name in self._index().clear_matches(text, _CLEAR_MATCHES))
        return self._entries(list(dict.fromkeys(names))[:_CLEAR_MATCHES])

    @cached_property
    def _habits(self) -> dict[str, float]:
        return {name: uses / (uses + 3) / 2 for name, uses in self._log.tool_use(latest=5_000).items()}

    def _index(self) -> ToolIndex:
        entries = self._catalog.entries
        if self._indexed is None or self._indexed[0] is not entries:
            tools = (
                {
                    "name": entry.name,
                    "description": entry.tool.description,
                    "inputSchema": entry.tool.parameters,
                    "server": entry.source.label or entry.source.origin,
                }
                for entry in entries
            )
            self._indexed = entries, ToolIndex(tools, embedder=self._embedder, cache=self._cache, wait=False)
        return self._indexed[1]

    def _entries(self, names: Sequence[str]) -> list[Entry]:
        return [entry for entry in map(self._catalog.get, names) if entry]


def describe(entry: Entry) -> str:
    return f"{signature(entry.spec)}  # {summary(entry.tool.description, _SUMMARY_CHARS)}"
