"""Widgets, their workspaces, and the press of a button."""

import json
from contextlib import aclosing
from dataclasses import replace

from starlette.requests import Request

from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.activity import Activity
from memagen.server.web.api import Api
from memagen.server.web.web import Web
from memagen.tools.widgets.board import Board


def register(api: Api, web: Web) -> None:
    runtime, board = web.runtime, Board(web.runtime)

    @api.get("/widgets")
    def widgets() -> JsonObject:
        return {"widgets": board.widgets(), "workspaces": board.workspaces()}

    @api.delete("/widgets/{key}")
    def remove_widget(key: int) -> None:
        board.remove_widget(key)

    @api.post("/workspaces/apply")
    def apply(key: int | None = None) -> None:
        if key is None:
            board.show_all()
        else:
            board.apply(key)

    @api.delete("/workspaces/{key}")
    def remove_workspace(key: int) -> None:
        board.remove_workspace(key)

    @api.post("/widgets/{key}/press")
    async def press(
        request: Request, key: int, shown: JsonObject, values: JsonObject | None = None
    ) -> JsonObject:
        """`shown` is the props as the person saw them, since a model may replace a widget at any time."""
        widget = board.widget(key)
        props = widget.props
        if not props.get("tool"):
            raise UsageError(f'The widget "{widget.name}" calls no tool.')
        if (shown.get("tool"), shown.get("arguments")) != (props["tool"], props["arguments"]):
            raise UsageError(f'The widget "{widget.name}" has just changed. Look at it, and press it again.')
        fields = {field["name"] for field in props.get("fields", ())}
        arguments = props["arguments"] | {
            name: each for name, each in (values or {}).items() if name in fields
        }

        # The model wrote this call, so it is judged as it would have been in the session that wrote it.
        activity = Activity()
        caller = replace(web.caller(request), approver=activity)
        caller.exposure.model_wrote(json.dumps(props))
        caller.exposure.exposed = caller.exposure.beyond_servers = widget.exposed
        caller.exposure.orders = "before the widget was made" * widget.ordered
        context = replace(runtime.context(caller, "direct", f"Widget: {widget.name}"), emit=activity.hear)

        async def call() -> None:
            async with aclosing(context.resources):
                await context.call(props["tool"], arguments)

        runtime.catalog.refresh()
        web.activities.add(caller.session, activity)
        activity.start(call())
        return {"session": caller.session}
