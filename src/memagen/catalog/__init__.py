"""Tools, their sources, the merged namespace, tool search and the dispatcher."""

from memagen.catalog.index import ToolIndex
from memagen.catalog.tool import Precedence, Source, Tool, ToolError, ToolResult

__all__ = ["Precedence", "Source", "Tool", "ToolError", "ToolIndex", "ToolResult"]
