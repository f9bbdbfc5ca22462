"""Keeps the widgets and their workspaces, for any door."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from sqlalchemy import Row, Table, delete, insert, select, update

from memagen.catalog.tool import ToolError
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.memory.nodes import Node, storable
from memagen.safety.calls import Caller
from memagen.store.tables.memory import nodes
from memagen.store.tables.widgets import widget_workspaces, widgets
from memagen.tools import Services
from memagen.tools.widgets.specs import checked

_FOLLOWING = {"metric": "value", "markdown": "text"}
"""The prop that a followed memory fills. Any other kind shows the memory beneath it."""


@dataclass(frozen=True)
class Widget:
    """`exposed` and `ordered` say that its session had taken in outside content, and orders in it."""

    id: int
    name: str
    kind: str
    props: JsonObject
    memory: str
    exposed: bool
    ordered: bool


@dataclass(frozen=True)
class Workspace:
    id: int
    name: str
    widget_ids: list[int]
    applied: bool


Named = TypeVar("Named", Widget, Workspace)


class Board:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store

    def widgets(self) -> list[Widget]:
        return [self._widget(row) for row in self._rows(widgets)]

    def widget(self, key: int | str) -> Widget:
        return _find("widget", key, self.widgets())

    def workspaces(self) -> list[Workspace]:
        kept = {row.id for row in self._rows(widgets)}
        return [
            Workspace(
                row.id, row.name, [each for each in json.loads(row.widget_ids) if each in kept], row.applied
            )
            for row in self._rows(widget_workspaces)
        ]

    def put(self, name: str, spec: JsonObject, follows: str, caller: Caller) -> Widget:
        kind, props = spec["kind"], self._services.scrubber.mask_json(spec["props"])
        if follows:
            follows = self._in_reach(follows, caller).key
            props |= {_FOLLOWING[kind]: ""} if kind in _FOLLOWING else {}
        props = checked(kind, props)
        values = {
            "spec": json.dumps({"kind": kind, "props": props}),
            "follows": follows,
            "exposed": caller.exposure.exposed,
            "ordered": bool(caller.exposure.orders),
        }
        return self.widget(self._save(widgets, name, props["title"] or props.get("label") or kind, values))

    def group(self, name: str, members: Sequence[int | str]) -> Workspace:
        known = self.widgets()
        ids = list(dict.fromkeys(_find("widget", each, known).id for each in members))
        values = {"widget_ids": json.dumps(ids), "applied": False}
        return _find("workspace", self._save(widget_workspaces, name, "workspace", values), self.workspaces())

    def apply(self, key: int | str) -> Workspace:
        found = _find("workspace", key, self.workspaces())
        with self._store.write() as connection:
            connection.execute(update(widget_workspaces).values(applied=widget_workspaces.c.id == found.id))
        return found

    def show_all(self) -> None:
        with self._store.write() as connection:
            connection.execute(update(widget_workspaces).values(applied=False))

    def remove_widget(self, key: int) -> None:
        self._remove(widgets, self.widget(key).id)

    def remove_workspace(self, key: int) -> None:
        self._remove(widget_workspaces, _find("workspace", key, self.workspaces()).id)

    def _remove(self, table: Table, key: int) -> None:
        with self._store.write() as connection:
            connection.execute(delete(table).where(table.c.id == key))

    def _rows(self, table: Table) -> Sequence[Row[Any]]:
        with self._store.read() as connection:
            return connection.execute(select(table).order_by(table.c.id)).all()

    def _save(self, table: Table, name: str, fallback: str, values: JsonObject) -> int:
        """A name that was given replaces its holder. One that is made up never does."""
        name, fallback = (
            " ".join(storable(self._services.scrubber.mask(each)).split())[:100] for each in (name, fallback)
        )
        with self._store.write() as connection:
            taken = {row.name for row in self._rows(table)}
            made_up = (fallback if number == 1 else f"{fallback} {number}" for number in count(1))
            name = name or next(each for each in made_up if each not in taken)
            named = table.c.name == name
            change = update(table).where(named) if name in taken else insert(table).values(name=name)
            connection.execute(change.values(values))
            return int(connection.execute(select(table.c.id).where(named)).scalar_one())

    def _widget(self, row: Row[Any]) -> Widget:
        spec, memory = json.loads(row.spec), ""
        kind, props = spec["kind"], spec["props"]
        if row.follows:
            node = self._current(row.follows)
            memory = node.full_text if node else "The memory that this followed is gone."
            if node and kind in _FOLLOWING:
                props[_FOLLOWING[kind]] = node.data.get("value", memory) if kind == "metric" else memory
        return Widget(row.id, row.name, kind, props, memory, row.exposed, row.ordered)

    def _in_reach(self, name: str, caller: Caller) -> Node:
        if (memory := self._services.memory) is None:
            raise ToolError('Memory is off in Lite mode. Leave out "follows".')
        try:
            node = memory.graph.one(name)
        except UsageError as error:
            raise ToolError(f'No memory has the id "{name}". memory_search gives ids.') from error
        if node.workspace not in ("", str(caller.workspace)):
            raise ToolError(f"{name} belongs to another workspace.")
        return node

    def _current(self, key: str) -> Node | None:
        """The memory itself while it holds, and else the one that took its place."""
        if (memory := self._services.memory) is None:
            return None
        found = memory.graph.by_keys([key])
        if found and found[0].slot:
            found += memory.graph.find(nodes.c.slot == found[0].slot, nodes.c.status == "", newest=True)
        return next((node for node in found if node.held_at(self._services.clock())), None)


def _find(what: str, key: int | str, known: Iterable[Named]) -> Named:
    listed = list(known)
    wanted = str(key).strip()
    by_id = [each for each in listed if str(each.id) == wanted.removeprefix("#")]
    by_name = [each for each in listed if each.name == wanted] or [
        each for each in listed if each.name.casefold() == wanted.casefold()
    ]
    for found in by_id if isinstance(key, int) else by_name + by_id:
        return found
    names = ", ".join(f'{each.id} "{each.name}"' for each in listed[-20:])
    advice = f"There are: {names}." if names else f"{what}_create makes one."
    raise ToolError(f'There is no {what} "{wanted[:100]}". {advice}')
