import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memagen.catalog.distil import distil, summary
from memagen.core.messages import ToolSpec


def parameters(schema):
    return distil(ToolSpec("tool", "", schema), 60).parameters


@pytest.mark.parametrize(
    ("description", "short"),
    [
        ("Use this tool to list issues.", "List issues."),
        ("This tool returns the weather.", "Returns the weather."),
        ("This tool is slow.", "This tool is slow."),
        ("This tool cannot delete.", "This tool cannot delete."),
        ("# Search\n\n   Finds a\n   page.", "Finds a page."),
        ("Adds.\n\nExample:\n  add(1, 2)\n  add(3, 4)\n  add(5, 6)\n\nNever rounds.", "Adds. Never rounds."),
        (
            "A zone (e.g., 'Europe/Oslo', 'Asia/Tokyo', 'Asia/Baku').",
            "A zone (e.g. 'Europe/Oslo', 'Asia/Tokyo').",
        ),
        ("Sends the mail. It is then kept in the folder of sent mail.", "Sends the mail."),
        (
            "Sends the mail and keeps it in the folder of sent mail",
            "Sends the mail and keeps it in the folder of sent…",
        ),
    ],
)
def test_a_description_loses_its_padding_first(description, short):
    assert distil(ToolSpec("tool", description, {}), 50).description == short


def test_schema_noise_goes_and_a_label_that_explains_stays():
    noisy = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Arguments",
        "properties": {
            "repo_path": {"title": "Repo Path", "type": "string", "examples": ["a", "b"]},
            "owner": {"description": "The owner.", "type": "string"},
            "f1": {"title": "Postcode", "anyOf": [{"type": "string", "$comment": "x"}]},
        },
    }
    assert parameters(noisy) == {
        "properties": {
            "repo_path": {"type": "string"},
            "owner": {"type": "string"},
            "f1": {"anyOf": [{"type": "string"}], "description": "Postcode"},
        }
    }


def test_parameters_and_values_that_look_like_noise_are_kept():
    value = {"title": "x", "description": "This tool returns " + "y" * 99}
    schema = {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "description": {"enum": [value], "default": value},
            "examples": {"type": "array", "items": {"$ref": "#/$defs/title"}},
            "properties": True,
        },
        "$defs": {"title": {"properties": {"title": {"const": value}}, "required": ["title"]}},
        "required": ["title", "description"],
        "additionalProperties": False,
    }
    assert parameters(copy.deepcopy(schema)) == schema


def test_the_original_is_left_alone():
    schema = {"properties": {"a": {"title": "A"}}}
    parameters(schema)
    assert schema == {"properties": {"a": {"title": "A"}}}


def test_a_summary_leaves_out_the_sections_of_a_docstring():
    assert summary("Get a price.\n\nArgs:\n    symbol: The ticker.", 200) == "Get a price."


@given(st.text() | st.text("Use this tool to.# \n(e.g.ß"), st.integers(0, 40))
def test_a_summary_is_one_line_within_its_limit(description, limit):
    short = summary(description, limit)
    assert len(short) <= limit
    assert len(short.splitlines()) <= 1
