"""The tools that read a project's structure."""

from pathlib import Path
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool
from memagen.tools.code.project import Project
from memagen.tools.files.places import FOLDER_ALIASES, PATH_ALIASES, advice, reads_path

if TYPE_CHECKING:
    from memagen.tools.code.questions import Questions


def navigation_tools(home: Path) -> list[Tool]:
    def ask(path: str, context: Context, offset: int) -> "Questions":
        from memagen.tools.code.questions import Questions

        return Questions(Project(path, context, home), offset)

    aliases = PATH_ALIASES | FOLDER_ALIASES | dict.fromkeys(("name", "function", "query"), "symbol")
    code_tool = tool(effect="read", needs=reads_path, advice=advice(), parameter_aliases=aliases)

    @code_tool
    def code_outline(context: Context, path: str, offset: int = 0) -> str:
        """Outline a source file: its classes, functions and methods, with their line numbers."""
        return ask(path, context, offset).outline()

    @code_tool
    def code_definition(context: Context, symbol: str, path: str = ".", offset: int = 0) -> str:
        """Go to a symbol's definition: find where a function, class or constant is defined, with its source.

        Args:
            symbol: Such as total, or Cart.total
        """
        return ask(path, context, offset).definition(symbol)

    @code_tool
    def code_callers(context: Context, symbol: str, path: str = ".", offset: int = 0) -> str:
        """Find the callers of a Python function, method or class: who calls it, and where."""
        return ask(path, context, offset).callers(symbol)

    @code_tool
    def code_callees(context: Context, symbol: str, path: str = ".", offset: int = 0) -> str:
        """Find the callees of a Python function or method: what it calls, and where those are defined."""
        return ask(path, context, offset).callees(symbol)

    @code_tool
    def code_unused(context: Context, path: str = ".", offset: int = 0) -> str:
        """Find dead code: unused Python functions, methods and classes that nothing refers to.

        Args:
            path: The folder to examine. Uses from outside it are not seen
        """
        return ask(path, context, offset).unused()

    return [code_outline, code_definition, code_callers, code_callees, code_unused]
