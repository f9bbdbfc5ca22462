"""The desktop tools, which drive applications through their accessibility trees.

Here they are only declared. Each has a planner of its name in one of the modules beside this one, which
finds the call's target before the gate, so that the gate judges what is really there.
"""

import asyncio
import importlib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence, Source, Supplier, Tool, ToolError, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services

if TYPE_CHECKING:
    from memagen.tools.desktop.desk import Desk, Plan

_TEXT = {"type": "string"}
_PARAMETERS: dict[str, JsonObject] = {
    "window": _TEXT | {"description": "A window's title or an application's name."},
    "role": _TEXT | {"description": "Such as button, menuitem, checkbox or tab."},
    "nth": {"type": "integer", "minimum": 1, "description": "Which of several equal matches."},
    "device": _TEXT | {"description": 'For a phone: "android" or its adb serial.'},
    "button": _TEXT | {"enum": ["left", "right", "double"]},
    "direction": _TEXT | {"enum": ["up", "down", "left", "right"]},
    "checked": {"type": "boolean", "default": True},
    "seconds": {"type": "number", "default": 10},
    **{name: {"type": "integer"} for name in ("x", "y", "amount")},
    **{name: {"type": "boolean"} for name in ("append", "enter", "gone")},
}
_IN_A_WINDOW = {"app": "window", "application": "window", "title": "window"}
_LABEL = dict.fromkeys(("name", "target", "element", "text"), "label")
_FIELD = dict.fromkeys(("label", "name", "target", "element"), "field")


@dataclass(frozen=True)
class _Declared:
    planner: str
    """`module.function`. The tool is named after the function."""
    required: str
    optional: str
    description: str
    aliases: dict[str, str] = field(default_factory=dict)
    looks: bool = False


_TOOLS = (
    _Declared(
        "looking.dump", "", "window role",
        "List the open desktop application windows with their visible buttons, fields, menus and text.",
        looks=True,
    ),
    _Declared(
        "controls.click", "label", "role window nth button",
        "Click a button, menu item, tab or other control of a desktop application, by its label.", _LABEL,
    ),
    _Declared(
        "controls.type", "field text", "window nth append enter",
        'Fill a text field of a desktop application, found by its label ("text" if it has none). '
        "The text replaces what is there, unless append is set.", _FIELD | {"value": "text"},
    ),
    _Declared(
        "controls.menu", "path", "window",
        'Choose a menu item of a desktop application by its path, such as "File > Save As".',
    ),
    _Declared(
        "controls.check", "label", "checked window nth",
        "Tick or untick a checkbox, switch or radio button of a desktop application.", _LABEL,
    ),
    _Declared(
        "controls.select", "field option", "window nth",
        "Choose an option from a dropdown of a desktop application.", _FIELD | {"value": "option"},
    ),
    _Declared("keyboard.focus", "window", "", "Bring a desktop application's window to the front."),
    _Declared(
        "looking.wait", "label", "role window gone seconds",
        "Wait until a control, a dialog or some text appears in a desktop application, or is gone.",
        _LABEL | {"timeout": "seconds"}, looks=True,
    ),
    _Declared(
        "keyboard.keys", "keys", "window",
        'Press keys or a keyboard shortcut in a desktop application: "ctrl+s", or "tab tab enter".',
        {"key": "keys"},
    ),
    _Declared(
        "canvas.scroll", "direction", "amount label window",
        "Turn the mouse wheel over a desktop window, or over the control with this label.",
    ),
    _Declared(
        "launching.launch", "command", "",
        "Launch a desktop application: a program and its arguments, with no shell. On Android, a package.",
        dict.fromkeys(("program", "app", "application", "name"), "command"),
    ),
    _Declared(
        "canvas.screenshot", "", "",
        "Take a screenshot of the desktop, for a canvas or game that desktop_dump cannot read.", looks=True,
    ),
    _Declared(
        "canvas.click_at", "x y", "button label",
        "Click the mouse at a point of desktop_screenshot's picture. label says what is there.",
    ),
    _Declared(
        "keyboard.type_text", "text", "window",
        "Type on the keyboard into whatever has the desktop's focus, such as a canvas.",
    ),
)  # fmt: skip


def supplier(services: Services) -> Supplier:
    hands = asyncio.Lock()
    sources = (Source("desktop", Precedence.DESKTOP, [_tool(each, services, hands) for each in _TOOLS]),)
    return lambda: sources


def _tool(declared: _Declared, services: Services, hands: asyncio.Lock) -> Tool:
    module, _, verb = declared.planner.partition(".")

    def desk_for(arguments: JsonObject, context: Context) -> "Desk":
        from memagen.tools.desktop.desk import Desks

        return context.resources.get(Desks, lambda: Desks(services)).get(arguments.get("device", "").strip())

    async def survey(arguments: JsonObject, context: Context) -> "Plan":
        desk = desk_for(arguments, context)
        planner = getattr(importlib.import_module(f"{__name__}.{module}"), verb)
        given: dict[str, Any] = {key: value for key, value in arguments.items() if key != "device"}
        return cast(
            "Plan", await planner(desk, **given, **({"context": context} if verb == "launch" else {}))
        )

    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        if context.surveyed or declared.looks:
            return list(cast("Plan", context.surveyed).needs) if context.surveyed else []
        # The call is only being foreseen, so its own words are all there is to go by.
        label = ", ".join(str(arguments[key]) for key in ("label", "field", "path") if key in arguments)
        return [Need("ui_input", str(arguments.get("window") or "desktop"), label=label)]

    async def run(arguments: JsonObject, context: Context) -> ToolResult:
        if not context.surveyed:
            raise ToolError("Memagen was stopped as the call began. Call again.")
        plan = cast("Plan", context.surveyed)
        try:
            if declared.looks or not plan.gives_input:
                result = await plan.run(context)
            else:
                async with hands:
                    await desk_for(arguments, context).pace.wait()
                    result = await plan.run(context)
        except ToolError as error:
            result = ToolResult(str(error), failed=True)
        return replace(ToolResult(result) if isinstance(result, str) else result, outside=True)

    names = f"{declared.required} {declared.optional} device".split()
    schema = {
        "type": "object",
        "properties": {name: dict(_PARAMETERS.get(name, _TEXT)) for name in names},
        **({"required": declared.required.split()} if declared.required else {}),
        "additionalProperties": False,
    }
    return Tool(
        f"desktop_{verb}",
        declared.description,
        schema,
        run,
        effect="read" if declared.looks else "write",
        needs=needs,
        preview=lambda _, context: cast("Plan", context.surveyed).preview,
        repeatable=declared.looks,
        waits=verb == "wait",
        parameter_aliases=(_IN_A_WINDOW if "window" in names else {}) | declared.aliases,
        survey=survey,
    )
