import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memagen.parsing import Rejected, ToolCallParser
from tests.parsing.rendering import DIALECTS, Style, render
from tests.parsing.replies import TOOLS, calls_of, generated, parse, parse_chunks, recorded

RECORDED = recorded()
PIECES = sorted({piece for case in RECORDED for piece in re.findall(r"<[^<>]{1,40}>|\[\w+\]|\W", case.text)})
WRITE = ("write_file", {"path": "a.txt", "append": True, "content": "one\ntwo"})


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case.label)
def test_a_recorded_reply_is_read_whole_or_in_chunks(case):
    for size in (0, 1, 7):
        assert case.is_met_by(parse(case.text, size))


def test_damaged_replies_are_nearly_all_read_and_never_give_a_wrong_call():
    results = [(case, parse(case.text)) for case in generated(seed=1, rounds=2)]
    wrong = [case for case, events in results if any(call not in case.calls for call in calls_of(events))]
    missed = [case for case, events in results if not case.is_met_by(events)]
    assert wrong == []
    assert len(missed) <= len(results) // 200, missed


@settings(max_examples=400)
@given(st.data())
def test_any_chunking_gives_the_same_events(data):
    text = data.draw(st.sampled_from(RECORDED)).text
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 9), st.sampled_from(PIECES))
    for start, removed, piece in data.draw(st.lists(edits, max_size=3)):
        text = text[:start] + piece + text[start + removed :]
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=20)))
    chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    assert parse_chunks(chunks) == parse(text) == parse(text, 1)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_reply_cut_anywhere_gives_the_whole_call_or_none(dialect):
    text = render(DIALECTS[dialect], [WRITE], Style())
    for end in range(len(text)):
        assert calls_of(parse(text[:end])) in ([], [WRITE]), text[:end]
    [rejected] = [event for event in parse(text[: text.index("two")]) if isinstance(event, Rejected)]
    assert (rejected.name, rejected.reason) == ("write_file", "cut_off")


def test_the_output_limit_stops_a_call_that_could_have_had_more_arguments():
    text = "<tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value>"
    parser = ToolCallParser(TOOLS)
    parser.feed(text)
    assert [event.reason for event in parser.close(cut_off=True)] == ["cut_off"]
    assert calls_of(parse(text)) == [("read_file", {"path": "a"})]
