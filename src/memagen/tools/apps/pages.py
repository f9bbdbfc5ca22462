"""Drives a scanned web app in the session's browser. The gate judges each control as the page labels it."""

from __future__ import annotations

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.apps.actions import ROUTE_PARAMETER, Action
from memagen.tools.apps.app import App
from memagen.tools.apps.locating import label_of, locate, until_enabled
from memagen.tools.browser.session import BrowserError, explained
from memagen.tools.browser.visit import Visit
from memagen.tools.fetch.secrets import secret_needs

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Page

_NOTCH_PIXELS = 120
_SURVEY_SECONDS = 30
_KEYS = {
    "ctrl": "Control",
    "cmd": "Meta",
    "super": "Meta",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "pageup": "PageUp",
    "pagedown": "PageDown",
    **{each: f"Arrow{each.title()}" for each in ("up", "down", "left", "right")},
}
_SHOWN = """() => [
    document.body?.innerText ?? "",
    ...[...document.querySelectorAll("input:not([type=password], [type=hidden]), textarea")]
        .filter(field => field.checkVisibility() && !["checkbox", "radio"].includes(field.type))
        .map(field => field.value),
].join("\\n")"""


@dataclass(frozen=True)
class _Target:
    handle: ElementHandle
    label: str
    url: str


