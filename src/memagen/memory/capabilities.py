"""Mirrors grants, their uses and their revocations from the audit chain, which stays the truth."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, select

from memagen.memory.graph import Graph
from memagen.memory.nodes import Draft, Link, Node
from memagen.store.tables.audit import audit

_BATCH = 500


def project_audit(graph: Graph) -> None:
    while True:
        with graph.store.read() as connection:
            query = (
                select(audit).where(audit.c.seq > graph.cursor("audit")).order_by(audit.c.seq).limit(_BATCH)
            )
            rows = connection.execute(query).all()
        if not rows:
            return
        with graph.store.write():
            graph.add(draft for row in rows if row.grant for draft in _drafts(graph, row))
            for row in (row for row in rows if row.kind == "revoke"):
                for grant in graph.by_keys([graph.key("grant", row.grant)]):
                    if grant.ended is None:
                        graph.update(grant, row.session or None, ended=row.time, status="revoked")
            graph.move_cursor("audit", rows[-1].seq)


def _drafts(graph: Graph, row: Row[Any]) -> Iterator[Draft]:
    def node(kind: str, identity: str, text: str) -> Node:
        return Node(
            graph.key(kind, identity),
            kind,
            text,
            row.time,
            session=row.session or None,
            data={"seq": row.seq},
        )

    grant = graph.key("grant", row.grant)
    if row.kind == "grant":
        secret = json.loads(row.details or "{}").get("kind") == "secret_use"
        names = row.target.partition(":")[2].split(" | ") if secret else []
        owner, secrets = node("actor", row.actor, row.actor), [node("secret", name, name) for name in names]
        yield from ((each, []) for each in (owner, *secrets))
        links = [Link("owned_by", owner.key), *(Link("covers", each.key) for each in secrets)]
        yield node("grant", row.grant, f"grant {row.grant}: {row.target}"), links
    elif row.kind == "revoke":
        yield node("revocation", row.mac, f"{row.actor} revoked grant {row.grant}"), [Link("revokes", grant)]
    elif row.decision != "denied":
        yield node("use", row.mac, f"{row.tool or row.kind} used grant {row.grant}"), [Link("used", grant)]
