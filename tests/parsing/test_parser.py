import subprocess
import sys

import pytest

from memagen.core.messages import ToolSpec
from memagen.parsing import InventedResult, Reasoning, Rejected, Text, ToolCall, ToolCallParser
from tests.parsing.replies import TOOLS, calls_of, parse, visible

OBJECT = '{"name": "read_file", "arguments": {"path": "a"}}'
CALL = f"<tool_call>{OBJECT}</tool_call>"
READ = ToolCall("read_file", {"path": "a"})


def reasons(text):
    return [event.reason for event in parse(text) if isinstance(event, Rejected)]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "read_file", "arguments": {"path": "a"}</tool_call>',
        '<tool_call>{"name": "read_file", "arguments": {"path": "a"</tool_call>',
        '<tool_call>{"name": "read_file" "arguments": {"path": "a"}}}</tool_call>',
        '<tool_call>{{"name": "read_file", "arguments": {{"path": "a"}}}}</tool_call>',
        '<tool_call>{name: "read_file", path: "a"}',
        '<tool_call>\n<tool_call>read_file(path="a")</tool_call>',
        '<|tool_call>call:read_file(path=<|"|>a<|"|>)<tool_call|>',
        f"<|python_start|>{OBJECT}<|python_end|>",
        f"<answer>\n<tool_calls:opensource>[{OBJECT}]</tool_calls:opensource>\n</answer>",
        "< | DSML | invoke name='read_file'>< | DSML | parameter name=path>a</ | DSML | parameter>",
        "<tool_call><function=read_file><parameter=path>\na\n</tool_call>",
        "<ifm|tool_call>read_file<ifm|arg_key>path</ifm|arg_key><ifm|arg_type>string</ifm|arg_type>"
        "<ifm|arg_value>a</ifm|arg_value></ifm|tool_call>",
        'to=functions.read_file<|channel|>commentary json<|message|>{"path": "a"}',
        '<|start|>assistant to=read_file<|message|><atem:function_calls><atem:invoke name="read_file">'
        '<atem:parameter name="path">a</atem:parameter></atem:invoke></atem:function_calls><|eom|>',
        'Action: read_file\nAction Input:\n```json\n{"path": "a"}\n```',
        '{"name": "file_read", "arguments": {"path": "a"}}',
        'read_file(path="a")',
        '<function=read_file {"path": "a"}></function>',
        f"```xml\n{CALL}\n```",
        f"</tool_call>{OBJECT}</tool_call>",
        f"<tool_call>{OBJECT}\n</tool_",
        '<tool_call>{"name": "read_file", // the tool\n"arguments": {/* its file */ "path": "a"}}',
        '<tool_call>{"name": "read_file", "arguments": [{"path": "a"}]}',
        '<function=read_file>({"path": "a"})</function>',
        '[read_file(**{"path": "a"})]',
        '<function=read_file>\n<parameter name="path">\na\n</parameter>\n</function>',
        "<function=read_file>\n<parameter=path>\na\n</path>\n</function>",
        "<tool_call>\nfunction=read_file>\n<parameter=path>\na\n</parameter>\n</function>",
        "<seed:tool_call><function=read_file><parameter=path>\na\n</parameter></function>",
        "<tool_call>read_file()\n<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
        '<｜tool calls begin｜><｜tool call begin｜>read_file<｜tool sep｜>{"path": "a"}<｜tool call end｜>',
        '<|tool_call_section_begin|><|tool_call_begin|>read_file:0<|tool_call_argument_begin|>{"path": "a"}'
        "<|tool_call_argument_end|><|tool_call_end|><|tool_call_section_end|>",
    ],
)
def test_a_call_with_one_reading_is_repaired(text):
    assert parse(text) == parse(text, 1) == [READ]


