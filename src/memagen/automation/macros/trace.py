"""An index of the latest calls, in which any run of tools is counted or listed by one range scan.

A call's row has its `trail`: a token for its tool and for each of the seven before it, the latest
first. `steps` says the same calls' event ids, success and traits, and `held` hashes the call's values.
"""

import zlib
from collections import deque
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from memagen.automation.macros.values import canonical, fields_of, is_telling
from memagen.core.events import CallFinished
from memagen.store.prepared import Prepared
from memagen.store.sessions import Entry
from memagen.store.tables.macros import calls

LONGEST = 8
TOKEN = 9
"""Eight hex digits and a "g", so that one trail is found in another only where a token begins."""
REMEMBERED = 20_000
SAMPLE = 32

_UNMINED = ("tools_find", "result_read")
_HAVE_SUBCOMMANDS = {
    "cargo",
    "docker",
    "gh",
    "git",
    "go",
    "kubectl",
    "make",
    "npm",
    "pip",
    "pnpm",
    "uv",
    "yarn",
}

_MATCHING = (calls.c.trail >= bindparam("low")) & (calls.c.trail < bindparam("high"))
_COUNT = Prepared(select(func.count()).where(_MATCHING))
_LATEST = select(calls.c.place).where(_MATCHING).order_by(calls.c.place.desc()).limit(SAMPLE)
_SAMPLE = Prepared(
    select(calls.c.session, calls.c.steps).where(calls.c.place.in_(_LATEST)).order_by(calls.c.place)
)
_RECENT = Prepared(
    select(calls.c.trail, calls.c.steps, calls.c.held)
    .where(calls.c.session == bindparam("session"))
    .order_by(calls.c.place.desc())
    .limit(LONGEST - 1)
)
_LAST = Prepared(select(func.max(calls.c.place)))
_ADD = Prepared(insert(calls), tuple(calls.c.keys()))

Trait = tuple[int, str]
"""A step's number, with "KEY=VALUE" for an argument's value or "KEY~N" for one held N steps earlier."""


@dataclass(frozen=True)
class Occurrence:
    session: str
    events: tuple[int, ...]
    succeeded: bool
    traits: frozenset[Trait]


class Trace:
    """It caches counts, so it serves one transaction: first `add`, then ask."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._place: int = _LAST.run(connection)[0][0] or 0
        self._recent: dict[str, deque[Any]] = {}
        self._counts: dict[str, int] = {}
        self._samples: dict[str, list[Occurrence]] = {}

    @property
    def size(self) -> int:
        return min(self._place, REMEMBERED)

    def add(self, entry: Entry) -> str:
        """Gives the call's trail, or nothing for a call that is no step of any routine."""
        call = entry.event
        if not isinstance(call, CallFinished) or call.parent or call.tool in _UNMINED:
            return ""
        if entry.session not in self._recent:
            rows = _RECENT.run(self._connection, {"session": entry.session})
            self._recent[entry.session] = deque(rows, LONGEST - 1)
        recent = self._recent[entry.session]
        trail, steps, _ = recent[0] if recent else ("", "", "")
        values = {
            _hash(key): (_hash(canonical(value)), is_telling(value)) for key, value in call.arguments.items()
        }
        traits = sorted(f"{key}={value}" for key, (value, _) in values.items())
        token = _token(call)
        if trail.startswith(token) and traits == [
            each for each in steps.split("|")[0].split() if "=" in each
        ]:
            return ""  # The same call again is a retry or a poll.
        for back, (_, _, held) in enumerate(recent, 1):
            traits += [
                f"{key}~{back}" for key, (value, telling) in values.items() if telling and value in held
            ]
        own = " ".join([str(entry.id), str(int(call.status == "ok")), *traits])
        given = [value for value, _ in values.values()]
        row = (
            (token + trail)[: LONGEST * TOKEN],
            "|".join([own, *steps.split("|")[: len(recent)]]),
            " ".join({*given, *(_hash(canonical(value)) for _, value in fields_of(call.output))}),
        )
        recent.appendleft(row)
        self._place += 1
        _ADD.run(self._connection, dict(zip(calls.c.keys(), (self._place, entry.session, *row), strict=True)))
        return row[0]

    def forget_the_oldest(self) -> None:
        if self._place > REMEMBERED:
            self._connection.execute(delete(calls).where(calls.c.place <= self._place - REMEMBERED))

    def count(self, trail: str) -> int:
        if trail not in self._counts:
            self._counts[trail] = _COUNT.run(self._connection, {"low": trail, "high": trail + "z"})[0][0]
        return self._counts[trail]

    def sample(self, trail: str) -> list[Occurrence]:
        """The latest occurrences, the oldest first. They may overlap."""
        if trail not in self._samples:
            rows = _SAMPLE.run(self._connection, {"low": trail, "high": trail + "z"})
            self._samples[trail] = [
                _occurrence(session, steps, len(trail) // TOKEN) for session, steps in rows
            ]
        return self._samples[trail]


def _occurrence(session: str, steps: str, length: int) -> Occurrence:
    events, succeeded, traits = [], True, []
    for number, step in enumerate(steps.split("|", length)[length - 1 :: -1]):
        event, ok, *own = step.split()
        events.append(int(event))
        succeeded &= ok == "1"
        traits += [(number, trait) for trait in own if trait[8] == "=" or int(trait[9]) <= number]
    return Occurrence(session, tuple(events), succeeded, frozenset(traits))


def _token(call: CallFinished) -> str:
    """Commands are told apart by their program, or every run of them would look alike."""
    command = call.arguments.get("command") if call.origin == "builtin" else None
    words = command.split(maxsplit=2) if isinstance(command, str) else []
    program = words[: 2 if words and words[0] in _HAVE_SUBCOMMANDS else 1]
    return _hash(" ".join([call.tool, *program])) + "g"


def _hash(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
