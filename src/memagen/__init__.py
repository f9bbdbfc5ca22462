"""Memagen: an agent runtime for your own machine and your own model."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memagen.agent.conversation import RunResult
    from memagen.api import Agent
    from memagen.catalog.function import tool
    from memagen.core.errors import MemagenError

__version__ = "0.1.0"
__all__ = ["Agent", "MemagenError", "RunResult", "tool"]

# Loaded on first use, so that `memagen.parsing` or `memagen --version` does not pay for the whole runtime.
_HOMES = {
    "Agent": "memagen.api",
    "MemagenError": "memagen.core.errors",
    "RunResult": "memagen.agent.conversation",
    "tool": "memagen.catalog.function",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'memagen' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
