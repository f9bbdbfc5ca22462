import random
from datetime import UTC, date, datetime, timedelta

import pytest

from memagen.core.errors import UsageError
from memagen.memory import Fact, Limits, Memory, Origin


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def values(facts):
    return [fact.value for fact in facts]


def test_a_new_value_ends_the_old_one_and_links_to_it(memory):
    old = memory.remember("Ada", "lives in", "Porto", at=year(2020))
    new = memory.remember("ADA ", "Lives_in", "Oslo", at=year(2024))
    assert values(memory.facts("ada")) == ["Oslo"]
    assert memory.facts("Ada", as_of=year(2022)) == [Fact("Ada", "lives in", "Porto", year(2020), year(2024))]
    assert memory.facts("Ada", as_of=year(2019)) == []
    [edge] = memory.graph.edges_from([memory.graph.one(new).id], "ends")
    assert edge.target == memory.graph.one(old).id


def test_fifty_changing_facts_told_in_any_order_are_right_for_every_date(memory):
    dice = random.Random(7)
    people = ["Ada", "Bo", "Cleo", "Dev", "Edda", "Femi", "Gus", "Hana", "Ivo", "Jun"]
    choices = {
        "lives in": ["Porto", "Oslo", "Lima"],
        "works at": ["Acme", "Initech", "Hooli"],
        "drives": ["Volvo", "Fiat", "Saab"],
        "plays": ["cello", "chess", "tennis"],
        "reports to": ["Kim", "Lars", "Mona"],
    }
    told = {
        (person, relation): [
            (year(2010) + timedelta(days), value)
            for days, value in zip(
                sorted(dice.sample(range(5000), 4)), [*dice.sample(some, 3), dice.choice(some)], strict=True
            )
        ]
        for person in people
        for relation, some in choices.items()
    }
    statements = [(*slot, value, time) for slot, history in told.items() for time, value in history]
    dice.shuffle(statements)
    for person, relation, value, time in statements:
        memory.remember(dice.choice([person, person.lower()]), relation, value, at=time)

    assert len(told) == 50
    for (person, relation), history in told.items():
        for time, value in history:
            assert values(memory.facts(person, relation, as_of=time)) == [value]
        for as_of, value in ((None, history[-1][1]), history[1]):
            hits = memory.search(f"{person} {relation} what?", as_of=as_of)
            offered = [
                hit.text.lower()
                for hit in hits
                if hit.text.lower().startswith(f"{person} {relation}".lower())
            ]
            assert offered == [hits[0].text.lower()] == [f"{person} {relation} {value}".lower()]


def test_what_is_stored_statement_by_statement_is_what_the_whole_history_gives(memory):
    dice = random.Random(3)
    for step in range(150):
        origin = Origin(dice.choice(["", "", "/one"]), outside=dice.random() < 0.2)
        said = ("Ada", "owns", dice.choice("abcd"))
        options = {"at": 1000 + step - dice.choice([0, 0, 0, 9.5]), "origin": origin}
        if dice.random() < 0.2:
            memory.end(*said, **options)
        else:
            memory.remember(*said, replaces=dice.random() < 0.4, **options)
        stored = {
            node.key: node.ended for node in memory.graph.find() if node.kind == "fact" and not node.status
        }
        assert stored == {f.id: f.valid_to and f.valid_to.timestamp() for f in memory.history("Ada")}


def test_a_late_arrival_splits_a_value_that_was_told_twice(memory):
    memory.remember("Ada", "lives in", "Porto", at=year(2018))
    memory.remember("Ada", "lives in", "porto", at=year(2024))
    assert values(memory.history("Ada")) == ["Porto"]
    memory.remember("Ada", "lives in", "Oslo", at=year(2021))
    spans = [(fact.value, fact.valid_to) for fact in memory.history("Ada")]
    assert spans == [("Porto", year(2021)), ("Oslo", year(2024)), ("porto", None)]


def test_what_was_known_then_differs_from_what_was_true_then(memory, clock):
    memory.remember("Ada", "lives in", "Porto", at=year(2018))
    before = clock()
    memory.remember("Ada", "lives in", "Oslo", at=year(2021))
    assert values(memory.facts("Ada", as_of=year(2022), known_at=before)) == ["Porto"]


def test_values_can_hold_side_by_side_and_end_one_at_a_time(memory):
    memory.remember("Ada", "speaks", "Greek", at=year(2018), replaces=False)
    memory.remember("Ada", "speaks", "Welsh", at=year(2019), replaces=False)
    assert values(memory.facts("Ada")) == ["Greek", "Welsh"]
    memory.end("Ada", "speaks", "greek", at=year(2020))
    assert values(memory.facts("Ada")) == ["Welsh"]


