"""Reads a run of calls: any envelope, or none, around any body."""

from memagen.core.messages import JsonObject
from memagen.parsing.cursor import Cursor, Reading, compiled
from memagen.parsing.dialects import ARGUMENT_KEYS, BARS, FILLERS, IDLE_KEYS, NAME_KEYS, WRAPPER_KEYS, Role
from memagen.parsing.drafts import MAX_CALL_BYTES, Draft, Offer, as_arguments
from memagen.parsing.literals import Literals, Unreadable, unexpected
from memagen.parsing.markers import TAG_NAME, Marker, peek_marker, read_marker
from memagen.parsing.tagged import OUTER, STARTS, Layout, Tagged

NAME = r"\w[\w.:/-]{0,255}"
CALL_KEYS = {*NAME_KEYS, *ARGUMENT_KEYS, *WRAPPER_KEYS, *IDLE_KEYS}
HALF_A_MARKER = r"[<\[\]][^\n]{0,200}(?<!>)"


class Calls:
    """`read` leaves the cursor after the markup. If it finds no drafts, what it read is ordinary text."""

    def __init__(self, cursor: Cursor, offer: Offer, *, name: str = "", expected: bool = False) -> None:
        """`name` was read before. With `expected`, a call needs no marker or offered name to be reported."""
        self.drafts: list[Draft] = []
        self._end = cursor.at
        self.marked = False  # Some marker vouches for the run.
        self.like_code = False  # It is a Python call that is not even in a list.
        self._cursor = cursor
        self._offer = offer
        self._expected = expected
        # The call in hand: its name, whether a marker announced it, and what has been read of it.
        self._name = name
        self._announced = self._body_due = bool(name)
        self._partial: JsonObject = {}
        self._opener: Marker | None = None
        self._closed = self._listed = self._fenced = False
        self._layout = Layout.PLAIN
        self._keyed = False  # A tool's name is a key, as it may be in any table of tools.

    def read(self) -> Reading[None]:
        going = True
        while going:
            first = yield from self._cursor.skip_space()
            start = self._cursor.at
            try:
                going = yield from self._step(first)
            except Unreadable as fault:
                going = yield from self._fail(fault)
            if self.drafts and self._end > start and self._is_too_large(start):
                self.drafts[-1] = Draft(self.drafts[-1].name, fault="too_large")
        in_other_data = self._listed and first
        doubtful = (
            in_other_data or self._keyed or not (self._expected or any(map(self._offer.knows, self.drafts)))
        )
        if self.drafts and ((doubtful and not self.marked) or not self._cursor.retry(self._end)):
            self.drafts.clear()

    def _is_too_large(self, start: int) -> bool:
        if self._end - start <= MAX_CALL_BYTES // 4:
            return False
        return len(self._cursor.between(start, self._end).encode(errors="replace")) > MAX_CALL_BYTES

    def _step(self, first: str) -> Reading[bool]:
        """Read one piece. Returns whether the run goes on."""
        cursor = self._cursor
        start = cursor.at
        if not first:
            if self._announced and self._offer.takes_nothing(self._name):
                self._add(Draft(self._name, open_ended=True))
            elif self._announced:
                raise Unreadable("cut_off")
            return False
        if marker := (yield from read_marker(cursor)):
            return (yield from self._marker(marker, start))
        if first == "<" and self.marked and not self._announced and (yield from self._half_a_closer()):
            return False
        if first == "`" and (self._fenced or self._announced or (self._opener and not self.drafts)):
            return (yield from self._fence())
        if self._closed:
            return False
        if first == "{" or (
            self._name and (first == "(" or (first in "\"'" and (self._announced or self._opener)))
        ):
            return (yield from (self._arguments(first) if self._name else self._object()))
        debris = ",;]})>" if self._opener and self._opener.role is Role.INVOKE else ",;]})"
        if not self._name and (first in debris if self.drafts else first == "[" and not self._listed):
            cursor.skip()
            self._listed = first == "[" or (self._listed and first != "]")
            self._accept()
            return True
        if not self._name and (yield from self._word()):
            return True
        if self._announced and (self._body_due or first == "<" or self._offer.find(self._name)):
            raise unexpected(first, "its arguments")
        return False

    def _half_a_closer(self) -> Reading[bool]:
        """Passes over one that the end of the reply cut short."""
        cursor = self._cursor
        start = cursor.at
        written = yield from cursor.scan(TAG_NAME)
        if compiled(f"<[/{BARS}]").match(written) and not (yield from cursor.peek()):
            self._accept()
            return True
        cursor.back(start)
        return False

    def _word(self) -> Reading[bool]:
        cursor = self._cursor
        spaced = cursor.between(cursor.at - 1, cursor.at) == " "
        word = yield from cursor.scan(NAME)
        if word == "function" and self._announced and (yield from cursor.take("=")):  # It lost its "<".
            word = yield from cursor.scan(NAME)
            yield from cursor.take(">")
        if not self._offer.find(word):
            if (word in FILLERS and self._announced) or (word == "print" and (yield from cursor.take("("))):
                return True
            # As in "the <tool_call> tag". A marker that follows can still announce it.
            self._announced &= not (spaced and word) or self._body_due
        self._name = word
        return bool(word)

    def _fence(self) -> Reading[bool]:
        if not (yield from self._cursor.take("```")):
            return False
        if not self._fenced:
            yield from self._cursor.scan(r"\w{0,20}")
        self._fenced = not self._fenced
        self._accept()
        return self._fenced or bool(self.drafts)

    def _marker(self, marker: Marker, start: int) -> Reading[bool]:
        if marker.opens(*STARTS):
            self._cursor.back(start)
            return (yield from self._tagged())
        if marker.opens(Role.CALL_ID, Role.SEPARATOR):
            if marker.role is Role.CALL_ID:
                yield from self._cursor.scan(r" ?[\w-]{0,64}")
            self._announced = self._body_due = bool(self._name) or self._announced
            return self._announced
        if marker.role not in (*OUTER, Role.END) and not marker.closes(*STARTS, Role.VALUE):
            self._cursor.back(start)
            if self._announced and self._name:
                fits = self._offer.takes_nothing(self._name)
                self._add(Draft(self._name, {}, None if fits else "malformed", "it has no arguments"))
            return False
        if self._name and self._name != marker.subject:
            if not self._announced and not (marker.closes(*OUTER) and self._offer.takes_nothing(self._name)):
                return False
            self._add(Draft(self._name))
        if marker.opens(*OUTER):
            self._name, self._opener, self._closed = marker.subject, marker, False
            self._announced = self._announced or not marker.weak
            if marker.namespace == "seed":
                self._layout = Layout.SEED
            elif marker.bare and self._layout is Layout.PLAIN:
                self._layout = Layout.QWEN
            self._body_due = marker.role is Role.INVOKE and self._offer.find(marker.subject) is not None
            if marker.empty and self._name:
                self._add(Draft(self._name))
            return True
        self.marked |= bool(self.drafts) and marker.role is not Role.END and not marker.weak
        self._closed, self._announced, self._listed = True, False, False
        self._accept()
        return bool(self.drafts)

    def _tagged(self) -> Reading[bool]:
        if not self._name:
            if self._announced:
                raise Unreadable("malformed", "it names no tool")
            return False
        self._announced = True
        body = Tagged(self._cursor, self._offer.parameters(self._name), self._layout)
        self._partial = body.arguments
        yield from body.read()
        end = self._cursor.at
        following = yield from self._cursor.skip_space()
        if following and not (yield from peek_marker(self._cursor)):
            raise unexpected(following, "a parameter or the end of the call")
        self._cursor.back(end)
        self._add(Draft(self._name, body.arguments, open_ended=not following))
        return True

    def _arguments(self, first: str) -> Reading[bool]:
        """The body that follows a name: an object, one in a string, or keyword arguments."""
        if not (
            self._announced or self._expected or self._listed or self.drafts or self._offer.find(self._name)
        ):
            return False
        self.like_code |= first == "(" and not self._listed
        literals = Literals(self._cursor, python=first == "(")
        try:
            arguments = as_arguments((yield from (literals.pairs() if first == "(" else literals.value())))
        except Unreadable as fault:
            self._partial = arguments = literals.unclosed[0] if literals.unclosed else {}
            if first == "(" and fault.reason == "malformed" and not (self._announced or self.marked):
                return False
            if not (yield from self._lacks_only_braces(literals, 1)):
                raise
        else:
            yield from self._refuse_loose_quote()
        if not arguments and (yield from self._tags_follow()):
            return True
        # Some dialects name the tool twice.
        inner = self._offer.drafts_in(arguments, marked=False)
        twice = len(inner) == 1 and self._offer.find(inner[0].name) is self._offer.find(self._name)
        self._add(inner[0] if twice else Draft(self._name, arguments))
        return True

    def _tags_follow(self) -> Reading[bool]:
        start = self._cursor.at
        yield from self._cursor.skip_space()
        marker = yield from read_marker(self._cursor)
        self._cursor.back(start)
        return marker is not None and marker.opens(*STARTS)

    def _object(self) -> Reading[bool]:
        """A call that is one JSON object."""
        if not self._announced and not (yield from self._begins_like_call()):
            return False
        literals = Literals(self._cursor)
        # Inside a list that a marker opened, every member is announced.
        marked = self._announced or (self.marked and self._listed)
        try:
            value = yield from literals.value()
        except Unreadable:
            value, *inner = literals.unclosed
            complete = any(key in value for key in ARGUMENT_KEYS)
            if inner and isinstance(inner[0], dict):
                value[literals.outer_key] = inner[0]
            if begun := self._offer.drafts_in(value, marked=marked):
                self._name, self._partial = begun[0].name, begun[0].arguments
            last = complete and not inner and (yield from self._cursor.peek()) in ("", "]")
            if not (last and literals.between_members) and not (
                yield from self._lacks_only_braces(literals, 1 if complete else 2)
            ):
                raise
        drafts = self._offer.drafts_in(value, marked=marked or self._keyed)
        if not drafts and marked:
            raise Unreadable("malformed", 'it needs a "name" and "arguments"')
        if drafts:
            self._name = drafts[0].name
            yield from self._refuse_loose_quote()
            self._add(*drafts)
        return bool(drafts)

    def _begins_like_call(self) -> Reading[bool]:
        """Lets a JSON answer go at its first key, so that it streams."""
        cursor = self._cursor
        start = cursor.at
        key = (yield from cursor.scan(r"""\{\s{0,40}["']?[\w.-]{0,128}""")).strip("{\"' \t\r\n")
        self._keyed |= self._listed and not self.marked and self._offer.find(key) is not None
        likely = key in CALL_KEYS or self._keyed
        if key == "name" and not (self._expected or self._listed or self.drafts):
            name = yield from cursor.scan(r"""["']?\s{0,4}:?\s{0,4}["']?[\w.:/-]{0,255}""")
            likely = self._offer.may_mean(name.lstrip("\"': \t\r\n"))
        cursor.back(start)
        return likely or (bool(key) and (self.marked and self._listed))

    def _lacks_only_braces(self, literals: Literals, depth: int) -> Reading[bool]:
        """A closer after a whole value shows that the model finished, and forgot a brace."""
        cursor = self._cursor
        objects = [one for one in literals.unclosed if isinstance(one, dict)]
        if not literals.between_members or not len(objects) == len(literals.unclosed) <= depth:
            return False
        start = cursor.at
        marker = yield from read_marker(cursor)
        following = yield from cursor.peek()
        cursor.back(start)
        return marker is not None and marker.closes(*OUTER) and following in ("", "\n", "<")

    def _refuse_loose_quote(self) -> Reading[None]:
        """A quote right after the last brace means that an unescaped one ended a string too early."""
        start = self._cursor.at
        following = yield from self._cursor.scan(r'[ ,}]{0,4}"?')
        self._cursor.back(start)
        if following.endswith('"'):
            raise Unreadable(
                "malformed", "a quote inside a string is not escaped, or the braces do not match"
            )

    def _fail(self, fault: Unreadable) -> Reading[bool]:
        """Report a broken call and move past it, so that its siblings are still read."""
        cursor = self._cursor
        vouched = self._announced or (self.marked and self._listed)
        if not vouched and not self._offer.find(self._name):
            return False
        start = cursor.at
        while found := (yield from cursor.until(r"[<\[\]✿O]" if vouched else r"[<\n]")):
            if found == "\n":
                line = cursor.at
                if (yield from cursor.take("\n\n")) or (yield from cursor.take("\n```")):
                    cursor.back(line)
                    break
            elif (marker := (yield from peek_marker(cursor))) and self._resumes_at(marker):
                break
            cursor.skip()
        halved = not found and compiled(HALF_A_MARKER).fullmatch(cursor.since(start))
        self._listed = False
        self._add(Draft(self._name, self._partial, "cut_off" if halved else fault.reason, str(fault)))
        return bool(found)

    def _resumes_at(self, marker: Marker) -> bool:
        again = marker.token and self._opener is not None and marker.name == self._opener.name
        return again or marker.closes(*OUTER, Role.THINK) or marker.opens(Role.END, Role.RESULT)

    def _add(self, *drafts: Draft) -> None:
        self.drafts += drafts
        self.marked |= self._announced
        self._name, self._partial = "", {}
        self._announced = self._body_due = False
        self._accept()

    def _accept(self) -> None:
        if self.drafts and not self._announced and not self._name:
            self._end = self._cursor.at
