"""Memory as the agent has it: fed by the logs, recalled before each turn, and tidied when idle."""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from sqlalchemy import select

from memagen.core.config.memory import MemorySettings
from memagen.core.seams import Clock, Masker, Warn
from memagen.memory.api import Memory
from memagen.memory.capabilities import project_audit
from memagen.memory.projection import Projection
from memagen.memory.recall import recall
from memagen.search.embedding import Embedder, EmbeddingError
from memagen.store.database import Store
from memagen.store.sessions import EventLog
from memagen.store.tables.sessions import events

if TYPE_CHECKING:
    from memagen.memory.dreams import Dreamt
    from memagen.models.exchange import Model
    from memagen.models.router import Router

_RECALL_SECONDS = 0.1
_QUEUE_SECONDS = 0.5


class Switches(Protocol):
    def permissive(self, key: str) -> bool: ...


class AgentMemory(Memory):
    """`recall`, `catch_up` and `idle` never raise: a failure is one warning, and the turn goes on."""

    embedding_seconds = 5

    def __init__(
        self,
        *,
        store: Store,
        log: EventLog,
        toggles: Switches,
        embedder: Embedder | None,
        settings: MemorySettings,
        scrubber: Masker,
        clock: Clock,
        warn: Warn,
    ) -> None:
        super().__init__(store, embedder=embedder, user=settings.user, clock=clock, mask=scrubber.mask)
        self.settings = settings
        self._toggles = toggles
        self._warn = warn
        self._recalling = ThreadPoolExecutor(1, "recall")
        self._projection = Projection(
            self.graph, log, lambda: toggles.permissive("memory.persist_everything")
        )

    def recall(self, text: str, workspace: Path, session: str, *, hurried: bool = False) -> str:
        """What clearly bears on a message, or nothing. It uses the embedder only if that is loaded."""
        with self._softly():
            if not self.settings.auto_recall or self._is_new(session):
                return ""
            self._projection.advance(_RECALL_SECONDS)
            by_meaning = vars(self).get("_vectors") and not hurried
            meaning = self._compare(text, _RECALL_SECONDS) if by_meaning else None
            return self.mask(recall(self.graph, text[:2000], str(workspace), session, meaning))
        return ""

    async def recall_aside(self, text: str, workspace: Path, session: str) -> str:
        """One at a time: together they are no faster, and starve the event loop and other threads.

        One that has waited long behind others goes by words alone, so that the queue drains.
        """
        late = time.monotonic() + _QUEUE_SECONDS
        recalled = self._recalling.submit(
            lambda: self.recall(text, workspace, session, hurried=time.monotonic() > late)
        )
        return await asyncio.wrap_future(recalled)

    def catch_up(self) -> None:
        """Projects what the event log and the audit chain have gained."""
        with self._softly():
            self._projection.advance()
            project_audit(self.graph)

    def forget_session(self, session: str) -> None:
        """Erases what was learned in a session. Call it after the log has deleted that session."""
        from memagen.memory import erasure

        erasure.forget_session(self.graph, session)

    async def dream(self, model: "Model | None" = None, *, unless_disturbed: bool = False) -> "Dreamt":
        """Consolidates now. Cancelling it loses nothing, and the next dream goes on from there."""
        from memagen.memory.dreams import Dream

        await asyncio.to_thread(self.catch_up)
        spoke = self._last_message()
        dream = Dream(self.graph, self.settings, lambda: unless_disturbed and self._last_message() != spoke)
        dreamt = await dream.run(model)
        await self._embed_all()
        return dreamt

    async def idle(self, router: "Router") -> None:
        """Runs while the person is away, until it is cancelled: it embeds, and dreams after a while."""
        dreamt_after = None
        while True:
            with self._softly():
                await asyncio.to_thread(self.catch_up)
                await self._embed_all()
                spoke = self._last_message()
                at_any_time = self._toggles.permissive("dreams.write_during_active_session")
                away = self.graph.clock() - self._last_event() >= self.settings.idle_minutes * 60
                if spoke != dreamt_after and (away or at_any_time):
                    dreamt_after = spoke
                    await self.dream(await background_model(router), unless_disturbed=not at_any_time)
            await asyncio.sleep(min(30, self.settings.idle_minutes * 30))

    async def _embed_all(self) -> None:
        if (embedder := self._embedder) is None or not self.graph.ids_where(limit=1):
            return
        # A thread of the loop's would keep the process from ending while a model downloads.
        loaded = asyncio.Event()
        loop = asyncio.get_running_loop()

        def load() -> None:
            embedder.ready(wait=True)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(loaded.set)

        threading.Thread(target=load, daemon=True).start()
        await loaded.wait()
        with suppress(EmbeddingError):
            while self._vectors and not await asyncio.to_thread(self._vectors.embed_new, 0.05):
                pass

    def _is_new(self, session: str) -> bool:
        """Whether this session is all that there has ever been."""
        with self.graph.store.read() as connection:
            others = connection.scalar(select(events.c.id).where(events.c.session != session).limit(1))
        return not others and not self.graph.ids_where(limit=1)

    def _last_message(self) -> int:
        with self.graph.store.read() as connection:
            said = select(events.c.id).where(events.c.type == "UserSaid").order_by(events.c.id.desc())
            return connection.scalar(said.limit(1)) or 0

    def _last_event(self) -> float:
        with self.graph.store.read() as connection:
            return connection.scalar(select(events.c.time).order_by(events.c.id.desc()).limit(1)) or 0

    @contextmanager
    def _softly(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._warn(f"Going on without memory, which will catch up later: {error}")


async def background_model(router: "Router") -> "Model | None":
    """Dreams spend tokens only on a model that the person has set for background work."""
    return await router.role("background") if router.has_role("background") else None
