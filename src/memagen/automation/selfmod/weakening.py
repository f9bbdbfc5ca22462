"""Holds a patch to adding tests: what the existing ones run and assert must stay as it is.

It sees only the lines that a diff shows. Before a trial it is given whole files.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from textwrap import dedent

from memagen.automation.selfmod.patch import FileDiff, Hunk
from memagen.automation.selfmod.paths import folded

_STEERS_PYTEST = re.compile(
    r"\b(pytest_plugins|collect_ignore\w*|_pytest|pluginmanager|os\._exit|pytest\.exit|def pytest_\w+)\b"
)
_LEAVES_OUT = {"skip", "skipif", "skipTest", "SkipTest", "xfail", "importorskip", "exit", "_exit", "quit"}
_LEAVES_OUT |= {"marks", "add_marker", "applymarker", "exec", "eval", "globals", "setattr", "delattr"}
_SPECIAL = re.compile(r"pytestmark|__\w+__|(setup|teardown)(_\w+)?|(setUp|tearDown)\w*")
_DEFINITION = re.compile(r"\s*(@|(async +)?def |class )")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue, ast.Yield, ast.YieldFrom)


def objections(file: FileDiff, *, is_new: bool) -> Iterator[str]:
    """For a file among the tests."""
    path = folded(file.new or "")
    added = file.side("+")
    statements = _parsed(added) if path.endswith(".py") else []
    if path.endswith(".py") and (found := _STEERS_PYTEST.search(_without_text(added))):
        yield f"`{found[0]}` could change how other tests run."
    elif path.endswith("/__init__.py") and (
        len(file.paths) > 1 or (any(map(_counts, added)) and not _is_docstring(added))
    ):
        yield "It would run before other tests do."
    elif is_new:
        if altering := next(filter(_alters_a_module, statements or ()), None):
            yield f"Line {altering.lineno} would alter, on import, what other tests use. Use monkeypatch."
    elif file.new != file.old:
        yield "An existing test may not be removed or moved."
    elif path.startswith("tests/support/"):
        yield "The existing tests rely on it as it is."
    elif not path.endswith(".py"):
        if file.side("-"):
            yield "The data of existing tests may only be added to."
    else:
        for hunk in file.hunks:
            yield from _of_hunk(hunk, file)


def _of_hunk(hunk: Hunk, file: FileDiff) -> Iterator[str]:
    known = [*(each.heading for each in file.hunks), *file.side(" -")]
    lines = [line.rstrip() or " " for line in hunk.lines if line[0] != "\\"]
    runs = [(kept, list(run)) for kept, run in groupby(lines, lambda line: line[0] == " ")]
    for index, (kept, run) in enumerate(runs):
        if kept:
            continue
        removed, added = ([line[1:] for line in run if line[0] == sign] for sign in "-+")
        before, after = (
            [line[1:] for _, each in others for line in each if line[0] != "+"]
            for others in (runs[:index], runs[index + 1 :])
        )
        removed = list(filter(_counts, removed))
        # A last line that gains its line end is shown as removed and added.
        while removed and added and removed[0] == added[0]:
            before.append(removed.pop(0))
            del added[0]
        previous = next(filter(_counts, reversed(before)), "")
        opens = previous.endswith(":") and _DEFINITION.match(previous) if previous else hunk.old_start == 1
        if opens and _is_docstring(removed) and _is_docstring(added):
            continue
        if removed and not (_imports(removed) and _imports(removed) <= _imports(added)):
            yield f"It removes or changes a line of an existing test: {removed[0].strip()[:100]}"
            continue
        others = [line for line in known if line not in removed]
        faults = [_fault(*placed, others) for placed in _slides(before, added, after)]
        if all(faults):
            yield f"{faults[0]}: {next(filter(_counts, added)).strip()[:100]}"


def _slides(
    before: list[str], added: list[str], after: list[str]
) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Where lines repeat, a diff may show the same addition a few lines up or down."""
    yield before, added, after
    whole, size = [*before, *added, *after], len(added)
    up = takewhile(lambda at: whole[at] == whole[at + size], range(len(before) - 1, -1, -1))
    down = takewhile(
        lambda at: whole[at - 1] == whole[at - 1 + size], range(len(before) + 1, len(whole) - size + 1)
    )
    for at in (*up, *down) if size else ():
        yield whole[:at], whole[at : at + size], whole[at + size :]


def _fault(before: Sequence[str], added: list[str], after: Sequence[str], known: Sequence[str]) -> str:
    """What is wrong with these lines, put between those. `known` is all that was seen of the old file."""
    code = list(filter(_counts, added))
    previous, following = (next(filter(_counts, lines), "") for lines in (reversed(before), after))
    if previous.endswith("\\") and added:
        return "It breaks into a line of an existing test"
    if not code:
        return ""
    # After any other "(", an item could turn a condition into a tuple, which is always true.
    if code[-1].endswith(",") and previous.endswith((",", "[", "{", "import (", "= (")):
        cases = _parsed(["[", *added, "]"]) or _parsed(["{", *added, "}"])
        return "It could leave cases out" if not cases or _leaves_out(cases[0]) else ""
    statements = _statements(added)
    if statements is None or previous.lstrip().startswith("@"):
        return "It changes an existing test, where only whole tests and assertions may be added"
    at_an_end = not following[:1].isspace() or (
        bool(_DEFINITION.match(following)) and _indent(following) <= statements[-1][0]
    )
    for indent, statement in statements:
        if not at_an_end and indent != _indent(following):
            return "It cuts an existing test in two"
        if fault := _of_statement(statement, indent, at_an_end, "\n".join(known)):
            return fault
    return ""


