"""Reads and fills in, through the browser, the forms that a page builds by script."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from http.cookiejar import Cookie, CookieJar
from typing import TYPE_CHECKING, Any

from memagen.tools import Services
from memagen.tools.browser.session import Browser, explained
from memagen.tools.browser.traffic import Judge
from memagen.tools.fetch.markdown import to_markdown
from memagen.tools.web.forms.model import TOGGLES, Control, Form
from memagen.tools.web.forms.page import MARK, Page
from memagen.tools.web.wire import ReadFile

if TYPE_CHECKING:
    from playwright.async_api import FilePayload, Locator

# A script needs neither a form, nor names, nor a submit button. The copy gets those that it lacks.
_COPY = """mark => {
    const controls = 'input, select, textarea, button';
    document.querySelectorAll(controls).forEach((each, place) => each.setAttribute(mark, place));
    const copy = new DOMParser().parseFromString(document.documentElement.outerHTML, 'text/html');
    copy.querySelectorAll('input, select, textarea').forEach((each, place) => {
        each.name ||= each.id || each.getAttribute('aria-label') || each.placeholder || `field${place}`;
    });
    if (!copy.forms.length && copy.querySelector('input, select, textarea')) {
        const form = copy.createElement('form');
        form.append(...copy.body.childNodes);
        copy.body.append(form);
    }
    for (const form of copy.forms) {
        const buttons = [...form.querySelectorAll('button, [type=button], [type=submit]')];
        buttons.forEach(each => each.disabled = false);
        if (!buttons.some(each => each.type == 'submit')) buttons.forEach(each => each.type = 'submit');
    }
    return copy.documentElement.outerHTML;
}"""


@asynccontextmanager
async def opened(services: Services, url: str, jar: CookieJar, judge: Judge) -> AsyncIterator[Browser]:
    """A browser at the page. It starts with the jar's cookies, and leaves its own there."""
    async with aclosing(Browser(services.config.browser, services.http, judge, services.warn)) as browser:
        profile = (await browser.page()).context
        with explained():
            await profile.add_cookies([_for_browser(each) for each in jar])
        await browser.open(url)
        yield browser
        with explained():
            cookies = await profile.cookies()
        jar.clear()
        for each in cookies:
            jar.set_cookie(_for_jar(each))


async def rendered(browser: Browser) -> Page:
    tab = await browser.page()
    with explained():
        return Page(await tab.evaluate(_COPY, MARK), tab.url)


async def shown(browser: Browser) -> str:
    tab = await browser.page()
    with explained():
        return to_markdown(await tab.content(), tab.url)


async def act(
    browser: Browser, form: Form, filled: Sequence[Control], button: Control | None, read: ReadFile
) -> None:
    """Makes the page's controls like `filled`, and presses the button, or Enter."""
    tab = await browser.page()

    def live(control: Control) -> Locator:
        return tab.locator(f'[{MARK}="{int(control.attributes[MARK])}"]')

    with explained():
        for before, control in zip(form.controls, filled, strict=True):
            if control != before:
                await _enter(live(control), control, read)
        if button:
            await live(button).click()
        else:
            await live([each for each in filled if each.editable][-1]).press("Enter")
    await browser.settle()


async def _enter(element: Locator, control: Control, read: ReadFile) -> None:
    if control.type == "select":
        await element.select_option([each.value for each in control.options if each.selected])
    elif control.type == "file":
        files = map(read, filter(None, control.value.split("\0")))
        payloads: list[FilePayload] = [
            {"name": each.filename or "", "mimeType": each.media_type, "buffer": each.content}
            for each in files
        ]
        await element.set_input_files(payloads)
    elif control.type not in TOGGLES:
        await element.fill(control.value)
    elif control.checked or control.type == "checkbox":
        await element.set_checked(control.checked)


def _for_browser(cookie: Cookie) -> Any:
    # Python's jar adds ".local" to a host that has no dot.
    domain = cookie.domain.removesuffix(".local") if cookie.domain.count(".") == 1 else cookie.domain
    place = {"domain": domain, "path": cookie.path, "secure": cookie.secure, "expires": cookie.expires or -1}
    return {"name": cookie.name, "value": cookie.value or "", **place}


def _for_jar(cookie: Any) -> Cookie:
    domain = cookie["domain"] if "." in cookie["domain"] else f"{cookie['domain']}.local"
    expires, is_wide = int(cookie["expires"]) if cookie["expires"] > 0 else None, domain.startswith(".")
    place = (None, False, domain, is_wide, is_wide, cookie["path"], True, cookie["secure"])
    return Cookie(0, cookie["name"], cookie["value"], *place, expires, expires is None, None, None, {})
