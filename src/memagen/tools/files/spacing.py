"""Mends the quotation in an `fs_edit` call: a small model tends to double a space as it copies."""

import re
from collections.abc import Sequence

from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject

_WIDE_GAP = re.compile(r"(\S+)( {2,})(?=\S)")


def spaced_as_read(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    """Narrows the gaps between words, if only then the text is in what was read. Indentation stays."""
    path, old, new = (arguments.get(name) for name in ("path", "old", "new"))
    reads = [each.output for each in earlier if each.tool == "fs_read" and each.arguments.get("path") == path]
    if not (reads and isinstance(old, str) and isinstance(new, str)) or len(old) + len(new) > 2_000:
        return arguments
    gaps = {gap[0] for gap in _WIDE_GAP.finditer(old)}
    narrow_old, narrow_new = (
        _WIDE_GAP.sub(lambda gap: f"{gap[1]} " if gap[0] in gaps else gap[0], text) for text in (old, new)
    )
    if any(gap in text for gap in gaps for text in reads) or reads[-1].count(narrow_old) != 1:
        return arguments
    return {**arguments, "old": narrow_old, "new": narrow_new}
