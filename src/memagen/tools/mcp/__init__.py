"""The tools of MCP servers. `servers.Servers` manages them, and each is a source named after it."""

from memagen.catalog.tool import Supplier
from memagen.tools import Services
from memagen.tools.mcp.sources import Sources


def supplier(services: Services) -> Supplier:
    return Sources(services)
