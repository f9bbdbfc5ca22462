"""Tool search: the ranking behind `tools_find`, and the tools that are offered without it."""

import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from memagen.core.errors import UsageError
from memagen.core.home import open_home
from memagen.search.clear import ClearMatcher
from memagen.search.document import Document
from memagen.search.embedding import Embedder, EmbeddingError
from memagen.search.vectors import VectorCache

if TYPE_CHECKING:
    from memagen.search.ranking import Ranking


class ToolIndex:
    """Ranks tools, each a mapping with `name`, `description`, `inputSchema` and optionally `server`.

    By default it uses the local embedder when that is installed, keeps vectors in Memagen's home, and
    answers only when all of them are made. With `wait=False`, keywords answer until then.
    Each part is built when it is first used, and any thread may use it.
    """

    def __init__(
        self,
        tools: Iterable[Mapping[str, Any]],
        *,
        embedder: Embedder | Literal["default"] | None = "default",
        cache: VectorCache | None = None,
        wait: bool = True,
    ) -> None:
        documents: dict[str, Document] = {}
        for number, tool in enumerate(tools, 1):
            if not isinstance(tool, Mapping) or not isinstance(tool.get("name"), str):
                raise UsageError(f'Tool {number} has no name. Give each tool as a mapping with a "name".')
            documents.setdefault(tool["name"], Document.of(tool))
        self._documents = list(documents.values())
        self._places = {name: place for place, name in enumerate(documents)}
        if isinstance(embedder, str):
            from memagen.search.embedders import default_embedder

            embedder = default_embedder()
            if embedder and cache is None:
                with suppress(UsageError):  # Without a home, vectors last as long as the index.
                    cache = VectorCache(open_home(os.environ))
        self._embedder = embedder
        self._cache = cache
        self._wait = wait
        self._building = threading.Lock()
        self._built: Ranking | None = None
        self._started = threading.Lock()
        self._settled = threading.Event()

    def search(self, query: str, limit: int = 5, boosts: Mapping[str, float] | None = None) -> list[str]:
        """Names, best first. A boost, from 0 to 1, only breaks a near tie."""
        if limit < 1 or not query.strip() or not self._documents:
            return []
        self.prepare(None if self._wait else 0)
        known = {self._places[name]: boost for name, boost in (boosts or {}).items() if name in self._places}
        places = [*self._named(query), *self._ranking().best(query, limit, known)]
        return [self._documents[place].name for place in dict.fromkeys(places)][:limit]

    def clear_matches(self, text: str, limit: int = 3) -> list[str]:
        """The tools that a person's message clearly asks for, which mostly are none. It loads nothing."""
        return [self._documents[place].name for place in self._matcher.best(text, max(limit, 0))]

    def prepare(self, timeout: float | None = 0) -> bool:
        """Starts making the vectors, and waits up to `timeout` seconds. True when there is no more to do."""
        if self._embedder is None or not self._documents:
            return True
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._learn, args=[self._embedder], name="vectors", daemon=True).start()
        return self._settled.wait(timeout)

    def _learn(self, embedder: Embedder) -> None:
        try:
            with suppress(EmbeddingError):
                if embedder.ready(wait=True):
                    embed = partial(self._cache.embed, embedder) if self._cache else embedder.embed
                    self._ranking().learn(embedder, embed)
        finally:
            self._settled.set()

    def _ranking(self) -> "Ranking":
        with self._building:
            if self._built is None:
                from memagen.search.ranking import Ranking

                self._built = Ranking(self._documents)
            return self._built

    def _named(self, query: str) -> list[int]:
        name = query.strip(" \t\r\n`'\"()")
        place = self._places.get(name, self._spellings.get(_spelling(name)))
        return [] if place is None else [place]

    @cached_property
    def _spellings(self) -> dict[str, int]:
        return {_spelling(name): place for name, place in reversed(self._places.items())}

    @cached_property
    def _matcher(self) -> ClearMatcher:
        return ClearMatcher(self._documents)


def _spelling(name: str) -> str:
    return name.casefold().replace(":", "__").replace(".", "_").replace("-", "_")
