import zlib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from memagen.core.events import CallFinished, ModelSaid, Noted, TurnEnded, UserSaid
from memagen.memory import Memory
from memagen.runtime import Runtime
from memagen.search.words import words
from memagen.store.database import Store
from memagen.store.sessions import new_session_id


class Clock:
    """Moves on by a second at each look."""

    def __init__(self):
        self.now = datetime(2026, 6, 15, 12, tzinfo=UTC).timestamp()

    def __call__(self):
        self.now += 1
        return self.now


class SynonymEmbedder:
    """Texts are near when they share words, and `car` is the same word as `automobile`."""

    name = "synonyms"

    def __init__(self):
        self.embedded = []

    def ready(self, *, wait):
        return True

    def embed(self, texts):
        self.embedded += texts
        rows = np.full((len(texts), 96), 1e-3, np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in words(text.replace("automobile", "car")):
                row += np.random.default_rng(zlib.crc32(word.encode())).standard_normal(96)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Life:
    """A runtime whose sessions a test writes straight into the event log."""

    def __init__(self):
        self.clock, self.warnings = Clock(), []
        self.runtime = Runtime(clock=self.clock, warn=self.warnings.append)
        self.runtime.embedder = None
        self.log, self.memory = self.runtime.log, self.runtime.memory

    def begin(self, title="", workspace="/one", kind="conversation"):
        session = new_session_id()
        self.log.begin(session, kind, Path(workspace), title)
        return session

    def say(self, text, *, workspace="/one", session=None, calls=(), answer="Fine.", kind="conversation"):
        """One turn, by default in a new session. Returns what was recalled."""
        self.session = session = session or self.begin(text.rstrip("\0"), workspace, kind)
        self.log.append(session, UserSaid(text))
        if recalled := self.memory.recall(text, Path(workspace), session):
            self.log.append(session, Noted("memory", recalled))
        for call in calls:
            self.log.append(session, call)
        self.log.append(session, ModelSaid("scripted", answer))
        self.log.append(session, TurnEnded("answered"))
        return recalled

    def call(self, tool, output="done", status="ok", outside=False, **arguments):
        return CallFinished("id", new_session_id(), tool, arguments, status, output, outside=outside)

    def nodes(self, kind):
        self.memory.catch_up()
        return [node for node in self.memory.graph.find() if node.kind == kind]

    def on_disk(self, text):
        files = self.runtime.home.glob("memagen.db*")
        return any(text.lower().encode() in file.read_bytes().lower() for file in files)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def embedder():
    return SynonymEmbedder()


@pytest.fixture
def memory(store, clock):
    return Memory(store, clock=clock)


@pytest.fixture
def devices(tmp_path, clock):
    """Makes further memories, each in a database of its own."""
    made = []

    def make():
        made.append(Memory(Store.open(tmp_path / f"{len(made)}.db"), clock=clock))
        return made[-1]

    yield make
    for memory in made:
        memory.close()


@pytest.fixture
def life():
    life = Life()
    yield life
    life.runtime.close()
    assert not life.warnings
