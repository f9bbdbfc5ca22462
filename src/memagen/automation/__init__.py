"""Work made of other tool calls. A package here that has `supplier(parts)` is a source of tools.

Every one is imported at each start, so it imports anything heavy where that is used.
"""

from __future__ import annotations

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `selfmod rollback` passes through here while these may be broken.
    from memagen.agent.parts import Parts
    from memagen.catalog.tool import Supplier


def suppliers(parts: Parts) -> list[Supplier]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [module.supplier(parts) for module in modules if hasattr(module, "supplier")]
