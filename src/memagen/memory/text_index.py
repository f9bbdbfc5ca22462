"""BM25 over a table of postings, which works alike on SQLite and PostgreSQL and deletes for good."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from sqlalchemy import Double, Select, bindparam, delete, func, insert, literal, select, union_all

from memagen.memory.nodes import ASSISTANT, USER, Node, fold_relation
from memagen.search.words import words
from memagen.store.database import Store
from memagen.store.tables.memory import postings

SPEAKER = "@"
"""Before a term of a speaker's name, which keeps it apart from the same word in a text."""
NAMED_BY_KIND = ("goal", "preference", "belief")
"""People ask for these by that word, which their texts seldom hold."""

_EVERY_NODE = ""
_USUAL_LENGTH = 20
_SCALE = 100
_COUNTED = 1000
_FEWEST_READ = 8000
_FEWEST_OF_A_TERM = 300

_NEWEST = select(postings).where(postings.c.term == bindparam("term")).order_by(postings.c.node.desc())
_SAMPLE = _NEWEST.limit(_COUNTED).subquery()
_SPREAD = select(func.count(), func.min(_SAMPLE.c.node), func.max(_SAMPLE.c.node))
_AMONG = select(postings).where(
    postings.c.term.in_(bindparam("terms", expanding=True)),
    postings.c.node.in_(bindparam("nodes", expanding=True)),
)


def terms_of(text: str) -> list[str]:
    """`colour` and `color` are one term."""
    return words(re.sub(r"(?<=\w\wo)u(?=r)", "", text) if "our" in text else text)


class TextIndex:
    def __init__(self, store: Store, owner: str) -> None:
        self._store = store
        self._owner = owner

    def add(self, nodes: Iterable[Node]) -> None:
        if rows := [row for node in nodes for row in self._postings(node)]:
            with self._store.write() as connection:
                connection.execute(insert(postings), rows)

    def remove(self, nodes: Iterable[Node]) -> None:
        exact = delete(postings).where(
            postings.c.term == bindparam("term"), postings.c.node == bindparam("node")
        )
        if rows := [row for node in nodes for row in self._postings(node)]:
            with self._store.write() as connection:
                connection.execute(exact, rows)

    def counts(self, terms: Iterable[str] = (_EVERY_NODE,)) -> dict[str, float]:
        """How many nodes hold each term that any does. A common term's is judged by its newest postings."""
        found = {}
        with self._store.read() as connection:
            for term in terms:
                count, first, last = connection.execute(_SPREAD, {"term": _hash(self._owner, term)}).one()
                if count:
                    found[term] = count if count < _COUNTED else count * last / (last - first + 1)
        return found

    def rarities(self, counts: Mapping[str, float]) -> dict[str, float]:
        total = self._total()
        return {term: math.log(1 + (max(total - n, 0) + 0.5) / (n + 0.5)) for term, n in counts.items()}

    def best(self, counts: Mapping[str, float], rarities: Mapping[str, float], limit: int) -> list[int]:
        """The best nodes by the rarest terms. Of a common one, only the newest postings are read."""
        budget = max(_FEWEST_READ, int(self._total() / 15))
        parts: list[Select[int, float]] = []
        for term in sorted(rarities, key=lambda term: -rarities[term]):
            most = budget if counts[term] <= budget or not parts else _FEWEST_OF_A_TERM
            score = (postings.c.weight * literal(rarities[term], Double)).label("score")
            newest = select(postings.c.node, score).where(postings.c.term == _hash(self._owner, term))
            parts.append(select(newest.order_by(postings.c.node.desc()).limit(most).subquery()))
            budget -= min(most, int(counts[term]))
        if not parts:
            return []
        read = union_all(*parts).subquery()
        ranked = (
            select(read.c.node)
            .group_by(read.c.node)
            .order_by(func.sum(read.c.score).desc(), read.c.node.desc())
        )
        with self._store.read() as connection:
            return list(connection.scalars(ranked.limit(limit)))

    def matches(self, rarities: Mapping[str, float], nodes: Collection[int]) -> dict[int, dict[str, float]]:
        """What each term scores in each of these nodes."""
        terms = {_hash(self._owner, term): term for term in rarities}
        found: dict[int, dict[str, float]] = {node: {} for node in nodes}
        with self._store.read() as connection:
            for hashed, node, weight in connection.execute(
                _AMONG, {"terms": list(terms), "nodes": list(nodes)}
            ):
                found[node][terms[hashed]] = rarities[terms[hashed]] * weight / _SCALE
        return found

    def _total(self) -> float:
        return self.counts().get(_EVERY_NODE, 0)

    def _postings(self, node: Node) -> list[dict[str, int]]:
        terms = Counter(terms_of(node.text))
        # A fixed usual length lets a weight be worked out once, when it is written.
        damping = 0.6 * (1 + terms.total() / _USUAL_LENGTH)
        cues = " ".join(str(node.data.get(part, "")) for part in ("cues", "relation"))
        if "relation" in node.data:
            cues += f" {fold_relation(node.data['relation'])}"
        if node.kind in NAMED_BY_KIND:
            cues += f" {node.kind}"
        unsaid = set(terms_of(cues)) - terms.keys()
        named = () if node.speaker in (USER, ASSISTANT) else terms_of(node.speaker)
        terms.update({_EVERY_NODE, *(SPEAKER + term for term in named), *unsaid})
        return [
            {
                "term": _hash(self._owner, term),
                "node": node.id,
                "weight": round(_SCALE * 2.2 * n / (n + damping)),
            }
            for term, n in terms.items()
        ]


@lru_cache(maxsize=50_000)
def _hash(owner: str, term: str) -> int:
    hashed = hashlib.blake2b(f"{owner}\0{term}".encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