class PageAction:
    def __init__(self, app: App, action: Action, services: Services) -> None:
        self._app = app
        self._action = action
        self._verb = action.verb
        self._services = services

    async def survey(self, arguments: JsonObject, context: Context) -> _Target | None:
        page = await self._page(context)
        if page and self._verb not in {"open", "nav", "look", "wait", "scroll"}:
            with explained():
                async with asyncio.timeout(_SURVEY_SECONDS):
                    return await self._target(page, arguments)
        return None

    def needs(self, arguments: JsonObject, context: Context) -> list[Need]:
        if self._verb in {"open", "nav"}:
            return [Need("http_request", self._url(arguments), method="GET")]
        if self._verb in {"look", "wait", "scroll"}:
            return []
        element, target = self._action.element, context.surveyed
        asked = element.label if element else ""
        if isinstance(target, _Target):
            place, label, opening = target.url, target.label, []
        else:  # The app is opened first, so until then the source's words are all there is to go by.
            texts = [element.marks.get(key, "") for key in ("placeholder", "title")] if element else []
            place, label = self._app.url, ", ".join(dict.fromkeys(filter(None, [asked, *texts])))
            opening = [Need("http_request", place, method="GET")]
        acting = Need("ui_input", place, label=label, asked=asked, toggle="net.allow_browser_auto_actions")
        return [acting, *opening, *secret_needs(arguments.get("text", ""), place)]

    def preview(self, arguments: JsonObject, context: Context) -> str:
        if not (needs := self.needs(arguments, context)):
            return self._action.description
        if self._verb in {"open", "nav"}:
            return f"Open in the browser: {needs[0].target}"
        values = "".join(f"\n{key}: {value}" for key, value in arguments.items())
        return f'{self._verb} "{needs[0].label}" on {needs[0].target}{values}'

    async def run(self, arguments: JsonObject, context: Context) -> ToolResult:
        visit = context.resources.get(Visit, lambda: Visit(self._services, context))
        if self._verb in {"open", "nav"}:
            return await self._open(visit, self._url(arguments), context)
        if self._verb in {"look", "wait", "scroll"}:
            if not await self._page(context):
                raise ToolError(f"{self._app.name} is not open in this session. Call {self._app.name}_open.")
            return await visit.on_page(lambda page: self._watch(page, arguments))
        if not context.surveyed and (opened := await self._open(visit, self._app.url, context)).failed:
            return opened
        return await visit.on_page(lambda page: self._act(page, visit, arguments, context))

    async def _open(self, visit: Visit, url: str, context: Context) -> ToolResult:
        result = await visit.open(url, context)
        if result.failed or re.match(r"HTTP \d+\n", result.text):
            hint = (
                f"[{self._app.name} is expected at {self._app.url}, and Memagen does not start its server.]"
            )
            return ToolResult(f"{result.text}\n{hint}", failed=True, outside=True)
        return result

    async def _page(self, context: Context) -> Page | None:
        visit = context.resources.find(Visit)
        return await visit.page_on(self._app.url) if visit else None

    def _url(self, arguments: JsonObject) -> str:
        """Joined as text, so that it stays below the app's own URL, even one that ends in `#/`."""
        path = arguments.get("path", "")
        if route := self._action.element:
            fill = lambda found: quote(arguments.get(found[1], ""), safe="")  # noqa: E731
            path = ROUTE_PARAMETER.sub(fill, route.target.removesuffix("/*")).rstrip("/")
        path = path.removeprefix(self._app.url.rstrip("/"))
        if re.match(r"\w+://", path):
            raise ToolError(f"{path} is not a part of {self._app.name}, which is at {self._app.url}.")
        return f"{self._app.url.rstrip('/')}/{path.lstrip('/')}" if path else self._app.url

    async def _target(self, page: Page, arguments: JsonObject) -> _Target:
        handle: ElementHandle | None
        if element := self._action.element:
            handle = await locate(page, element, arguments.get("within", ""), arguments.get("nth"))
        elif self._verb == "key":
            handle = (await page.evaluate_handle("document.activeElement")).as_element()
        else:
            point = [arguments["x"], arguments["y"]]
            handle = (await page.evaluate_handle("p => document.elementFromPoint(...p)", point)).as_element()
        if handle is None:
            raise ToolError(f"That point is outside the page, whose size is {page.viewport_size}.")
        if await handle.evaluate("element => element.matches('iframe, frame')"):
            raise ToolError(
                "That is inside a frame, whose labels cannot be read from here. Use browser_click."
            )
        return _Target(handle, await self._label(handle, arguments), page.url)

    async def _label(self, handle: ElementHandle, arguments: JsonObject) -> str:
        keys = arguments.get("keys", "")
        presses = arguments.get("enter") or re.search("(?i)enter|return", keys)
        label = await label_of(handle, with_buttons=bool(presses))
        if len(keys.split()) > 1:  # The focus may move to any button before the last key.
            label += ", " + await label_of(await handle.evaluate_handle("() => document.body"), True)  # type: ignore[arg-type]
        return label

    async def _act(self, page: Page, visit: Visit, arguments: JsonObject, context: Context) -> None:
        assert context.lease, "a running call has a lease"
        target = context.surveyed
        if not (isinstance(target, _Target) and await target.handle.evaluate("each => each.isConnected")):
            target = await self._target(page, arguments)
        handle, judged = target.handle, context.lease.needs[0].label
        if self._action.element:
            await until_enabled(handle, self._action.element)
        label = await self._label(handle, arguments)
        if not _words(label) <= _words(judged) or not await self._page(context):
            raise BrowserError(f'Nothing was done, since the control says "{label}" now. Call again.')
        match self._verb:
            case "click":
                await handle.click()
            case "check":
                await handle.set_checked(arguments.get("checked", True))
            case "fill":
                await handle.fill(visit.to_type(arguments["text"], page.url, context))
                if arguments.get("enter"):
                    await handle.press("Enter")
            case "select":
                await _select(page, handle, arguments["option"])
            case "key":
                visit.to_type("", page.url, context)
                for chord in arguments["keys"].split():
                    await page.keyboard.press("+".join(map(_key, chord.split("+"))))
            case "click_at":
                await page.mouse.click(arguments["x"], arguments["y"])

    async def _watch(self, page: Page, arguments: JsonObject) -> None:
        if self._verb == "scroll":
            way, pixels = arguments["direction"], arguments.get("amount", 3) * _NOTCH_PIXELS
            pixels *= -1 if way in {"up", "left"} else 1
            await page.mouse.wheel(*((0, pixels) if way in {"up", "down"} else (pixels, 0)))
        elif self._verb == "wait":
            clock, text, gone = (
                asyncio.get_running_loop().time,
                arguments["text"],
                arguments.get("gone", False),
            )
            end = clock() + arguments.get("seconds", 10)
            async with asyncio.timeout_at(end + _SURVEY_SECONDS):
                while (_folded(text) in _folded(await page.evaluate(_SHOWN))) == gone:
                    if clock() >= end:
                        raise BrowserError(f'The page {"still shows" if gone else "does not show"} "{text}".')
                    await asyncio.sleep(0.1)


async def _select(page: Page, handle: ElementHandle, option: str) -> None:
    listed = await handle.evaluate("each => each.options && [...each.options].map(o => [o.label, o.value])")
    if listed is None:  # A component that draws its own list.
        await handle.click()
        await page.get_by_role("option", name=option, exact=True).click()
        return
    fits = [
        place
        for fold in (str, _folded)
        for place, each in enumerate(listed)
        if fold(option) in map(fold, each)
    ]
    if not fits:
        raise BrowserError(f'There is no option "{option}". It has: {", ".join(each for each, _ in listed)}.')
    await handle.select_option(index=fits[0])


def _key(name: str) -> str:
    return name if len(name) < 2 else _KEYS.get(name.lower(), name[0].upper() + name[1:])


def _words(label: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", label.casefold()))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
