"""A Chromium with a fresh profile, whose every request is judged. It knows nothing of tools."""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from memagen.core.config.tools import BrowserSettings
from memagen.core.errors import MemagenError, MissingExtraError, UsageError
from memagen.core.seams import Warn
from memagen.safety.http import GuardedHttp
from memagen.tools.browser.snapshot import Snapshot, walk
from memagen.tools.browser.traffic import Judge, Traffic

if TYPE_CHECKING:
    from playwright.async_api import Browser as Chromium
    from playwright.async_api import BrowserContext, BrowserType, Dialog, Locator, Page, Request

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Playwright already turns background networking off. These would send UDP past the tunnel.
_FLAGS = (
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_INHERITED = (
    "PATH",
    "HOME",
    "LANG",
    "TZ",
    "TMP",
    "TEMP",
    "SYSTEMROOT",
    "DISPLAY",
    "WAYLAND_",
    "XAUTH",
    "XDG_",
)
_ACTION_SECONDS = 10
_LOAD_SECONDS = 30
_SETTLE_SECONDS = 3
_QUIET_SECONDS = 0.15
_PASSWORDS = "fields => fields.map(field => field.value)"
_READABLE = "fields => fields.map(field => field.type == 'password' ? '' : field.value ?? field.innerText)"


class BrowserError(MemagenError):
    """Its message may quote the page."""


class Browser:
    """Starts on first use. `judge` rules on grants, and the guarded client on addresses."""

    def __init__(self, settings: BrowserSettings, http: GuardedHttp, judge: Judge, warn: Warn) -> None:
        self._settings = settings
        self._warn = warn
        self._traffic = Traffic(http, judge)
        self._closing = AsyncExitStack()
        self._profile: BrowserContext | None = None
        self._loading: set[Request] = set()
        self._dialogs: dict[str, None] = {}
        self.secrets: set[str] = set()
        """Values that snapshots and screenshots must not show."""

    async def aclose(self) -> None:
        self._profile = None
        await self._closing.aclose()

    async def page(self) -> Page:
        """Playwright's page for the newest tab."""
        if not (self._profile and self._profile.browser and self._profile.browser.is_connected()):
            await self.aclose()
            self._profile = await self._start()
        return self._profile.pages[-1] if self._profile.pages else await self._profile.new_page()

    async def open(self, url: str) -> int:
        """Closes other tabs, and gives the HTTP status."""
        page = await self.page()
        with explained():
            for other in page.context.pages[:-1]:
                await other.close()
            reply = await page.goto(url, wait_until="domcontentloaded", timeout=_LOAD_SECONDS * 1000)
        await self.settle()
        return reply.status if reply else 200

    async def settle(self) -> None:
        """Gives the page a moment to finish what it has begun. Some never do."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SETTLE_SECONDS):
                quiet = 0
                while quiet < 2:
                    await asyncio.sleep(_QUIET_SECONDS)
                    quiet = 0 if self._loading else quiet + 1
        self._loading.clear()

    async def locate(self, ref: str) -> Locator:
        """The element behind a reference of the latest snapshot."""
        return (await self.page()).locator(f"aria-ref={ref}")

    async def snapshot(self) -> Snapshot:
        page, frames = await self.page(), {}
        with explained():
            # A script that never ends would hold up the calls that have no timeout of their own.
            async with asyncio.timeout(_LOAD_SECONDS):
                tree = await page.aria_snapshot_json(mode="ai")
                for node in walk(tree):
                    if node["role"] == "iframe" and "ref" in node:
                        handle = await (await self.locate(node["ref"])).element_handle()
                        frame = await handle.content_frame()
                        frames[node["ref"]] = frame.url if frame else "about:blank"
                passwords = await _from_every_frame(page, "input[type=password]", _PASSWORDS)
                snapshot = Snapshot(
                    self.secrets | passwords, lines=[f"{await page.title()} {page.url}".strip()]
                )
        snapshot.add(tree, page.url, frames)
        return snapshot

    async def screenshot(self) -> bytes:
        page = await self.page()
        with explained():
            async with asyncio.timeout(_LOAD_SECONDS):
                texts = await _from_every_frame(page, "body, input, textarea", _READABLE)
            if any(secret in text for secret in self.secrets for text in texts):
                raise BrowserError("The page shows a secret, which an image cannot mask. Take a snapshot.")
            return await page.screenshot()

    def notes(self) -> list[str]:
        """The dialogs that were accepted and the requests that were refused, since it was last asked."""
        notes = [*self._dialogs, *self._traffic.refused]
        self._dialogs.clear()
        self._traffic.refused.clear()
        return notes

    async def _start(self) -> BrowserContext:
        try:
            from playwright.async_api import async_playwright
        except ImportError:
            raise MissingExtraError("The browser", "browser") from None

        proxy = await self._traffic.tunnel.start()
        self._closing.push_async_callback(self._traffic.tunnel.aclose)
        playwright = await self._closing.enter_async_context(async_playwright())
        with explained():
            chromium = await self._launch(playwright.chromium, proxy)
            self._closing.push_async_callback(chromium.close)
            profile = await chromium.new_context(accept_downloads=False, service_workers="block")
            await self._traffic.watch(chromium, profile)
        profile.set_default_timeout(_ACTION_SECONDS * 1000)
        profile.on("request", lambda request: self._loading.add(request))
        profile.on("requestfinished", lambda request: self._loading.discard(request))
        profile.on("requestfailed", lambda request: self._loading.discard(request))
        profile.on("dialog", self._accept)
        return profile

    async def _launch(self, kind: BrowserType, proxy: str, sandbox: bool = True) -> Chromium:
        from playwright.async_api import Error

        named = self._settings.executable
        programs = [os.path.expanduser(named)] if named else [*_PROGRAMS, kind.executable_path]
        program = next(filter(None, map(shutil.which, programs)), None)
        if program is None:
            raise UsageError(
                f"Cannot find {named or 'Chromium'}. "
                "Install it, or set executable under [browser] in config.toml."
            )
        try:
            return await kind.launch(
                executable_path=program,
                headless=self._settings.headless,
                proxy={"server": proxy, "bypass": "<-loopback>"},
                args=_FLAGS,
                env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
                chromium_sandbox=sandbox,
                handle_sigint=False,  # Ctrl-C ends a turn, and the session goes on.
            )
        except Error as error:
            if not (sandbox and "sandbox" in error.message.lower()):
                raise
        chromium = await self._launch(kind, proxy, sandbox=False)
        self._warn("Chromium's own sandbox does not work here, so the browser runs without it.")
        return chromium

    async def _accept(self, dialog: Dialog) -> None:
        self._dialogs[f"A dialog was accepted: {dialog.message[:300]}"] = None
        with suppress(BrowserError), explained():
            await dialog.accept()


@contextmanager
def explained() -> Iterator[None]:
    """Turns Playwright's failure into a BrowserError, without its log, which quotes what was typed."""
    from playwright.async_api import Error

    try:
        yield
    except Error as error:
        cause = error.message.partition("\n")[0].split(": ", 1)[-1].rstrip(".")
        cause = cause.replace("net::ERR_SOCKS_CONNECTION_FAILED", "no server answers")
        raise BrowserError(f"The browser could not do that: {cause}.") from None
    except TimeoutError:
        raise BrowserError("The page does not respond. Open it again.") from None


async def _from_every_frame(page: Page, selector: str, script: str) -> set[str]:
    texts: set[str] = set()
    for frame in page.frames:
        if frame.url:  # One that never loaded has nothing to run a script in.
            texts.update(await frame.locator(selector).evaluate_all(script))
    return {text for text in texts if text.strip()}
