"""The grammar of a whole reply: prose, in which anything else may begin."""

from memagen.parsing.calls import Calls
from memagen.parsing.channels import pass_reasoning, read_header
from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.dialects import CALL_FENCES, CALL_LEADS, HEADER_LEADS, RESULT_FENCES, Role
from memagen.parsing.drafts import Offer
from memagen.parsing.markers import Marker, peek_marker, read_marker
from memagen.parsing.quoting import (
    at_line_start,
    is_example,
    is_explained,
    is_mention,
    pass_code_span,
    pass_data,
    pass_fence,
)
from memagen.parsing.tagged import OUTER, STARTS
from memagen.parsing.transcript import Transcript

# Where something other than prose may begin in the middle of a line. The `f` is for `functools[`.
SIGNS = r"[<\[\]{`\n✿]|fu|f\Z"
CONTEXT = 200
# A call with no marker must begin a line or follow a whole sentence.
SET_OFF = r"[\n.:!?…。：！>][ \t]*\Z"
APART = r"[.!…。！][ \t]*\n\s*\Z"


class Reply:
    def __init__(self, cursor: Cursor, offer: Offer, transcript: Transcript) -> None:
        self._cursor = cursor
        self._offer = offer
        self._out = transcript

    def read(self) -> Reading[None]:
        cursor, show = self._cursor, self._out.show
        yield from self._line()
        while sign := (yield from cursor.until(SIGNS, show)):
            if sign == "\n":
                yield from self._line()
            elif sign == "`":
                yield from self._backticks()
            elif (yield from self._marker()):
                yield from self._line()
            elif sign in "[{":
                yield from self._bracket(sign)
            else:
                show(sign)
                cursor.skip()
        self._out.settle()

    def _line(self) -> Reading[None]:
        """Whatever counts only at the start of a line, or right after a marker."""
        cursor, show = self._cursor, self._out.show
        while (first := (yield from cursor.until(r"\S", show))) and first not in "<[]{`":
            start = cursor.at
            if first == "~" and (yield from cursor.take("~~~")):
                yield from self._fence(start, "~~~")
            elif first == ">" and (yield from cursor.take("> ")):
                show("> ")
                yield from cursor.until("\n", show)
            elif not (yield from self._marker()) and not (yield from self._unopened(first)):
                return

    def _unopened(self, first: str) -> Reading[bool]:
        """A header or a call that lacks its opener."""
        cursor = self._cursor
        start = cursor.at
        for lead in (*HEADER_LEADS, *CALL_LEADS, *self._offer.names_from(first)):
            if lead[0] == first and (yield from cursor.take(lead)):
                cursor.back(start)
                if (yield from (self._message(start) if lead in HEADER_LEADS else self._calls(start))):
                    return True
                return self._give_up(start, start)
        return False

    def _give_up(self, start: int, resume: int) -> bool:
        """What was read from `start` is text. Returns whether any of it was shown."""
        self._cursor.retry(resume)
        self._out.show(self._cursor.since(start))
        return self._cursor.at > start

    def _bracket(self, sign: str) -> Reading[None]:
        cursor = self._cursor
        start = cursor.at
        if (yield from self._calls(start)) or self._give_up(start, start):
            return
        is_data = (yield from cursor.scan(r'[\[{][\s\[{]{0,40}"?')).endswith('"')
        cursor.back(start)
        if is_data:
            yield from pass_data(cursor, self._out.show)
        else:
            self._out.show(sign)
            cursor.skip()

    def _backticks(self) -> Reading[None]:
        cursor = self._cursor
        start = cursor.at
        ticks = yield from cursor.scan("`{1,16}")
        if len(ticks) >= 3:
            rest = yield from cursor.scan(r"[^`\n]{0,80}[`\n]?")
            cursor.back(start + len(ticks))
            labelled = compiled(r"[\w+-]+\s*").fullmatch(rest)
            if labelled or (not rest.endswith("`") and (at_line_start(cursor, start) or not rest.strip())):
                yield from self._fence(start, ticks)
                return
        self._out.show(ticks)
        yield from pass_code_span(cursor, ticks, self._out.show)

    def _fence(self, start: int, fence: str) -> Reading[None]:
        """A fence holds a call when it holds nothing else, and no explanation surrounds it."""
        cursor, out = self._cursor, self._out
        label = (yield from cursor.scan(r" ?[\w+-]{0,20}")).strip().lower()
        inside = cursor.at
        if label in RESULT_FENCES and out.has_calls:
            yield from self._invented(start)
            return
        if (label in CALL_FENCES or not out.spoke) and (yield from cursor.skip_space()) != "`":
            calls = Calls(cursor, self._offer, expected=out.has_calls or label.startswith("tool"))
            yield from calls.read()
            code = calls.like_code and not calls.marked and not label.startswith("tool")
            code |= label == "python" and not all(map(self._offer.is_harmless, calls.drafts))
            meant = calls.drafts and not code and not is_example(self._before(start), "")
            if meant and (not (yield from cursor.skip_space()) or (yield from cursor.take(fence))):
                out.maybe_call(calls.drafts, cursor.since(start), apart=False)
                return
        self._give_up(start, inside)
        yield from pass_fence(cursor, fence, out.show)

    def _calls(self, start: int, name: str = "") -> Reading[bool]:
        """Try for calls. If there are none, the caller must go back."""
        cursor, out = self._cursor, self._out
        calls = Calls(cursor, self._offer, name=name)
        yield from calls.read()
        if not calls.drafts:
            return False
        before, after = yield from self._context(start)
        source = cursor.since(start)
        # A reply that ends "starts with <tool_call>" was not cut off.
        if not name and is_example(before, after if calls.drafts[0].name else "."):
            out.show(source)
        elif calls.marked:
            out.call(calls.drafts)
        elif not out.spoke or (not calls.like_code and compiled(SET_OFF).search(before[-16:])):
            apart = not calls.like_code and (
                not out.spoke or compiled(APART).search(before[-16:]) is not None
            )
            apart = apart and all(map(self._offer.is_harmless, calls.drafts))
            out.maybe_call(calls.drafts, source, apart=apart and not (yield from is_explained(cursor)))
        else:
            out.show(source)
        return True

    def _marker(self) -> Reading[bool]:
        """Deal with the marker at the cursor, if there is one."""
        cursor = self._cursor
        start = cursor.at
        if not (marker := (yield from read_marker(cursor))):
            return False
        after = cursor.at
        if not (yield from self._obey(marker, start)):
            self._give_up(start, after)
        return True

    def _obey(self, marker: Marker, start: int) -> Reading[bool]:
        """Returns False if the marker is only text."""
        cursor, out = self._cursor, self._out
        mentioned = is_mention(*(yield from self._context(start)))
        if marker.opens(*OUTER):
            if (
                marker.role is Role.INVOKE
                and mentioned
                and (yield from cursor.peek()) not in ("\n", "<", "{")
            ):
                return False
            cursor.back(start)
            return (yield from self._calls(start))
        if marker.opens(Role.SEPARATOR, Role.CALL_ID, Role.KEY):
            # The opener is lost, and the name has been shown already.
            name = compiled(r"(?a)(?<![\w-])([\w-]+)(?::\d+)?\s*\Z").search(self._before(start))
            if mentioned or not name or not self._offer.find(name[1]) or marker.name == "actioninput":
                return False
            cursor.back(start)
            return (yield from self._calls(start, name[1]))
        if marker.closes(Role.THINK, Role.HEADER) and (out.has_calls or not mentioned):
            out.was_reasoning()
        elif mentioned:
            return False
        elif marker.role is Role.THINK:
            yield from pass_reasoning(cursor, out.think, in_channel=False)
        elif marker.role is Role.HEADER:
            return (yield from self._message(start))
        elif marker.opens(Role.RESULT) and (out.has_calls or not marker.weak):
            yield from self._invented(start)
        else:
            opening = marker.role is Role.ENVELOPE and not (marker.weak or out.spoke)
            stray = marker.closes(*OUTER, *STARTS, Role.VALUE) and (marker.token or out.has_calls or opening)
            return stray or marker.role is Role.END
        return not mentioned

    def _context(self, start: int) -> Reading[tuple[str, str]]:
        """The text before `start`, and the first characters after the cursor."""
        cursor = self._cursor
        end = cursor.at
        after = yield from cursor.scan(r" ?[^\n]?")
        cursor.back(end)
        return self._before(start), after

    def _before(self, start: int) -> str:
        return self._cursor.between(start - CONTEXT, start) if self._out.spoke else ""

    def _message(self, start: int) -> Reading[bool]:
        cursor, out = self._cursor, self._out
        if not (header := (yield from read_header(cursor))):
            return False
        if header.from_tool:
            yield from self._invented(start)
        elif header.tool:
            # ATEM names the tool again inside its own envelope.
            yield from cursor.skip_space()
            marker = yield from peek_marker(cursor)
            calls = Calls(cursor, self._offer, name="" if marker and marker.opens(*OUTER) else header.tool)
            yield from calls.read()
            if not calls.drafts:
                return False
            if header.reasoning:
                out.drafted += calls.drafts
            else:
                out.call(calls.drafts)
        elif header.reasoning:
            yield from pass_reasoning(cursor, out.think, in_channel=True)
        return True

    def _invented(self, start: int) -> Reading[None]:
        """Hide a result and all that is built on it, unless the whole of it turns out to be reasoning."""
        cursor, out = self._cursor, self._out
        body = cursor.at
        opened = bool(out.thoughts)
        while (yield from cursor.until(r"[<\[]")):
            if not (marker := (yield from read_marker(cursor))):
                cursor.skip()
            elif marker.closes(Role.THINK) and not opened:
                out.was_reasoning()
                return
            else:
                opened |= marker.role is Role.THINK
        # Some models end their turn with the opener of the result that they await.
        if cursor.since(body).strip():
            out.invented = cursor.since(start)
