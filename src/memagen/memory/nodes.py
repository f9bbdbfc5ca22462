"""What the graph is made of: nodes, their kinds, the links between them, and how names are compared."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias, get_args

from memagen.core.messages import JsonObject

Layer: TypeAlias = Literal["identity", "knowledge", "concepts", "episodes", "actions", "observations"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
"""From the innermost outwards."""

EdgeKind: TypeAlias = Literal[
    "about", "refers_to", "ends", "follows", "derives_from", "supported_by", "part_of",
    "used", "owned_by", "covers", "revokes", "repeats", "same_as", "corrects",
]  # fmt: skip


class Kind(NamedTuple):
    layer: Layer
    domain: Literal["memory", "tasks", "presence"]
    searched: bool = True
    embedded: bool = True


KINDS = {
    "preference": Kind("identity", "memory"),
    "goal": Kind("identity", "tasks"),
    "actor": Kind("identity", "presence", searched=False, embedded=False),
    "fact": Kind("knowledge", "memory"),
    "belief": Kind("knowledge", "memory"),
    "note": Kind("knowledge", "memory"),
    "insight": Kind("knowledge", "memory"),
    "entity": Kind("concepts", "memory", searched=False, embedded=False),
    "motif": Kind("concepts", "tasks"),
    "grant": Kind("concepts", "presence", searched=False, embedded=False),
    "secret": Kind("concepts", "presence", searched=False, embedded=False),
    "turn": Kind("episodes", "memory"),
    "summary": Kind("episodes", "memory"),
    "task": Kind("episodes", "tasks"),
    "call": Kind("actions", "tasks", embedded=False),
    "use": Kind("actions", "presence", searched=False, embedded=False),
    "revocation": Kind("actions", "presence", searched=False, embedded=False),
    "observation": Kind("observations", "memory"),
}

STATED = ("fact", "preference")
"""The kinds that have a subject, a relation and a value, and that a later one can end."""

HIDDEN = frozenset({"repeat", "retired", "revoked", "pending", "rejected"})
"""A node with such a status stays in the graph, but no search finds it."""

USER = "the user"
ASSISTANT = "assistant"
_SELF = frozenset({"i", "me", "my", "myself", "user"})
_SAME_RELATION = {
    **dict.fromkeys(("reside in", "living in", "home in", "residence"), "live in"),
    **dict.fromkeys(("work for", "working at", "employed at", "employed by", "employer"), "work at"),
}


class Link(NamedTuple):
    """An edge to the node with this key."""

    kind: EdgeKind
    key: str


class Edge(NamedTuple):
    source: int
    kind: EdgeKind
    target: int


@dataclass(frozen=True)
class Node:
    """It was true from `time` until `ended`, and memory has known it since `learned`.

    With no `workspace`, it is shared by all of them. `thread` is the conversation of a turn or a call,
    and `slot` is the same for facts that compete. `id` is set once it is stored.
    """

    key: str
    kind: str
    text: str
    time: float
    ended: float | None = None
    learned: float = 0.0
    revised: float = 0.0
    workspace: str = ""
    speaker: str = ""
    thread: str | None = None
    slot: str | None = None
    session: str | None = None
    event: int | None = None
    outside: bool = False
    status: str = ""
    data: JsonObject = field(default_factory=dict)
    id: int = 0

    @property
    def layer(self) -> Layer:
        return KINDS[self.kind].layer

    @property
    def domain(self) -> str:
        return KINDS[self.kind].domain

    @property
    def name(self) -> str:
        """What a person or a program calls it: the id that a turn was given, or else the key."""
        return str(self.data.get("id", self.key))

    @property
    def full_text(self) -> str:
        """With how it ended, for a goal."""
        return f"{self.text} ({self.data['outcome']})" if self.kind == "goal" and self.data else self.text

    def held_at(self, moment: float) -> bool:
        return self.time <= moment and (self.ended is None or moment < self.ended)


Draft: TypeAlias = tuple[Node, list[Link]]
"""A node that is not stored yet, with its edges."""


@dataclass(frozen=True)
class Origin:
    """Where something new comes from, and the workspace that it belongs to, if only one."""

    workspace: str = ""
    session: str | None = None
    event: int | None = None
    outside: bool = False


@dataclass(frozen=True)
class Change:
    """One line of the graph's log. `kind` is the node's, or the edge's when there is a `target`."""

    seq: int
    time: float
    session: str | None
    change: Literal[
        "node_added", "node_updated", "node_revoked", "edge_added", "edge_revoked", "embedding_computed"
    ]
    kind: str
    node: int
    target: int | None


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:16]


def storable(text: str) -> str:
    """Without what a database refuses: a zero byte, or half of a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    folded = (
        " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".!").removeprefix("the ")
    )
    return USER if folded in _SELF else folded


def fold_relation(relation: str) -> str:
    """`Lives_in` as `live in`. Stemming would go too far: who one manages is not one's manager."""
    kept = (word for word in re.split(r"[\s_-]+", fold(relation)) if word not in {"is", "are", "has", "a"})
    plain = " ".join(re.sub(r"(?<=\w\w[^s])s$|(?<=\w\wo)u(?=r)", "", word) for word in kept)
    return _SAME_RELATION.get(plain, plain) or fold(relation)
