"""Reads the calls that are new in the event log, and turns what recurs among them into proposals."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from memagen.automation.macros.drafting import MOST_PARAMETERS, Draft, Run, draft
from memagen.automation.macros.recurrence import IN_A_SESSION, recurring
from memagen.automation.macros.trace import TOKEN, Occurrence, Trace
from memagen.core.events import CallFinished
from memagen.core.messages import new_id
from memagen.core.seams import Clock
from memagen.store.database import Store
from memagen.store.sessions import EventLog
from memagen.store.tables.macros import cursor, macros
from memagen.store.tables.sessions import sessions

LEAST_SUCCESS = 0.8
UNDECIDED = ("proposed", "deferred")

_BATCH = 200
"""Calls for each transaction, which keeps other writers waiting for well under a second."""
_DRIFT = 0.02
_KNOWN = select(macros.c.trail, macros.c.status, macros.c.events)
_CURSOR = select(cursor.c.event)
_SCRIPTED = select(sessions.c.id).where(sessions.c.kind == "background", sessions.c.id.in_(bindparam("ids")))
"""A recipe's runs recur, but it is a tool already."""


@dataclass
class _Known:
    status: str
    events: set[int]


def threshold(statuses: Iterable[str]) -> float:
    """From 0.7, each rejection raises it three times as much as each approval lowers it."""
    counts = Counter(statuses)
    approved = counts["approved"] + counts["removed"]
    return min(0.95, max(0.5, 0.7 + _DRIFT * (0.75 * counts["rejected"] - 0.25 * approved)))


def successful_runs(log: EventLog, groups: Sequence[Sequence[int]]) -> list[Run]:
    """The runs of these events, but for those that failed or that the person has erased."""
    events = {entry.id: entry.event for entry in log.some([id for group in groups for id in group])}
    runs = [[call for id in group if isinstance(call := events.get(id), CallFinished)] for group in groups]
    return [run for run in runs if sum(call.status == "ok" for call in run) == len(groups[0])]


class Miner:
    def __init__(self, store: Store, log: EventLog, clock: Clock) -> None:
        self._store = store
        self._log = log
        self._clock = clock

    def mine(self) -> None:
        while self._mine_batch():
            pass

    def _mine_batch(self) -> bool:
        with self._store.write() as connection:
            entries = self._log.since(connection.scalar(_CURSOR) or 0, _BATCH, [CallFinished])
            if not entries:
                return False
            trace = Trace(connection)
            scripted = set(connection.scalars(_SCRIPTED, {"ids": list({each.session for each in entries})}))
            trails = [trace.add(entry) for entry in entries if entry.session not in scripted]
            trace.forget_the_oldest()
            connection.execute(delete(cursor))
            connection.execute(insert(cursor), {"event": entries[-1].id})
            known = {
                trail: _Known(status, {id for group in json.loads(events) for id in group})
                for trail, status, events in connection.execute(_KNOWN)
            }
            for trail in _candidates(trails, trace):
                self._consider(connection, trail, trace, known)
        return len(entries) == _BATCH

    def _consider(self, connection: Connection, trail: str, trace: Trace, known: dict[str, _Known]) -> None:
        # A call belongs to one routine, unless that routine is a part of this one.
        mine = {id for each in trace.sample(trail) for id in each.events}
        claimed = {id for other, each in known.items() if other not in trail for id in each.events & mine}
        group = recurring(trail, trace, claimed)
        if not group:
            return
        events = {id for each in group for id in each.events}
        row = {
            "events": json.dumps([each.events for each in group]),
            "successes": sum(each.succeeded for each in group),
        }
        this = macros.c.trail == trail
        if trail in known and (known[trail].status not in UNDECIDED or _succeeds(group)):
            connection.execute(update(macros).where(this).values(row))
            known[trail].events = events
        elif trail in known:
            connection.execute(delete(macros).where(this))
            del known[trail]
        elif _succeeds(group) and self._is_worth_it(group, threshold(each.status for each in known.values())):
            for part, each in list(known.items()):
                on_its_own = len(each.events - events) // (len(part) // TOKEN)
                if part in trail and each.status == "proposed" and on_its_own < IN_A_SESSION:
                    connection.execute(delete(macros).where(macros.c.trail == part))
                    del known[part]
            row |= {
                "id": new_id().lower()[:6],
                "trail": trail,
                "status": "proposed",
                "changed": self._clock(),
            }
            connection.execute(insert(macros), row)
            known[trail] = _Known("proposed", events)

    def _is_worth_it(self, group: Sequence[Occurrence], least: float) -> bool:
        runs = successful_runs(self._log, [each.events for each in group])
        if len(runs) < LEAST_SUCCESS * len(group):
            return False
        found = draft(runs)
        # The score's first factor, the count over the count required, is one for all that get here.
        score = found.steadiness * len(runs) / len(group)
        fits = len(found.routine.parameters) <= MOST_PARAMETERS
        return score >= least and fits and not _only_browses(runs[0], found)


def _candidates(trails: Iterable[str], trace: Trace) -> list[str]:
    """Each run that ends at a new call and has been seen often enough: the longest, then the commonest."""
    found: dict[str, int] = {}
    for trail in trails:
        for end in range(2 * TOKEN, len(trail) + 1, TOKEN):
            if (count := trace.count(trail[:end])) < IN_A_SESSION:
                break
            found[trail[:end]] = count
    return sorted(found, key=lambda trail: (-len(trail), -found[trail]))


def _succeeds(group: Sequence[Occurrence]) -> bool:
    return sum(each.succeeded for each in group) >= LEAST_SUCCESS * len(group)


def _only_browses(run: Run, found: Draft) -> bool:
    """Looking round the workspace is no routine. Other reads are, if they are fixed or feed each other."""
    if any(call.effect != "read" for call in run):
        return False
    in_workspace = all(call.origin == "builtin" and call.tool.startswith(("fs_", "code_")) for call in run)
    return in_workspace or bool(found.routine.parameters and not found.is_tied)
