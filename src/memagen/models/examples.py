"""The worked exchanges of text mode: small models follow what they see better than what they are told."""

from collections.abc import Sequence
from dataclasses import dataclass

from memagen.core.messages import Call, ToolSpec


@dataclass(frozen=True)
class Example:
    files: str
    request: str
    steps: Sequence[tuple[Call, str]]
    answer: str
    essential: bool = False
    """Shown even where the window has no room for all."""


def _step(tool: str, result: str, /, **arguments: str) -> tuple[Call, str]:
    return Call("", tool, arguments), result


# A model copies whatever all of these share, so the listed file is not always the one that is wanted.
# It copies the last ones most, and they show what it finds hardest: to read before an edit, and to stop.
_IN_A_WORKSPACE = (
    Example(
        "doc/pets.md",
        "What is the cat called in pets.md?",
        [_step("fs_read", "Dog: Rex\nCat: Miso", path="doc/pets.md")],
        "It is called Miso.",
        essential=True,
    ),
    Example("a.txt", "How many days are in a week?", [], "Seven."),
    Example(
        "b.txt",
        "Write Bo and Li to team.txt.",
        [_step("fs_write", "Wrote 5 bytes to team.txt.", path="team.txt", content="Bo\nLi")],
        "I wrote team.txt.",
    ),
    Example(
        "up.sh",
        "Run sh up.sh and tell me the output.",
        [_step("shell_execute", "318", command="sh up.sh")],
        "The output is 318.",
    ),
    Example(
        "(none)",
        "Write hi.js to print 2 + 2, then run it.",
        [
            _step("fs_write", "Wrote 18 bytes to hi.js.", path="hi.js", content="console.log(2 + 2)"),
            _step("shell_execute", "4", command="node hi.js"),
        ],
        "It prints 4.",
        essential=True,
    ),
    Example(
        "bill.txt",
        "Find the seat in bill.txt and save it in seat.md.",
        [
            _step("fs_read", "Your seat is K-51.", path="bill.txt"),
            _step("fs_write", "Wrote 4 bytes to seat.md.", path="seat.md", content="K-51"),
        ],
        "I saved K-51 in seat.md.",
    ),
    Example("log.txt", "What is 9 minus 4?", [], "5.", essential=True),
    Example(
        "ui.cfg",
        "Change the width to 90 in ui.cfg.",
        [
            _step("fs_read", "font: mono\nwidth: 72", path="ui.cfg"),
            _step("fs_edit", "Edited ui.cfg at line 2.", path="ui.cfg", old="width: 72", new="width: 90"),
        ],
        "The width is now 90.",
    ),
)

_ELSEWHERE = (
    Example(
        "",
        "Is Emma on the shelf? For this question only, there is a tool find_book(title: str).",
        [_step("find_book", "on loan", title="Emma")],
        "No, Emma is on loan.",
    ),
)


def examples_for(tools: Sequence[ToolSpec], in_a_workspace: bool, brief: bool) -> Sequence[Example]:
    """Nothing natural can be asked of tools that are not known here, so their example brings its own."""
    shown = {call.name for example in _IN_A_WORKSPACE for call, _ in example.steps}
    if not in_a_workspace or not shown <= {tool.name for tool in tools}:
        return _ELSEWHERE
    return [example for example in _IN_A_WORKSPACE if example.essential or not brief]
