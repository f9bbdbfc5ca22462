"""One session's use of the browser: what the gate has let it open, and what the model has been shown."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.core.images import as_image
from memagen.safety.calls import Need
from memagen.safety.patterns import split_url
from memagen.tools import Services
from memagen.tools.browser.session import Browser, BrowserError, explained
from memagen.tools.browser.snapshot import Element
from memagen.tools.browser.traffic import PageRequest
from memagen.tools.fetch.onward import admit_onward, same_site
from memagen.tools.fetch.secrets import secret_needs, with_secrets

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

_MOST_NOTES = 10


class Visit:
    def __init__(self, services: Services, context: Context) -> None:
        self._services = services
        self._context = context
        self._browser = Browser(services.config.browser, services.http, self._judge, services.warn)
        self._busy = asyncio.Lock()
        self._opened = ""
        self._typed = False
        self._shown: dict[str, Element] = {}

    async def aclose(self) -> None:
        await self._browser.aclose()

    def needs(self, ref: str, text: str = "", enter: bool = False) -> list[Need]:
        element = self._shown.get(ref)
        if element is None:
            raise ToolError(f'The page has no element "{ref}". Take a ref from browser_snapshot.')
        # Enter presses a button of the field's form, and the tree does not tell which.
        buttons = [each.label for each in self._shown.values() if enter and each.role == "button"]
        label = ", ".join([element.label, *buttons])
        place = element.url if split_url(element.url) else self._opened
        need = Need("ui_input", place, label=label, toggle="net.allow_browser_auto_actions")
        return [need, *secret_needs(text, element.url)]

    def describe(self, ref: str) -> str:
        element = self._shown[ref]
        return f'the {element.role} "{element.label}" on {element.url}'

    async def open(self, url: str, context: Context) -> ToolResult:
        await self._services.http.check(url)

        async def go() -> str:
            self._context, self._opened, self._typed = context, url, False
            status = await self._browser.open(url)
            return f"HTTP {status}\n" * (status >= 400) + await self._look()

        return await self._report(go)

    async def click(self, ref: str, context: Context) -> ToolResult:
        return await self._act(ref, context, lambda target: target.click())

    async def fill(self, ref: str, text: str, enter: bool, context: Context) -> ToolResult:
        filled = self.to_type(text, self._shown[ref].url, context)

        async def type_in(target: Locator) -> None:
            await target.fill(filled)
            if enter:
                await target.press("Enter")

        return await self._act(ref, context, type_in)

    def to_type(self, text: str, url: str, context: Context) -> str:
        """The text with its secrets filled in. From here on, the page is taken to hold typed words."""
        filled = with_secrets(text, url, self._services.vault, context)
        if filled != text:
            self._browser.secrets.add(filled)
        self._typed = True
        return filled

    async def page_on(self, url: str) -> Page | None:
        """The open page, if it is on the site of this URL."""
        page = await self._browser.page() if self._opened else None
        return page if page and same_site(url, page.url) else None

    async def on_page(self, action: Callable[[Page], Awaitable[object]]) -> ToolResult:
        """For a tool that finds its own elements, and has had the gate judge them."""

        async def act() -> str:
            with explained():
                await action(await self._browser.page())
            await self._browser.settle()
            return await self._look()

        return await self._report(act)

    async def select(self, ref: str, option: str, context: Context) -> ToolResult:
        return await self._act(ref, context, lambda target: target.select_option(option))

    async def snapshot(self) -> ToolResult:
        return await self._report(self._look)

    async def wait(self, text: str, seconds: float) -> ToolResult:
        async def watch() -> str:
            clock = asyncio.get_running_loop().time
            end = clock() + seconds
            while not (text and text.casefold() in (await self._look()).casefold()) and clock() < end:
                await asyncio.sleep(min(0.25, seconds))
            page = await self._look()
            if text.casefold() not in page.casefold():
                raise BrowserError(f"That text did not appear in {seconds:g} seconds.\n{page}")
            return page

        return await self._report(watch)

    async def screenshot(self) -> ToolResult:
        async with self._busy:
            image = as_image(await self._browser.screenshot())
        return ToolResult("A screenshot of the page.", images=(image,) if image else (), outside=True)

    async def _act(
        self, ref: str, context: Context, action: Callable[[Locator], Awaitable[object]]
    ) -> ToolResult:
        """The page has had time to change since the gate judged the element, so it is looked at again."""
        assert context.lease, "a running call has a lease"
        judged, element = context.lease.needs[0], self._shown.get(ref)

        async def act() -> str:
            page = await self._look()
            if not element or self._shown.get(ref) != element or not judged.label.startswith(element.label):
                raise BrowserError(f"Nothing was done, since {ref} has changed. The page is now:\n{page}")
            with explained():
                await action(await self._browser.locate(ref))
            await self._browser.settle()
            return await self._look()

        return await self._report(act)

    async def _look(self) -> str:
        snapshot = await self._browser.snapshot()
        self._shown = snapshot.elements
        return "\n".join(snapshot.lines)

    async def _report(self, work: Callable[[], Awaitable[str]]) -> ToolResult:
        async with self._busy:
            try:
                text, failed = await work(), False
            except BrowserError as error:
                text, failed = str(error), True
            notes = self._browser.notes()[:_MOST_NOTES]
        return ToolResult("\n".join([text, *(f"[{note}]" for note in notes)]), failed, outside=True)

    async def _judge(self, request: PageRequest) -> None:
        """Nobody is asked about a page's own requests, of which there may be hundreds."""
        if reason := self._context.dispatcher.kill_switch.reason():
            raise RefusedError(reason)
        assert self._context.lease, "a running call has a lease"
        if request.is_covered_by(self._context.lease):
            return
        # Once the model has typed, even a GET may carry its words.
        body = request.body or "(typed text)" * self._typed
        try:
            await admit_onward(self._context, "browser_open", request.url, request.method, body, ask=False)
        except RefusedError:
            # A whole URL in a result may be fetched under a blanket permission, so only a clean one is shown.
            if request.navigates and not body:
                raise RefusedError(
                    f"Blocked a way on to {request.url} - browser_open can ask for it."
                ) from None
            place = split_url(request.url)
            raise RefusedError(
                f'Blocked {place and place.origin} - if the page needs it, open it again with that in "also".'
            ) from None
