"""The browser tools, for pages that need scripts, a sign-in or clicks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, Tool, ToolError, ToolResult, built_in
from memagen.core.events import CallFinished
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.fetch import with_scheme

if TYPE_CHECKING:
    from memagen.tools.browser.visit import Visit

_LONGEST_WAIT = 60


def supplier(services: Services) -> Supplier:
    def urls(arguments: JsonObject) -> list[str]:
        return [arguments["url"].strip(), *arguments.get("also", "").replace(",", " ").split()]

    @tool(
        effect="outward",
        needs=lambda arguments, _: [Need("http_request", url, method="GET") for url in urls(arguments)],
        preview=lambda arguments, _: "Open in the browser: " + "\nIt may also reach: ".join(urls(arguments)),
        aliases=("browser_navigate",),
        coerce=with_scheme,
    )
    async def browser_open(url: str, context: Context, also: str = "") -> ToolResult:
        """Open a URL in a web browser that runs JavaScript, to read the page, click and fill in forms.

        Args:
            also: The URLs of other sites that the page may reach, with spaces between.
        """
        from memagen.tools.browser.visit import Visit

        # The lease carries `also`.
        return await context.resources.get(Visit, lambda: Visit(services, context)).open(url.strip(), context)

    return built_in("browser", browser_open, *_looking_tools(), *_acting_tools())


def _looking_tools() -> list[Tool]:
    @tool(effect="read", unasked=True)
    async def browser_snapshot(context: Context) -> ToolResult:
        """Read the page that is open in the browser, with a ref for each link, button and field."""
        return await _visit(context).snapshot()

    @tool(effect="read", unasked=True, waits=True, aliases=("browser_wait_for",))
    async def browser_wait(context: Context, text: str = "", seconds: float = 5) -> ToolResult:
        """Wait until some text appears on the browser's page, or for some seconds."""
        return await _visit(context).wait(text, min(seconds, _LONGEST_WAIT))

    @tool(effect="read", unasked=True, aliases=("browser_take_screenshot",))
    async def browser_screenshot(context: Context) -> ToolResult:
        """Take a screenshot of the web page in the browser."""
        return await _visit(context).screenshot()

    return [browser_snapshot, browser_wait, browser_screenshot]


def _acting_tools() -> list[Tool]:
    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        return _visit(context).needs(
            arguments["ref"], arguments.get("text", ""), arguments.get("enter", False)
        )

    def preview(arguments: JsonObject, context: Context) -> str:
        element = _visit(context).describe(arguments["ref"])
        if "text" in arguments:
            then = ", and press Enter" if arguments.get("enter") else ""
            return f"Type into {element}{then}:\n{arguments['text']}"
        return f'Choose "{arguments["option"]}" in {element}' if "option" in arguments else f"Click {element}"

    acting = tool(
        effect="outward",
        needs=needs,
        preview=preview,
        coerce=_bare_ref,
        parameter_aliases={"element": "ref", "target": "ref", "id": "ref"},
    )

    @acting
    async def browser_click(ref: str, context: Context) -> ToolResult:
        """Click a link, button or checkbox on the browser's page, by its ref, such as e5."""
        return await _visit(context).click(ref, context)

    @acting
    async def browser_fill(ref: str, text: str, context: Context, enter: bool = False) -> ToolResult:
        """Type text into a form field on the browser's page. {{secret:NAME}} types a password from the vault.

        Args:
            enter: Press Enter afterwards.
        """
        return await _visit(context).fill(ref, text, enter, context)

    @acting
    async def browser_select(ref: str, option: str, context: Context) -> ToolResult:
        """Choose an option in a dropdown list on the browser's page."""
        return await _visit(context).select(ref, option, context)

    return [browser_click, browser_fill, browser_select]


def _visit(context: Context) -> "Visit":
    from memagen.tools.browser.visit import Visit

    if visit := context.resources.find(Visit):
        return visit
    raise ToolError("No page is open in this session. Call browser_open first.")


def _bare_ref(arguments: JsonObject, earlier: Sequence[CallFinished]) -> JsonObject:
    ref = arguments.get("ref")
    return arguments | {"ref": ref.strip("[]@ ").removeprefix("ref=")} if isinstance(ref, str) else arguments
