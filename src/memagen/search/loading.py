"""An embedder that gets ready in a background thread, and fails soft with one warning."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from memagen.core.errors import MemagenError
from memagen.core.seams import Warn
from memagen.search.embedding import EmbeddingError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Model: TypeAlias = Callable[[Sequence[str]], Sequence[Any]]
"""Gives a vector, of any length, for each text."""


class LazyEmbedder:
    def __init__(self, name: str, load: Callable[[], Model], warn: Warn) -> None:
        self.name = name
        self._load = load
        self._warn = warn
        self._warned = False
        self._model: Model | None = None
        self._started = threading.Lock()
        self._settled = threading.Event()

    def ready(self, *, wait: bool) -> bool:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._settle, name="embedder", daemon=True).start()
        if wait:
            self._settled.wait()
        return self._model is not None

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        import numpy as np

        self.ready(wait=True)
        if self._model is None:
            raise EmbeddingError(f"The embedding model {self.name} is not available.")
        if not texts:
            return np.empty((0, 0), np.float32)
        try:
            # Half of a surrogate pair, which JSON can carry, is no UTF-8.
            rows = np.array(self._model([text.encode(errors="replace").decode() for text in texts]), "f4")
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        except Exception as error:
            raise EmbeddingError(self._report(error)) from error
        return np.asarray(rows / np.maximum(lengths, 1e-12), np.float32)

    def _settle(self) -> None:
        try:
            self._model = self._load()
        except Exception as error:  # Native libraries raise types of their own.
            self._report(error)
        finally:
            self._settled.set()

    def _report(self, error: Exception) -> str:
        cause = str(error).strip().partition("\n")[0]
        if not isinstance(error, MemagenError):
            cause = f"The embedding model {self.name} failed: {cause}"
        if not self._warned:
            self._warned = True
            self._warn(f"Searching by keywords only. {cause}")
        return cause
