"""The MCP servers that the person added, each with the tools that it last listed."""

from sqlalchemy import Column, Table, Text

from memagen.store.tables import metadata

# `definition`, `listing` and `sign_in` hold JSON. `stamp` is new whenever one of the first two is.
mcp_servers = Table(
    "mcp_servers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("sign_in", Text, nullable=False),
    Column("definition", Text, nullable=False),
    Column("listing", Text, nullable=False),
)
