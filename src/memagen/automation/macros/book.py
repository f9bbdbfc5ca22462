"""The macros as a door shows them, and the person's decisions on them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select, update

from memagen.agent.parts import Parts
from memagen.automation.macros import fingerprint, why_stale
from memagen.automation.macros.drafting import can_name_a_parameter, draft, rename_parameters
from memagen.automation.macros.mining import UNDECIDED, Miner, successful_runs
from memagen.automation.macros.recurrence import IN_A_SESSION
from memagen.automation.steps.model import Routine
from memagen.core.errors import UsageError, did_you_mean
from memagen.store.tables.macros import macros

DEFERRED_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Macro:
    """`status` is proposed, deferred, approved or stale. `count` is among the run's latest occurrences."""

    id: str
    status: str
    routine: Routine
    count: int
    success_rate: float
    reason: str = ""


class MacroBook:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def mine(self) -> None:
        """It blocks, so a door that stays open calls it in a thread."""
        Miner(self._parts.store, self._parts.log, self._parts.clock).mine()

    def all(self) -> list[Macro]:
        query = select(macros).where(macros.c.status.in_([*UNDECIDED, "approved"])).order_by(macros.c.changed)
        with self._parts.store.read() as connection:
            rows = connection.execute(query).all()
        self._parts.catalog.refresh()
        taken: set[str] = set()
        return [macro for row in rows if (macro := self._macro(row, taken))]

    def get(self, key: str) -> Macro:
        """By id or by name."""
        found = {each: macro for macro in self.all() for each in (macro.routine.name, macro.id)}
        if key not in found:
            raise UsageError(
                f'There is no macro "{key}".{did_you_mean(key, found) or " See `memagen macros list`."}'
            )
        return found[key]

    def approve(
        self, key: str, *, name: str = "", description: str = "", parameters: Mapping[str, str] | None = None
    ) -> Macro:
        """`parameters` maps old names to new ones. Approving a stale macro accepts its changed tools."""
        macro, catalog = self.get(key), self._parts.catalog
        routine = _renamed(macro.routine, dict(parameters or {}))
        name = name or routine.name
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
            raise UsageError(f'"{name}" cannot name a tool. Use up to 64 letters, digits, _ or -.')
        if catalog.get(name) and (macro.status in UNDECIDED or name != macro.routine.name):
            raise UsageError(f'A tool is already called "{name}". Choose another with --name.')
        tools = {}
        for step in routine.steps:
            if (entry := catalog.get(step.tool)) is None:
                raise UsageError(
                    f"{step.tool} is no longer in the catalog. Add it again, or reject this macro."
                )
            tools[step.tool] = fingerprint(entry)
            if entry.source.origin == "macros":
                tools |= self._tools_of(entry.tool.name)
        routine = routine.model_copy(update={"name": name, "description": description or routine.description})
        approved = {
            "description": routine.description,
            "schema": routine.input_schema(),
            "routine": routine.model_dump(mode="json", exclude_defaults=True),
            "tools": tools,
        }
        self._set(macro, status="approved", name=name, approved=json.dumps(approved))
        return self.get(macro.id)

    def reject(self, key: str) -> None:
        self._set(self._undecided(key), status="rejected")

    def defer(self, key: str) -> None:
        self._set(self._undecided(key), status="deferred")

    def remove(self, key: str) -> None:
        macro = self.get(key)
        if macro.status in UNDECIDED:
            raise UsageError(f"{key} is only a proposal. `memagen macros reject {macro.id}` ends it.")
        self._set(macro, status="removed", name=None, approved=None)

    def _tools_of(self, name: str) -> dict[str, str]:
        with self._parts.store.read() as connection:
            approved = connection.scalar(select(macros.c.approved).where(macros.c.name == name))
        return dict(json.loads(approved)["tools"]) if approved else {}

    def _undecided(self, key: str) -> Macro:
        macro = self.get(key)
        if macro.status not in UNDECIDED:
            raise UsageError(f"{key} is approved. `memagen macros remove {macro.routine.name}` removes it.")
        return macro

    def _set(self, macro: Macro, **values: str | None) -> None:
        with self._parts.store.write() as connection:
            connection.execute(
                update(macros).where(macros.c.id == macro.id).values(changed=self._parts.clock(), **values)
            )

    def _macro(self, row: Row[Any], taken: set[str]) -> Macro | None:
        parts, groups = self._parts, json.loads(row.events)
        figures = len(groups), row.successes / len(groups)
        if row.approved:
            approved = json.loads(row.approved)
            reason = why_stale(approved["tools"], parts)
            routine = Routine.model_validate(approved["routine"])
            return Macro(row.id, "stale" if reason else "approved", routine, *figures, reason)
        runs = successful_runs(parts.log, groups)
        if len(runs) < IN_A_SESSION:
            return None
        routine = draft(runs).routine
        if parts.scrubber.has_mask(routine.model_dump_json()):
            return None
        names = (routine.name + (f"_{number}" if number > 1 else "") for number in range(1, 10_000))
        name = next(name for name in names if name not in taken and not parts.catalog.get(name))
        taken.add(name)
        status = "proposed" if parts.clock() > row.changed + DEFERRED_SECONDS else row.status
        return Macro(row.id, status, routine.model_copy(update={"name": name}), *figures)


def _renamed(routine: Routine, names: dict[str, str]) -> Routine:
    for old, new in names.items():
        if old not in routine.parameters:
            raise UsageError(
                f'The macro has no parameter "{old}". It has: {", ".join(routine.parameters) or "none"}.'
            )
        if not can_name_a_parameter(new):
            raise UsageError(f'"{new}" cannot name a parameter. Use a word of letters, digits and _.')
    renamed = rename_parameters(routine, names)
    if len(renamed.parameters) < len(routine.parameters):
        raise UsageError("Two parameters would have the same name. Give each its own.")
    return renamed
