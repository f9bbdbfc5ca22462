"""Self-modification: patches to Memagen's own source, judged, tried, staged, applied and rolled back.

A rollback imports this package while the rest of Memagen may be broken, so nothing is imported up here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memagen.agent.parts import Parts
    from memagen.catalog.tool import Supplier


def supplier(parts: Parts) -> Supplier:
    if not parts.config.selfmod.checkout:
        return lambda: ()
    from memagen.automation.selfmod.tools import tools
    from memagen.catalog.tool import built_in

    return built_in("selfmod", *tools(parts))
