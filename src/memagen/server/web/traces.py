"""OpenTelemetry spans, made from the event log: a turn, with each reply and call in it. They hold no text."""

import asyncio
from collections.abc import Mapping
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from memagen.core.events import CallFinished, ModelSaid, TurnEnded, UserSaid
from memagen.runtime import Runtime
from memagen.server.web.tail import Tail
from memagen.store.sessions import Entry

_POLL_SECONDS = 1


class Traces:
    """The exporter reads its endpoint and headers from the standard `OTEL_` variables."""

    def __init__(self, runtime: Runtime) -> None:
        name = runtime.environ.get("OTEL_SERVICE_NAME") or "memagen"
        self._provider = TracerProvider(resource=Resource.create({"service.name": name}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("memagen")
        self._tail = Tail(runtime)
        self._turns: dict[str, tuple[trace.Span, int]] = {}
        """Each session's open turn, and when its latest step ended."""

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                self._catch_up()
        finally:
            self._catch_up()
            self._provider.shutdown()

    def _catch_up(self) -> None:
        for entry in self._tail.read():
            self._take(entry)

    def _take(self, entry: Entry) -> None:
        event, now = entry.event, int(entry.time * 1e9)
        turn, since = self._turns.get(entry.session, (trace.INVALID_SPAN, now))

        def start(operation: str, subject: str, attributes: Mapping[str, Any]) -> trace.Span:
            shared = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": entry.session}
            within = trace.set_span_in_context(turn)
            return self._tracer.start_span(
                f"{operation} {subject}", within, attributes={**shared, **attributes}, start_time=since
            )

        match event:
            case UserSaid() if entry.session not in self._turns:
                self._turns[entry.session] = start("invoke_agent", "memagen", {}), now
                return
            case ModelSaid():
                usage = {
                    f"gen_ai.usage.{key}": vars(event.usage)[key] for key in ("input_tokens", "output_tokens")
                }
                start("chat", event.model, {"gen_ai.request.model": event.model} | usage).end(now)
            case CallFinished():
                tool = event.tool if event.origin else "unresolved"
                span = start("execute_tool", tool, {"gen_ai.tool.name": tool})
                _end(span, now, "" if event.status == "ok" else event.status)
            case TurnEnded():
                self._turns.pop(entry.session, None)
                _end(turn, now, "" if event.ending == "answered" else event.ending)
            case _:
                return
        if entry.session in self._turns:
            self._turns[entry.session] = turn, now


def _end(span: trace.Span, now: int, failure: str) -> None:
    if failure:
        span.set_attribute("error.type", failure)
        span.set_status(trace.StatusCode.ERROR)
    span.end(now)
