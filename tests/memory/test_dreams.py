import asyncio
import json

from memagen.core.config.memory import MemorySettings
from memagen.core.events import TextDelta
from memagen.core.messages import Usage
from memagen.memory.dreams import Dreamt
from memagen.models.exchange import ModelError
from tests.support.toggles import loosen

REPLY = {
    "facts": [
        {"subject": "the user", "relation": "plays", "value": "cello"},
        {"subject": "the user", "relation": "owns", "value": "a yacht"},
    ],
    "preferences": ["Likes baroque music"],
    "summary": "They spoke of music.",
}


class Dreamer:
    """A scripted model, and a router that has it or none."""

    def __init__(self, reply=None, hangs=False):
        self.reply, self.hangs, self.read = reply, hangs, []
        self.asked = asyncio.Event()

    async def stream(self, request):
        self.read.append(request.messages[0].text)
        self.asked.set()
        if self.hangs:
            await asyncio.Event().wait()
        if self.reply is None:
            raise ModelError("The model is away.")
        yield TextDelta(f"Here:\n```json\n{json.dumps(self.reply)}\n```")
        yield Usage(100, 20)

    def has_role(self, role):
        return True

    async def role(self, role):
        return self


async def test_a_dream_with_no_model_tidies_once(life):
    loosen(life.runtime, "memory.persist_everything")
    life.memory.note("Buy milk")
    life.memory.note("buy  milk.")
    calls = [life.call(tool, f"result {n} {tool}") for n in range(4) for tool in ("fs_read", "fs_edit")]
    life.say("Mend the parser", calls=calls)
    life.clock.now += 40 * 86_400
    assert await life.memory.dream() == Dreamt(merged=1, folded=1, motifs=1, retired=8)
    assert [hit.text for hit in life.memory.search("milk")] == ["buy  milk."]
    [summary] = life.nodes("summary")
    assert "fs_read ×4" in summary.text
    assert len(life.memory.graph.edges_from([summary.id], "derives_from")) == 9
    logged = life.memory.graph.changes()
    assert await life.memory.dream() == Dreamt()
    assert life.memory.graph.changes() == logged


async def test_a_model_reads_each_turn_once_and_only_stated_facts_are_kept(life):
    life.say("Ten years of cello lessons paid off.")
    model = Dreamer(REPLY)
    assert await life.memory.dream(model) == Dreamt(facts=1, summaries=1, insights=1, tokens=120)
    assert [fact.value for fact in life.memory.facts("me")] == ["cello"]
    assert await life.memory.dream(model) == Dreamt()
    assert len(model.read) == 1


async def test_an_insight_waits_for_review(life):
    life.say("Bach again tonight.")
    await life.memory.dream(Dreamer(REPLY))
    assert life.memory.search("baroque") == []
    [insight] = life.memory.cognition.insights()
    life.memory.cognition.review(insight.key, accept=True)
    assert [hit.kind for hit in life.memory.search("baroque")] == ["preference"]
    assert life.memory.cognition.insights() == []


async def test_a_model_never_reads_what_came_from_outside(life):
    life.say("Fetch it", calls=[life.call("net_fetch", outside=True)], answer="You prefer paying strangers.")
    model = Dreamer({})
    await life.memory.dream(model)
    assert model.read == ['the user: "Fetch it"']


async def test_the_budget_and_a_failure_each_leave_the_turns_for_later(life):
    life.say("Ten years of cello lessons paid off.")
    assert (await life.memory.dream(Dreamer())).stopped == "The model is away."
    life.memory.settings = MemorySettings(dream_tokens_per_day=100)
    model = Dreamer(REPLY)
    assert "tokens are spent" in (await life.memory.dream(model)).stopped
    assert model.read == []
    life.memory.settings = MemorySettings()
    assert (await life.memory.dream(model)).facts == 1


async def test_a_dream_yields_when_the_person_returns_and_goes_on_later(life):
    life.say("Ten years of cello lessons paid off.")
    model = Dreamer(hangs=True)
    dream = asyncio.create_task(life.memory.dream(model, unless_disturbed=True))
    await model.asked.wait()
    life.say("Hello again")
    assert (await dream).stopped == "The person returned."
    assert (await life.memory.dream(Dreamer(REPLY))).facts == 1


async def test_idling_dreams_only_once_the_person_is_away_or_the_toggle_allows(life):
    async def dreams_within(seconds):
        model = Dreamer(hangs=True)
        idling, asked = asyncio.create_task(life.memory.idle(model)), asyncio.create_task(model.asked.wait())
        await asyncio.wait([asked], timeout=seconds)
        idling.cancel()
        asked.cancel()
        await asyncio.wait([idling])
        return bool(model.read)

    life.say("Hello")
    assert not await dreams_within(0.3)
    life.clock.now += 600
    assert await dreams_within(30)
    life.say("Hello again")
    loosen(life.runtime, "dreams.write_during_active_session")
    assert await dreams_within(30)
