"""The one step model of recipes and macros, with its templates and the code that runs it."""

from dataclasses import dataclass

from memagen.catalog.tool import Tool


@dataclass(frozen=True, eq=False, kw_only=True)
class RoutineTool(Tool):
    """A macro or a recipe in the catalog."""

    stored: str
    """Its routine as JSON, which is read only when it is needed."""
    unasked: bool = True
    """It has no effect of its own: each of its steps passes the gate."""
