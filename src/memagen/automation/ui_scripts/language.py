"""Reads a script's lines into words. A variable is filled in afterwards, so its value stays a value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memagen.core.errors import UsageError

_PIECE = re.compile(
    r"""(?P<double>"(?:[^"\\]|\\.)*")|(?P<curly>“[^”]*”)|(?P<single>(?<!\w)'[^']*'|‘[^’]*’)"""
    r"""|(?P<open>["“‘]|(?<!\w)')|(?P<plain>[^\s"“‘](?:[^\s"“‘']|(?<=\w)')*)"""
)
_KEY = re.compile(r"([A-Za-z_][\w-]*|--[\w-]+)=")
_VARIABLE = re.compile(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")
_CALL = re.compile(r"\s*([\w-]+#[\w-]+)\((.*)\)(.*)")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\", "$": "$$"}


class LineError(UsageError):
    """Something is wrong with one line. Whoever knows its number adds that."""


@dataclass(frozen=True)
class Word:
    """`text` holds `$name` for a variable and `$$` for a dollar. `key` is what came before its `=`."""

    text: str
    key: str = ""
    is_quoted: bool = False

    @property
    def variables(self) -> list[str]:
        return [one or other for one, other in _VARIABLE.findall(self.text) if one or other]

    def value(self, variables: Mapping[str, str]) -> str:
        return _VARIABLE.sub(lambda m: variables[m[1] or m[2]] if m[1] or m[2] else "$", self.text)

    def says(self, *words: str) -> bool:
        return not (self.is_quoted or self.key) and self.text.lower() in words


def words_of(line: str) -> list[Word]:
    """`app#element(a, b=c)` gives the same words as `do app#element a b=c`."""
    if call := _CALL.fullmatch(line):
        outside = r"""("(?:[^"\\]|\\.)*"|'[^']*')|(?:\s*(=)\s*|,)"""
        arguments = re.sub(outside, lambda found: found[1] or found[2] or " ", call[2])
        line = f"do {call[1]} {arguments} {call[3]}"
    return list(_words(line))


def first_comment(script: str) -> str:
    found = re.match(r"\s*#+(.*)", script)
    return found[1].strip() if found else ""


def _words(line: str) -> Iterator[Word]:
    place = 0
    while (place := len(line) - len(line[place:].lstrip())) < len(line):
        if re.match(r"#(\s|$)", line[place:]) or (not line[:place].strip() and line[place] == "#"):
            return
        key = _KEY.match(line, place)
        place, text, is_quoted = key.end() if key else place, "", False
        while piece := _PIECE.match(line, place):
            place, is_quoted = piece.end(), is_quoted or piece.lastgroup != "plain"
            match piece.lastgroup:
                case "open":
                    raise LineError(f"the quote in column {place} is never closed.")
                case "single":
                    text += piece[0][1:-1].replace("$", "$$")
                case "plain":
                    text += piece[0]
                case _:
                    text += re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), piece[0][1:-1])
        yield Word(text, key[1] if key else "", is_quoted)
