import json
from itertools import permutations

import pytest

from memagen.core.errors import UsageError
from memagen.memory import Origin, Turn, exchange
from memagen.memory.importing import import_paths
from memagen.memory.json_lines import Line


def exported(memory):
    return [Line("export", json.loads(line)) for line in exchange.export(memory.graph)]


def texts(memory):
    return [node.text for node in memory.graph.find() if node.kind != "entity"]


def test_merging_gives_one_result_in_any_order_and_any_number_of_times(devices):
    one, two, three = devices(), devices(), devices()
    turns = [
        Turn(f"t{n}", "c", "Ada", text, "2026-01-01") for n, text in enumerate(["Hello", "A secret", "Bye"])
    ]
    one.add_turns(turns)
    two.add_turns(turns)
    one.remember("Ada", "lives in", "Porto", at="2018-01-01")
    goal = one.cognition.set_goal("Learn Welsh")
    exchange.merge(three.graph, exported(one))
    two.remember("ada", "lives in", "Oslo", at="2024-01-01")
    two.forget("t1")
    three.remember("Countess", "lives in", "Lima", at="2021-01-01")
    three.alias("Ada", "Countess")
    three.cognition.update_goal(goal, "done", "fluent")

    results = []
    for order in permutations(map(exported, (one, two, three))):
        merged = devices()
        for export in order:
            exchange.merge(merged.graph, export)
        assert {exchange.merge(merged.graph, export) for export in order} == {exchange.Merged(0, 0, 0)}
        results.append(exported(merged))
    assert all(result == results[0] for result in results)
    assert [fact.value for fact in merged.history("Ada", "lives in")] == ["Porto", "Lima", "Oslo"]
    assert [fact.value for fact in merged.facts("Ada")] == ["Oslo"]
    assert merged.cognition.goals()[0].full_text == "Learn Welsh (fluent)"
    assert "A secret" not in texts(merged)


def test_what_another_device_forgot_goes_here_with_its_events(life, devices):
    life.say("My name is Ada and I live in Porto.", answer="Porto is lovely.")
    life.memory.catch_up()
    other = devices()
    exchange.merge(other.graph, exported(life.memory))
    other.forget(other.facts("me", "lives in")[0].id)
    exchange.merge(life.memory.graph, exported(other))
    assert not life.on_disk("Porto")
    assert [fact.value for fact in life.memory.facts("me")] == ["Ada"]


def test_a_damaged_export_changes_nothing(devices):
    one, two = devices(), devices()
    one.note("fine")
    one.remember("Ada", "lives in", "Porto")
    lines = exported(one)
    next(line for line in lines if line.value.get("kind") == "fact").value["data"] = {}
    with pytest.raises(UsageError, match='needs "subject"'):
        exchange.merge(two.graph, lines)
    assert texts(two) == []


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_markdown_becomes_notes_under_their_headings_once(memory, tmp_path, encoding, newline):
    page = "---\ntags: x\n---\n# Home\nThe café\nis near.\n\n"
    page += "## Keys\n- one\n  more\n- two\n# Code\n```\n# a\n\nb\n```\n"
    (tmp_path / "notes.md").write_text(page, encoding, newline=newline)
    assert [import_paths(memory, [tmp_path], Origin()) for _ in range(2)] == [4, 0]
    assert texts(memory) == [
        "Home: The café\nis near.",
        "Home > Keys: one\n  more",
        "Home > Keys: two",
        "Code: ```\n# a\n\nb\n```",
    ]


def test_json_lines_hold_notes_turns_and_facts(memory, tmp_path):
    rows = [
        {"text": "a note"},
        {"id": 7, "speaker": "Ada", "text": "a turn", "time": "2026-01-01T10:00:00Z"},
        {"subject": "Ada", "relation": "age", "value": 36, "at": "2025-01-01"},
    ]
    file = tmp_path / "in.jsonl"
    file.write_text("\n\n".join(map(json.dumps, rows)))
    assert [import_paths(memory, [file], Origin()) for _ in range(2)] == [3, 0]
    assert (memory.search("turn")[0].id, memory.facts("Ada")[0].value) == ("7", "36")


def test_an_underlined_heading_is_a_heading_with_or_without_spaces_after_it(memory, tmp_path):
    (tmp_path / "notes.md").write_text(
        "--- \ntags: x \n--- \nHome \n==== \n\nKeys\n----\nWith Bo.\n\n```\n\na\n---\n```"
    )
    import_paths(memory, [tmp_path], Origin())
    assert texts(memory) == ["Home > Keys: With Bo.", "Home > Keys: ```\n\na\n---\n```"]


def test_json_lines_are_read_as_other_programs_write_them(memory, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        '{"subject": "Ada", "relation": "is vegan", "value": true, "timestamp": 1714560000000}\n'
        '{"subject": "Lunch", "text": "At noon on Friday."}'
    )
    import_paths(memory, [tmp_path], Origin())
    (fact,) = memory.facts("Ada")
    assert (fact.value, fact.valid_from.timestamp()) == ("true", 1714560000)
    assert memory.search("noon")[0].kind == "note"


@pytest.mark.parametrize("bad", ['{"text": ', "12", '{"title": "x"}', '{"text": "x", "time": "soonish"}'])
def test_a_bad_line_is_named_and_nothing_is_imported(memory, tmp_path, bad):
    file = tmp_path / "in.jsonl"
    file.write_text(f'{{"text": "fine"}}\n\n{bad}\n')
    with pytest.raises(UsageError, match=r"in\.jsonl, line 3"):
        import_paths(memory, [file], Origin())
    assert texts(memory) == []
