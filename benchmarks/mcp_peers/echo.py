"""An MCP server on the official SDK, with one tool."""

from mcp.server import MCPServer

server = MCPServer("echo", log_level="ERROR")


@server.tool(structured_output=False)
async def echo(text: str) -> str:
    """Say the text again."""
    return text


server.run()
