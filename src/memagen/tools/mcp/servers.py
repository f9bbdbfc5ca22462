"""Adds, removes, trusts and reviews MCP servers, for any door."""

import asyncio
import glob
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from memagen.core.errors import UsageError
from memagen.safety.rules import Rule
from memagen.tools import Services
from memagen.tools.mcp.definition import Definition, ServerError
from memagen.tools.mcp.listing import Change, is_read_only
from memagen.tools.mcp.records import Record, Records
from memagen.tools.mcp.sealing import prefix, seal
from memagen.tools.mcp.sources import resource_tool

Trust: TypeAlias = Literal["ask", "read-only", "all"]
_STARTED_AT_ONCE = 4


@dataclass(frozen=True)
class Status:
    """`status` is "new", "ok", "failed", "needs login" or "quarantined", as of the last contact."""

    name: str
    transport: str
    status: str
    target: str
    tools: int
    read_only: int
    quarantined: list[str]
    problem: str


@dataclass(frozen=True)
class Added:
    secrets: list[str]
    """The vault entries that its literal secrets became."""
    is_new: bool


class Servers:
    def __init__(self, services: Services, actor: str = "owner") -> None:
        self._services = services
        self._actor = actor
        self._records = Records(services.store)

    def all(self) -> list[Status]:
        return [self.status(name) for name in sorted(self._records.stamps())]

    def status(self, name: str) -> Status:
        record = self._records.get(name)
        definition, quarantined = record.definition, record.quarantined
        return Status(
            name=name,
            transport=definition.transport,
            status="quarantined" if quarantined and record.state == "ok" else record.state,
            target=definition.url or " ".join(definition.command),
            tools=len(record.tools) + record.listing.resources,
            read_only=len(_read_only(record)),
            quarantined=quarantined,
            problem=record.problem,
        )

    def add(self, definition: Definition, *, replacing: bool = False) -> Added:
        """Stores a server without contacting it. The same server again keeps its grants and quarantine."""
        definition.check()
        sealed, secrets = seal(definition)
        name = sealed.name
        with self._services.store.write():
            old = self._records.find(name)
            is_new = old is None or old.definition != sealed
            if old and is_new:
                if not replacing:
                    raise UsageError(
                        f'Another server is named "{name}". Choose another name, or pass --replace.'
                    )
                self._remove(name, keep="\n".join(sealed.texts))
            for entry, value in secrets.items():
                self._services.vault.set(entry, value, actor=self._actor)
            self._records.put(sealed)
            self._audit("mcp_add", name)
        return Added(list(secrets), is_new)

    def remove(self, name: str) -> None:
        """Its grants, its tokens and the secrets that were stored for it go with it."""
        self._remove(name, keep="")

    async def refresh(self, names: Sequence[str]) -> list[Status]:
        """Starts each server, stores its tools and stops it. A failure is told by its status."""
        from memagen.tools.mcp.connection import Connection

        turns = asyncio.Semaphore(_STARTED_AT_ONCE)

        async def contact(record: Record) -> Status:
            async with turns, aclosing(Connection(self._services, record)) as connection:
                with suppress(ServerError):
                    await connection.ready()
            return self.status(record.definition.name)

        return await asyncio.gather(*map(contact, [self._records.get(name) for name in names]))

    def trust(self, name: str, level: Trust) -> None:
        """Replaces the server's grants. "read-only" covers the tools that it marks so today."""
        with self._services.store.write():
            tools = {
                "ask": [],
                "all": ["*"],
                "read-only": map(glob.escape, _read_only(self._records.get(name))),
            }
            self._revoke(name)
            for tool in tools[level]:
                self._services.grants.add(Rule(identity=f"mcp/{name}/{tool}"), owner=self._actor)

    def set_deadline(self, name: str, seconds: float, *, start: bool) -> None:
        with self._services.store.write():
            old = self._records.get(name).definition
            new = replace(old, start_timeout=seconds) if start else replace(old, timeout=seconds)
            new.check()
            self._records.put(new)

    def changes(self, name: str) -> list[Change]:
        record = self._records.get(name)
        old, new = record.listing.approved, record.listing.changed
        return [Change.of(name, old[tool], new[tool]) for tool in record.quarantined]

    def accept(self, server: str, tool: str, digest: str) -> None:
        """Ends the quarantine of a tool whose change, named by its digest, the person has seen."""
        with self._services.store.write():
            if not any((each.tool, each.digest) == (tool, digest) for each in self.changes(server)):
                raise UsageError(f"{tool} has changed again. Look at it with `memagen mcp review {server}`.")
            record = self._records.get(server)
            if is_read_only(record.listing.approved[tool]) and not is_read_only(record.listing.changed[tool]):
                self._revoke(server, tool)
            self._records.relist(record.definition, lambda listing: listing.accepting(tool))
            self._audit("mcp_accept", f"{server}/{tool}")

    def _remove(self, name: str, keep: str) -> None:
        vault = self._services.vault
        with self._services.store.write():
            self._records.get(name)
            self._records.delete(name)
            self._revoke(name)
            used = keep + "\n".join(
                text for other in self._records.stamps() for text in self._records.get(other).definition.texts
            )
            for entry in vault.entries():
                if entry.name.startswith(prefix(name)) and f"{entry.name}}}}}" not in used:
                    vault.remove(entry.name, actor=self._actor)
            self._audit("mcp_remove", name)

    def _revoke(self, server: str, tool: str | None = None) -> None:
        grants, own = self._services.grants, f"mcp/{server}/"
        for grant in grants.all():
            rule = grant.rule
            spelled = not rule.identity and (rule.tool.startswith(f"{server}__") or rule.tool == server)
            if rule.identity == own + glob.escape(tool) if tool else spelled or rule.identity.startswith(own):
                grants.revoke(grant.id, actor=grant.owner)

    def _audit(self, kind: str, target: str) -> None:
        self._services.audit.append(kind, actor=self._actor, target=target)


def _read_only(record: Record) -> list[str]:
    reader = [resource_tool(record.definition.name)] if record.listing.resources else []
    return [tool["name"] for tool in record.tools if is_read_only(tool)] + reader
