"""The tools of a web app and of an Android app."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from memagen.catalog.tool import Tool
from memagen.core.messages import JsonObject
from memagen.tools import Services, desktop
from memagen.tools.apps.actions import Action
from memagen.tools.apps.app import App

if TYPE_CHECKING:
    from memagen.tools.apps.pages import PageAction

_DESKTOP_TOOLS = {"open": "launch", "look": "dump", "fill": "type", "key": "keys"}


def web_tool(app: App, action: Action, services: Services) -> Tool:
    @cache
    def does() -> "PageAction":
        from memagen.tools.apps.pages import PageAction

        return PageAction(app, action, services)

    looks = action.verb in {"look", "wait", "scroll"}
    return Tool(
        action.tool,
        action.description,
        action.schema,
        lambda arguments, context: does().run(arguments, context),
        effect="read" if looks else "outward",
        needs=lambda arguments, context: does().needs(arguments, context),
        preview=lambda arguments, context: does().preview(arguments, context),
        survey=lambda arguments, context: does().survey(arguments, context),
        waits=action.verb == "wait",
        unasked=looks,
    )


def android_tools(app: App, actions: list[Action], services: Services) -> list[Tool]:
    """Each is a desktop tool, with its device, package and view filled in."""
    general = {each.name: each for source in desktop.supplier(services)() for each in source.tools}
    return [
        _bound(app, each, general[f"desktop_{_DESKTOP_TOOLS.get(each.verb, each.verb)}"]) for each in actions
    ]


def _bound(app: App, action: Action, tool: Tool) -> Tool:
    takes, element = tool.parameters["properties"], action.element
    fixed = {"device": app.device, "window": app.package, "command": app.package}
    if element:
        fixed |= dict.fromkeys(("label", "field"), element.marks.get("resource") or element.label)

    def whole(arguments: JsonObject) -> JsonObject:
        if action.verb == "wait":
            arguments = {"label" if key == "text" else key: value for key, value in arguments.items()}
        return arguments | {key: value for key, value in fixed.items() if key in takes}

    def filled(part: Any) -> Any:
        return part and (lambda arguments, context: part(whole(arguments), context))

    return replace(
        tool,
        name=action.tool,
        description=action.description,
        parameters=action.schema,
        parameter_aliases={},
        **{name: filled(getattr(tool, name)) for name in ("run", "needs", "preview", "survey")},
    )
