"""The project's own checks, run on a tree: lint, types and the quick tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from memagen.automation.selfmod.cell import Cell, NoTrial, said
from memagen.automation.selfmod.ledger import Evidence
from memagen.core.files import open_regular

_LAYERS = "from importlinter.cli import lint_imports_command as run; run()"
_STATIC = {
    "lint": (
        ("-m", "ruff", "check", "--no-cache", "--output-format=concise", "."),
        ("-m", "ruff", "format", "--no-cache", "--diff", "."),
        ("-c", _LAYERS, "--no-cache"),
    ),
    "types": (("-m", "mypy", "--cache-dir=/dev/null"),),
}
_NEEDED = ("ruff", "importlinter", "mypy", "pytest")
_LARGEST_REPORT = 50 << 20
_MOST_NAMED = 10


@dataclass(frozen=True)
class Results:
    outcomes: Mapping[str, str]
    """For each test: passed, failed or skipped."""
    ended: bool
    """Whether pytest came to its end, whatever the tests did."""
    output: str


def require_tools() -> None:
    if missing := [name for name in _NEEDED if not find_spec(name)]:
        raise NoTrial(f'A trial needs {", ".join(missing)}. In the checkout, run: pip install -e ".[dev]"')


async def static(cell: Cell, tree: Path, name: str) -> Evidence:
    """None of these programs runs the code that it reads."""
    for arguments in _STATIC[name]:
        if (done := await cell.python(tree, arguments)).status:
            return Evidence(name, False, said(done))
    return Evidence(name, True)


async def run_tests(cell: Cell, tree: Path, selection: Sequence[str]) -> Results:
    scratch = cell.scratch()
    report = scratch / "report.xml"
    options = ["-q", "-m", "not slow", "-p", "no:cacheprovider", "--tb=short", f"--junitxml={report}"]
    if find_spec("xdist") and any((tree / each).is_dir() for each in selection):
        options += ["-n", "auto", "--maxprocesses", "4"]
    done = await cell.python(tree, ["-m", "pytest", *options, "--", *selection], scratch=scratch)
    try:
        with open_regular(report) as file:
            cases = list(ElementTree.fromstring(file.read(_LARGEST_REPORT)).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return Results({}, False, said(done))
    outcomes: dict[str, str] = {}
    for case in cases:
        name, marks = f"{case.get('classname')}::{case.get('name')}", {child.tag for child in case}
        failed = marks & {"failure", "error"} or outcomes.get(name) == "failed"
        outcomes[name] = "failed" if failed else "skipped" if "skipped" in marks else "passed"
    expected = (1,) if "failed" in outcomes.values() else (0, 5)  # 5 says that no test was selected.
    return Results(outcomes, done.status in expected, said(done))


def compare(name: str, before: Mapping[str, str], results: Results) -> Evidence:
    """Each test of `before` that passed must pass again, and no other may begin to fail."""
    now = results.outcomes
    broken = [test for test, was in before.items() if was == "passed" and now.get(test) != "passed"]
    broken += [test for test in now if now[test] == "failed" and before.get(test) not in ("passed", "failed")]
    if broken or not results.ended:
        lines = [f"{test}: {now.get(test, 'did not run')}" for test in broken[:_MOST_NAMED]]
        headline = f"{len(broken)} did not pass." if broken else "The tests did not run to their end."
        return Evidence(name, False, "\n".join([headline, *lines, "", results.output]))
    passed, skipped, failed = ([t for t in now if now[t] == each] for each in ("passed", "skipped", "failed"))
    lines = [f"{len(passed)} passed" + f", {len(skipped)} skipped" * bool(skipped) + "."]
    if failed:
        lines += [f"{len(failed)} fail in the sandbox without the patch too, and so prove nothing:", *failed]
    return Evidence(name, True, "\n".join(lines))
