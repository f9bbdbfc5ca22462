"""Builds everything from the configuration, each part when it is first needed."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memagen.core.config.file import load_config
from memagen.core.home import is_on, open_home
from memagen.core.seams import Clock, Warn
from memagen.store.database import Store
from memagen.store.sessions import EventLog

if TYPE_CHECKING:
    from memagen.models.router import Router
    from memagen.safety.audit import Audit
    from memagen.safety.gate import Gate
    from memagen.safety.grants import Grants
    from memagen.safety.http import GuardedHttp
    from memagen.safety.inbox import Inbox
    from memagen.safety.keys import Keys
    from memagen.safety.kill_switch import KillSwitch
    from memagen.safety.sandbox import Sandbox
    from memagen.safety.scrubber import Scrubber
    from memagen.safety.toggles import Toggles
    from memagen.safety.undo import Undo
    from memagen.safety.vault import Vault
    from memagen.search.embedding import Embedder


class Runtime:
    def __init__(
        self,
        *,
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] = os.environ,
        clock: Clock = time.time,
        warn: Warn = logging.getLogger("memagen").warning,
    ) -> None:
        self.environ = environ
        self.clock = clock
        self.warn = _once(warn)
        self.home = open_home(environ)
        self.lite = is_on(environ, "MEMAGEN_LITE_MODE")
        self.config = load_config(self.home)
        self.closing = AsyncExitStack()

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    @cached_property
    def store(self) -> Store:
        return Store.open(self.environ.get("MEMAGEN_DATABASE_URL") or self.home / "memagen.db")

    @cached_property
    def log(self) -> EventLog:
        return EventLog(self.store, self.clock)

    @cached_property
    def keys(self) -> Keys:
        from memagen.safety.keys import Keys

        return Keys(self.store, self.home, self.environ)

    @cached_property
    def audit(self) -> Audit:
        from memagen.safety.audit import Audit

        return Audit(self.store, self.keys, self.home, self.clock)

    @cached_property
    def vault(self) -> Vault:
        from memagen.safety.vault import Vault

        return Vault(self.store, self.keys, self.audit, self.clock)

    @cached_property
    def scrubber(self) -> Scrubber:
        from memagen.safety.scrubber import Scrubber

        return Scrubber(self.vault)

    @cached_property
    def toggles(self) -> Toggles:
        from memagen.safety.toggles import Toggles

        return Toggles(self.store, self.audit, self.clock)

    @cached_property
    def kill_switch(self) -> KillSwitch:
        from memagen.safety.kill_switch import KillSwitch

        return KillSwitch(self.store, self.audit, self.home, self.environ)

    @cached_property
    def grants(self) -> Grants:
        from memagen.safety.grants import Grants

        return Grants(self.store, self.audit, self.clock)

    @cached_property
    def inbox(self) -> Inbox:
        from memagen.safety.inbox import Inbox

        return Inbox(self.store, self.audit, self.clock)

    @cached_property
    def sandbox(self) -> Sandbox:
        from memagen.safety.sandbox import Sandbox

        return Sandbox(self.config.sandbox, self.home, self.environ)

    @cached_property
    def http(self) -> GuardedHttp:
        from memagen.safety.http import GuardedHttp

        http = GuardedHttp(self.config.net, self.toggles)
        self.closing.push_async_callback(http.aclose)
        return http

    @cached_property
    def undo(self) -> Undo:
        from memagen.safety.undo import Undo

        return Undo(self.store, self.home, self.clock)

    @cached_property
    def gate(self) -> Gate:
        from memagen.safety.gate import Gate

        return Gate(
            store=self.store,
            audit=self.audit,
            grants=self.grants,
            inbox=self.inbox,
            toggles=self.toggles,
            kill_switch=self.kill_switch,
            vault=self.vault,
            scrubber=self.scrubber,
            sandbox=self.sandbox,
            config=self.config,
            home=self.home,
            clock=self.clock,
        )

    @cached_property
    def embedder(self) -> Embedder | None:
        from memagen.search.embedders import choose_embedder

        return (
            None
            if self.lite
            else choose_embedder(self.config.embeddings, self.environ, self.vault, self.warn)
        )

    @cached_property
    def router(self) -> Router:
        from memagen.models.router import Router

        router = Router(
            settings=self.config,
            environ=self.environ,
            store=self.store,
            secrets=self.vault,
            masker=self.scrubber,
            clock=self.clock,
            warn=self.warn,
        )
        self.closing.push_async_callback(router.aclose)
        return router


def _once(warn: Warn) -> Warn:
    said: set[str] = set()

    def warn_once(text: str) -> None:
        if text not in said:
            said.add(text)
            warn(text)

    return warn_once
