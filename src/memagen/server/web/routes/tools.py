"""The catalog, and the MCP servers that add to it."""

import re
import shlex

from memagen.agent.summoning import offer_cost
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.web import Web
from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.servers import Servers, Trust


def register(api: Api, web: Web) -> None:
    runtime, servers = web.runtime, Servers(web.runtime)

    @api.get("/tools")
    async def tools() -> JsonObject:
        catalog = runtime.catalog
        catalog.refresh()
        entries = (
            catalog.get(f"{source.origin}__{tool.name}")
            for source in catalog.sources
            for tool in source.tools
        )
        rows = [
            {
                "name": entry.name,
                "own_name": entry.tool.name,
                "source": entry.source.label or entry.source.origin,
                "kind": entry.source.precedence.name.lower(),
                "description": entry.tool.description[:400],
                "effect": entry.effect,
                "tier": entry.tier,
                "lost_to": entry.lost_to,
            }
            for entry in filter(None, entries)
        ]
        return {"tools": rows, "cost": offer_cost(catalog, runtime.finder)}

    @api.get("/servers")
    def statuses() -> object:
        return servers.all()

    @api.post("/servers")
    async def add(name: str, target: str, variables: str = "", trust: Trust = "ask") -> object:
        """`target` is a URL or a command line. Each line of `variables` is a header or a variable."""
        name, target, lines = name.strip(), target.strip(), variables.strip().splitlines()
        pairs = [re.split(" *[:=] *", line.strip(), maxsplit=1) for line in lines if line.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise UsageError("Write each variable or header as NAME=VALUE, on a line of its own.")
        if re.match("https?://", target, re.IGNORECASE):
            definition = Definition(name, "http", url=target, headers=dict(pairs))
        else:
            definition = Definition(
                name, "stdio", _words(target), dict(pairs), added_in=str(runtime.workspace)
            )
        servers.add(definition)
        (status,) = await servers.refresh([name])
        if trust != "ask":
            servers.trust(name, trust)
        return status

    @api.post("/servers/{name}/refresh")
    async def refresh(name: str) -> object:
        return (await servers.refresh([name]))[0]

    @api.post("/servers/{name}/trust")
    def set_trust(name: str, level: Trust) -> None:
        servers.trust(name, level)

    @api.post("/servers/{name}/accept")
    def accept(name: str, tool: str, digest: str) -> None:
        servers.accept(name, tool, digest)

    @api.delete("/servers/{name}")
    def remove(name: str) -> None:
        servers.remove(name)


def _words(line: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"The command cannot be read: {error}. Close each quote.") from error
