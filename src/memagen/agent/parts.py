"""What the agent is built from."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from memagen.tools import Services

if TYPE_CHECKING:
    from memagen.catalog.dispatch import Dispatcher


class Parts(Services, Protocol):
    @property
    def dispatcher(self) -> Dispatcher: ...
