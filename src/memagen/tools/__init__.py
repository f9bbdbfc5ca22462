"""What can be done. Each module or folder here has `supplier(services)`, and is found by that alone.

Every one is imported at each start, so it imports anything heavy where that is used.
"""

from __future__ import annotations

import importlib
import pkgutil
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Mapping
    from contextlib import AsyncExitStack
    from pathlib import Path

    from memagen.catalog.finder import Finder
    from memagen.catalog.namespace import Catalog
    from memagen.catalog.tool import Supplier
    from memagen.core.config import Config
    from memagen.core.seams import Clock, Warn
    from memagen.memory.agent import AgentMemory
    from memagen.models.router import Router
    from memagen.safety.audit import Audit
    from memagen.safety.grants import Grants
    from memagen.safety.http import GuardedHttp
    from memagen.safety.sandbox import Sandbox
    from memagen.safety.scrubber import Scrubber
    from memagen.safety.toggles import Toggles
    from memagen.safety.vault import Vault
    from memagen.search.embedding import Embedder
    from memagen.store.database import Store
    from memagen.store.sessions import EventLog


class Services(Protocol):
    """The parts of the runtime that a source may use. Each is built when it is first touched."""

    home: Path
    workspace: Path
    environ: Mapping[str, str]
    config: Config
    clock: Clock
    warn: Warn
    lite: bool
    closing: AsyncExitStack
    """Closed with the runtime."""

    @property
    def store(self) -> Store: ...
    @property
    def log(self) -> EventLog: ...
    @property
    def audit(self) -> Audit: ...
    @property
    def vault(self) -> Vault: ...
    @property
    def scrubber(self) -> Scrubber: ...
    @property
    def toggles(self) -> Toggles: ...
    @property
    def grants(self) -> Grants: ...
    @property
    def sandbox(self) -> Sandbox: ...
    @property
    def http(self) -> GuardedHttp: ...
    @property
    def embedder(self) -> Embedder | None: ...
    @property
    def memory(self) -> AgentMemory | None: ...
    @property
    def router(self) -> Router: ...
    @property
    def catalog(self) -> Catalog: ...
    @property
    def finder(self) -> Finder: ...


def suppliers(services: Services) -> list[Supplier]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [module.supplier(services) for module in modules if hasattr(module, "supplier")]
