"""Services that a lower room needs from a higher one. `runtime.py` wires them."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

Clock: TypeAlias = Callable[[], float]
"""Seconds since the epoch."""

Warn: TypeAlias = Callable[[str], None]
"""Tells the person that a convenience failed. The same text is shown only once."""


class MaskedStream(Protocol):
    """Masks text that arrives in chunks, holding back only what may begin a secret."""

    def feed(self, chunk: str) -> str: ...

    def close(self) -> str: ...


class Masker(Protocol):
    def mask(self, text: str) -> str:
        """The text with each vault value replaced. It is the same object when there is none."""
        ...

    def stream(self) -> MaskedStream: ...


class Secrets(Protocol):
    """The vault, for named system callers such as `provider:openai`. Each read is audited."""

    def lookup(self, name: str, *, reader: str) -> str | None:
        """An entry's value, or None when there is no such entry."""
        ...

    def fill(self, text: str, *, reader: str) -> str:
        """The text with each `{{secret:NAME}}` filled in. A missing entry is an error."""
        ...
