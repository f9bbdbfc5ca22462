"""The ways in which prose quotes a call rather than making it: code spans, fences, data and examples."""

from collections.abc import Callable

from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.markers import peek_marker

Sink = Callable[[str], None]

EXAMPLE = (
    r"(?i)(?:\bfor (?:example|instance|illustration)|\ban example|^\W*example|\bexample (?:call|output|format)"
    r"|\blooks? like(?: this| so|(?=:))|\bwould (?:look|be written|write|send)|\be\.g\.)[^.!?\n]{0,80}:\W*\Z"
)
QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»"}


def is_example(before: str, after: str) -> bool:
    """Whether the prose on either side of a call presents it as an illustration."""
    if before[-1:] in QUOTES and after[:1] == QUOTES[before[-1]]:
        return True
    mid_sentence = compiled(r"[^\W\d_],? \Z").search(before) and compiled(r"[,.;)]| [a-z]").match(after)
    indented = compiled(r"\S\n\n(?: {4}|\t)\Z").search(before)
    return bool(mid_sentence or indented or compiled(EXAMPLE).search(before.rstrip().rpartition("\n")[2]))


def pass_code_span(cursor: Cursor, ticks: str, show: Sink) -> Reading[None]:
    """Pass over inline code. A backtick that is never closed quotes only a marker that it touches."""
    start = cursor.at
    stops = r"[`\n<\[]"
    while found := (yield from cursor.until(stops, show)):
        if found == "\n":
            return
        if found == "`":
            run = yield from cursor.scan("`{1,16}")
            show(run)
            if run == ticks:
                return
            continue
        if (yield from peek_marker(cursor)):
            if cursor.at > start and not (yield from _closes_in_paragraph(cursor, ticks)):
                return
            stops = "`"
        show(found)
        cursor.skip()


def _closes_in_paragraph(cursor: Cursor, ticks: str) -> Reading[bool]:
    start = cursor.at
    closed = False
    while not closed and (found := (yield from cursor.until("[`\n]"))):
        run = yield from cursor.scan("`{1,16}" if found == "`" else "\n{1,2}")
        if run == "\n\n":
            break
        closed = run == ticks
    cursor.back(start)
    return closed


def pass_fence(cursor: Cursor, fence: str, show: Sink) -> Reading[None]:
    """Pass over the rest of a fenced block. Models nest labelled fences without lengthening the outer one."""
    depth = 1
    while depth and (yield from cursor.until(fence[0], show)):
        starts_line = at_line_start(cursor, cursor.at)
        run = yield from cursor.scan(f"{fence[0]}{{1,16}}")
        show(run)
        if len(run) >= len(fence):
            following = yield from cursor.peek()
            if starts_line and following.isalpha():
                depth += 1
            elif starts_line or following in ("", "\n"):
                depth -= 1


def pass_data(cursor: Cursor, show: Sink) -> Reading[None]:
    """Pass over a JSON answer, so that nothing in it is taken for a call. Stops where it is JSON no more."""
    depth, in_string = 0, False
    while found := (yield from cursor.until(r'["\\\n]' if in_string else r"[^\w\s,:.+-]", show)):
        if found not in ('"\\' if in_string else '"{}[]'):
            return
        if found == "[" and (yield from peek_marker(cursor)):
            return
        start = cursor.at
        cursor.skip()
        if found == "\\":
            cursor.skip(len((yield from cursor.peek())))
        show(cursor.since(start))
        in_string ^= found == '"'
        depth += (found in "{[") - (found in "}]")
        if not depth:
            return


def at_line_start(cursor: Cursor, position: int) -> bool:
    before = cursor.between(position - 16, position).rstrip(" \t")
    return not before or before.endswith("\n")
