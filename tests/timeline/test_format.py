import json
from pathlib import Path

import numpy as np
import pytest

from memagen.core.errors import UsageError
from memagen.timeline.lines import (
    HEADER,
    Checkpoint,
    EdgeChanged,
    EmbeddingComputed,
    Heartbeat,
    NodeAdded,
    ToolCall,
    VectorLink,
)
from memagen.timeline.reading import parse, read
from memagen.timeline.space import Space
from memagen.timeline.writing import State, Writer, whole_file

RECORDINGS = sorted((Path(__file__).parents[2] / "examples/recordings").glob("*.ndjson"))


def growing(count):
    for number in range(count):
        yield NodeAdded(f"n{number}", "fact", "knowledge", "a fact", t=number)
        yield EdgeChanged("edge_added", f"n{number}", "n0", "about", t=number)


def test_a_reader_skips_bad_lines_unknown_types_and_duplicates():
    good = '{"t":1,"type":"node_added","id":"a","colour":"new"}'
    bad = [
        '{"t":2,"type":"node_added"',
        '{"t":2,"type":"weather"}',
        '{"id": "a", "type": "node_added", "t": 1.0}',
        '{"type":"heartbeat"}',
        '{"t":NaN,"type":"heartbeat"}',
        '{"t":2,"type":"embedding_computed","id":"a","dim":3,"pca":[1]}',
        '{"t":2,"type":"embedding_computed","id":"a","dim":3,"pca":[0,1e308,0]}',
        '{"t":2,"type":"embedding_computed","id":"a","dim":3,"pca":[0,0,-1e308]}',
        '{"t":2,"type":["heartbeat"]}',
        "[" * 100_000,
        "null",
    ]
    timeline = parse(HEADER + "\n".join([good, *bad, "", '{"t":3,"type":"heartbeat"}']), "file")
    assert timeline.lines == [NodeAdded("a", t=1), Heartbeat(t=3)]
    assert timeline.skipped == list(range(3, 3 + len(bad)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_a_windows_shell_redirected_reads_the_same(tmp_path, encoding):
    text = whole_file(growing(9))
    (tmp_path / "run").write_text(text, encoding, newline="\r\n")
    assert read(tmp_path / "run") == parse(text, "")


def test_an_array_of_the_lines_reads_the_same():
    text = whole_file(growing(9))
    assert parse(json.dumps(list(map(json.loads, text.splitlines())), indent=1), "") == parse(text, "")


@pytest.mark.parametrize(
    ("text", "message"), [("a,b\n1,2\n", "not a timeline"), ('{"v":"2.0","type":"format"}', "format 2.0")]
)
def test_another_format_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text, "file")


def test_equal_calls_at_one_moment_are_not_duplicates():
    lines = parse(whole_file([ToolCall("a", t=2), ToolCall("a", t=2), ToolCall("a", t=1)]), "").lines
    assert [line.t for line in lines] == [2, 2.000001, 2.000002]


def test_a_checkpoint_follows_five_seconds_of_change_and_none_follows_quiet():
    lines = Writer().add([NodeAdded(str(t), t=t) if t < 14 else Heartbeat(t=t) for t in range(60)])
    assert [int(line.t) for line in lines if isinstance(line, Checkpoint)] == [5, 11, 17]


def test_checkpoints_are_thinned_so_that_the_file_grows_linearly():
    small, large = (whole_file(growing(count)) for count in (500, 4000))
    assert len(large) < 12 * len(small)
    assert large.count('"checkpoint"') > small.count('"checkpoint"')


def test_coordinates_do_not_depend_on_order_and_their_signs_are_fixed():
    rows = np.array([[2, 0, 0, 0], [-2, 0, 0, 0], [0, 1, 0, 0], [0, -1, 0, 0]], np.float32)
    vectors = dict(zip("abcd", rows, strict=True))
    for given in (vectors, dict(reversed(vectors.items()))):
        placed = {line.id: line.pca for line in Space().add(given) if isinstance(line, EmbeddingComputed)}
        assert placed == {"a": (2, 0, 0), "b": (-2, 0, 0), "c": (0, 1, 0), "d": (0, -1, 0)}


def test_vectors_that_arrive_one_by_one_are_placed_a_bounded_number_of_times_and_linked_when_close():
    space, rows = Space(), np.eye(64, dtype=np.float32)
    lines = [line for at, row in enumerate([*rows, rows[7]]) for line in space.add({str(at): row})]
    assert 65 <= sum(isinstance(line, EmbeddingComputed) for line in lines) <= 3 * 65
    assert [line for line in lines if isinstance(line, VectorLink)] == [VectorLink("64", "7", 1)]


def test_there_are_five_recordings():
    names = [path.stem for path in RECORDINGS]
    assert names == ["coding", "research", "secretary", "trip-planning", "web-browsing"]


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_a_recording_says_how_it_was_made_and_its_checkpoints_equal_what_was_played(path):
    timeline, state, compared = read(path), State(), 0
    assert json.loads(path.read_text().partition("\n")[0]) == {"v": "1.0", "type": "format"}
    assert timeline.skipped == [] and "scripted model" in timeline.lines[0].note
    for line in timeline.lines:
        state.apply(line)
        if isinstance(line, Checkpoint):
            assert (line.nodes, line.edges) == (tuple(state.nodes.values()), tuple(state.edges.values()))
            compared += 1
    assert compared