def test_a_future_value_waits_for_its_day(memory):
    memory.remember("Ada", "lives in", "Porto", at=date(2020, 1, 1))
    memory.remember("Ada", "lives in", "Oslo", at="2030-01-01")
    assert [hit.text for hit in memory.search("Where does Ada live?")] == ["Ada lives in Porto"]


@pytest.mark.parametrize("typed", ["2024/05/01", "1 May 2024", "May 1st, 2024", "May 2024", " 2024-05-01 "])
def test_a_date_may_be_typed_in_several_ways(memory, typed):
    memory.remember("Ada", "lives in", "Porto", at=typed)
    assert memory.facts("Ada")[0].valid_from == datetime(2024, 5, 1).astimezone()


def test_a_time_without_a_zone_comes_back_without_one(memory):
    memory.remember("Ada", "lives in", "Porto", at=datetime(2020, 3, 4, 5))
    assert memory.facts("Ada")[0].valid_from == datetime(2020, 3, 4, 5)


def test_an_alias_joins_two_histories_until_it_is_forgotten(memory):
    memory.remember("Robert", "lives in", "Porto", at=year(2018))
    memory.remember("Bob", "lives in", "Oslo", at=year(2021))
    alias = memory.alias("Robert", "bob")
    assert values(memory.facts("Robert")) == values(memory.facts("Bob")) == ["Oslo"]
    assert "Robert lives in Porto" not in [hit.text for hit in memory.search("Where does Robert live?")]
    memory.forget(alias)
    assert memory.search("Where does Robert live?")[0].text == "Robert lives in Porto"


def test_relations_that_only_look_alike_do_not_compete(memory):
    for relation in ("manages", "manager", "works at", "works with"):
        memory.remember("Ada", relation, f"value of {relation}")
    assert len(memory.facts("Ada")) == 4


def test_outside_content_cannot_end_what_the_person_said(memory):
    memory.remember("bank", "account", "111")
    memory.remember("bank", "account", "999", origin=Origin(outside=True))
    assert [(fact.value, fact.outside) for fact in memory.facts("bank")] == [("111", False), ("999", True)]


def test_users_of_one_database_see_nothing_of_each_other(memory, store, clock):
    key = memory.remember("Ada", "lives in", "Porto")
    other = Memory(store, user="someone else", clock=clock)
    assert other.facts("Ada") == other.search("Ada Porto") == []
    with pytest.raises(UsageError):
        other.forget(key)


@pytest.mark.parametrize("bad", [{"value": " "}, {"at": "soonish"}, {"at": "2024.05.01"}, {"at": 1.7e12}])
def test_a_bad_fact_is_refused(memory, bad):
    with pytest.raises(UsageError):
        memory.remember(**{"subject": "Ada", "relation": "is", "value": "here"} | bad)


def test_every_change_is_logged_in_order_with_its_session(memory):
    memory.remember("Ada", "lives in", "Porto", origin=Origin(session="one"))
    memory.remember("Ada", "lives in", "Oslo", origin=Origin(session="two"))
    assert [(each.change, each.kind) for each in memory.graph.changes(session="two")] == [
        ("node_added", "entity"),
        ("node_added", "fact"),
        ("edge_added", "about"),
        ("edge_added", "refers_to"),
        ("node_revoked", "fact"),
        ("edge_added", "ends"),
    ]


def test_paths_and_walks_keep_to_their_limits_and_their_date(memory):
    memory.remember("Ada", "works at", "Acme", at=year(2018))
    memory.remember("Bo", "owns", "Acme", at=year(2018))
    memory.remember("Bo", "lives in", "Oslo", at=year(2018))
    assert [node.text for node in memory.path("ada", "oslo")][::2] == ["Ada", "Acme", "Bo", "Oslo"]
    assert memory.path("Ada", "Oslo", Limits(depth=2)) == []
    assert len(memory.walk("Ada", Limits(nodes=4))) == 4
    assert len(memory.walk("Ada", Limits(seconds=-1))) == 1
    memory.remember("Ada", "works at", "Hooli", at=year(2022))
    assert memory.path("Ada", "Oslo") == []
    assert memory.path("Ada", "Oslo", as_of=year(2020))


def test_of_values_for_one_date_the_last_told_holds_even_if_it_was_told_before(memory):
    for town in ("Porto", "Oslo", "Porto"):
        memory.remember("Ada", "lives in", town, at="2024-01-01")
        assert [fact.value for fact in memory.facts("Ada")] == [town]
