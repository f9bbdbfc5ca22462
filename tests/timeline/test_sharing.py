import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from memagen.timeline.anonymizing import anonymize
from memagen.timeline.checking import check
from memagen.timeline.comparing import Difference, differences
from memagen.timeline.lines import (
    EdgeChanged,
    EmbeddingComputed,
    NodeAdded,
    NodeRevoked,
    ScenarioEnd,
    ScenarioStart,
    Thought,
    ToolCall,
)
from memagen.timeline.reading import read
from memagen.timeline.writing import whole_file

TRIP = Path(__file__).parents[2] / "examples/recordings/trip-planning.ndjson"


def run(calls=3, revoked=0, spread=0.5):
    lines = [Thought("user", "Go"), *(ToolCall("fs_read", status="ok") for _ in range(calls))]
    for at in range(12):
        lines += [NodeAdded(str(at), "fact"), EmbeddingComputed(str(at), 8, (spread * (-1) ** at, 0, 0))]
    lines += [NodeRevoked(str(at)) for at in range(revoked)]
    return [replace(line, t=at / 4) for at, line in enumerate(lines)]


def test_anonymizing_gives_the_same_bytes_and_only_general_words(memagen, workspace):
    memagen("timeline", "anonymize", TRIP, "a", env={"PYTHONHASHSEED": "1"})
    memagen("timeline", "anonymize", TRIP, "b", env={"PYTHONHASHSEED": "2"})
    text, lines = (workspace / "a").read_text(), read(workspace / "a").lines
    assert text == (workspace / "b").read_text() == whole_file(anonymize(lines)[0])
    assert not re.search(f"Porto|Coimbra|trip|127.0.0.1|net_fetch|{read(TRIP).lines[0].session}", text)
    nodes = [line for line in lines if isinstance(line, NodeAdded)]
    assert {node.kind for node in nodes} >= {"concept", "task", "event"}
    assert all(re.fullmatch(rf"{node.kind}-[a-z]+-\d+", node.label) for node in nodes)
    edges = {line.kind for line in lines if isinstance(line, EdgeChanged)}
    assert edges >= {"parent_of", "contradicts", "derives", "mentions"}
    axes = zip(*(line.pca for line in lines if isinstance(line, EmbeddingComputed)), strict=True)
    assert [(min(axis), max(axis)) for axis in axes] == [(-1, 1)] * 3


def test_no_field_carries_text_through_anonymizing():
    word = "Zanzibar"
    lines = [
        ScenarioStart(word, word, word),
        NodeAdded(word, word, word, word),
        EdgeChanged("edge_added", word, word, word),
        Thought(word, word),
        ToolCall(word, {word: word}, word),
        ScenarioEnd(word),
    ]
    cleaned, _ = anonymize(lines)
    assert len(cleaned) == len(lines) and word not in whole_file(cleaned)


def test_kept_text_is_redacted_and_written_only_after_a_review(memagen, workspace):
    said = "Tell Ada at ada@example.org or +1 555 010 0199 about ~/plans.md and https://example.org/x."
    (workspace / "in").write_text(whole_file([NodeAdded("1", "entity", label="Ada"), Thought("user", said)]))
    asked = memagen("timeline", "anonymize", "in", "out", "--keep-text", status=2)
    assert "[email-2]  ada@example.org" in asked.stderr and not (workspace / "out").exists()
    memagen("timeline", "anonymize", "in", "out", "--keep-text", "--yes")
    kept = "Tell [name-1] at [email-2] or [number-3] about [path-4] and [url-5]."
    assert read(workspace / "out").lines[-1].text == kept


def test_anonymizing_never_replaces_the_original(memagen, workspace):
    (workspace / "in").write_bytes(TRIP.read_bytes())
    memagen("timeline", "anonymize", "in", "./in", status=2)
    assert (workspace / "in").read_bytes() == TRIP.read_bytes()


def test_a_diff_ignores_ids_times_and_the_order_within_a_step():
    def one(id, t, order):
        calls = [ToolCall("forget", {"id": id * 16}, "ok", 1, t=t), ToolCall("read", {}, "ok", 1, t=t)]
        return [NodeAdded(id, "fact", t=t), *calls[::order], NodeRevoked(id, t=t)]

    assert list(differences(one("a", 1, 1), one("b", 9, -1))) == []


def test_a_diff_names_each_call_count_and_ending_that_differs():
    a = [ToolCall("read", {"path": "a"}, "ok"), NodeAdded("1", "fact"), ScenarioEnd("answered")]
    b = [ToolCall("read", {"path": "b"}, "ok"), ToolCall("write", {}, "denied", t=1)]
    assert list(differences(a, b)) == [
        Difference("call", 'read {"path": "a"}: ok', 'read {"path": "b"}: ok'),
        Difference("call", None, "write {}: denied"),
        Difference("fact nodes added", 1, 0),
        Difference("ending", "answered", "unfinished"),
    ]


@pytest.mark.parametrize(
    ("odd", "flags"),
    [
        ({"calls": 6, "revoked": 1}, []),
        ({"calls": 80}, ["calls per message"]),
        ({"revoked": 10}, ["revocations per message"]),
        ({"spread": 0.01}, ["embedding spread"]),
    ],
)
def test_a_check_flags_only_what_is_far_from_earlier_runs(odd, flags):
    assert [each.name for each in check(run(**odd), [run(2), run(3), run(4)]) if each.far] == flags


def test_the_check_command_fails_on_a_flag_and_says_when_it_has_too_little_to_go_by(memagen, workspace):
    for name, calls in {"a": 2, "b": 3, "c": 4, "odd": 80}.items():
        (workspace / name).write_text(whole_file(run(calls)))
    flagged = memagen("timeline", "check", "odd", "a", "b", "c", "--json", status=1)
    assert json.loads(flagged.stdout)["flags"] == ["calls per message"]
    assert "Nothing was compared" in memagen("timeline", "check", "odd").stderr
