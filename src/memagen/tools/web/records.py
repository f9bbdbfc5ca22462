"""The stored tools of each site, which every process of one home shares."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import delete, insert, select

from memagen.core.messages import JsonObject
from memagen.store.database import Store
from memagen.store.prepared import Prepared
from memagen.store.tables.web import web_readings
from memagen.tools.web.blueprint import Blueprint

_STAMPS = Prepared(select(web_readings.c.site, web_readings.c.stamp))


@dataclass(frozen=True)
class Address:
    """What to read, and how. The field names are a stored format."""

    location: str
    """A URL, or the absolute path of a file."""
    server: str = ""
    tags: Sequence[str] = ()
    paths: Sequence[str] = ()


@dataclass(frozen=True)
class Reading:
    """The tools found at one address. A site has one or more."""

    address: Address
    tools: list[Blueprint]
    definitions: JsonObject = field(default_factory=dict)

    def schema(self, tool: Blueprint) -> JsonObject:
        """Self-contained. Definitions are stored once, since hundreds of tools may share them."""
        needed = {name: self.definitions[name] for name in tool.plan.get("defs", ())}
        return tool.schema | {"$defs": needed} if needed else tool.schema


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store

    def stamps(self) -> dict[str, set[str]]:
        stamps: dict[str, set[str]] = {}
        with self._store.read() as connection:
            for site, stamp in _STAMPS.run(connection):
                stamps.setdefault(site, set()).add(stamp)
        return stamps

    def readings(self, site: str) -> list[Reading]:
        query = select(web_readings.c.reading).where(web_readings.c.site == site)
        with self._store.read() as connection:
            texts = connection.execute(query.order_by(web_readings.c.location)).scalars().all()
        return [
            Reading(
                Address(**each["address"]), [Blueprint(**one) for one in each["tools"]], each["definitions"]
            )
            for each in map(json.loads, texts)
        ]

    def put(self, site: str, reading: Reading) -> None:
        key = {"site": site, "location": reading.address.location}
        text = json.dumps(reading, default=vars, separators=(",", ":"))
        with self._store.write() as connection:
            connection.execute(delete(web_readings).filter_by(**key))
            connection.execute(insert(web_readings), key | {"stamp": secrets.token_hex(8), "reading": text})

    def delete(self, site: str) -> None:
        with self._store.write() as connection:
            connection.execute(delete(web_readings).filter_by(site=site))
