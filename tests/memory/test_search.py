from datetime import datetime

import pytest

from memagen.memory import Memory, Origin, Turn
from memagen.memory.dates import day, period_in
from memagen.memory.ranking import WEIGHTS
from memagen.search.embedding import EmbeddingError


def talk(memory, *lines, conversation="c", time=datetime(2026, 1, 10)):
    spoken = (line.split(": ", 1) for line in lines)
    return memory.add_turns(
        Turn(f"{conversation}{n}", conversation, *said, time) for n, said in enumerate(spoken)
    )


def ids(memory, query, **options):
    return [hit.id for hit in memory.search(query, **options)]


def test_a_file_is_opened_by_name_and_keeps_its_turns(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMAGEN_LITE_MODE", "1")
    with Memory.open(str(tmp_path / "memory.db")) as memory:
        assert talk(memory, "Ada: I moved to Porto.") == 1
    with Memory.open(tmp_path / "memory.db") as memory:
        assert talk(memory, "Ada: I moved to Porto.") == 0
        [hit] = memory.search("Who moved?")
    assert (hit.id, hit.kind, hit.text) == ("c0", "turn", "I moved to Porto.")


def test_an_answer_is_found_through_its_question(memory):
    talk(memory, "Bo: Which instrument do you play?", "Ada: The cello, since school.")
    talk(memory, "Ada: It rained all day.", conversation="d")
    assert ids(memory, "What instrument does Ada play?")[0] == "c1"


def test_the_named_speaker_comes_first(memory):
    talk(memory, "Bo: I adopted a dog, Ada.", "Ada: I adopted a cat, Bo.")
    assert ids(memory, "What did Ada adopt?")[0] == "c1"
    assert ids(memory, "What did Bo adopt?")[0] == "c0"


def test_a_named_period_finds_its_turns_and_its_facts(memory):
    for month in (1, 3, 5):
        talk(memory, "Ada: We went hiking.", conversation=f"m{month}-", time=datetime(2026, month, 20))
    memory.remember("Bo", "lives in", "Porto", at="2025-01-01")
    memory.remember("Bo", "lives in", "Oslo", at="2026-05-01")
    assert ids(memory, "hiking last March")[0] == "m3-0"
    assert set(ids(memory, "hiking", as_of="2026-04-01")) == {"m1-0", "m3-0"}
    best = memory.search("Where did Bo live last March?")[0]
    assert (best.text, best.outdated) == ("Bo lives in Porto", True)


@pytest.mark.parametrize(
    ("text", "first", "after"),
    [
        ("last March", "2026-03-01", "2026-04-01"),
        ("last June", "2025-06-01", "2025-07-01"),
        ("in June", "2026-06-01", "2026-07-01"),
        ("in December", "2025-12-01", "2026-01-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("Sept 3rd 2021", "2021-09-03", "2021-09-04"),
        ("the last week of August 2023", "2023-08-01", "2023-09-01"),
        ("2024-02-29", "2024-02-29", "2024-03-01"),
        ("yesterday", "2026-06-16", "2026-06-17"),
        ("last week", "2026-06-08", "2026-06-15"),
        ("two months ago", "2026-04-01", "2026-05-01"),
        ("last Friday", "2026-06-12", "2026-06-13"),
        ("during 2019", "2019-01-01", "2020-01-01"),
    ],
)
def test_periods(text, first, after):
    assert tuple(map(day, period_in(text, datetime(2026, 6, 17, 9).timestamp()))) == (first, after)


@pytest.mark.parametrize("text", ["may I march on", "port 2024", "31 February"])
def test_words_that_name_no_period(text):
    assert period_in(text, 1.7e9) is None


def test_the_graph_finds_the_second_hop(memory):
    memory.remember("Ada", "sister", "Bea")
    for name in ("Bea", *(f"Person{number}" for number in range(20))):
        memory.remember(name, "lives in", f"Town of {name}")
    flat = {name: weight for name, weight in WEIGHTS.items() if name != "graph"}
    for weights, found in ((WEIGHTS, True), (flat, False)):
        hits = memory.search("Where does Ada's sister live?", 2, weights=weights)
        assert ("Bea lives in Town of Bea" in [hit.text for hit in hits]) is found


def test_the_second_hop_outranks_facts_that_only_share_its_relation(memory):
    for number in range(60):
        memory.remember(f"Person{number}", "lives in", f"Town{number}")
    for number in range(12):
        memory.remember(f"Person{number}", "dentist", f"Person{number + 30}")
    hits = memory.search("Where does Person3's dentist live?", 3)
    assert "Person33 lives in Town33" in [hit.text for hit in hits]
    assert memory.search("Where does Person3 live?")[0].text == "Person3 lives in Town3"


def test_other_workspaces_cannot_crowd_out_this_one(memory):
    own = memory.note("The release train leaves when the long checklist is done.", origin=Origin("/one"))
    for number in range(150):
        memory.note(f"release train {number}", origin=Origin("/two"))
    assert ids(memory, "release train", workspace="/one") == [own]


@pytest.mark.parametrize("query", ['"', "a AND (", "*", "'; DROP TABLE x; --", "\0\ud800", "x " * 5000])
def test_a_query_is_only_text(memory, query):
    talk(memory, "Ada: I moved\0 to \ud800 Porto.")
    assert memory.search(query) == []


def test_other_scripts_are_found(memory):
    talk(memory, "Ada: 我住在北京。", conversation="a")
    talk(memory, "Ada: Я живу в Москве.", conversation="b")
    assert (ids(memory, "北京"), ids(memory, "Москва")) == (["a0"], ["b0"])


def test_meaning_is_embedded_once_and_after_the_write(store, embedder):
    memory = Memory(store, embedder=embedder)
    car = memory.note("car")
    assert embedder.embedded == []
    assert ids(memory, "automobile")[0] == car
    memory.note("bicycle")
    assert ids(Memory(store, embedder=embedder), "automobile")[0] == car
    assert embedder.embedded == ["car", "automobile", "bicycle", "automobile"]


def test_another_embedder_makes_the_vectors_again(store, embedder):
    memory = Memory(store, embedder=embedder)
    memory.note("car")
    memory.search("car")
    embedder.name = "another"
    Memory(store, embedder=embedder).search("boat")
    assert embedder.embedded[-2:] == ["car", "boat"]


def test_words_still_find_things_when_the_embedder_fails(store, embedder):
    def fail(texts):
        raise EmbeddingError("gone")

    embedder.embed = fail
    memory = Memory(store, embedder=embedder)
    assert [memory.note("car")] == ids(memory, "car")
