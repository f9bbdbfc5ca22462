"""The worked exchanges of text mode: small models follow what they see better than what they are told."""

from collections.abc import Sequence
from dataclasses import dataclass

from memagen.core.messages import Call, ToolSpec
from memagen.models.progress import traits


@dataclass(frozen=True)
class Example:
    files: str
    request: str
    steps: Sequence[tuple[Call, str]]
    answer: str


def _step(tool: str, result: str, /, **arguments: str) -> tuple[Call, str]:
    return Call("", tool, arguments), result


def _read(path: str, text: str) -> tuple[Call, str]:
    return _step("fs_read", text, path=path)


def _write(path: str, content: str) -> tuple[Call, str]:
    return _step("fs_write", f"Wrote {len(content)} bytes to {path}.", path=path, content=content)


def _edit(path: str, old: str, new: str) -> tuple[Call, str]:
    return _step("fs_edit", f"Edited {path} at line 2.", path=path, old=old, new=new)


def _run(command: str, output: str) -> tuple[Call, str]:
    return _step("shell_execute", output, command=command)


# These stand first whatever is asked, so that a later request of another kind has something to follow.
_ALWAYS = (
    Example(
        "(none)",
        "Write hi.js to print 2 + 2, then run it.",
        [_write("hi.js", "console.log(2 + 2)"), _run("node hi.js", "4")],
        "It prints 4.",
    ),
    Example(
        "map.md", "Where is the key? See map.md.", [_read("map.md", "Key: shed")], "The key is in the shed."
    ),
)

# A model copies whatever its examples share, so the two of each kind differ in all but their steps.
_KINDS = (
    Example("a.txt", "How many days are in a week?", [], "Seven."),
    Example("(none)", "What is 9 minus 4?", [], "5."),
    Example(
        "doc/pets.md\nmain.c",
        "What is the cat called in pets.md?",
        [_read("doc/pets.md", "Dog: Rex\nCat: Miso")],
        "The cat is called Miso.",
    ),
    Example(
        "car.toml",
        "Check car.toml and give me the make.",
        [_read("car.toml", "year = 2019\nmake = 'Volvo'")],
        "The make is Volvo.",
    ),
    Example(
        "one.md\ntwo.md",
        "What do one.md and two.md say?",
        [_read("one.md", "Rain"), _read("two.md", "Wind")],
        "one.md says Rain, and two.md says Wind.",
    ),
    Example(
        "(none)", "Create out/sign.md that says Back soon", [_write("out/sign.md", "Back soon")], "Done."
    ),
    Example("b.txt", "Write Bo and Li to team.txt.", [_write("team.txt", "Bo\nLi")], "I wrote team.txt."),
    Example(
        "ui.cfg",
        "Change the width to 90 in ui.cfg.",
        [_read("ui.cfg", "[ui]\nwidth = 72\nfont = mono"), _edit("ui.cfg", "width = 72", "width = 90")],
        "The width is now 90.",
    ),
    Example(
        "me.json",
        "In me.json, replace Oslo with Lima.",
        [_read("me.json", '{\n"town": "Oslo"}'), _edit("me.json", "Oslo", "Lima")],
        "The town is now Lima.",
    ),
    Example(
        "jobs.md",
        "Add Sweep as the last line of jobs.md.",
        [_read("jobs.md", "Cook\nWash"), _edit("jobs.md", "Wash", "Wash\nSweep")],
        "I added Sweep.",
    ),
    Example("up.sh", "Run sh up.sh and tell me the output.", [_run("sh up.sh", "318")], "The output is 318."),
    Example(
        "(none)",
        "Which command is first? Run ls /bin | head -1.",
        [_run("ls /bin | head -1", "ar")],
        "It is ar.",
    ),
    Example(
        "poem.md",
        "Count the words of poem.md in the shell.",
        [_run("wc -w poem.md", "64 poem.md")],
        "It has 64 words.",
    ),
    Example(
        "bill.txt",
        "Find the seat in bill.txt and save it in seat.md.",
        [_read("bill.txt", "Your seat is K-51."), _write("seat.md", "K-51")],
        "I saved K-51 in seat.md.",
    ),
    Example(
        "bio.md",
        "Read bio.md, then put the year into born.txt.",
        [_read("bio.md", "Born in 1974."), _write("born.txt", "1974")],
        "I put 1974 into born.txt.",
    ),
    Example(
        "(none)",
        "Create a script pow.py that prints 2 ** 9. Run it.",
        [_write("pow.py", "print(2 ** 9)"), _run("python3 pow.py", "512")],
        "It prints 512.",
    ),
    Example(
        "ten.py",
        "Set n to 7 in ten.py, then run it.",
        [
            _read("ten.py", "m = 10\nn = 2\nprint(m * n)"),
            _edit("ten.py", "n = 2", "n = 7"),
            _run("python3 ten.py", "70"),
        ],
        "It prints 70.",
    ),
    Example(
        "id.sh",
        "Run sh id.sh and put the output in id.log.",
        [_run("sh id.sh", "X-40"), _write("id.log", "X-40")],
        "I put X-40 in id.log.",
    ),
)
_NEAREST = 2

_ELSEWHERE = (
    Example(
        "",
        "Is Emma on the shelf? For this question only, there is a tool find_book(title: str).",
        [_step("find_book", "on loan", title="Emma")],
        "No, Emma is on loan.",
    ),
)


def examples_for(tools: Sequence[ToolSpec], request: str, listing: str, brief: bool) -> Sequence[Example]:
    """Those most like the request come last, since a model copies the last ones most.

    Nothing natural can be asked of tools that are not known here, so their example brings its own.
    """
    shown = {call.name for example in _KINDS for call, _ in example.steps}
    if not listing or not shown <= {tool.name for tool in tools}:
        return _ELSEWHERE
    wanted = traits(request, listing)
    nearest = sorted(_KINDS, key=lambda each: len(traits(each.request, each.files) ^ wanted))
    return [_ALWAYS[1], nearest[0]] if brief else [*_ALWAYS, *reversed(nearest[:_NEAREST])]
