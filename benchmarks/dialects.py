"""Accuracy of the tool-call parser beside agent-tool-parser, its throughput, and how its work grows.

    pip install agent-tool-parser
    python benchmarks/dialects.py [--cases FOLDER] [--seed N] [--rounds N]

FOLDER holds `cases.jsonl` and `tools.json`. Exits with 1 if a target is missed.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent))

from memagen.parsing import ToolCallParser
from tests.parsing.rendering import Call
from tests.parsing.replies import DATA, TOOLS, Case, calls_of, generated, parse, recorded

LEAST_RIGHT = 0.95
MOST_GROWTH = 15
WRITE = '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": "'
TAGGED = "<tool_call><function=write_file><parameter=path>a</parameter><parameter=content>"
# Each text is a beginning, a piece that is repeated, and an end.
TEXTS = {
    "prose": ("", "The first reason is cost, and the second is that nobody asked for it.\n", ""),
    "markdown": ("", "- See [the guide](a.md), `x < y` and <b>{this}</b>.\n```py\nf(x)\n```\n", ""),
    "reasoning": ("<think>", "Perhaps `a < b` holds, or perhaps it does not. ", "</think>"),
    "one JSON call": (WRITE, 'print(\\"a line of a long file\\")\\n', '"}}</tool_call>'),
    "one tagged call": (TAGGED, "<p>a line of a long file</p>\n", "</parameter></function>"),
    "many calls": ("", '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>\n', ""),
    "openers": ("", "<tool_call>", ""),
    "half openers": ("", "<|tool_ca", ""),
    "brackets": ("", "[", ""),
    "open objects": ("", '{"id":', ""),
    "open strings": ("", '{"id": “x\n', ""),
    "open strings after calls": ("", '[TOOL_CALLS]list_jobs{}{"id": “', ""),
    "open fences": ("", '```json\n{"id": “\n```\n', ""),
    "false closers": (TAGGED, "</parameter>", "x"),
    "false ends": (TAGGED, "</parameter></function> x ", ""),
    "backticks": ("", "` <think> `` ", ""),
    "spaces": ("<tool_call>", " ", "x"),
}


def accuracy(name: str, cases: list[Case], tools: list[dict]) -> bool:
    whole = [parse(case.text, tools=tools) for case in cases]
    passed = sum(
        case.is_met_by(events) and all(parse(case.text, size, tools) == events for size in (1, 7))
        for case, events in zip(cases, whole, strict=True)
    )
    print(f"\n{name}: {len(cases)} replies, of which {passed} pass in full, whole and by 1 and 7 characters")
    wrong = score("memagen", cases, [calls_of(events) for events in whole])
    if read := peer(tools):
        score("agent-tool-parser", cases, [read(case.text) for case in cases])
    return passed >= LEAST_RIGHT * len(cases) and not wrong


def score(parser: str, cases: list[Case], found: list[list[Call]]) -> int:
    right = sum(calls == case.calls for case, calls in zip(cases, found, strict=True))
    wrong = sum(
        any(call not in case.calls for call in calls) for case, calls in zip(cases, found, strict=True)
    )
    print(f"  {parser:18} calls right in {right:6} ({right / len(cases):6.1%}), a wrong call in {wrong}")
    return wrong


def peer(tools: list[dict]) -> Callable[[str], list[Call]] | None:
    try:
        from agent_tool_parser.parser import ToolParser
    except ImportError:
        print("  agent-tool-parser is not installed")
        return None

    parser = ToolParser(allowed_tools={tool["name"] for tool in tools})
    # Its built-in aliases rename these tools and their parameters, which would count against it.
    parser.tool_aliases, parser.param_aliases = {}, {}
    return lambda text: [(call.name, call.args) for call in parser.try_parse_all(text)]


def seconds(text: str, size: int, times: int = 1) -> float:
    """The CPU time of one parse, as the mean of several."""
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    began = time.process_time()
    for _ in range(times):
        parser = ToolCallParser(TOOLS)
        for chunk in chunks:
            parser.feed(chunk)
        parser.close()
    return (time.process_time() - began) / times


def growth(length: int) -> bool:
    print(f"\n{'CPU time':26}{'whole':>24}{'by one character':>24}")
    worst = 0.0
    for name, (first, piece, last) in TEXTS.items():
        short, long = (first + piece * (length // len(piece) * times) + last for times in (1, 10))
        row = f"{name:26}"
        for size in (len(long), 1):
            # Equal work, interleaved, so that a busy moment weighs on both alike.
            pairs = [(seconds(long, size), seconds(short, size, 10)) for _ in range(3)]
            spent = min(pair[0] for pair in pairs)
            ratio = median(longer / shorter for longer, shorter in pairs)
            worst = max(worst, ratio)
            row += f"{len(long) / spent / 1e6:11.2f} M/s {ratio:6.1f}x "
        print(row)
    print(
        f"M/s is millions of characters a second. Ten times the text costs at most {worst:.1f} times the CPU."
    )
    return worst <= MOST_GROWTH


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--cases", type=Path, default=DATA)
    options.add_argument("--seed", type=int, default=2026)
    options.add_argument("--rounds", type=int, default=3, help="rounds of every dialect with every damage")
    options.add_argument("--length", type=int, default=3000, help="characters in the shorter text")
    given = options.parse_args()
    tools = json.loads((given.cases / "tools.json").read_text(encoding="utf-8"))
    met = [
        accuracy("Recorded", recorded(given.cases), tools),
        accuracy("Generated", list(generated(given.seed, given.rounds)), TOOLS),
        growth(given.length),
    ]
    print(f"A parser for one short reply costs {seconds('Done.', 5, 1000) * 1e6:.0f} µs.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
