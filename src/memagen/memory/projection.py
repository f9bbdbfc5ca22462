"""Turns the event log into nodes. A cursor moves in the transaction that writes them, so nothing is lost."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from sqlalchemy import func, select

from memagen.core.events import CallFinished, ModelSaid, TurnEnded, UserSaid
from memagen.memory.graph import Graph
from memagen.memory.learning import learn
from memagen.memory.nodes import ASSISTANT, USER, Draft, Edge, Link, Node, Origin
from memagen.memory.statements import clauses
from memagen.store.sessions import Entry, EventLog
from memagen.store.tables.memory import nodes
from memagen.store.tables.sessions import events, sessions

_BATCH = 100
_HOLD_SECONDS = 0.05
"""Every turn waits for the write lock meanwhile, and the entries of many sessions take long."""
_LONGEST = 4000
_TARGETS = ("path", "command", "url", "query", "name")
"""The arguments that say what a call was about. The others may hold whole files."""


class Projection:
    def __init__(self, graph: Graph, log: EventLog, keeps_results: Callable[[], bool]) -> None:
        self._graph = graph
        self._log = log
        self._keeps_results = keeps_results

    def advance(self, seconds: float = math.inf) -> None:
        graph, deadline = self._graph, time.monotonic() + seconds
        while time.monotonic() < deadline:
            cursor = graph.cursor("events")
            if not self._log.since(cursor, 1):
                return
            with graph.store.write():
                # Read again under the lock: another process may have projected or erased them since.
                entries = self._log.since(graph.cursor("events"), _BATCH)
                began, done = time.monotonic(), []
                for session, group in groupby(entries, lambda entry: entry.session):
                    self._project(session, run := list(group))
                    done += run
                    if time.monotonic() - began > _HOLD_SECONDS:
                        break
                if done:
                    graph.move_cursor("events", done[-1].id)
            if len(done) < len(entries):
                time.sleep(_HOLD_SECONDS / 2)  # A writer that waits for the lock only tries now and then.

    def _project(self, session: str, entries: list[Entry]) -> None:
        with self._graph.store.read() as connection:
            found = connection.execute(select(sessions).where(sessions.c.id == session)).first()
        if found is None:
            return
        exposed = self._graph.ids_where(nodes.c.session == session, nodes.c.outside, limit=1)
        writer = _SessionWriter(self._graph, Origin(found.workspace, session, outside=bool(exposed)), [], {})
        # In other sessions, a model or a recipe wrote what stands in the person's place.
        personal = found.kind == "conversation"
        for entry in entries:
            match entry.event:
                case UserSaid(text) if personal and text.strip():
                    writer.person_said(entry, text)
                case ModelSaid(text=text) if personal and text.strip():
                    writer.chain(entry, "turn", text, speaker=ASSISTANT)
                case CallFinished() as call:
                    writer.called(entry, call, self._keeps_results())
                case TurnEnded() as ending if personal:
                    writer.ended(entry, ending)
        writer.flush()


@dataclass
class _SessionWriter:
    """Gathers a session's drafts, to store many in one go."""

    graph: Graph
    origin: Origin
    drafts: list[Draft]
    latest: dict[str, str]
    """The key of the last node in each thread."""

    def flush(self) -> None:
        drafts, self.drafts = self.drafts, []
        self.graph.add(drafts)

    def node(self, entry: Entry, kind: str, text: str, **values: Any) -> Node:
        key = self.graph.key(kind, entry.session, entry.id)
        values = {**vars(self.origin), "event": entry.id, **values}
        return Node(key, kind, text[:_LONGEST], entry.time, **values)

    def chain(self, entry: Entry, kind: str, text: str, **values: Any) -> Node:
        thread = f"{kind}s of {entry.session}"
        if thread not in self.latest:
            last = self.graph.find(nodes.c.thread == thread, limit=1, newest=True)
            self.latest[thread] = last[0].key if last else ""
        node = self.node(entry, kind, text, thread=thread, **values)
        self.drafts.append((node, [Link("follows", self.latest[thread])]))
        self.latest[thread] = node.key
        return node

    def person_said(self, entry: Entry, text: str) -> None:
        turn = self.chain(entry, "turn", text, speaker=USER, outside=False)
        told = clauses(text)
        if any(clause.statement or clause.corrects for clause in told):
            self.flush()
            for stored in self.graph.by_keys([turn.key]):
                learn(self.graph, stored, told)

    def called(self, entry: Entry, call: CallFinished, keep_result: bool) -> None:
        if call.outside:
            self.origin = replace(self.origin, outside=True)
        own = call.tool.startswith("memory_")  # Their arguments and results are memories already.
        target = "" if own else next((call.arguments[key] for key in _TARGETS if key in call.arguments), "")
        text = f"{call.tool} {str(target)[:120]}".strip() + f": {call.status}"
        data = {"tool": call.tool, "outcome": call.status}
        node = self.chain(entry, "call", text, data=data, status="retired" if own else "")
        if keep_result and not own and call.status == "ok" and call.output.strip():
            self.drafts.append(
                (self.node(entry, "observation", call.output), [Link("derives_from", node.key)])
            )

    def ended(self, entry: Entry, ending: TurnEnded) -> None:
        """A turn that made calls was a task."""
        self.flush()
        graph, own = self.graph, nodes.c.session == entry.session
        with graph.store.read() as connection:
            said = (events.c.session == entry.session, events.c.type == "UserSaid", events.c.id < entry.id)
            start = connection.scalar(select(func.max(events.c.id)).where(*said)) or entry.id
        since = graph.find(own, nodes.c.event >= start)
        asked = next((node for node in since if node.kind == "turn" and node.speaker == USER), None)
        calls = [node for node in since if node.kind == "call"]
        if asked and calls:
            failed = sum(call.data["outcome"] != "ok" for call in calls)
            outcome = f"{ending.ending.replace('_', ' ')} after {len(calls)} calls, {failed} of them failed"
            node = self.node(entry, "task", f"{asked.text[:300]} ({outcome})", status=ending.ending)
            for task in graph.add([(node, [Link("derives_from", asked.key)])]):
                graph.link([Edge(call.id, "part_of", task.id) for call in calls], entry.session)
