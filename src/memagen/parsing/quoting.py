"""The ways in which prose quotes a call rather than making it: code spans, fences, data and examples."""

from collections.abc import Callable

from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.markers import peek_marker

Sink = Callable[[str], None]

EXAMPLE = (
    r"(?i)(?:\bfor (?:example|instance|illustration(?: only)?)|\be\.g\."
    r"|(?:^|\b(?:is|as) an |'s an )example(?: (?:of an? )?(?:\w+ )?call)?"
    r"|\b(?:calls?|format|syntax|request)\b[^.!?]{0,60}"
    r"\b(?:looks? like|is written|be written)(?: this| so| as)?"
    r")[,:*]*\Z"
)
QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»"}
OPENING_QUOTE = r"(?:^|[\s(])[\"'“‘«]\Z"
MID_SENTENCE = r"[^\W\d_],? \Z"
HTML_QUOTE = r"(?:<code>|<pre>|<!--)\s*\Z"
INTENT = r"(?i)\b(?:I will|I['’]ll|let me|I(?: am|['’]m) going to|\w+ing it now)\b[^.:;!?\n]*\Z"
SUPPOSING = r"(?i)\b(?:if|when|once|after|would|could|not|never|explain|show|write|like|as|that|how|you)\b"
EXPLANATION = r"(?i)\s*(?:this|that|the above)\b.*\b(?:example|format|form|syntax|json|payload|would)\b"
SENTENCE_GOES_ON = r"[,.;)\"'”]| [a-z]"


def is_example(before: str, after: str) -> bool:
    """Whether the prose on either side of a call presents it as an illustration."""
    indented = compiled(r"\S\n\n(?: {4}|\t)\Z").search(before)
    introduced = compiled(EXAMPLE).search(before.rstrip().rpartition("\n")[2].lstrip("#* "))
    return bool(indented or introduced) or (is_mention(before, after) and not _announces(before))


def _announces(before: str) -> bool:
    """Whether the sentence so far says that the model is making a call, as "I will call" does."""
    sentence = compiled(r"[.!?\n]").split(before)[-1]
    intends = before.endswith(" ") and compiled(INTENT).search(sentence)
    return (
        bool(intends) and not compiled(SUPPOSING).search(sentence) and not compiled(HTML_QUOTE).search(before)
    )


def is_explained(cursor: Cursor) -> Reading[bool]:
    """Whether the next line speaks of what came before it as an illustration."""
    start = cursor.at
    following = yield from cursor.scan(r"\s{0,4}[^\n]{0,80}")
    cursor.back(start)
    return compiled(EXPLANATION).match(following) is not None


def is_mention(before: str, after: str) -> bool:
    """Whether something is in quotation marks or inside a sentence, as in "wrap it in <think> tags"."""
    inside = compiled(MID_SENTENCE).search(before[-3:]) and compiled(SENTENCE_GOES_ON).match(after)
    quoted = compiled(OPENING_QUOTE).search(before[-2:]) or compiled(HTML_QUOTE).search(before[-12:])
    return bool(inside or quoted)


def pass_code_span(cursor: Cursor, ticks: str, show: Sink) -> Reading[None]:
    """Pass over inline code. It ends with its line, unless it quotes markup, which may span several."""
    quotes_markup = (yield from cursor.peek()) in ("{", "[") or (yield from peek_marker(cursor))
    while found := (yield from cursor.until("`" if quotes_markup else r"[`\n<\[✿]", show)):
        if found == "\n":
            return
        if found == "`":
            run = yield from cursor.scan("`{1,16}")
            show(run)
            if run == ticks:
                return
            continue
        quotes_markup = yield from peek_marker(cursor)
        if quotes_markup and not (yield from _closes_in_paragraph(cursor, ticks)):
            return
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
