"""Finds the tools that a message clearly asks for, by its words alone.

A wrong offer costs tokens and tempts a small model, while a missed one costs only a search. So the
message must say most of a tool's name, and the tool must account for most of the request. Nothing is
indexed: only the tools whose names hold one of the message's words are ever read.
"""

import re
from collections.abc import Sequence

from memagen.search.document import Document
from memagen.search.words import split_name, words

MAX_CHARS = 2000
NAME_SHARE = 0.6
MESSAGE_SHARE = 0.5

_FILLER = """get list show find search look lookup fetch retrieve query check tell give provide see view know
    need want like help use using let make sure kindly hi hello hey thanks thank yes ok okay up out off
    current currently now right today latest info information detail data tool api mcp one go try
    take generate"""
# The tools that are always offered cover these, so they are no reason to offer another.
_EVERYDAY = """read write run execute start stop fix test file folder directory path code bug error function
    class method variable line text content name command script project build work thing explain continue
    answer question task step repo"""
_SAME_ACTION = ("create add new open", "delete remove", "update edit change modify set", "send post")

_LITERALS = r"`[^`]*`|(?<!\S)\S*(?:\w\.\w|[/\\@\d])\S*"
_VALUES = (
    r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|(?<=[\w,] )[A-Z]\w*"""
    r"|\b(?:in|at|for|about|from)(?: \w+){1,3}\W*$"
)


class ClearMatcher:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._names = [document.name.casefold() for document in documents]
        self._actions = {term: group[0] for group in map(words, _SAME_ACTION) for term in group}
        self._filler = frozenset(words(_FILLER))
        self._vague = frozenset([*words(_EVERYDAY), *self._actions])
        self._read: dict[int, tuple[frozenset[str], frozenset[str]]] = {}

    def best(self, message: str, limit: int) -> list[int]:
        """Places in the list of documents, best first."""
        message = message[:MAX_CHARS]
        spelled = {word.casefold() for word in re.findall(r"[\w-]+(?:\.[\w-]+)*", message) if _is_code(word)}
        named = [place for place, name in enumerate(self._names) if name in spelled]
        # A request often stands among sentences on how to answer it, so each is judged alone.
        sentences = re.split(r"[.!?;]\s|[\n。！？]", re.sub(_LITERALS, " ", message))
        fits = sorted(fit for sentence in dict.fromkeys(sentences) for fit in self._fits(sentence))
        return list(dict.fromkeys([*named, *(place for _, place in fits)]))[:limit]

    def _fits(self, sentence: str) -> list[tuple[float, int]]:
        said, asked = self._terms(sentence), self._terms(re.sub(_VALUES, " ", sentence))
        # A stem may end in a letter that its word lacks, as "citi" does.
        starts = {term[:-1] if len(term) > 3 else term for term in said - self._vague}
        candidates = {place for start in starts for place, name in enumerate(self._names) if start in name}
        return [(-fit, place) for place in candidates if (fit := self._fit(place, said, asked))]

    def _fit(self, place: int, said: frozenset[str], asked: frozenset[str]) -> float:
        """Zero unless the fit is clear. `asked` is what was `said`, less what look like arguments."""
        document = self._documents[place]
        if place not in self._read:
            self._read[place] = self._terms(document.server), self._terms(split_name(document.name).lower())
        server, whole = self._read[place]
        name = whole - server or whole
        shared = name & said
        if len(shared) < NAME_SHARE * len(name) or not (whole & said) - self._vague:
            return 0
        if not name.isdisjoint(self._actions) and shared.isdisjoint(self._actions):
            return 0  # Asking about a thing is no request to change it.
        covered = len(asked & self._terms(document.whole)) / len(asked) if asked - whole else 1
        if covered <= MESSAGE_SHARE:
            return 0
        return covered + len(shared) ** 2 / len(name) + len(server & said)

    def _terms(self, text: str) -> frozenset[str]:
        terms = (self._actions.get(term, term) for term in words(text) if not term.isdigit())
        return frozenset(terms) - self._filler


def _is_code(word: str) -> bool:
    """Whether it is spelled as only an identifier is, so that the person means that very tool."""
    return re.search(r"[^\W_][_.-]+[^\W_]|^[a-z]+[A-Z]", word) is not None
