"""Reads what a person states in a message, by rule and in English. What no rule reads is still recalled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from memagen.memory.facts import Mode, Statement
from memagen.memory.nodes import USER, storable
from memagen.search.words import words

_LONGEST_MESSAGE = 4000
_LONGEST_CLAUSE = 400

_OPENING = (
    r"(?:(?:(?:hi|hello|hey|ok|okay|oh|so|also|and|but|no(?![ ]\w)|no wait|wait|oops|sorry|actually|now|fyi"
    r"|correction|update(?! )|btw|by the way|for the record|for (?:future )?reference|just so you know|please"
    r"|from now on|going forward|in (?:the )?future(?=,)|these days|scratch that"
    r"|i was wrong|i made a mistake|i changed my mind)\b"
    r"|(?:remember|note|keep in mind|don't forget)(?: this| that| for later)*\b)[\s,:;!.—–-]*)*"
)
_CLOSING = (
    r"(?:(?:, not | (?:and|but|-|—) not | \(not |,? instead of |,? rather than |, (?:please |so )?remember).*"
    r"|,? (?:now|these days|from now on|instead|any ?more|actually|by the way|recently|last \w+))*[\s.!]*$"
)
_CORRECTS = (
    r"\b(?:actually|correction|i meant?|no longer|any ?more|instead|changed|moved|renamed|switched|mistake"
    r"|rescheduled|(?:is|are|it's) now|was wrong|scratch that)\b"
    r"|^(?:no(?:,| wait|$)|sorry|oops|wait|update(?! ))|, not |\bnow\W*$"
)
_ASKS = frozenset(
    """what when where which who why how is are am do does did can could would will should acknowledge add
    answer build call check commit confirm convert count create delete describe edit explain fetch find fix
    forget give help implement install let list look make open print read refactor remind remove rename reply
    respond run say search send show suggest summarise summarize tell thank thanks translate try
    write""".split()  # noqa: SIM905
)
_TELLS = (
    r"(?i)^(?:please,? )?(?:(?:can|could|would|will) you (?:please )?|I(?: want| need|'d like) you to )?"
    r"(?:remember|note|know|keep in mind|make a note|write down|do not forget|let me tell you)(?: that|:) "
    r"(.+?)(?:,? (?:for me|please))*[?？]?$"
)
"""Worded as a question or an order, and yet it tells what follows."""
_OPENS_WITH_A_NAME = r"(?i)(?!wh|how)\w+ (?:(?!wh|how\b|it\b|th|we\b|you\b)\S+ )?(?:is|are) "
"""As in "Will is my brother" and "Build 17 is the release"."""
_NOT_SHORTENED = r"(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|Mt|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)(?<!\bProf\.)"
_SENTENCE_END = (
    rf"(?<=[.!?;])(?:{_NOT_SHORTENED}\s+|\s+(?=(?:I|My|We|Our|The|It|Wh[a-z]+|How|Please)\b(?!\.)))"
    r"|\n+|(?<=[。！？])"
)
_LASTING = r"(?i)\b(?:from now on|going forward)\b|^in (?:the )?future,"
_MANNER = r"(?i)\b(?:answer|reply|respond|write|keep|use|be|explain|give|show|run)\b.*"
_JOINT = (
    r"(?:,? and|,? but|, so|[,:]| [-–—]) (?=(?:I|[Mm]y|[Oo]ur|[Ii]t(?:'s| is))\b)"
    r"|, (?:so )?(?=(?:what|where|how|can|could)\b)"
)
_SUPPOSES = r"(?i)\b(?:if|when|unless|suppose|imagine|pretend|translate|rewrite|says?|said|wrote)\b.*?[,:]"
_PASSING = (
    r"(?-i:not|no|too|so|very|really|still|just|that|to|[a-z]{2,}ing|broken|down|slow|fast|ill|sick|tired|sure"
    r"|fine|good|great|bad|wrong|right|ready|done|here|back|sorry|late|busy|empty|full|confused|stuck|new)"
    r"\b(?![-.]\w)"
)
_BECAME = (
    r"(?:(?:(?:is|has|has been|was)(?: now)? )?(?:changed|moved|renamed|switched|rescheduled) to"
    r"|(?:is|are)(?: now| actually)*+)"
)
_THING = r"(?P<thing>[\w'-]+(?: [\w'-]+){0,4}?)"
_VALUE = r"(?P<value>\S.*)"
# What a thing is in, written in or due are different questions, whose answers do not compete.
_PLACE = r"(?P<place>(?-i:(?:[a-z]+(?<!ing) )??(?:in|on|at|from|by|for|with|of)|[a-z]+(?<!ing) to|due))"
_IS = rf"{_BECAME} (?!{_PASSING})(?:called |named |{_PLACE} )?+{_VALUE}"
_NEW_VALUE = rf"(?:it(?:'s| is)(?: now| actually)*+|I meant) (?!{_PASSING})(?P<value>\S+(?: \S+){{0,2}})"
_I = r"I(?:'ve| have)?(?: (?:now|just|currently|recently|actually|really|also|still|usually|always))*"
_I_AM = r"I(?:'m| am)(?: now| actually)*+"
_I_STOPPED = r"I (?:no longer|don't|do not)"
_WHO = r"(?P<who>the user|(?-i:(?!(?:It|He|She|They|We|This|That|There)\b)[A-Z][a-z]+(?: [A-Z][a-z]+)?))"
_HOME = "city town home country based located"
_JOB = "job company employer"
_SOME_TIME = r"(?:when|if|once|after|before|as|at|on|in|back|later|tomorrow|tonight)\b"
_EMPLOYER = rf"(?!\d+\b){_VALUE}"
_SINCE = r"(?P<value>\S.*?)(?: in (?P<when>(?:\w+ )?(?:19|20)\d\d)\b.*)?"
_LANGUAGE = r"(?:answer|reply|respond)(?:ing)?(?: to)?(?: me)? in (?P<value>(?-i:[A-Z])\w+)"


class _Rule(NamedTuple):
    """`cues` are other words that a question about it may use."""

    pattern: str
    relation: str
    cues: str = ""
    mode: Mode = "replaces"
    subject: str = USER
    kind: str = "fact"
    topic: str = ""
    """Of a preference, when its own words would keep it apart from those that it replaces."""


_RULES = (
    _Rule(rf"{_I} (?:live|reside) in {_VALUE}", "lives in", _HOME),
    _Rule(rf"{_I} (?:moved(?: house)?(?: from .+?)?|relocated) to {_SINCE}", "lives in", _HOME),
    _Rule(rf"{_I_AM} (?:based|living) in {_VALUE}", "lives in", _HOME),
    _Rule(rf"{_I_STOPPED} live in {_VALUE}", "lives in", mode="ends"),
    _Rule(rf"{_I} work (?:at|for) {_EMPLOYER}", "works at", _JOB),
    _Rule(rf"{_I} started working (?:at|for) {_SINCE}", "works at", _JOB),
    _Rule(rf"{_I} (?:got|have|took|started) a (?:new )?job (?:at|with) {_VALUE}", "works at", _JOB),
    _Rule(rf"{_I_AM} employed (?:at|by) {_VALUE}", "works at", _JOB),
    _Rule(rf"{_I_STOPPED} work (?:at|for) {_VALUE}", "works at", mode="ends"),
    _Rule(rf"{_I} work as {_VALUE}", "works as", "job profession occupation"),
    _Rule(rf"(?:you can )?call me (?!{_SOME_TIME}){_VALUE}", "name", "called"),
    _Rule(rf"I was born on {_VALUE}", "birthday", "born birth date"),
    _Rule(rf"{_I_AM} (?P<value>\d+)(?: years old)?", "age", "old"),
    _Rule(rf"I have an? {_THING} (?:called|named) {_VALUE}", "{thing}"),
    _Rule(rf"{_I_AM} (?:no longer|not) (?!{_PASSING}){_VALUE}", "is", mode="ends"),
    _Rule(rf"{_I_AM} (?P<value>(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?))", "is", "name called", "adds"),
    _Rule(rf"{_I_AM} (?!{_PASSING}){_VALUE}", "is", mode="adds"),
    _Rule(rf"{_I} prefer {_VALUE}", "prefers", kind="preference"),
    _Rule(rf"(?:{_I} (?:like|love|enjoy|hate|dislike)|{_I_STOPPED} like) {_VALUE}", "on", kind="preference"),
    _Rule(rf"(?:always|stop) {_LANGUAGE}", "rule on", kind="preference", topic="language"),
    _Rule(rf"(?:always|never) {_VALUE}", "rule on", kind="preference"),
    _Rule(rf"{_I} (?:changed|switched) my {_THING} to {_VALUE}", "{thing}"),
    _Rule(rf"(?:I|we) (?:changed|renamed|moved) (?:the|our) {_THING} to {_VALUE}", "is", subject="{thing}"),
    _Rule(rf"my (?:new |current )?{_THING} {_IS}", "{thing} {place}"),
    _Rule(rf"{_WHO}(?: now| has)? (?:lives in|moved to) {_VALUE}", "lives in", _HOME, subject="{who}"),
    _Rule(rf"{_WHO}(?: now)? works (?:at|for) {_VALUE}", "works at", _JOB, subject="{who}"),
    _Rule(rf"{_WHO}'s (?:new )?{_THING} {_IS}", "{thing} {place}", subject="{who}"),
    _Rule(rf"(?:the|our) (?:new |current )?{_THING} {_IS}", "is {place}", subject="{thing}"),
)


@dataclass(frozen=True)
class Clause:
    """Something that a message tells, as opposed to what it asks."""

    text: str
    corrects: bool
    statement: Statement | None = None
    cues: str = ""
    new_value: str = ""
    """Of a correction that does not say what it corrects, as "No, it's Thursday" does not."""
    insists: bool = False
    """It is worded as putting something right, and does not merely tell of a move."""
    when: str = ""
    """The year or the month in which it says that this came about."""


def clauses(message: str) -> list[Clause]:
    """All that follows a word of correction is part of that correction."""
    found, corrects, insists = [], False, False
    for part in _parts(message):
        if " that " in part or ": " in part:
            part = re.sub(_TELLS, r"\1", part)
        if "now on" in part or "forward" in part or "future" in part:
            part = _as_a_rule(part)
        # Most messages only ask, and need not wait for the other patterns to compile.
        if part.endswith(("?", "？")) or len(part) > _LONGEST_CLAUSE or _asks(part):
            continue
        bare = re.sub(f"(?i)^{_OPENING}", "", part)
        corrects = corrects or bool(re.search(f"(?i){_CORRECTS}", part))
        insists = insists or bool(re.search(f"(?i){_CORRECTS}", re.sub(f"(?i){_I} moved", "", part)))
        if not words(bare) or _asks(bare):
            continue
        core = re.sub(f"(?i){_CLOSING}", "", bare, count=1)
        if clause := _read(core, corrects):
            found.append(replace(clause, insists=insists))
        else:
            value = re.fullmatch(f"(?i){_NEW_VALUE}", core) if corrects else None
            found.append(Clause(part, corrects, new_value=value["value"] if value else ""))
    return found


def _as_a_rule(text: str) -> str:
    """An order that is given "from now on" is a preference."""
    bare = re.sub(f"(?i)^{_OPENING}|,? going forward|,? from now on", "", text)
    is_rule = re.search(_LASTING, text) and re.fullmatch(_MANNER, bare)
    return f"Always {bare[0].lower()}{bare[1:]}" if is_rule else text


def _asks(text: str) -> bool:
    opening = re.findall(r"\w+", text.lower())[:2]
    if not opening or opening[0] not in _ASKS or opening == ["call", "me"]:
        return False
    return not ({"is", "are"}.intersection(text.split()[1:3]) and re.match(_OPENS_WITH_A_NAME, text))


def _parts(message: str) -> Iterator[str]:
    """Code and quoted lines are left out, as they are not the person's own words."""
    prose = re.sub(r"(?ms)```.*?(?:```|\Z)|^ *>[^\n]*", "", storable(message[:_LONGEST_MESSAGE]))
    for sentence in re.split(_SENTENCE_END, prose.replace("’", "'")):
        whole = len(sentence) > _LONGEST_CLAUSE or re.search(_SUPPOSES, sentence)
        yield from map(str.strip, [sentence] if whole else re.split(_JOINT, sentence))


def _read(text: str, corrects: bool) -> Clause | None:
    for rule in _RULES:
        if not (match := re.fullmatch(f"(?i){rule.pattern}", text)):
            continue
        parts = match.groupdict("")
        if "thing" in parts:
            parts["thing"] = parts["thing"].removesuffix("'s name")
        value, mode = parts["value"].rstrip(";,"), rule.mode
        relation = rule.relation.format(**parts).strip()
        if not value.strip() or not relation:
            return None
        if rule.kind == "preference":
            # Its slot is its topic, so that "tabs over spaces" gives way to "spaces over tabs".
            if not words(value) or re.match(r"(?i)(?:it|this|that|how|what|the way|mind)\b", value):
                return None
            relation, value = f"{relation} {' '.join(sorted(set(words(rule.topic or value))))}", text
        elif re.match(r"(?i)I also (?:live|work)\b", text):
            mode = "adds"
        elif "thing" in parts and not corrects and re.match("an? ", value):
            mode = "adds"  # That my sister is a nurse does not end her being Bea.
        statement = Statement(rule.subject.format(**parts), relation, value, mode, rule.kind, text)
        return Clause(text, corrects, statement, rule.cues, when=parts.get("when", ""))
    return None
