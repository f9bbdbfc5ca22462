"""The gateway: the catalog as an MCP server, behind the same gate as Memagen's own loop."""

WORKSPACE_SOURCES = ("files", "shell", "code", "git", "skills", "subagents", "selfmod")
"""The built-in sources that reach the workspace or a shell. A client has tools of its own for that."""
