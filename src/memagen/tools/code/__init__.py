"""The code tools: search, outline, definition, and for Python callers, callees and unused definitions."""

from memagen.catalog.tool import Supplier, built_in
from memagen.tools import Services
from memagen.tools.code.navigating import navigation_tools
from memagen.tools.code.searching import search_tool


def supplier(services: Services) -> Supplier:
    search = search_tool(services.home, services.environ.get("PATH", ""))
    return built_in("code", search, *navigation_tools(services.home))
