"""What every web tool does in a call: sends requests that the gate saw, and reports the reply."""

import mimetypes
from dataclasses import dataclass, replace
from http.cookiejar import CookieJar

from memagen.catalog.context import Context
from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.errors import RefusedError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.http import Reply
from memagen.tools import Services
from memagen.tools.fetch.onward import admit_onward, same_site, within_leave
from memagen.tools.files.places import explaining, gated, locate
from memagen.tools.web.blueprint import Blueprint
from memagen.tools.web.cookies import beside
from memagen.tools.web.wire import Part, Request

PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
CAPTCHA = "The page has a CAPTCHA, which Memagen does not solve. A person has to use it in a browser."
_ERROR_CHARS = 2000
_LARGEST_UPLOAD = 100_000_000


class NotFollowedError(ToolError):
    """A request was answered, with a redirect that may not be followed."""


@dataclass(frozen=True)
class Exchange:
    services: Services
    site: str
    tool: Blueprint
    arguments: JsonObject
    context: Context

    async def send(self, request: Request, jar: CookieJar | None = None) -> Reply:
        async def on_redirect(url: str, method: str) -> None:
            lease = self.context.lease
            assert lease, "a running call has a lease"
            if same_site(request.url, url) and within_leave(lease, url):
                return
            stopped = f"The site took the request and redirected to {url[:300]}, which was not followed."
            if method not in ("GET", "HEAD"):
                raise ToolError(f"{stopped} The data would have gone elsewhere.")
            try:
                await admit_onward(self.context, lease.tool, url)
            except RefusedError:
                raise NotFollowedError(stopped) from None

        headers = dict(request.headers)
        if jar and "Cookie" in headers:
            headers["Cookie"] = beside(headers["Cookie"], jar, request.url)
        return await self.services.http.request(
            request.method,
            request.url,
            headers=headers,
            content=request.body,
            cookies=jar,
            on_redirect=on_redirect,
            timeout=60,
        )

    def upload_need(self, written: str) -> Need:
        return Need("file_read", str(locate(written, self.context)))

    def upload(self, written: str) -> Part:
        path = gated(written, self.context)
        with explaining("upload", path, self.context.workspace):
            if path.stat().st_size > _LARGEST_UPLOAD or not path.is_file():
                raise ToolError(f"{written} is not a file of up to 100 MB, so it cannot be uploaded.")
            media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
            return Part(path.read_bytes(), media_type, path.name)


def report(reply: Reply, advice: str = "", *, with_headers: bool = False) -> ToolResult:
    from memagen.tools.fetch.replies import read_reply

    result = read_reply(reply, with_headers=with_headers)
    text = result.text
    if result.failed and len(text) > _ERROR_CHARS:
        text = f"{text[:_ERROR_CHARS]}\n[The rest of the error is left out.]"
    return replace(result, text=f"{text}\n{advice}" if advice else text)
