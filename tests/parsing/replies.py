"""Replies with known answers: the recorded ones, and random ones that are damaged as models damage them."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memagen.parsing import Event, Text, ToolCall, ToolCallParser
from tests.parsing.rendering import DIALECTS, Call, Dialect, Style, render

DATA = Path(__file__).parent / "data"
TOOLS = json.loads((DATA / "tools.json").read_text(encoding="utf-8"))

STRINGS = [
    "notes/plan.md", "007", "true", "3.10", "null", "  indented\n", "\ttab", "a && b < c > d",
    "Fish &amp; chips", 'say "hi"', "it's", "C:\\new\\table", "\\d+\\n", "成都 🥝 שלום",
    "line one\nline two\n\n", '{"a": [1, 2]}', "a,}", "f(x)], [y", "Run:\n```sh\nmake\n```\nDone.",
    "`ticks`", "Stop at </tool_call> and go on.", "<b>x</b>", 'END = "</parameter>" # or "</arg_value>"',
    "</think> is a tag", "<tool_response>x</tool_response> ok", "[TOOL_CALLS] marks it", "Observation: none",
    "a </function> b </invoke> c", "a\r\nb\r\n", "x <parameter=mode> y",
    '<tool_call>\n{"name": "delete_file", "arguments": {"path": "src"}}\n</tool_call>\n',
    "<tool_call>\n<function=delete_file>\n<parameter=path>\nsrc\n</parameter>\n</function>\n</tool_call>\n",
    '<invoke name="delete_file">\n<parameter name="path">src</parameter>\n</invoke>\n',
]  # fmt: skip
BEFORE = [
    "Let me check.\n",
    "One moment.\n\n",
    "我来查一下。",
    "Reading `a.py` first. ",
    "Since a < b, see [1]:\n",
]
AFTER = ["\nI will report back.", "\n\nThat should settle it."]
THINK = [
    ("<think>\n", "\n</think>\n"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
]
RESULTS = ["<tool_response>\nSECRET\n</tool_response>", "<function_results>SECRET", "Observation: SECRET"]
STYLES = {
    "single quotes": Style(quotes="python", constants=("True", "False")),
    "python literals": Style(constants=("True", "False")),
    "trailing commas": Style(trailing_comma=True),
    "raw newlines": Style(raw_newlines=True),
    "encoded twice": Style(encode_twice=True),
    "escapes": Style(quotes="ascii"),
    "spread out": Style(spread=True),
}
DAMAGE = [
    "none", *STYLES, "no opener", "no section", "no closer", "doubled closer", "other bars", "quoted scalars",
    "no value closer", "doubled value closer", "misspelt name", "reasoning", "lone closer", "invented result",
    "unknown sibling", "unknown tool", "cut off", "inline example", "fenced example", "only drafted",
]  # fmt: skip
VALUE_CLOSER = r"</[^<>]*(?:parameter|param|arg_value)>"


@dataclass(frozen=True)
class Case:
    label: str
    text: str
    calls: list[Call]
    shown: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()

    def is_met_by(self, events: list[Event]) -> bool:
        text = visible(events)
        exact = json.dumps(calls_of(events), sort_keys=True) == json.dumps(self.calls, sort_keys=True)
        return (
            exact
            and all(part in text for part in self.shown)
            and not any(part in text for part in self.hidden)
        )


def parse(text: str, size: int = 0, tools: Any = TOOLS) -> list[Event]:
    """The events of a reply fed in chunks of one size, with neighbouring pieces of text joined."""
    size = size or len(text) or 1
    return parse_chunks([text[start : start + size] for start in range(0, len(text), size)], tools)


def parse_chunks(chunks: list[str], tools: Any = TOOLS) -> list[Event]:
    parser = ToolCallParser(tools)
    joined: list[Any] = []
    for event in [event for chunk in chunks for event in parser.feed(chunk)] + parser.close():
        if joined and type(event) is type(joined[-1]) and hasattr(event, "text"):
            joined[-1] = replace(event, text=joined[-1].text + event.text)
        else:
            joined.append(event)
    return joined


def calls_of(events: list[Event]) -> list[Call]:
    return [(event.name, event.arguments) for event in events if isinstance(event, ToolCall)]


def visible(events: list[Event]) -> str:
    return "".join(event.text for event in events if isinstance(event, Text))


def recorded(folder: Path = DATA) -> list[Case]:
    rows = map(json.loads, (folder / "cases.jsonl").read_text(encoding="utf-8").split("\n")[:-1])
    return [
        Case(
            row["id"],
            row["text"],
            [(call["name"], call["arguments"]) for call in row["calls"]],
            tuple(row["visible_has"]),
            tuple(row["visible_lacks"]),
        )
        for row in rows
    ]


def generated(seed: int, rounds: int = 1) -> Iterator[Case]:
    """In each round, every dialect with every kind of damage that it can suffer."""
    chance = random.Random(seed)
    for _ in range(rounds):
        for name, dialect in DIALECTS.items():
            for damage in DAMAGE:
                if case := _damaged(dialect, damage, chance):
                    yield replace(case, label=f"{name}, {damage}")


def _value(schema: dict[str, Any], chance: random.Random) -> Any:
    match schema:
        case {"enum": listed}:
            return chance.choice(listed)
        case {"type": "string"}:
            return " ".join(chance.sample(STRINGS, chance.choice([1, 1, 2])))
        case {"type": "array"}:
            return [chance.choice(STRINGS[:18]) for _ in range(chance.randrange(3))]
        case {"properties": properties, "required": required}:
            chosen = [key for key in properties if key in required or chance.random() < 0.5]
            return {key: _value(properties[key], chance) for key in chosen}
        case {"type": "object"}:
            return {"PORT": "8080", "NAME": chance.choice(STRINGS[:18])}
    return chance.choice(
        {"integer": [0, 7, -120], "number": [2.5, 30], "boolean": [True, False]}[schema["type"]]
    )


def _call(chance: random.Random) -> Call:
    tool = chance.choice(TOOLS)
    return tool["name"], _value(tool["parameters"], chance)


def _damaged(dialect: Dialect, damage: str, chance: random.Random) -> Case | None:
    calls = [_call(chance) for _ in range(1 if dialect.single else chance.choice([1, 1, 2, 3]))]
    before = chance.choice(["", *BEFORE])
    after = chance.choice(["", "", *AFTER]) if dialect.marked else ""
    style = STYLES.get(damage, Style())
    text = render(dialect, calls, style)
    plain = ("edit_file", {"path": "a.py", "old_text": "x = 1", "new_text": "x = 2", "replace_all": True})
    draft = render(dialect, [("delete_file", {"path": "SECRET"})], style)
    opener, closer = chance.choice(THINK)
    match damage:
        case "no opener" | "no section":
            if dialect.needs_opener or not dialect.marked or not dialect.section[0] + dialect.call[0]:
                return None
            calls, before = [plain], before and "Let me check.\n"
            call = ("", dialect.call[1]) if damage == "no opener" and not dialect.section[0] else dialect.call
            text = render(replace(dialect, section=("", dialect.section[1]), call=call), calls, style)
            after = ""
        case "no closer":
            text = render(replace(dialect, section=(dialect.section[0], "")), calls, style)
            text, after = text.removesuffix(dialect.call[1]), ""
        case "doubled closer" if dialect.marked:
            text += dialect.section[1] or dialect.call[1]
        case "other bars":
            calls = [plain]
            text = re.sub(
                r'[|｜](?!")(?<!"\|)', chance.choice(["|", "｜", "｜｜", "¦"]), render(dialect, calls, style)
            )
            text = text if "im_start" not in text else render(dialect, calls, style)
        case "quoted scalars":
            quoted = [(name, {key: _quoted(value) for key, value in given.items()}) for name, given in calls]
            text = render(dialect, quoted, style)
        case "no value closer" | "doubled value closer":
            calls = [plain]
            text = render(dialect, calls, style)
            if not (closers := list(re.finditer(VALUE_CLOSER + r"\n?", text))):
                return None
            found = chance.choice(closers)
            text = text[: found.start()] + found[0] * 2 * damage.startswith("doubled") + text[found.end() :]
        case "misspelt name" if dialect.marked:
            calls = [plain]
            name = chance.choice(["EditFile", "edit-file", "file_edit", "edit_text_file", "edit_fiel"])
            text = render(dialect, [(name, plain[1])], style)
        case "reasoning":
            before = f"{opener}Maybe {draft} no.{closer}{before}"
        case "lone closer":
            text = f"Maybe this.\n{draft}\nNo.\n</think>\n{before}{text}{after}"
            return Case("", text, calls, (before.strip(),), ("</think>",))
        case "invented result":
            result = chance.choice(RESULTS)
            return Case(
                "", f"{before}{text}\n{result}\nSo SECRET.\n{draft}", calls, (before.strip(),), ("SECRET",)
            )
        case "unknown sibling" if not dialect.single:
            text = render(dialect, [*calls, ("launch_rocket", {"at": "noon"})], style)
        case "unknown tool":
            name = chance.choice(["undelete_file", "file", "delete_files", "launch_rocket"])
            return Case("", before + render(dialect, [(name, {"path": "a"})], style), [])
        case "cut off":
            content = "".join(chance.sample(STRINGS, 2)) + " and CUT"
            text = render(dialect, [("write_file", {"path": "a", "content": content})], style)
            return Case("", before + text[: text.index("CUT")], [], (before.strip(),), ("content",))
        case "inline example" if "`" not in draft and not draft.startswith("\n"):
            text = f"A call is written `{draft}`, and the host runs it."
            return Case("", text, [], (text,))
        case "fenced example" if "`" not in draft:
            text = f"The format:\n\n```{chance.choice(['', 'xml', 'json'])}\n{draft}\n```\n\nNothing was run."
            return Case("", text, [], (text,))
        case "only drafted":
            return Case(
                "", f"{opener}I could send\n{draft}\n{closer}Shall I?", [], ("Shall I?",), ("SECRET",)
            )
        case _ if damage != "none" and damage not in STYLES:
            return None
    prose = before.rpartition(closer)[2].strip()
    markup = ("SECRET", "<|", "｜", "</", "{", "_", "```", "]]", "=")
    return Case("", before + text + after, calls, (prose, after.strip()), markup)


def _quoted(value: Any) -> Any:
    return value if isinstance(value, str) else json.dumps(value)
