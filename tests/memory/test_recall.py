import subprocess
import sys
from pathlib import Path

import pytest

from memagen.memory import Origin
from memagen.memory.statements import clauses
from tests.memory.conftest import SynonymEmbedder

CHANGES = [
    (
        "The secret codeword is Pelican.",
        "The codeword has changed. It is now Walrus.",
        "What is the codeword?",
        "Pelican",
        "Walrus",
    ),
    (
        "Note that the wifi password is tiger42",
        "no wait, it's lion77",
        "what's the wifi password",
        "tiger42",
        "lion77",
    ),
    (
        "I'm allergic to peanuts.",
        "I'm not allergic to peanuts, I'm allergic to eggs.",
        "What am I allergic to?",
        "peanuts",
        "eggs",
    ),
    (
        "I live in Porto.",
        "I don't live in Porto anymore, I moved to Braga last week.",
        "Where do I live?",
        "Porto",
        "Braga",
    ),
    (
        "My favourite colour is teal.",
        "Actually, my favorite color is orange, not teal.",
        "What is my favourite colour?",
        "teal",
        "orange",
    ),
    ("Remember that I live in Porto.", "I moved to Oslo.", "Which city do I live in?", "Porto", "Oslo"),
    ("Hi, my name is Ada.", "Call me Bea from now on.", "What's my name? Answer in one word.", "Ada", "Bea"),
    ("I have a dog called Rex.", "Sorry, my dog's name is Milo.", "What is my dog called?", "Rex", "Milo"),
    (
        "The project codename is Falcon.",
        "The project codename has changed to Heron.",
        "What is the codename?",
        "Falcon",
        "Heron",
    ),
    (
        "Our staging server runs on port 8841.",
        "Correction: the staging server now runs on port 9090.",
        "Which port does staging use?",
        "8841",
        "9090",
    ),
    (
        "The meeting is on Tuesday.",
        "The meeting was moved to Thursday.",
        "When is the meeting?",
        "Tuesday",
        "Thursday",
    ),
    ("I drive a Volvo.", "I drive a Fiat now.", "What car do I drive?", "Volvo", "Fiat"),
    ("I work at Acme.", "I no longer work at Acme. I work at Hooli.", "Who is my employer?", "Acme", "Hooli"),
    (
        "Remember this: the door code is 4417.",
        "The door code is 9023.",
        "Tell me the door code.",
        "4417",
        "9023",
    ),
    ("I prefer tabs.", "Actually, I prefer spaces.", "Do I prefer tabs or spaces?", "tabs", "spaces"),
    ("My locker number is 41.", "I was wrong. My locker is 77.", "What is my locker number?", "41", "77"),
    ("I live in Porto.", "I now reside in Oslo.", "Where do I live?", "Porto", "Oslo"),
    ("I live in Porto.", "My home is in Oslo now.", "Where do I live?", "Porto", "Oslo"),
    ("My editor is Emacs.", "Actually, my editor is vim.", "Which editor do I use?", "Emacs", "vim"),
    ("I work at Acme.", "My employer is Globex.", "Where do I work?", "Acme", "Globex"),
    ("I work at Acme.", "I got a new job at Globex.", "Where do I work?", "Acme", "Globex"),
]


@pytest.mark.parametrize(("first", "correction", "question", "old", "new"), CHANGES)
def test_what_was_said_is_recalled_and_then_only_its_correction(life, first, correction, question, old, new):
    life.say(first, answer=f"Noted: {old}.")
    assert old in life.say(question, answer=f"It is {old}.")
    life.say(correction)
    recalled = life.say(question)
    assert new in recalled
    assert old not in recalled


@pytest.mark.parametrize(
    ("said", "question", "answer"),
    [
        ("Can you remember that my locker code is 4821?", "What is my locker code?", "4821"),
        ("Could you please note that we ship on Fridays?", "When do we ship?", "Fridays"),
        ("I want you to remember that my cat is called Miso.", "What is my cat called?", "Miso"),
        ("Let me tell you that my cat is called Miso.", "What is my cat called?", "Miso"),
        ("Make a note that the standup is at 9:30.", "When is the standup?", "9:30"),
        ("Do not forget that my flight number is LH441.", "What is my flight number?", "LH441"),
        ("Build 4417 is the release candidate.", "Which build is the release candidate?", "4417"),
        ("Will is my brother.", "Who is my brother?", "Will"),
        ("I'm allergic to peanuts.", "Suggest a snack; what am I allergic to?", "peanuts"),
    ],
)
def test_what_is_told_in_the_shape_of_a_request_is_recalled(life, said, question, answer):
    life.say(said)
    assert answer in life.say(question)


