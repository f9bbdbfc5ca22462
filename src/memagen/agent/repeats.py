"""Notices a model that goes round in circles."""

import json
from collections import Counter

from memagen.core.events import CallFinished

WARNING = "Do not repeat that call: its result is the same. Use it to answer, or make a different call."


class Repeats:
    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def count(self, call: CallFinished) -> int:
        """How often this call has given this result, since some other call changed anything."""
        key = hash((call.tool, json.dumps(call.arguments, sort_keys=True), call.output))
        times = self._seen[key] = self._seen[key] + 1
        if call.status == "ok" and call.effect != "read":
            self._seen = Counter({key: times})
        return times
