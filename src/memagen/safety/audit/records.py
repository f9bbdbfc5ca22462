"""The rows of the chain as people and other rooms read them."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, case, func, select

from memagen.core.messages import JsonObject
from memagen.store.tables.audit import audit


class Record(NamedTuple):
    """A tuple, because a query may build tens of thousands of them."""

    seq: int
    time: float
    kind: str
    actor: str
    session: str
    tool: str
    target: str
    decision: str
    outcome: str
    grant: str
    ref: int
    details_json: str
    mac: str

    @property
    def details(self) -> JsonObject:
        try:
            details = json.loads(self.details_json)
        except ValueError:  # An edited row can still be listed. `verify` reports it.
            details = None
        return details if isinstance(details, dict) else {}

    def as_json(self) -> JsonObject:
        row = self._asdict()
        del row["details_json"]
        return row | {"details": self.details}


@dataclass(frozen=True)
class Walk:
    """The story of one grant. `owner` is empty when the row that made it has been pruned."""

    grant: str
    owner: str
    made: Record | None
    secrets: tuple[str, ...]
    uses: tuple[Record, ...]
    revocation: Record | None
    records: tuple[Record, ...]

    @classmethod
    def of(cls, grant: str, records: list[Record]) -> "Walk":
        def of_kind(kind: str) -> list[Record]:
            return [record for record in records if record.kind == kind and record.decision != "denied"]

        made = next(iter(of_kind("grant")), None)
        calls = {call.seq for call in of_kind("call")}
        uses = of_kind("call") + [use for use in of_kind("use") if use.ref not in calls]
        return cls(
            grant=grant,
            owner=made.actor if made else "",
            made=made,
            secrets=tuple(dict.fromkeys(read.target for read in of_kind("vault_read"))),
            uses=tuple(sorted(uses)),
            revocation=next(iter(of_kind("revoke")), None),
            records=tuple(records),
        )


def with_outcomes() -> Select[Any]:
    """Every row but the outcomes, each of which stands in its call's `outcome`."""
    later = audit.alias("later")
    reported = select(later.c.outcome).where(later.c.ref == audit.c.seq, later.c.kind == "outcome").limit(1)
    ran = and_(audit.c.kind == "call", audit.c.decision == "allowed", audit.c.outcome == "")
    outcome = case((ran, func.coalesce(reported.scalar_subquery(), "unknown")), else_=audit.c.outcome)
    columns = [outcome.label("outcome") if column.name == "outcome" else column for column in audit.c]
    return select(*columns).where(audit.c.kind != "outcome")
