"""Tools with which a model shows tables, charts, figures, forms and buttons."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memagen.catalog.context import Context
from memagen.catalog.tool import Supplier, Tool, ToolResult, built_in
from memagen.core.messages import JsonObject
from memagen.tools.widgets.coercers import KINDS, coerce_apply, coerce_widget, coerce_workspace

if TYPE_CHECKING:
    from collections.abc import Sequence

    from memagen.tools import Services
    from memagen.tools.widgets.board import Board, Widget

_PROPS = (
    "markdown {text}; table {columns, rows}; chart {type: bar|line, labels, series: [{name, values}]}; "
    "metric {label, value, unit}; button {label, tool, arguments}; "
    "form {fields: [{name, label, type}], tool, arguments}"
)


def supplier(services: Services) -> Supplier:
    def board() -> Board:
        from memagen.tools.widgets.board import Board

        return Board(services)

    async def create(arguments: JsonObject, context: Context) -> ToolResult:
        name, follows = arguments.get("name", ""), arguments.get("follows", "")
        widget = board().put(name, arguments["spec"], follows, context.caller)
        return _shown(f'The user now sees widget {widget.id}, "{widget.name}".', [widget], id=widget.id)

    async def group(arguments: JsonObject, context: Context) -> ToolResult:
        made = board().group(arguments.get("name", ""), arguments["widget_ids"])
        text = f'Workspace "{made.name}" holds the widgets {made.widget_ids}. workspace_apply shows it.'
        return ToolResult(text, details={"id": made.id, "workspace": made.name})

    async def apply(arguments: JsonObject, context: Context) -> ToolResult:
        applied = board().apply(arguments["name"])
        widgets = [board().widget(each) for each in applied.widget_ids]
        return _shown(f'The user now sees the workspace "{applied.name}".', widgets, id=applied.id)

    text = {"type": "string"}
    spec = _object(
        ["kind", "props"], kind={"enum": list(KINDS)}, props={"type": "object", "description": _PROPS}
    )
    follows = text | {"description": "The id of a memory, whose current value it then shows."}
    members = {"type": "array", "items": {"type": ["integer", "string"]}, "minItems": 1}
    # They need no grant: a widget does nothing until the person presses it, and that call passes the gate.
    return built_in(
        "widgets",
        Tool(
            "widget_create",
            "Show the user a widget: a table, a chart, a metric, a Markdown note, a form or a button. "
            "It stays on their dashboard, and the same name again replaces it.",
            _object(["spec"], name=text, spec=spec, follows=follows),
            create,
            unasked=True,
            coerce=coerce_widget,
        ),
        Tool(
            "workspace_create",
            "Group widgets, by id or name, into a named dashboard.",
            _object(["widget_ids"], name=text, widget_ids=members),
            group,
            unasked=True,
            coerce=coerce_workspace,
        ),
        Tool(
            "workspace_apply",
            "Switch the user's dashboard to a workspace of widgets.",
            _object(["name"], name=text),
            apply,
            unasked=True,
            repeatable=True,
            coerce=coerce_apply,
        ),
    )


def _object(required: list[str], **properties: Any) -> JsonObject:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _shown(text: str, widgets: Sequence[Widget], **details: object) -> ToolResult:
    from memagen.tools.widgets.plain import plain

    shown = {"widgets": [each.id for each in widgets], "plain": "\n\n".join(map(plain, widgets))}
    return ToolResult(text, details=details | shown)