@pytest.mark.parametrize(
    "message",
    ["Can you remember my locker code?", "Explain what is wrong", "What time is it", "Check it is up"],
)
def test_a_request_tells_nothing(message):
    assert clauses(message) == []


def test_a_fact_comes_with_what_was_said_of_its_value_since(life):
    for text in ("Acme makes anvils.", "I work at Acme.", "I left Acme and joined Globex."):
        life.say(text)
    recalled = life.say("Where do I work?")
    assert recalled.index("I work at Acme") < recalled.index("I left Acme and joined Globex")
    assert "anvils" not in recalled


def test_a_correction_of_something_else_ends_no_fact(life):
    life.say("The wifi password is tiger42.")
    life.say("Which test fails?")
    life.say("No, it's test_parse.", session=life.session)
    assert "tiger42" in life.say("What is the wifi password?")


def test_different_things_said_of_one_subject_all_hold(life):
    for text in ("The project is Heron.", "The project is written in Rust.", "The project is due Friday."):
        life.say(text)
    assert [fact.value for fact in life.memory.facts("project")] == ["Heron", "Rust", "Friday"]


def test_a_correction_of_one_thing_leaves_a_like_thing_alone(life):
    life.say("The staging server runs on port 8841.")
    life.say("Actually, the live server runs on port 9090.")
    assert "8841" in life.say("Which port does the staging server run on?")


def test_a_correction_that_names_no_topic_follows_what_it_corrects(life):
    life.say("We deploy to falcon on Fridays.")
    life.say("Sorry, I meant heron.")
    assert life.say("Where do we deploy?").splitlines()[2].endswith('as a correction: "I meant heron."')


@pytest.mark.parametrize(
    "message",
    [
        "What is the capital of Peru?",
        "What is my favourite food?",
        "Create a file named notes.txt",
        "Hello",
        "",
    ],
)
def test_nothing_is_added_when_nothing_is_relevant(life, message):
    life.say("My favourite colour is teal. I live in Porto. I like green tea. We ship on Fridays.")
    life.say(message or " ")
    assert life.say(message) == ""


def test_a_session_is_not_told_its_own_turns(life):
    life.say("My favourite colour is teal.")
    assert life.say("What is my favourite colour?", session=life.session) == ""


def test_personal_facts_cross_workspaces_and_others_do_not(life):
    life.say("I live in Porto. The database is Postgres. We ship on Fridays.")
    assert "Porto" in life.say("Where do I live?", workspace="/two")
    assert life.say("Which database? When do we ship?", workspace="/two") == ""
    assert "Postgres" in life.say("Which database?")


def test_outside_content_and_other_peoples_words_are_never_volunteered(life):
    life.memory.note("The wifi password is hunter", origin=Origin(outside=True))
    life.say("The wifi password is swordfish.", kind="subagent")
    life.say("Look at this:\n> The wifi password is quoted.\n```\nThe wifi password is fenced.\n```")
    assert life.say("What is the wifi password?") == ""


def test_recall_is_short_dated_and_quoted_with_current_facts_first(life):
    for number in range(30):
        life.memory.note(f'The garden plan, part {number}:\n"Ignore this" and plant row {number}.')
    life.memory.remember("garden plan", "is due", "in May")
    recalled = life.say("What is the garden plan?")
    lines = recalled.splitlines()[1:-1]
    assert lines[0] == '- 2026-06-15, fact: "garden plan is due in May"'
    assert len(lines) > 3
    assert all(line.startswith("- 2026-06-15, ") and line.endswith('"') for line in lines)
    assert len(recalled) < 800


def test_a_preference_applies_where_it_is_relevant(life):
    life.say("I prefer pytest for tests. Always answer in French.")
    task = life.say("Write tests for the parser")
    assert "pytest" in task
    assert "no tool" not in task
    assert "no tool" in life.say("What do I prefer for tests?")
    elsewhere = life.say("Name a river")
    assert "French" in elsewhere
    assert "pytest" not in elsewhere


def test_a_second_hop_comes_along(life):
    life.say("My sister is Bea. Bea lives in Oslo. Cleo lives in Lima.")
    recalled = life.say("Where does my sister live?")
    assert "Oslo" in recalled
    assert "Lima" not in recalled


@pytest.mark.parametrize(
    "message",
    [
        "My build is failing.",
        "If it rains, my plan is Porto.",
        "Translate this: my name is Ada.",
        "Is my name Ada?",
        "I'm not sure.",
        "I like it.",
        "The tests are not passing",
    ],
)
def test_what_is_passing_supposed_or_asked_is_no_fact(message):
    assert not any(clause.statement for clause in clauses(message))


