"""The stored recipes. A change makes a new version, and the earlier ones are kept."""

import json

from sqlalchemy import ColumnElement, func, insert, select, update

from memagen.agent.parts import Parts
from memagen.automation.steps.model import Routine, leaves
from memagen.core.errors import UsageError, did_you_mean
from memagen.store.tables.recipes import recipes


class Book:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def add(self, routine: Routine) -> Routine:
        """Gives the recipe with its version. One that has not changed keeps the version that it has."""
        if self._parts.scrubber.leak_in(routine.model_dump_json()):
            raise UsageError(
                f"{routine.name} holds a key, and recipes are stored in the clear. "
                "Store it with `memagen vault set NAME`, and write {{secret:NAME}} in its place."
            )
        named = recipes.c.name == routine.name
        with self._parts.store.write() as connection:
            for stored in self._load(named):
                if stored == routine.model_copy(update={"version": max(routine.version, stored.version)}):
                    return stored
            latest = connection.scalar(select(func.max(recipes.c.version)).where(named)) or 0
            routine = routine.model_copy(update={"version": max(latest + 1, routine.version)})
            connection.execute(update(recipes).where(named).values(current=False))
            row = {
                "name": routine.name,
                "version": routine.version,
                "current": True,
                "routine": routine.model_dump_json(exclude_defaults=True),
                "listing": json.dumps([describe(routine), routine.input_schema()]),
                "added": self._parts.clock(),
            }
            connection.execute(insert(recipes), row)
        return routine

    def get(self, name: str) -> Routine:
        for routine in self._load(recipes.c.name == name):
            return routine
        hint = did_you_mean(name, (each.name for each in self.all())) or " `memagen recipes list` shows them."
        raise UsageError(f'There is no recipe "{name}".{hint}')

    def all(self) -> list[Routine]:
        return self._load()

    def remove(self, name: str) -> None:
        with self._parts.store.write() as connection:
            self.get(name)
            connection.execute(update(recipes).where(recipes.c.name == name).values(current=False))

    def _load(self, *conditions: ColumnElement[bool]) -> list[Routine]:
        query = select(recipes.c.routine).where(recipes.c.current, *conditions).order_by(recipes.c.name)
        with self._parts.store.read() as connection:
            return [Routine.model_validate_json(text) for text in connection.scalars(query)]


def describe(routine: Routine) -> str:
    kinds = (
        step.tool or ("an agent task" if step.prompt else "an approval") for _, step in leaves(routine.steps)
    )
    return routine.description or f"A recipe that runs {', '.join(dict.fromkeys(kinds))}."
