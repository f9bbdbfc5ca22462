"""`memagen timeline`: export a session as NDJSON, and anonymize, compare, check and view such files."""

import sys
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import json_option, notice, one_line, say, say_json, say_rows
from memagen.core.errors import UsageError
from memagen.core.files import write_atomically

if TYPE_CHECKING:
    from memagen.timeline.lines import Line

_FILE = click.Path(path_type=Path, dir_okay=False)
_EARLIER_SESSIONS = 20


@click.group("timeline")
def command() -> None:
    """Export, anonymize, compare, check and view what sessions did."""


@command.command()
@click.argument("session")
@json_option
def export(session: str, as_json: bool) -> None:
    """Print a session's timeline, as NDJSON."""
    from memagen.timeline.following import past
    from memagen.timeline.writing import whole_file

    runtime = open_runtime()
    text = whole_file(past(runtime, runtime.log.find(session)))
    say(f"[{','.join(text.splitlines())}]" if as_json else text.rstrip())


@command.command()
@click.argument("source", metavar="IN", type=_FILE)
@click.argument("target", metavar="OUT", type=_FILE)
@click.option("--keep-text", is_flag=True, help="Keep thoughts and arguments, with redactions to review.")
@click.option("--yes", is_flag=True, help="With --keep-text: you have reviewed them.")
@json_option
def anonymize(source: Path, target: Path, keep_text: bool, yes: bool, as_json: bool) -> None:
    """Write a copy that shows what happened, and not what it was about."""
    from memagen.timeline import anonymizing
    from memagen.timeline.writing import whole_file

    original = _read(source)
    if target.exists() and target.samefile(source):
        raise UsageError(f"{target} would replace the original. Name another file as OUT.")
    lines, redactions = anonymizing.anonymize(original, keep_text=keep_text)
    if keep_text:
        _review(lines, redactions, yes)
    try:
        write_atomically(target, whole_file(lines).encode())
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}. Name another file as OUT.") from error
    if as_json:
        say_json({"file": str(target), "redactions": redactions})
    else:
        notice(f"Wrote {target}.")


@command.command()
@click.argument("a", type=_FILE)
@click.argument("b", type=_FILE)
@json_option
def diff(a: Path, b: Path, as_json: bool) -> int:
    """Compare two runs' behaviour, ignoring ids and times. The status is 1 when they differ."""
    from memagen.timeline.comparing import differences

    found = list(differences(_read(a), _read(b)))
    if as_json:
        say_json({"same": not found, "differences": found})
    elif not found:
        say("The two runs behaved alike.")
    else:
        for each in found:
            if each.what == "call":
                say("\n".join(f"{sign} {call}" for sign, call in (("-", each.a), ("+", each.b)) if call))
            else:
                say(f"{one_line(each.what)}: {each.a} -> {each.b}")
    return 1 if found else 0


@command.command()
@click.argument("file", type=_FILE)
@click.argument("earlier", nargs=-1, type=_FILE)
@json_option
def check(file: Path, earlier: Sequence[Path], as_json: bool) -> int:
    """Flag a run that is far from earlier ones, with status 1.

    Without EARLIER files, it is compared with the conversations that came before it in this home.
    """
    from memagen.timeline import checking

    run = _read(file)
    history = [_read(path) for path in earlier if path.resolve() != file.resolve()]
    history = history if earlier else _sessions_before(run)
    measures = list(checking.check(run, history))
    flags = [each.name for each in measures if each.far]
    if as_json:
        say_json({"earlier": len(history), "flags": flags, "measures": measures})
    elif measures:
        rows = [vars(each) | {"far": "far" if each.far else ""} for each in measures]
        say_rows(rows, ("name", "value", "usual", "far"), False, "")
        say(f"\nFar from {len(history)} earlier runs: {', '.join(flags) or 'nothing'}.")
    if not measures:
        needed = f"That takes {checking.FEWEST_RUNS} earlier runs, and there are {len(history)}"
        notice(f"Nothing was compared. {needed}. Name their files after {file}.")
    return 1 if flags else 0


@command.command()
@click.argument("file", type=_FILE)
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="By default, any that is free.")
def view(file: Path, port: int) -> None:
    """Play a timeline in the browser, and follow it while it grows."""
    from memagen.server.listening import listen
    from memagen.server.web.routes.timeline import file_route
    from memagen.server.web.serving import serve_web

    _read(file)
    runtime, route = open_runtime(), file_route(file)
    with listen("127.0.0.1", port) as listener:
        serving = serve_web(
            runtime, listener, (), notice, background=False, landing="timeline/file", extra=route
        )
        run_async(runtime, serving)


def _read(path: Path) -> list["Line"]:
    from memagen.timeline.reading import read

    timeline = read(path)
    if skipped := timeline.skipped:
        numbers = ", ".join(map(str, skipped[:5])) + f" and {len(skipped) - 5} more" * (len(skipped) > 5)
        notice(f"{path}: skipped as bad, unknown or repeated: line {numbers}.")
    return timeline.lines


def _review(lines: Sequence["Line"], redactions: Mapping[str, str], reviewed: bool) -> None:
    from memagen.timeline.lines import ScenarioStart, Thought, ToolCall

    notice("This text is kept:")
    for line in lines:
        match line:
            case ScenarioStart():
                notice(f"  {line.title} {line.note}")
            case Thought():
                notice(f"  {line.text}")
            case ToolCall():
                notice(f"  {line.tool} {line.arguments}")
    notice("These are redacted:" if redactions else "Nothing in it was redacted.")
    for original, placeholder in redactions.items():
        notice(f"  {placeholder}  {original}")
    if reviewed:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("Nothing was written. Review the text above, then run this again with --yes.")
    click.confirm("Patterns miss things, names above all. Is this fit to share?", abort=True, err=True)


def _sessions_before(run: Sequence["Line"]) -> list[list["Line"]]:
    from memagen.timeline.following import past
    from memagen.timeline.lines import ScenarioStart

    runtime = open_runtime()
    own = next((line.session for line in run if isinstance(line, ScenarioStart)), "")
    sessions = sorted(runtime.log.sessions(), key=lambda session: -session.created)
    if any(session.id == own for session in sessions):
        sessions = list(dropwhile(lambda session: session.id != own, sessions))[1:]
    return [past(runtime, each, patiently=each is sessions[0]) for each in sessions[:_EARLIER_SESSIONS]]
