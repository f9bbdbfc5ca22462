"""Plain facts about a request that keep a small model on it: what it names, and what is still untouched.

Such a model takes the first result for the end of the work, and prefers a listed file to a new one.
Each statement is true whatever the request meant, so a wrong guess at its verbs misleads no abler model.
"""

import re
from collections.abc import Sequence

from memagen.core.messages import AssistantMessage, Message, ResultMessage, UserMessage
from memagen.models.wire import to_json

_FILE = r"(?<![\w/.:@-])(?:[\w.-]+/)*[\w-]{2,}\.[A-Za-z][A-Za-z0-9]{0,4}\b(?![\w/(-]|\.\w)"
_ORDER = r"(?:^|[.,:;?!] |\bin [\w./-]+ |\b(?:and|then|please|to|you|now) )"
_RUNS = _ORDER + r"(?:run|execute)\b"
_CHANGES = _ORDER + (
    r"(?:add|append|change|copy|correct|create|edit|fix|insert|make|put|rename|replace|save|set|store|update|write)"
    r"\b|\bnew file\b"
)
_COMMANDS = r"\b(?:commands?|shell|terminal)\b|`"
_PLACES = r"\b(?:files?|folders?|director(?:y|ies)|project|workspace|repo|repository)\b"
_MOST_FILES = 4
_SHORT = 200


def named_files(request: str) -> list[str]:
    """None for a long request, whose file names are mostly quoted and not meant."""
    names = list(dict.fromkeys(re.findall(_FILE, request))) if len(request) < 1_000 else []
    return names if len(names) <= _MOST_FILES else []


def unlisted(request: str, listing: str) -> list[str]:
    """The files that the request seems to want made. A listing that was cut short cannot tell."""
    if listing.endswith("…") or not _says(_CHANGES, request):
        return []
    return [name for name in named_files(request) if name.rpartition("/")[2] not in listing]


def traits(request: str, listing: str) -> set[str]:
    """What a request seems to involve, by which it is likened to the worked examples."""
    run, change = (re.search(each, request[:1_000], re.IGNORECASE) for each in (_RUNS, _CHANGES))
    names, words = named_files(request), set(re.findall(r"\w{4,}", request[:1_000].lower()))
    new = [name for name in names if name.rpartition("/")[2] not in listing]
    listed = len(names) > len(new) or (
        not names and not words.isdisjoint(re.findall(r"\w+", listing.lower()))
    )
    found = {
        "runs": run or _says(_COMMANDS, request),
        "changes": change and (names or listed),
        "changes, then runs": run and change and change.start() < run.start(),
        "adds": _says(_ORDER + r"(?:add|append|insert)\b", request) and listed,
        "has files": names or listed or _says(_PLACES, request),
        "has a listed file": listed,
        "has a new file": new and change,
        "has several files": len(names) > 1,
    }
    return {trait for trait, holds in found.items() if holds}


def outstanding(messages: Sequence[Message]) -> str:
    """What the calls since the latest request have left undone. The last message is a result."""
    start = max((at for at, each in enumerate(messages) if isinstance(each, UserMessage)), default=None)
    failed = {each.call_id for each in messages if isinstance(each, ResultMessage) and each.failed}
    if start is None or (isinstance(messages[-1], ResultMessage) and messages[-1].failed):
        return ""
    request, replies = messages[start].text, [m for m in messages[start:] if isinstance(m, AssistantMessage)]
    calls = [call for reply in replies for call in reply.calls if call.id not in failed]
    used, tools = to_json([call.arguments for call in calls]), {call.name for call in calls}
    again = f" The request was: {request}" if len(request) <= _SHORT else ""
    if untouched := [name for name in named_files(request) if name.rpartition("/")[2] not in used]:
        return f"No call has used {untouched[0]} yet.{again}"
    if tools <= {"fs_read"} and _says(_CHANGES, request):
        return f"No file has been changed yet.{again}"
    if tools <= {"fs_read", "fs_write", "fs_edit"} and _says(_RUNS, request):
        return f"No command has been run yet.{again}"
    if again and tools == {"fs_read"}:
        return f"If that is enough, use it to answer: {request}"
    return "If that is enough, answer now."


def _says(pattern: str, request: str) -> bool:
    return re.search(pattern, request[:1_000], re.IGNORECASE | re.MULTILINE) is not None
