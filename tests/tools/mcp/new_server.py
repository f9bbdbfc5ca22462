"""A server on the official SDK, which speaks the newest revision. Given a port, it serves HTTP."""

import sys

import mcp_types as types
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("new", log_level="ERROR")
FORM = {"type": "object", "properties": {"colour": {"type": "string"}}}


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
def ask(ctx: Context) -> str | types.InputRequiredResult:
    if ctx.input_responses:
        return ctx.input_responses["q"].content["colour"]
    question = types.ElicitRequestFormParams(message="Which?", requested_schema=FORM)
    return types.InputRequiredResult(input_requests={"q": types.ElicitRequest(params=question)})


@server.tool()
async def grow(ctx: Context) -> str:
    server.add_tool(lambda: "new here", name="sprout")
    await ctx.notify_tools_changed()
    return "grown"


@server.resource("note://today", description="The note of the day")
def note() -> str:
    return "Water the plants."


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
