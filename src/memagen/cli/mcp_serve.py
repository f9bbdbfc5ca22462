"""`memagen mcp serve`: offer the catalog to another agent, as one MCP server."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import allow_option, workspace_option
from memagen.cli.output import notice
from memagen.server.gateway import WORKSPACE_SOURCES


@click.command()
@click.option(
    "--http",
    "port",
    type=click.IntRange(0, 65_535),
    metavar="PORT",
    help="Serve HTTP on loopback, with a token, in place of stdio.",
)
@allow_option
@click.option("--builtin", is_flag=True, help="Include the tools that reach the workspace or a shell.")
@click.option("--all-tools", is_flag=True, help="List every tool, in place of tools_find and tools_call.")
@workspace_option
def serve(
    port: int | None, rules: Sequence[str], builtin: bool, all_tools: bool, workspace: Path | None
) -> None:
    """Offer every tool to another agent, behind the same gate and audit."""
    from memagen.server.gateway.service import Gateway
    from memagen.server.gateway.transports import PATH, over_http, over_stdio
    from memagen.server.guard import door_token, shown_token
    from memagen.server.listening import address, listen

    runtime = open_runtime(workspace, left_out=() if builtin else WORKSPACE_SOURCES)

    async def work() -> None:
        async with aclosing(Gateway(runtime, rules, all_tools=all_tools, over_http=port is not None)) as door:
            if not all_tools:
                runtime.finder.prepare()
            if port is None:
                return await over_stdio(door.server)
            token = door_token(runtime.home, runtime.environ, "gateway")
            with listen("127.0.0.1", port) as listener:
                shown = shown_token(token, runtime.environ, "gateway")
                notice(f"The gateway is at {address(listener)}{PATH}\nAuthorization: Bearer {shown}")
                return await over_http(door.server, listener, token)

    run_async(runtime, work())
