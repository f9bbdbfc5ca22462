"""Makes clean events of one reply, wherever in it the model put its calls."""

import json
from collections.abc import Iterator

from memagen.core.events import TextDelta
from memagen.core.messages import AssistantMessage, Call, Opaque, new_id
from memagen.models.exchange import Done, ReplyEvent, Request, Unusable
from memagen.models.history import safe_name
from memagen.models.wire import Finish


class Reply:
    def __init__(self, model: str, request: Request) -> None:
        self._model = model
        self._request = request

    def text(self, chunk: str) -> Iterator[ReplyEvent]:
        yield TextDelta(chunk)

    def close(self, finish: Finish) -> tuple[list[ReplyEvent], Done]:
        names = {safe_name(tool.name): tool.name for tool in self._request.tools}
        used = {c.id for m in self._request.messages if isinstance(m, AssistantMessage) for c in m.calls}
        events: list[ReplyEvent] = []
        for native in finish.calls:
            try:
                arguments = json.loads(native.arguments or "{}")
            except ValueError:
                events.append(Unusable("malformed", "The arguments were not valid JSON. Call it again."))
                continue
            call_id = native.id if native.id and native.id not in used else new_id()
            used.add(call_id)
            events.append(Call(call_id, names.get(native.name, native.name), arguments))
        opaque = Opaque(self._model, finish.opaque) if finish.opaque else None
        return events, Done(self._model, "length" if finish.cut_off else "stop", opaque)
