"""Shows a change as a unified diff, quickly even in a long file."""

import difflib
import re

_CONTEXT = 3
# difflib takes quadratic time, so a longer stretch is shown as wholly removed and added.
_MOST_COMPARED = 3000


def unified_diff(name: str, old: str | None, new: str) -> str:
    """`old` is None for a new file."""
    before, after = _lines(old or ""), _lines(new)
    head = max(_shared_start(before, after) - _CONTEXT, 0)
    before, after = before[head:], after[head:]
    tail = max(_shared_start(before[::-1], after[::-1]) - _CONTEXT, 0)
    before, after = before[: len(before) - tail], after[: len(after) - tail]
    if max(len(before), len(after)) <= _MOST_COMPARED:
        body = list(difflib.unified_diff(before, after, n=_CONTEXT))[2:]
    else:
        body = [f"@@ -{min(len(before), 1)},{len(before)} +{min(len(after), 1)},{len(after)} @@\n"]
        body += [f"-{line}" for line in before] + [f"+{line}" for line in after]
    lines = [f"--- {'/dev/null' if old is None else f'a/{name}'}\n+++ b/{name}\n"]
    for line in body:
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