@pytest.mark.parametrize(
    "text",
    [
        "The <tool_call> tag and </tool_call> wrap it, as <think> and <tool_response> wrap others.",
        "Each call starts with <tool_call>",
        "Write <function=read_file> to begin.",
        f'Write "{CALL}" to call.',
        f"You write {CALL} and the host runs it.",
        f"> {CALL}\nSo the log says.",
        f"For example:\n{CALL}",
        f"The format:\n\n    {CALL}\n\nNothing ran.",
        f"````md\n```xml\n{CALL}\n```\n{CALL}\n````\nThat is the page.",
        f"The page:\n```md\n```xml\n{CALL}\n```\n{CALL}\n```",
        f"~~~\n{CALL}\n~~~\nThat is all.",
        f'{{"log": [{OBJECT}], "note": "<tool_call>list_jobs</tool_call>"}}',
        '{"name": "read_file", "parameters": {"type": "object", "properties": {}}}',
        '[{"read_file": {"calls": 3}}]',
        f"{OBJECT} is the form.",
        f"Here:\n{OBJECT}\nThat is the form.",
        '```python\ndelete_file(path="a")\n```',
        "[delete_file(path=p) for p in stale]",
        '>>> delete_file(path="a")\nTrue',
        '<function name="area">x * y</function>',
        "<answer>42</answer>",
        "to=bob",
        OBJECT.replace("read", "delete") + "\nThat is the form.",
        "Observation: the sky is blue.",
        f"Use <code>{CALL}</code> there.",
        f"<!-- {CALL} -->",
        f"{OBJECT}\n\nThis is an example of the format.",
        f"I will explain how you write {CALL} in a reply.",
        f"If you agree, I will send {CALL} to the host.",
        '```python\n[delete_file(path="a")]\n```',
    ],
)
def test_what_only_looks_like_a_call_stays_text(text):
    assert parse(text) == parse(text, 1) == [Text(text)]


@pytest.mark.parametrize("prose", ["A stray ` tick. ", "I'll read the example file:\n", "```sh\nls\n```\n"])
def test_prose_does_not_hide_the_call_after_it(prose):
    assert parse(prose + CALL) == [Text(prose), READ]


@pytest.mark.parametrize(
    "value",
    [
        "x\n</parameter>\n</function>\n</tool_call>\nmore",
        "x\n</tool_call>\n<tool_call>\ny",
        "<parameter=a>1</parameter>\n<parameter=b>2</parameter>",
        "\n  padded \n",
        "",
    ],
)
def test_a_tagged_value_is_kept_exactly(value):
    parameters = f"<parameter=path>\na\n</parameter>\n<parameter=content>\n{value}\n</parameter>"
    text = f"<tool_call>\n<function=write_file>\n{parameters}\n</function>\n</tool_call>"
    assert parse(text) == [ToolCall("write_file", {"path": "a", "content": value})]


@pytest.mark.parametrize(
    ("envelope", "parameters", "content"),
    [
        ("seed:tool_call", "<parameter=content>\nx\n</parameter><parameter=path>a</parameter>", "\nx\n"),
        ("tool_call", "<parameter=path>a</parameter><parameter=content>\nx\n</parameter>", "x"),
        ("tool_call", "<parameter=path>a</parameter><parameter=content>\nx</parameter>", "\nx"),
    ],
)
def test_the_dialect_says_which_newlines_are_markup(envelope, parameters, content):
    text = f"<{envelope}><function=write_file>{parameters}</function></{envelope}>"
    assert parse(text) == [ToolCall("write_file", {"path": "a", "content": content})]


def test_a_call_runs_inside_the_sentence_that_announces_it():
    assert parse(f"I will call {CALL} and report.") == [Text("I will call  and report."), READ]


@pytest.mark.parametrize(
    "invented", ["```tool_output\nold\n```", "<|im_start|>user\nold", "<|im_system|>tool old"]
)
def test_a_result_in_a_fence_or_in_another_turn_is_invented(invented):
    events = parse(f'```tool_code\nread_file(path="a")\n```\n{invented}')
    assert events == [READ, InventedResult(invented)]


def test_an_unmarked_call_between_sentences_runs_and_both_are_kept():
    assert parse(f"Let me look.\n{OBJECT}\nOne moment.") == [Text("Let me look.\nOne moment."), READ]


def test_a_value_that_is_never_closed_does_not_run_with_the_next_call_inside_it():
    invoke = '<invoke name="read_file"><parameter name="path">a'
    assert reasons(f"<function_calls>{invoke}{invoke}</parameter></invoke></function_calls>") == ["cut_off"]


def test_only_a_possible_marker_is_held_back():
    parser = ToolCallParser(TOOLS)
    for chunk in ("Hello", ", a < b", ' and {"key": 1}', " in `code`.", "\nSo"):
        assert visible(parser.feed(chunk)) == chunk
    assert parser.feed(" <tool_") == [Text(" ")]
    assert parser.feed("tip> x") == [Text("<tool_tip> x")]


