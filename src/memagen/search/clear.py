"""Finds the tools that a message clearly asks for."""

from collections.abc import Sequence

from memagen.search.document import Document
from memagen.search.words import split_name, words

_GENERIC = frozenset(words("get list read write file current search find create run test"))


class ClearMatcher:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._subjects = [set(words(split_name(document.name))) - _GENERIC for document in documents]

    def best(self, text: str, limit: int) -> list[int]:
        said = set(words(" ".join(word for word in text.split() if "." not in word[:-1])))
        return [at for at, subject in enumerate(self._subjects) if subject and subject <= said][:limit]
