"""The values in a call that a later call may repeat."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

_MOST_FIELDS = 200


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def is_telling(value: Any) -> bool:
    """Whether two arguments that both have this value are likely to be the same thing."""
    return value is not None and not isinstance(value, bool) and value not in ("", [], {})


def fields_of(output: str) -> Iterator[tuple[str, Any]]:
    """A result and its parts, each with the expression that reads it from a step."""
    yield "output", output
    yield "output | trim", output.strip()
    try:
        whole = json.loads(output) if output.lstrip()[:1] in '{["-0123456789' else None
    except (ValueError, RecursionError):
        return
    waiting = deque([("json", whole)])
    for _ in range(_MOST_FIELDS):
        if not waiting:
            return
        path, value = waiting.popleft()
        yield path, value
        members = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        waiting.extend((f"{path}[{json.dumps(key)}]", member) for key, member in members)
