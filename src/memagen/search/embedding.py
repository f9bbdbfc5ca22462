"""What ranking asks of an embedding model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from memagen.core.errors import MemagenError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class EmbeddingError(MemagenError):
    """No vectors could be made. The person has been warned, so the caller goes on with keywords."""


class Embedder(Protocol):
    """Safe to use from several threads. Making one loads nothing."""

    @property
    def name(self) -> str:
        """Vectors are comparable only among embedders of one name."""
        ...

    def ready(self, *, wait: bool) -> bool:
        """Whether `embed` can be called. Without `wait`, it only starts loading in the background.

        A model that cannot be had gives False, and one warning.
        """
        ...

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row of unit length for each text. Raises `EmbeddingError` when an endpoint goes away."""
        ...
