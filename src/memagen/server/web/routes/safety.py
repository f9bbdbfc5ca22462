"""The kill switch, grants, the vault and the audit."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from starlette.requests import Request

from memagen.catalog.granting import bound_rule
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.sign_in import visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    runtime = web.runtime

    @api.post("/stop")
    def stop(request: Request) -> None:
        runtime.kill_switch.stop(visitor_of(request).actor)

    @api.post("/start")
    def start(request: Request) -> None:
        runtime.kill_switch.start(visitor_of(request).actor)
        if reason := runtime.kill_switch.reason():
            raise UsageError(reason)

    @api.get("/grants")
    def grants() -> JsonObject:
        stored = [
            vars(grant) | {"rule": str(grant.rule), "constraints": grant.rule.constraints}
            for grant in reversed(runtime.grants.all())
        ]
        return {"stored": stored, "flags": web.rules}

    @api.post("/grants")
    async def add_grant(
        rule: str,
        uses: Annotated[int | None, Field(ge=1, lt=2**31)] = None,
        lasts: Annotated[float | None, Field(gt=0, le=1e10)] = None,
        here: bool = False,
    ) -> JsonObject:
        """`here` holds it to this server's workspace."""
        runtime.catalog.refresh()
        bound, warning = bound_rule(rule.strip(), runtime.catalog, runtime.scrubber)
        bound = replace(bound, workspace=str(runtime.workspace) if here else "")
        return {"id": runtime.grants.add(bound, uses=uses, lasts=lasts).id, "warning": warning}

    @api.delete("/grants/{grant}")
    def revoke(grant: str) -> None:
        # Whoever is signed in stands for the home's owner, whose grants these are.
        runtime.grants.revoke(grant)

    @api.get("/vault")
    def entries() -> object:
        return runtime.vault.entries()

    @api.post("/vault")
    def store(request: Request, name: str, value: str, hosts: str = "") -> None:
        name = name.strip()
        bound = hosts.replace(",", " ").split() or runtime.vault.hosts(name)
        runtime.vault.set(name, value.strip(), bound, actor=visitor_of(request).actor)

    @api.delete("/vault/{name}")
    def remove(request: Request, name: str) -> None:
        runtime.vault.remove(name, actor=visitor_of(request).actor)

    @api.get("/audit")
    def audit(
        tool: str = "",
        kind: str = "",
        decision: str = "",
        target: str = "",
        session: str = "",
        grant: str = "",
        days: Annotated[float, Field(ge=0, le=1e6)] = 0,
        before: Annotated[int, Field(ge=0, lt=2**63)] = 0,
        limit: Annotated[int, Field(ge=1, le=1000)] = 50,
    ) -> list[JsonObject]:
        """Newest first."""
        records = runtime.audit.records(
            tool=f"*{tool.strip().replace('.', '_')}*" if tool.strip() else "",
            kind=kind,
            decision=decision,
            target=target.strip(),
            session=session,
            grant=grant,
            since=runtime.clock() - days * 86_400 if days else None,
            before=before or None,
            limit=limit,
        )
        return [record.as_json() for record in reversed(records)]

    @api.get("/audit/verdict")
    def verdict() -> JsonObject:
        found = runtime.audit.verify()
        return {
            "ok": found.ok,
            "rows": found.rows,
            "faults": found.faults[:5],
            "accepted": len(found.accepted),
        }
