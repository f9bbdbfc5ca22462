"""Prometheus metrics. They are counted from the event log, so they cover every process that shares it."""

import threading

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Gauge, generate_latest
from starlette.responses import Response

from memagen.core.events import CallFinished, Event, ModelSaid, TurnEnded
from memagen.server.web.api import Api
from memagen.server.web.tail import Tail
from memagen.server.web.web import Web


class _Counts:
    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"memagen_{name}", about, labels, registry=registry)

        self._turns = counter("turns", "Turns, by how they ended.", "ending")
        self._calls = counter("tool_calls", "Tool calls.", "tool", "status")
        self._repaired = counter("repaired_calls", "Tool calls that needed a repair.")
        self._replies = counter("model_replies", "Replies of models.", "model")
        self._tokens = counter("tokens", "Tokens. Input includes the cached ones.", "model", "kind")
        self._cost = counter("cost_dollars", "What the tokens cost.", "model")

    def add(self, event: Event) -> None:
        match event:
            case TurnEnded():
                self._turns.labels(event.ending).inc()
            case CallFinished():
                # With no origin, the name may be the model's invention, and those have no end.
                self._calls.labels(event.tool if event.origin else "unresolved", event.status).inc()
                self._repaired.inc(bool(event.repairs))
            case ModelSaid():
                self._replies.labels(event.model).inc()
                self._cost.labels(event.model).inc(max(0, event.usage.cost))
                for kind in ("input", "output", "cached"):
                    self._tokens.labels(event.model, kind).inc(max(0, getattr(event.usage, f"{kind}_tokens")))


def register(api: Api, web: Web) -> None:
    runtime, registry, scraping = web.runtime, CollectorRegistry(), threading.Lock()
    counts, tail = _Counts(registry), Tail(runtime)
    waiting = Gauge("memagen_waiting_approvals", "Calls that wait in the inbox.", registry=registry)
    waiting.set_function(lambda: len(runtime.inbox.all()))
    stopped = Gauge("memagen_stopped", "1 while the kill switch is on.", registry=registry)
    stopped.set_function(lambda: bool(runtime.kill_switch.reason()))

    @api.get("/metrics")
    def metrics() -> Response:
        with scraping:
            for entry in tail.read():
                counts.add(entry.event)
        return Response(generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
