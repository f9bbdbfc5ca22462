"""Finds the offered tool that a model meant by a name, and refuses whenever that would be a gamble."""

from collections import Counter
from collections.abc import Iterable

from memagen.core.messages import JsonObject, ToolSpec
from memagen.parsing.arguments import check, coerce
from memagen.parsing.coercion import squashed
from memagen.parsing.cursor import compiled

DECORATION = r"(?i)^(?:functions?|tools?|default_api|api|call)[.:/]+|:\d+$|\.call$|\(\)$|<\|.*"
WORD = r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+"
MAX_NAME_LENGTH = 256
# A tool named with one of these is destructive, whether or not it says so.
DESTROYING = (
    "clear delete destroy drop erase kill purge remove reset revoke rm terminate truncate unlink wipe"
)
# One of these, added to a name, asks for something else than the tool does.
REVERSING = (
    "abort add all and cancel check copy create disable dont dry edit fake get list mock move never no "
    "non not preview read rename restore revert schedule search set simulate stop test un undo update "
    "validate write"
)
# Where one of these joins the words, their order is the meaning.
DIRECTED = {"to", "from", "into", "by", "2"}


def resolve_name(written: str, tools: Iterable[ToolSpec], arguments: JsonObject) -> str | None:
    """The name of the one tool that fits. Anything looser than a prefix needs the arguments to fit too."""
    offered = {tool.name: tool for tool in tools}
    name = undecorated(written)
    for exact in (written, name):
        if exact in offered:
            return exact
    fitting = spelled_like(name, offered.values())
    if not fitting:
        fitting = resembling(name, offered.values())
        if any(map(is_destructive, fitting)):
            return None
    if len(fitting) == 1 and check(coerce(arguments, fitting[0])[0], fitting[0]) is None:
        return fitting[0].name
    return None


def nearest_names(written: str, names: Iterable[str]) -> list[str]:
    """Up to three names to suggest, the nearest first."""
    from rapidfuzz import fuzz, process

    found = process.extract(
        undecorated(written)[:MAX_NAME_LENGTH],
        list(names),
        scorer=fuzz.WRatio,
        processor=lambda name: " ".join(_words(name)),
        limit=3,
        score_cutoff=55,
    )
    return [name for name, _, _ in found]


def is_destructive(tool: ToolSpec) -> bool:
    return tool.destructive or not set(_words(tool.name)).isdisjoint(DESTROYING.split())


def undecorated(written: str) -> str:
    """A name without what dialects put around it, as in `functions.read_file:0`."""
    return compiled(DECORATION).sub("", written.strip(" \t\r\n\"'`"))


def spelled_like(name: str, tools: Iterable[ToolSpec]) -> list[ToolSpec]:
    """The tools with this name, or else this alias, but for case and separators."""
    plain, offered = squashed(name), list(tools)
    named = [tool for tool in offered if squashed(tool.name) == plain]
    return named or [tool for tool in offered if plain in map(squashed, tool.aliases)]


def resembling(name: str, tools: Iterable[ToolSpec]) -> list[ToolSpec]:
    """The tools whose name differs by a prefix, the order of its words, one extra word or one slip."""
    return [tool for tool in tools if len(name) <= MAX_NAME_LENGTH and _resembles(name, tool.name)]


def _words(name: str) -> list[str]:
    return [word.lower() for word in compiled(WORD).findall(name)]


def _resembles(written: str, name: str) -> bool:
    if squashed(compiled(r"\.|__|[:/]").split(written)[-1]) == squashed(name):
        return True
    said, meant = _words(written), _words(name)
    extra = list((Counter(said) - Counter(meant)).elements())
    lacking = list((Counter(meant) - Counter(said)).elements())
    if DIRECTED & {*said} and [word for word in said if word in meant] != [w for w in meant if w in said]:
        return False
    match extra, lacking:
        case [], []:
            return True
        case [word], []:
            return len(meant) > 1 and word not in f"{REVERSING} {DESTROYING}".split() and word not in DIRECTED
        case [word], [other]:
            return _is_typo(word, other)
    return False


def _is_typo(written: str, meant: str) -> bool:
    """One slip in a word long enough to survive it: `get` and `set` are different words."""
    from rapidfuzz.distance import OSA

    if max(len(written), len(meant)) < 4 or written[0] != meant[0] or not written.isalpha():
        return False
    return OSA.distance(written, meant) == 1
