"""The statements that could differ between the two databases, on a real PostgreSQL server."""

import json

import pytest

from memagen.memory import Turn, exchange
from memagen.memory.json_lines import Line

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def on_postgresql(home, database_url, monkeypatch):
    monkeypatch.setenv("MEMAGEN_DATABASE_URL", database_url)


async def test_memory_works_alike_on_postgresql(life, embedder, devices):
    life.runtime.embedder = embedder
    del life.runtime._memory
    memory = life.memory = life.runtime.memory
    assert memory.graph.store.path is None
    life.say("I live in Porto.\0", calls=[life.call(tool) for tool in ("fs_read", "fs_edit") * 4])
    life.say("I moved to Oslo.")
    assert "I moved to Oslo" in life.say("Where do I live?")
    memory.add_turns([Turn("t1", "c", "Ada", "A red car.", "2026-03-04")])
    assert memory.search("Ada's automobile last March")[0].id == "t1"
    assert (await memory.dream()).folded == 1

    memory.forget("t1", memory.facts("me")[0].id)
    assert memory.containing("Oslo") == memory.containing("red car") == []
    other = devices()
    other.remember("me", "lives in", "Lima", at=life.clock())
    exchange.merge(memory.graph, [Line("", json.loads(line)) for line in exchange.export(other.graph)])
    assert [fact.value for fact in memory.history("me")] == ["Porto", "Lima"]