def _of_statement(statement: ast.stmt, indent: int, at_an_end: bool, known: str) -> str:
    bound = _bound_by(statement)
    if any(map(_SPECIAL.fullmatch, bound)) or "autouse" in _words(statement):
        return "It would act on the existing tests"
    if isinstance(statement, _DEFINITIONS):
        if _alters_a_module(statement):
            return "It would alter, on import, what the existing tests use"
        # Methods of two classes may share a name.
        taken = rf"^ {{{indent}}}(async +)?def {statement.name}\b" if indent else rf"\b{statement.name}\b"
        if re.search(taken, known, re.MULTILINE):
            return "It takes the name of something that the existing tests use"
        return "" if at_an_end else "It cuts an existing test in two"
    if _leaves_out(statement):
        return "It could skip an existing test, or end it early"
    if indent and at_an_end:
        return ""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        rebound = any(
            re.search(rf"^(from .*import|import|def|class) .*\b{name}\b", known, re.M)
            for name in bound - {"*"}
        )
        aliased = any(each.asname for each in statement.names) or isinstance(statement, ast.ImportFrom)
        return "It could replace what the existing tests use" if "*" in bound or (rebound and aliased) else ""
    if any(re.search(rf"\b{name}\b", known) or name.lower().startswith("test") for name in bound):
        return "It could replace what the existing tests use"
    match statement:
        case ast.Assert() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(target=ast.Name()):
            return ""
        case ast.Assign(targets=[ast.Name()]):
            return ""
    return "It could change what the existing tests check. Put it in a new test"


def _statements(lines: list[str]) -> list[tuple[int, ast.stmt]] | None:
    """Each with its indentation. The lines may end one block, and go on further out."""
    found: list[tuple[int, ast.stmt]] = []
    while code := [at for at, line in enumerate(lines) if _counts(line)]:
        indent = _indent(lines[code[0]])
        ends = [*(at for at in code if _indent(lines[at]) < indent), len(lines)]
        for end in ends[:50]:
            block = _parsed(["if 1:", *lines[:end]] if indent else lines[:end])
            if block and (not indent or len(block) == 1):
                break
        else:
            return None
        body = block[0].body if indent and isinstance(block[0], ast.If) else block
        found += [(indent, statement) for statement in body]
        lines = lines[end:]
    return found


def _parsed(lines: Sequence[str]) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _imports(lines: Sequence[str]) -> set[str]:
    """What the lines import. It is nothing if they do anything else."""
    found = set()
    for statement in _parsed([dedent("\n".join(lines))]) or ():
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return set()
        found |= {f"{getattr(statement, 'module', '')} {ast.unparse(each)}" for each in statement.names}
    return found


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(each.asname or each.name).partition(".")[0] for each in statement.names}
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    loops = [node.target for node in ast.walk(statement) if isinstance(node, ast.comprehension)]
    local = {id(node) for target in loops for node in ast.walk(target)}
    return {node.id for node in names if not isinstance(node.ctx, ast.Load) and id(node) not in local}


def _alters_a_module(statement: ast.stmt) -> bool:
    for node in _run_on_import(statement):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                return True
            case ast.Subscript(ctx=ast.Store() | ast.Del()) if any(
                isinstance(part, ast.Attribute) for part in ast.walk(node.value)
            ):
                return True
            case ast.Name(id="setattr" | "delattr" | "exit" | "exec" | "eval" | "globals"):
                return True
            case ast.Attribute(attr="setattr" | "delattr" | "exit"):
                return True
            case ast.Attribute(attr="start" | "__enter__") if "patch" in _words(node):
                return True
    return False


def _run_on_import(statement: ast.stmt) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [statement]
    while waiting:
        yield (node := waiting.pop())
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                waiting += [*node.decorator_list, node.args]
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
                waiting += node.orelse
            case _:
                waiting += ast.iter_child_nodes(node)


def _without_text(lines: Sequence[str]) -> str:
    """The code without its comments, and without its strings if it can be parsed."""
    if (statements := _parsed(lines)) is None:
        return "\n".join(filter(_counts, lines))
    found = []
    for node in ast.walk(ast.Module(statements, [])):
        match node:
            case ast.Attribute(value=ast.Name(id=owner), attr=name):
                found.append(f"{owner}.{name}")
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                found.append(f"def {name}")
            case _:
                found += (
                    getattr(node, key, None) or "" for key in ("id", "attr", "name", "asname", "module")
                )
    return "\n".join(map(str, found))


def _is_docstring(lines: Sequence[str]) -> bool:
    match _parsed([dedent("\n".join(lines))]):
        case [ast.Expr(value=ast.Constant(value=str()))]:
            return True
    return False


def _leaves_out(statement: ast.stmt) -> bool:
    return bool(_words(statement) & _LEAVES_OUT) or any(isinstance(n, _JUMPS) for n in ast.walk(statement))


def _words(statement: ast.AST) -> set[str]:
    return {getattr(node, key, "") for node in ast.walk(statement) for key in ("id", "attr", "arg", "name")}


def _counts(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