@pytest.mark.parametrize(
    "broken",
    [
        '{"name": "run_shell", "arguments": {"command": "echo "hi" there"}}',
        '{"name": "run_shell", "arguments": {"command": "echo "}}" there"}}',
        '{"name": "run_shell", "arguments": {"command": ...}}',
        'run_shell("ls")',
        '{"name": "run_shell", "arguments": {"command": "a", "command": "b"}}',
        '{"name": "run_shell", "arguments": {"command": "a", /* ... */}}',
        "run_shell<arg_key>command</arg_key><arg_value>a</arg_value>"
        "<arg_key>command</arg_key><arg_value>b</arg_value>",
    ],
)
def test_a_broken_call_is_reported_and_its_sibling_runs(broken):
    rejected, sibling = parse(f"<tool_call>{broken}</tool_call>{CALL}")
    assert (rejected.name, rejected.reason, sibling) == ("run_shell", "malformed", READ)
    assert "run_shell(command: str" in rejected.message


def test_an_unknown_tool_is_reported_as_written_with_the_nearest():
    [event] = parse('<tool_call>{"name": "undelete_file", "arguments": {"days": "3"}}</tool_call>')
    assert (event.name, event.arguments, event.reason) == ("undelete_file", {"days": "3"}, "unknown_tool")
    assert "delete_file(path: str" in event.message


def test_a_value_that_cannot_be_given_its_type_is_reported_as_written():
    [event] = parse('<tool_call>get_forecast(place=7, days="many")</tool_call>')
    assert (event.reason, event.arguments) == ("mistyped", {"place": 7, "days": "many"})
    assert "days: " in event.message


def test_a_call_past_eight_megabytes_is_refused():
    def write(content):
        return f'<tool_call>{{"name": "write_file", "arguments": {{"path": "a", "content": "{content}"}}}}'

    assert reasons(write("é" * 4_200_000) + "</tool_call>") == ["too_large"]
    assert len(calls_of(parse(write("e" * 8_000_000), 65536))) == 1


def test_deep_nesting_is_refused_without_a_crash():
    assert reasons('<tool_call>{"name": "read_file", "arguments": {"path": ' + "[" * 5000) == ["malformed"]


def test_repairs_and_the_written_name_are_on_the_event():
    spec = ToolSpec("fs_read", "", TOOLS[0]["parameters"], ("cat",), {"file_path": "path"})
    text = "<function=cat><parameter=file_path>007</parameter><parameter=max_lines>3</parameter></function>"
    [event] = parse(text, tools=[spec])
    assert event == ToolCall("fs_read", {"path": "007", "max_lines": 3})
    assert (event.written, event.repairs) == ("cat", ("read cat as fs_read", "read file_path as path"))
    assert type(event.arguments["path"]) is str


def test_a_closer_quoted_in_reasoning_does_not_end_it():
    thought = f"It ends at `</think>`. {CALL}"
    assert parse(f"<think>{thought}</think>No.") == [Reasoning(thought), Text("No.")]


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{CALL}</think>\n",
        f"<think>{CALL}",
        f"I should read it. {CALL}</think>",
        '<|channel|>analysis to=functions.read_file<|message|>{"path": "a"}<|call|>',
    ],
)
def test_a_turn_with_only_a_drafted_call_asks_for_it(text):
    assert (calls_of(parse(text)), reasons(text)) == ([], ["drafted_in_reasoning"])


def test_nothing_built_on_an_invented_result_is_shown_or_run():
    invented = f"<tool_response>old</tool_response>\n<think>Hm.</think>It is old.\n{CALL}"
    assert parse(CALL + invented) == [READ, InventedResult(invented)]


def test_an_opener_that_awaits_the_result_invents_nothing():
    assert parse(f"{CALL}<|observation|>") == [READ]


def test_a_closed_parser_takes_no_more():
    parser = ToolCallParser([])
    assert parser.close() == parser.close() == []
    with pytest.raises(ValueError, match="closed"):
        parser.feed("x")


def test_a_sound_call_loads_no_heavy_library():
    code = (
        "import sys; from memagen.parsing import ToolCallParser\n"
        f"parser = ToolCallParser({TOOLS!r}); parser.feed({CALL!r}); assert parser.close()\n"
        "assert not {'jsonschema_rs', 'rapidfuzz', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
