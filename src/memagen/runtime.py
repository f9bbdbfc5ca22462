"""Builds everything from the configuration, each part when it is first needed."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memagen.core.config.file import load_config
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished, Event
from memagen.core.home import is_on, open_home
from memagen.core.seams import Clock, Warn
from memagen.store.database import Store
from memagen.store.sessions import EventLog, SessionKind, new_session_id

if TYPE_CHECKING:
    from memagen.agent.conversation import Conversation
    from memagen.catalog.context import Context
    from memagen.catalog.dispatch import Dispatcher
    from memagen.catalog.finder import Finder
    from memagen.catalog.namespace import Catalog
    from memagen.catalog.tool import Source, Supplier, Tool
    from memagen.core.approval import Approver
    from memagen.core.config import Config
    from memagen.memory.agent import AgentMemory
    from memagen.models.router import Router
    from memagen.safety.audit import Audit
    from memagen.safety.calls import Caller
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
        workspace: Path | str | None = None,
        tools: Sequence[Tool] = (),
        left_out: Collection[str] = (),
        environ: Mapping[str, str] = os.environ,
        clock: Clock = time.time,
        warn: Warn = lambda text: logging.getLogger("memagen").warning("%s", text),
    ) -> None:
        """`settings` override top-level keys of config.toml. `left_out` holds labels of built-in sources."""
        self._tools = tools
        self._left_out = left_out
        self._model_was_named = bool((settings or {}).get("model") or environ.get("MEMAGEN_MODEL"))
        self.workspace = _workspace(workspace)
        self.environ = environ
        self.clock = clock
        self.warn = _once(warn)
        self.home = open_home(environ)
        self.lite = is_on(environ, "MEMAGEN_LITE_MODE")
        self.config = _configure(load_config(self.home), environ, settings or {})
        self.closing = AsyncExitStack()

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    @cached_property
    def store(self) -> Store:
        return Store.open(self.environ.get("MEMAGEN_DATABASE_URL") or self.home / "memagen.db", self.warn)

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

    @property
    def memory(self) -> AgentMemory | None:
        return None if self.lite else self._memory

    @cached_property
    def _memory(self) -> AgentMemory:
        from memagen.memory.agent import AgentMemory

        return AgentMemory(
            store=self.store,
            log=self.log,
            toggles=self.toggles,
            embedder=self.embedder,
            settings=self.config.memory,
            scrubber=self.scrubber,
            clock=self.clock,
            warn=self.warn,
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

    @cached_property
    def catalog(self) -> Catalog:
        from memagen import automation, tools
        from memagen.agent import delegate
        from memagen.catalog.namespace import Catalog
        from memagen.catalog.tool import Precedence, Source

        python = [Source("python", Precedence.PYTHON, self._tools)]
        suppliers = [
            *tools.suppliers(self),
            delegate.supplier(self),
            *automation.suppliers(self),
            lambda: python,
        ]
        return Catalog([self._without_left_out(each) for each in suppliers], self.config.tools, self.warn)

    @cached_property
    def finder(self) -> Finder:
        from memagen.catalog.finder import Finder
        from memagen.search.vectors import VectorCache

        return Finder(self.catalog, self.embedder, VectorCache(self.home), self.log)

    @cached_property
    def dispatcher(self) -> Dispatcher:
        from memagen.catalog.dispatch import Dispatcher
        from memagen.catalog.result_cache import ResultCache

        return Dispatcher(
            catalog=self.catalog,
            gate=self.gate,
            toggles=self.toggles,
            kill_switch=self.kill_switch,
            scrubber=self.scrubber,
            undo=self.undo,
            cache=ResultCache(self.config.tools.cache, self.clock),
            log=self.log,
        )

    def caller(
        self, session: str = "", rules: Sequence[str] = (), approver: Approver | None = None
    ) -> Caller:
        """The home's owner, in a new session unless one is named. A door may `replace` the other fields."""
        from memagen.safety.calls import Caller
        from memagen.safety.rules import parse_rule

        for rule in rules:
            parse_rule(rule)
        return Caller(session or new_session_id(), self.workspace, rules=tuple(rules), approver=approver)

    def context(self, caller: Caller, kind: SessionKind, title: str) -> Context:
        """Begins a session for calls that no model of Memagen's makes. Close its `resources` afterwards."""
        from memagen.catalog.context import Context

        self.log.begin(caller.session, kind, caller.workspace, title)
        return Context(caller, self.dispatcher)

    async def conversation(self, caller: Caller, listener: Callable[[Event], None]) -> Conversation:
        """Opens the caller's session with the default model. Close it afterwards."""
        from memagen.agent.conversation import Conversation

        model = await (self.router.model() if self._model_was_named else self.router.role("orchestrator"))
        return await Conversation.open(self, caller, model, listener)

    def erase_session(self, session: str) -> None:
        for entry in self.log.entries(session):
            match entry.event:
                case CallFinished(tool="delegate", details={"session": str(child)}):
                    self.erase_session(child)
        self.log.delete(session)
        # In Lite mode too, since memory may have been on when the session was held.
        self._memory.forget_session(session)

    def _without_left_out(self, supplier: Supplier) -> Supplier:
        def supply() -> list[Source]:
            return [
                source
                for source in supplier()
                if source.origin != "builtin" or source.label not in self._left_out
            ]

        return supply


def _configure(config: Config, environ: Mapping[str, str], settings: Mapping[str, Any]) -> Config:
    """A flag beats the environment, which beats config.toml."""
    layers = ({"model": environ.get("MEMAGEN_MODEL"), "base_url": environ.get("MEMAGEN_BASE_URL")}, settings)
    for layer in layers:
        given = {key: value for key, value in layer.items() if value not in (None, "")}
        # The key that config.toml names is meant for the endpoint that config.toml names.
        if given.get("base_url", config.base_url) != config.base_url:
            given.setdefault("api_key_env", None)
        config = config.model_copy(update=given)
    for key in ("max_steps", "context_window"):
        if (value := getattr(config, key)) is not None and (not isinstance(value, int) or value < 1):
            raise UsageError(f"{key} must be a whole number above zero, not {value!r}.")
    return config


def _workspace(folder: Path | str | None) -> Path:
    path = Path(folder or ".").expanduser().resolve()
    if not path.is_dir():
        raise UsageError(f"The workspace {path} is not a folder. Create it, or name another.")
    return path


def _once(warn: Warn) -> Warn:
    said: set[str] = set()

    def warn_once(text: str) -> None:
        if text not in said:
            said.add(text)
            warn(text)

    return warn_once
