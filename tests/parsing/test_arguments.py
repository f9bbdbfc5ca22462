import pytest

from memagen.core.messages import ToolSpec
from memagen.parsing.arguments import Unreadable, check, coerce, read_arguments
from memagen.parsing.signature import signature


def tool(required=(), definitions=None, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return ToolSpec("t", "", schema | {"$defs": definitions or {}})


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
NODE = {"type": "object", "properties": {"id": WHOLE, "next": {"$ref": "#/$defs/Node"}}, "required": ["id"]}
SPEC = tool(
    ["path"],
    {"Node": NODE},
    path=TEXT,
    count={"anyOf": [WHOLE, {"type": "null"}]},
    deep={"type": "boolean"},
    mode={"enum": ["fast", "very_slow"]},
    tags={"type": "array", "items": TEXT},
    node={"$ref": "#/$defs/Node"},
    either={"type": ["string", "integer"]},
)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"count": "3"}, {"count": 3}),
        ({"count": "null"}, {"count": None}),
        ({"deep": "False"}, {"deep": False}),
        ({"deep": None}, {}),
        ({"mode": "Very Slow"}, {"mode": "very_slow"}),
        ({"tags": "a, b"}, {"tags": ["a, b"]}),
        ({"tags": "['a', 7]"}, {"tags": ["a", "7"]}),
        ({"node": '{"id": "1", "next": {"id": "2"}}'}, {"node": {"id": 1, "next": {"id": 2}}}),
    ],
)
def test_a_value_is_bent_to_its_schema_and_the_repair_is_named(given, meant):
    arguments, repairs = coerce({"path": "007"} | given, SPEC)
    assert arguments == {"path": "007"} | meant
    assert next(iter(given)) in repairs[0]
    assert check(arguments, SPEC) is None


@pytest.mark.parametrize("given", [{"arguments": {"path": "a"}}, {"input": '{"path": "a"}'}, {"file": "a"}])
def test_a_wrapper_or_one_unknown_key_gives_way(given):
    assert coerce(given, SPEC)[0] == {"path": "a"}


@pytest.mark.parametrize(
    "given",
    [
        {"path": "true", "either": "3", "count": None, "tags": ["1"], "Deep": "other"},
        {"file": "a", "folder": "b"},
        {"path": 3.10, "count": "many", "deep": "maybe", "tags": '["a", "b'},
    ],
)
def test_what_is_valid_or_unclear_is_left_alone(given):
    assert coerce(given, SPEC) == (given, ())


def test_an_error_names_each_fault_and_the_signature():
    message = check({"node": {"id": "x" * 9000}}, SPEC)
    assert '"path" is a required' in message
    assert "node.id: " in message
    assert message.endswith(signature(SPEC))
    assert len(message) < 700


@pytest.mark.parametrize(
    "broken",
    [{"type": "text"}, {"$ref": "#/nowhere"}, {"$ref": "other.json"}, {"pattern": "("}, {"enum": 3}, 7],
)
def test_a_broken_schema_leaves_its_tool_callable(broken):
    spec = tool(["a"], a=broken)
    assert coerce({"a": "x"}, spec) == ({"a": "x"}, ())
    assert check({"a": "x"}, spec) is None
    assert "t(a: any)" in check({}, spec)


@pytest.mark.parametrize(
    "text", ['{"a": true}', "{'a': True,}", '"{\\"a\\": true}"', '```json\n{"a": true}\n```']
)
def test_an_argument_string_is_read_leniently(text):
    assert read_arguments(text) == {"a": True}


def test_no_arguments_are_an_empty_object():
    assert read_arguments("") == read_arguments(" null ") == {}


def test_no_prefix_of_an_argument_string_is_completed():
    text = '{"a": "x\\n", "b": [1.5, true], "c": {"d": -12}}'
    for end in range(1, len(text)):
        with pytest.raises(Unreadable) as caught:
            read_arguments(text[:end])
        assert caught.value.reason == "cut_off", text[:end]


@pytest.mark.parametrize(
    "text", ["ls -l", "[1]", '{"a": NaN}', '{"a": 1e999}', '{"a": 1} and', '{"a": "b"c"}']
)
def test_other_damage_is_malformed(text):
    with pytest.raises(Unreadable) as caught:
        read_arguments(text)
    assert caught.value.reason == "malformed"


def test_a_signature_keeps_every_type_choice_and_required_flag():
    assert signature(SPEC) == (
        't(path: str, count?: int|null, deep?: bool, mode?: "fast"|"very_slow", tags?: str[], '
        "node?: Node={id: int, next?: Node}, either?: str|int)"
    )


def test_a_signature_merges_and_survives_cycles_through_composition():
    child = {"allOf": [{"$ref": "#/$defs/Base"}, {"properties": {"size": WHOLE}, "required": ["size"]}]}
    base = {"properties": {"children": {"type": "array", "items": child}}}
    spec = tool([], {"Base": base}, root=child, env={"type": "object", "additionalProperties": TEXT})
    assert signature(spec) == "t(root?: T0={children?: T0[], size: int}, env?: {[key]: str})"
