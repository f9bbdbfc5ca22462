"""Finds the tools at an address: operations first, then the forms that those do not cover."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from http.cookiejar import CookieJar
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from memagen.catalog.context import Context
from memagen.core.decoding import read_text
from memagen.core.errors import MemagenError, UsageError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Lease
from memagen.safety.http import Reply
from memagen.safety.paths import is_secret_like
from memagen.tools import Services
from memagen.tools.fetch.charsets import decode_page
from memagen.tools.fetch.onward import admit_onward, same_site, within_leave
from memagen.tools.web import hints
from memagen.tools.web.blueprint import NO_SERVER, Blueprint, brief, object_schema
from memagen.tools.web.cookies import stored_jar
from memagen.tools.web.exchange import CAPTCHA, report
from memagen.tools.web.forms.blueprints import form_blueprint, without_query
from memagen.tools.web.forms.encodings import read_page
from memagen.tools.web.forms.model import Form
from memagen.tools.web.forms.page import Page
from memagen.tools.web.openapi.blueprints import convert
from memagen.tools.web.openapi.document import Document, is_description
from memagen.tools.web.openapi.loading import LARGEST_DOCUMENT, UnboundedError, load
from memagen.tools.web.records import Address

if TYPE_CHECKING:
    from memagen.tools.browser.traffic import PageRequest

_PROBE_SECONDS = 15
_HOPS = 4
"""From a usual place to a viewer, its script, its settings and the description."""
_ACCEPT = {"Accept": "text/html, application/json;q=0.9, application/yaml;q=0.9, */*;q=0.8"}
_VERSION = re.compile(r"""\b(openapi|swagger)["']?\s*:\s*["']?[23]""")
_TOO_LARGE = "is over 50 MB"


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


@dataclass
class Discovery:
    """With a `context`, a tool is asking, and whatever its leave does not cover is put to the gate."""

    services: Services
    address: Address
    context: Context | None = None
    tools: list[Blueprint] = field(default_factory=list)
    definitions: JsonObject = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    mcp_server: str = ""
    _landed: str = ""
    _leases: list[Lease] = field(default_factory=list)
    """For the requests that the gate has let through since the call began."""

    async def run(self) -> None:
        location = self.address.location
        await (self._read_site(location) if is_url(location) else self._read_file(Path(location)))
        if not (self.tools or self.mcp_server):
            filtered = " that the filters let through" * bool(self.address.tags or self.address.paths)
            raise UsageError(" ".join([f"{location} has no forms or operations{filtered}.", *self.notes[:5]]))

    async def _read_file(self, path: Path) -> None:
        text = _saved_text(path)
        if hints.is_markup(text) or path.suffix.lower() in (".html", ".htm"):
            declared, encoding = read_page(path.read_bytes(), "")
            url = self.address.server or f"{NO_SERVER}/"
            self._add_forms(
                Page(text if re.search("[\0\ufffd]", declared) else declared, url, encoding), {"page": ""}
            )
        elif is_description(root := load(text, str(path))):
            await self._add_operations(Document(root, path.as_uri()))
        else:
            raise UsageError(
                f'{path} is no page, and has no "openapi" or "swagger" version. Name another file.'
            )

    async def _read_site(self, url: str) -> None:
        reply = await self._get(url, 60)
        text = _text(reply)
        if reply.status < 400 and (document := _description(text, reply.url)):
            await self._add_operations(document)
            return
        self._landed = reply.url
        pointed = hints.pointers(reply.url, text, reply.headers.get("link", ""))
        nearby = [urljoin(reply.url, "openapi.json")] if reply.url.endswith("/") else []
        usual = [*nearby, *(urljoin(reply.url, place) for place in hints.USUAL_PLACES)]
        document, _ = await asyncio.gather(self._find(pointed, usual), self._find_mcp_server(reply.url))
        if document:
            await self._add_operations(document)
        content_type = reply.headers.get("content-type", "")
        is_page = "html" in content_type or hints.is_markup(text)
        markup, encoding = read_page(reply.body if is_page else b"", content_type)
        page = Page(markup, reply.url, encoding)
        if reply.status >= 400 and not (self.tools or self.mcp_server):
            said = CAPTCHA if page.has_captcha else "Check the address."
            raise MemagenError(f"{url} answered {brief(report(reply).text, 400)}\n{said}")
        if reply.status < 400 and is_page:
            if urlsplit(url).path.rstrip("/") != urlsplit(reply.url).path.rstrip("/"):
                self.notes.append(f"The page led on to {without_query(reply.url)}.")
            await self._add_page(page, url if same_site(url, reply.url) else reply.url)

    async def _add_page(self, page: Page, url: str) -> None:
        is_built = not self.tools and page.is_built_by_script
        self._add_forms(page, {"page": url})
        if is_built:
            await self._add_rendered_forms(url)
        home = urljoin(page.url, "/")
        where = {"type": "string", "description": "A path or URL on this site. By default, its home page"}
        description = f"Read a page of {urlsplit(home).netloc}: its text, tables and links."
        schema = object_schema({"url": where}, [])
        self.tools.append(Blueprint("navigate", "navigate", description, "read", "GET", home, schema))

    async def _add_rendered_forms(self, url: str) -> None:
        from memagen.tools.web.forms.rendering import opened, rendered

        async def judge(request: "PageRequest") -> None:
            if not same_site(url, request.url) and request.method != "GET":
                raise MemagenError("Looking at a page sends nothing to another site.")
            if request.navigates or not same_site(url, request.url):
                await self._admit(request.url, ask=False)

        try:
            async with opened(self.services, url, self._jar, judge) as browser:
                self._add_forms(await rendered(browser), {"page": url, "browser": True})
        except MemagenError as error:
            self.notes.append(f"The page is built by script, so its forms need a browser. {error}")

    def _add_forms(self, page: Page, plan: JsonObject) -> None:
        operations = [each for each in self.tools if each.kind == "operation"]
        if page.has_captcha:
            self.notes.append(CAPTCHA)
        for position, form in enumerate(page.forms()):
            target = form.target_of(next(iter(form.buttons), None))
            if target.method == "DIALOG" or not (form.fields or form.buttons):
                continue
            if not (is_url(target.url) or plan.get("browser")):
                self.notes.append(f'The form "{form.title}" is not sent to a web address, so it is left out.')
            elif not any(_covers(each, form) for each in operations):
                self.tools.append(form_blueprint(form, page.title, plan | {"position": position}))

    async def _add_operations(self, document: Document) -> None:
        await document.gather(lambda address: self._referred(document.address, address))
        converted = convert(document, self.address.server, self.address.tags, self.address.paths)
        self.tools += converted.tools
        self.definitions = converted.definitions
        self.notes += document.warnings

    async def _referred(self, origin: str, address: str) -> str:
        if is_url(address):
            if (reply := await self._get(address, _PROBE_SECONDS)).status >= 400:
                raise MemagenError(f"{address} answered HTTP {reply.status}.")
            return _text(reply)
        path, first = (
            Path(os.path.realpath(url2pathname(urlsplit(each).path))) for each in (address, origin)
        )
        is_near = path.is_relative_to(first.parent.parent) and not path.is_relative_to(self.services.home)
        is_kin = path.suffix.lower() in (".json", ".yaml", ".yml") and not is_secret_like(str(path))
        if not (origin.startswith("file:") and address.startswith("file:") and is_near and is_kin):
            raise MemagenError(f"{address} is not a JSON or YAML file near a saved description.")
        return _saved_text(path)

    async def _find(self, pointed: Sequence[str], usual: Sequence[str]) -> Document | None:
        """All are tried at once, and the earliest in the list that gives a description wins."""
        probes = [asyncio.create_task(self._probe(url, url, _HOPS)) for url in usual if url not in pointed]
        probes[:0] = [asyncio.create_task(self._probe(url, self._landed, _HOPS)) for url in pointed]
        try:
            for probe in probes:
                if document := await probe:
                    return document
            return None
        finally:
            for probe in probes:
                probe.cancel()
            await asyncio.gather(*probes, return_exceptions=True)

    async def _probe(self, url: str, page_url: str, hops: int) -> Document | None:
        """A viewer's script and settings give addresses relative to the viewer's page."""
        is_guess = url == page_url
        try:
            if (reply := await self._get(url, _PROBE_SECONDS, ask=not is_guess)).status >= 400:
                return None
            text = _text(reply)
            if document := _description(text, reply.url):
                return document
        except MemagenError as error:
            if isinstance(error, UsageError) or not is_guess:
                self.notes.append(str(error))
            return None
        page_url = reply.url if hints.is_markup(text) else page_url
        for onward in hints.pointers(page_url, text)[:2] if hops > 1 else ():
            if document := await self._probe(onward, page_url, hops - 1):
                return document
        return None

    async def _find_mcp_server(self, url: str) -> None:
        with suppress(MemagenError, ValueError, RecursionError):
            reply = await self._get(urljoin(url, hints.MCP_CARD), _PROBE_SECONDS, ask=False)
            self.mcp_server = hints.mcp_server(json.loads(reply.body), url) if reply.status == 200 else ""

    async def _admit(self, url: str, method: str = "GET", *, ask: bool = True) -> None:
        if context := self.context:
            assert context.lease, "a running call has a lease"
            if not any(within_leave(lease, url) for lease in (context.lease, *self._leases)):
                self._leases.append(await admit_onward(context, "web_add", url, method, ask=ask))

    async def _get(self, url: str, seconds: float, *, ask: bool = True) -> Reply:
        await self._admit(url, ask=ask)
        reply = await self.services.http.request(
            "GET",
            url,
            headers=_ACCEPT,
            cookies=self._jar,
            on_redirect=partial(self._admit, ask=ask),
            max_bytes=LARGEST_DOCUMENT,
            timeout=seconds,
        )
        if reply.truncated:
            raise UnboundedError(url, _TOO_LARGE)
        return reply

    @cached_property
    def _jar(self) -> CookieJar:
        """An earlier sign-in lets a page behind it be read. Merely looking stores nothing."""
        location = self.address.location
        return stored_jar(self.services, location) if is_url(location) else CookieJar()


def _saved_text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > LARGEST_DOCUMENT:
        raise UnboundedError(str(path), _TOO_LARGE)
    return read_text(path)


def _text(reply: Reply) -> str:
    return decode_page(reply.body, reply.headers.get("content-type", "")).text


def _description(text: str, url: str) -> Document | None:
    if hints.is_markup(text) or not _VERSION.search(text):
        return None
    if embedded := re.search(r'"swaggerDoc"\s*:\s*(?=\{)', text):  # swagger-ui-express serves it in a script.
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.JSONDecoder().raw_decode(text, embedded.end())[0])
    root = load(text, url)
    return Document(root, url) if is_description(root) else None


def _covers(operation: Blueprint, form: Form) -> bool:
    route = "[^/]+".join(map(re.escape, re.split(r"\{[^{}]*\}", operation.url)))
    targets = [form.target_of(each) for each in form.buttons] or [form.target]
    same = all(
        each.method == operation.method and re.fullmatch(route, without_query(each.url)) for each in targets
    )
    return same and (operation.method != "GET" or form.fields.keys() <= operation.fields.keys())
