"""Rewrites a timeline so that it shows what happened, and not what it was about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memagen.memory.nodes import LAYERS, USER
from memagen.timeline import lines as types
from memagen.timeline.lines import Line, Point

# In each table, the first row also takes whatever is unknown.
_KINDS = {
    "concept": ("fact", "belief", "note", "entity", "preference"),
    "task": ("goal", "task"),
    "event": ("turn", "call", "use", "revocation"),
    "capability": ("actor", "grant", "secret"),
    "pattern": ("motif", "insight", "summary"),
    "vector": ("observation",),
}
_EDGES = {
    "mentions": ("about", "refers_to"),
    "parent_of": ("part_of", "owned_by"),
    "supports": ("supported_by", "used", "covers"),
    "contradicts": ("ends", "revokes", "corrects"),
    "derives": ("derives_from", "follows"),
    "similar": ("repeats", "same_as"),
}
_TURNED = ("part_of", "owned_by", "supported_by")
"""Their new names read in the other direction."""

_WORDS = frozenset(
    {*LAYERS, "user", "recall", "reasoning", "reply", "ok", "error", "denied"}
    | {"answered", "step_limit", "looping", "interrupted", "failed"}
)
"""What a layer, a role, a status or an ending may be. Anything else there could be free text."""

_LETTERS = ("alpha", "beta", "gamma", "delta", "zeta", "eta", "mu", "nu", "xi", "rho", "tau", "phi", "psi")
_PRIVATE = {
    "url": r"\b(?:[a-z][a-z0-9+]{1,15}://|www\.)[^\s\"'<>]*[^\s\"'<>.,;:!?)]",
    "email": r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "path": r"(?<![\w/.])(?:~?/|[a-z]:\\)[^\s\"'<>]*[^\s\"'<>.,;:!?)]",
    "token": r"(?<![\w-])(?=[\w-]*\d)[\w-]{16,}",
    "number": r"\+?\(?\d[\d ().:/-]{2,}\d",
}


def anonymize(lines: Sequence[Line], *, keep_text: bool = False) -> tuple[list[Line], Mapping[str, str]]:
    """The new lines, without checkpoints, and what was replaced by what in the text that was kept."""
    anonymizer = _Anonymizer(lines, keep_text)
    return list(filter(None, map(anonymizer.rewrite, lines))), anonymizer.redactions


class _Anonymizer:
    """Names come from the order of appearance. A hash of the text would confirm a guess at it."""

    def __init__(self, lines: Sequence[Line], keep_text: bool) -> None:
        self._keep_text = keep_text
        self._ids: dict[str, str] = {}
        self._placeholders: dict[tuple[str, str], str] = {}
        self.redactions: dict[str, str] = {}
        points = [line.pca for line in lines if isinstance(line, types.EmbeddingComputed)]
        self._ranges = [(min(axis), max(axis)) for axis in zip(*points, strict=True)]
        nodes = [line for line in lines if isinstance(line, types.NodeAdded)]
        names = {node.label for node in nodes if node.kind in ("entity", "secret")} - {"", USER}
        spelled = "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))
        patterns = _PRIVATE | ({"name": rf"(?<!\w)(?:{spelled})(?!\w)"} if names else {})
        self._private = re.compile("|".join(f"(?P<{name}>{it})" for name, it in patterns.items()), re.I)

    def rewrite(self, line: Line) -> Line | None:
        match line:
            case types.ScenarioStart():
                return types.ScenarioStart("", self._text(line.title), self._text(line.note), True, t=line.t)
            case types.ScenarioEnd():
                return replace(line, ending=_word(line.ending))
            case types.NodeAdded():
                kind = _general(line.kind, _KINDS)
                label = self._placeholder(kind, f"node {line.id}")
                return replace(line, id=self._id(line.id), kind=kind, layer=_word(line.layer), label=label)
            case types.NodeUpdated():
                return replace(line, id=self._id(line.id), label="")
            case types.NodeRevoked():
                return replace(line, id=self._id(line.id))
            case types.EdgeChanged():
                ends = [self._id(line.source), self._id(line.target)]
                source, target = reversed(ends) if line.kind in _TURNED else ends
                return replace(line, source=source, target=target, kind=_general(line.kind, _EDGES))
            case types.EmbeddingComputed():
                return replace(line, id=self._id(line.id), pca=self._rescaled(line.pca))
            case types.VectorLink():
                return replace(line, source=self._id(line.source), target=self._id(line.target))
            case types.Thought():
                return replace(line, role=_word(line.role), text=self._text(line.text))
            case types.ToolCall():
                # A tool may be named after a site or a server.
                tool = self._text(line.tool) or self._placeholder("capability", f"tool {line.tool}")
                kept = line.arguments.items() if self._keep_text else ()
                arguments = {self._text(name): self._text(str(value)) for name, value in kept}
                return replace(line, tool=tool, arguments=arguments, status=_word(line.status))
            case types.Heartbeat():
                return line
        return None

    def _id(self, id: str) -> str:
        return self._ids.setdefault(id, f"n{len(self._ids) + 1}")

    def _placeholder(self, kind: str, identity: str) -> str:
        number = len(self._placeholders) + 1
        name = f"{kind}-{_LETTERS[(number - 1) % len(_LETTERS)]}-{number}"
        return self._placeholders.setdefault((kind, identity), name)

    def _text(self, text: str) -> str:
        def redact(found: re.Match[str]) -> str:
            return self.redactions.setdefault(found[0], f"[{found.lastgroup}-{len(self.redactions) + 1}]")

        return self._private.sub(redact, text) if self._keep_text else ""

    def _rescaled(self, point: Point) -> Point:
        x, y, z = (
            # Halves, as the whole distance between two finite numbers may not be finite.
            round(2 * ((value / 2 - low / 2) / span) - 1, 3) + 0.0 if (span := high / 2 - low / 2) else 0.0
            for value, (low, high) in zip(point, self._ranges, strict=True)
        )
        return x, y, z


def _general(kind: str, table: Mapping[str, Sequence[str]]) -> str:
    return next((name for name, kinds in table.items() if kind in (name, *kinds)), next(iter(table)))


def _word(word: str) -> str:
    return word if word in _WORDS else ""