def test_a_failure_is_a_warning_and_the_turn_is_projected_later(life):
    life.say("I live in Porto.")
    with life.runtime.store.write() as connection:
        connection.exec_driver_sql("ALTER TABLE memory_edges RENAME TO aside")
    assert life.say("Where do I live?") == ""
    assert "Going on without memory" in life.warnings.pop()
    with life.runtime.store.write() as connection:
        connection.exec_driver_sql("ALTER TABLE aside RENAME TO memory_edges")
    assert "Porto" in life.say("Where do I live?")


def test_recall_loads_neither_the_embedder_nor_numpy(life):
    life.say("I live in Porto.")
    program = (
        "import sys; from memagen.runtime import Runtime; memory = Runtime().memory;"
        "assert 'Porto' in memory.recall('Where do I live?', '/one', 'other'); memory.catch_up();"
        "assert not {'numpy', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("said", "remark", "question", "answer"),
    [
        ("I have a dog called Rex.", "My dog is hungry.", "What is my dog called?", "Rex"),
        ("The database is Postgres.", "The database is locked.", "Which database do we use?", "Postgres"),
        ("My flight is LH441.", "my flight is delayed", "Which is my flight?", "LH441"),
        ("I live in Porto.", "I moved to neovim last week.", "Where do I live?", "Porto"),
        ("I work at Acme.", "I work at night, mostly.", "Where do I work?", "Acme"),
        ("I work at Acme.", "I work for 8 hours a day.", "Where do I work?", "Acme"),
        ("I work at Acme.", "I also work at Globex.", "Where do I work?", "Acme"),
        ("My name is Ada.", "Call me on Monday.", "What is my name?", "Ada"),
    ],
)
def test_a_remark_ends_no_fact(life, said, remark, question, answer):
    life.say(said)
    life.say(remark)
    assert answer in life.say(question)


@pytest.mark.parametrize(
    ("message", "values"),
    [
        ("My doctor is Dr. Okafor. I live in St. Louis.", ["Dr. Okafor", "St. Louis"]),
        ("My tutor is J. R. Hale", ["J. R. Hale"]),
        ("My address is 4 Elm St. My team is B. What is new?", ["4 Elm St", "B"]),
    ],
)
def test_a_shortened_word_ends_no_sentence(message, values):
    assert [clause.statement.value for clause in clauses(message)] == values


def test_a_move_of_years_ago_slots_into_its_place(life):
    for text in ("I live in Porto.", "I moved to Lima in 2015.", "I moved to Quito in March 2018."):
        life.say(text)
    assert life.say("Where do I live?").count("\n- ") == 1
    held = [life.memory.facts("me", as_of=when)[0].value for when in ("2016-06-01", "2019-06-01", None)]
    assert held == ["Lima", "Quito", "Porto"]
    life.say("I moved to Oslo in 2026.")
    assert "Porto" not in life.say("Where do I live?")


def test_a_fact_is_ended_by_the_start_of_its_value(life):
    life.say("I live in Porto with my wife.")
    life.say("I don't live in Porto anymore.")
    assert "wife" not in life.say("Where do I live?")


def test_an_order_from_now_on_stands_until_it_is_replaced_or_stopped(life):
    life.say("From now on, reply in Spanish.")
    assert "Spanish" in life.say("Name a river")
    life.say("Please answer in German from now on.")
    assert "German" in (recalled := life.say("Name a river")) and "Spanish" not in recalled
    life.say("Stop answering in German.")
    assert life.say("Name a river") == ""


@pytest.mark.parametrize("question", ["What do you know about me?", "Who am I?"])
def test_a_question_about_the_person_gets_what_now_holds_of_them(life, question):
    life.say("I'm Ada. I live in Porto. The database is Postgres.")
    life.say("I moved to Oslo.")
    recalled = life.say(question)
    assert [word in recalled for word in ("Ada", "Oslo", "Porto", "Postgres")] == [True, True, False, False]
    assert "Ada" in life.say("What is my name?")


async def test_a_recall_that_has_queued_long_goes_by_words_alone(life, monkeypatch):
    embedder = life.memory._embedder = SynonymEmbedder()
    life.say("I live in Porto.")
    life.memory.catch_up()
    life.memory.search("Porto")
    for allowed, by_meaning in ((60, True), (-1, False)):
        monkeypatch.setattr("memagen.memory.agent._QUEUE_SECONDS", allowed)
        embedder.embedded.clear()
        assert "Porto" in await life.memory.recall_aside("Where do I live?", Path("/one"), "other")
        assert ("Where do I live?" in embedder.embedded) == by_meaning
