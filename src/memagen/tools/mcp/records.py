"""The stored servers, which every process of one home shares."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import bindparam, delete, insert, select, update

from memagen.core.errors import UsageError, did_you_mean
from memagen.core.messages import JsonObject
from memagen.store.database import Store
from memagen.store.prepared import Prepared
from memagen.store.tables.mcp import mcp_servers
from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.listing import Listing

State: TypeAlias = Literal["new", "ok", "failed", "needs login"]

_STAMPS = Prepared(select(mcp_servers.c.name, mcp_servers.c.stamp))
_NAMED = select(mcp_servers).where(mcp_servers.c.name == bindparam("name"))


@dataclass(frozen=True)
class Record:
    """`state` and `problem` tell how the last attempt to reach the server went."""

    definition: Definition
    listing: Listing
    state: State
    problem: str
    sign_in: JsonObject
    stamp: str

    @property
    def tools(self) -> list[JsonObject]:
        """In their approved form."""
        return [self.listing.approved[name] for name in self.listing.names if self.definition.shows(name)]

    @property
    def quarantined(self) -> list[str]:
        return list(filter(self.definition.shows, self.listing.changed))


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store

    def stamps(self) -> dict[str, str]:
        with self._store.read() as connection:
            return {row[0]: row[1] for row in _STAMPS.run(connection)}

    def find(self, name: str) -> Record | None:
        with self._store.read() as connection:
            row = connection.execute(_NAMED, {"name": name}).first()
        if row is None:
            return None
        definition, listing = Definition.from_json(row.definition), Listing(**json.loads(row.listing))
        return Record(definition, listing, row.state, row.problem, json.loads(row.sign_in), row.stamp)

    def get(self, name: str) -> Record:
        if record := self.find(name):
            return record
        hint = did_you_mean(name, self.stamps()) or " `memagen mcp list` shows them."
        raise UsageError(f'There is no MCP server named "{name}".{hint}')

    def put(self, definition: Definition) -> None:
        """What is known of a server with this name is kept."""
        values = {"definition": json.dumps(vars(definition)), "stamp": secrets.token_hex(8)}
        with self._store.write() as connection:
            if definition.name in self.stamps():
                self._set(definition.name, **values)
            else:
                blank = {"state": "new", "problem": "", "sign_in": "{}", "listing": "{}"}
                connection.execute(insert(mcp_servers), {"name": definition.name, **blank, **values})

    def delete(self, name: str) -> None:
        with self._store.write() as connection:
            connection.execute(delete(mcp_servers).where(mcp_servers.c.name == name))

    def relist(self, definition: Definition, change: Callable[[Listing], Listing]) -> Listing:
        with self._store.write():
            record = self.get(definition.name)
            if record.definition != definition:
                raise UsageError(f"{definition.title} was replaced in the meantime. Try again.")
            if (listing := change(record.listing)) != record.listing:
                self._set(definition.name, listing=json.dumps(vars(listing)), stamp=secrets.token_hex(8))
        return listing

    def note(self, name: str, state: State, problem: str = "") -> None:
        self._set(name, state=state, problem=problem.replace("\0", ""))

    def set_sign_in(self, name: str, details: JsonObject) -> None:
        self._set(name, sign_in=json.dumps(details))

    def _set(self, name: str, **values: str) -> None:
        with self._store.write() as connection:
            connection.execute(update(mcp_servers).where(mcp_servers.c.name == name), values)
