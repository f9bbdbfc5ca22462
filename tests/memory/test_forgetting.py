import pytest

from memagen.core.events import Compacted, UserSaid
from memagen.memory import Memory, Turn
from memagen.store.tables.memory import postings, vectors


def find(life, text, kind):
    return next(node.key for node in life.nodes(kind) if text in node.text)


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("My locker word is zebrafish.", "fact"),
        ("My locker word is zebrafish.", "turn"),
        ("The locker opens with the word zebrafish.", "turn"),
    ],
)
@pytest.mark.sqlite
def test_nothing_of_it_stays_in_the_file_or_its_log(life, said, kind):
    life.say(said, answer="Zebrafish, got it.")
    assert "zebrafish" in life.say(
        "What is my locker word?", answer="It is zebrafish.", calls=[life.call("fs_read")]
    )
    life.log.append(life.session, Compacted("They asked, and the answer was zebrafish.", 0))
    life.say("I live in Porto.")
    assert life.on_disk("zebrafish")
    life.memory.forget(find(life, "zebrafish", kind))
    assert not life.on_disk("zebrafish")
    assert life.say("What is my locker word?") == ""
    assert "Porto" in life.say("Where do I live?")


def test_the_other_facts_of_a_message_stay(life):
    life.say("My name is Ada and I live in Porto.")
    life.memory.forget(find(life, "Porto", "fact"))
    assert not life.on_disk("Porto")
    assert [fact.value for fact in life.memory.facts("me")] == ["Ada"]


def test_an_ended_value_goes_from_its_correction_too(life):
    life.say("I live in Porto.")
    life.say("I live in Oslo, not Porto.")
    life.memory.forget(find(life, "Porto", "fact"))
    assert not life.on_disk("Porto")
    assert "Oslo" in life.say("Where do I live today?")


def test_an_unrelated_session_that_uses_the_same_word_is_untouched(life):
    life.say("Paint the button teal", answer="The button is teal.")
    unrelated = life.session
    life.say("My favourite colour is teal.")
    life.memory.forget(find(life, "favourite", "fact"))
    assert life.log.entries(unrelated)[0].event == UserSaid("Paint the button teal")
    assert life.log.entries(unrelated)[1].event.text == "The button is teal."


def test_each_time_that_it_was_told_goes_and_it_can_be_told_anew(life):
    life.say("I live in Porto.")
    life.say("I moved to Porto.")
    life.memory.forget(find(life, "live in", "fact"))
    assert not life.on_disk("Porto")
    life.say("I live in Porto.")
    assert "Porto" in life.say("Where do I live?")


def test_both_indexes_lose_it_and_it_cannot_be_added_again(store, embedder):
    memory = Memory(store, embedder=embedder)
    turn = Turn("t1", "c", "Ada", "My car is red.", "2026-01-01")
    memory.add_turns([turn])
    assert memory.search("automobile")
    memory.forget("t1")
    assert memory.add_turns([turn]) == 0
    assert memory.search("automobile") == []
    with store.read() as connection:
        assert connection.execute(postings.select()).all() == connection.execute(vectors.select()).all() == []


def test_deleting_a_session_erases_what_was_learned_in_it(life):
    life.say("I live in Porto.")
    life.say("I moved to Trondheim.")
    life.memory.catch_up()
    life.log.delete(life.session)
    life.memory.forget_session(life.session)
    assert not life.on_disk("Trondheim")
    assert [fact.value for fact in life.memory.facts("me")] == ["Porto"]
