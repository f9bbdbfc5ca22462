"""What a model reads of an HTTP reply."""

import re
from http.client import responses

from memagen.catalog.tool import ToolResult
from memagen.core.files import size_in_words
from memagen.core.images import LARGEST_IMAGE, as_image
from memagen.safety.http import Reply
from memagen.tools.fetch.charsets import decode_page
from memagen.tools.fetch.markdown import to_markdown

_BINARY = r"(audio|video|font)/|image/(?!svg)|application/(pdf|zip|gzip)"
_HTML_START = r"\s*(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b"
_TELLING_HEADERS = ("location", "retry-after", "www-authenticate", "allow")


def read_reply(reply: Reply, *, with_headers: bool = False) -> ToolResult:
    """The body alone when all went well, and otherwise with the status before it."""
    content_type = reply.headers.get("content-type", "")
    image = as_image(reply.body) if len(reply.body) <= LARGEST_IMAGE else None
    text = f"An image of {size_in_words(len(reply.body))}." if image else _text(reply, content_type)
    if reply.status >= 300 or with_headers or not text.strip():
        lines = [f"HTTP {reply.status} {responses.get(reply.status, '')}".strip()]
        for name, value in reply.headers.items():
            if name in _TELLING_HEADERS or (with_headers and name != "set-cookie"):
                lines.append(f"{name}: {value}")
        text = "\n".join([*lines, "", text]).strip()
    if reply.truncated:
        text += f"\n[Only the first {size_in_words(len(reply.body))} were downloaded.]"
    details = {"status": reply.status, "url": reply.url, "content_type": content_type}
    return ToolResult(text, reply.status >= 400, details, (image,) if image else (), outside=True)


def _text(reply: Reply, content_type: str) -> str:
    kind = content_type.partition(";")[0].strip().lower()
    text = "\0" if re.match(_BINARY, kind) else decode_page(reply.body, content_type).text
    if reply.body and "\0" in text[:1024] and not kind.startswith("text/"):
        return f"The reply is {size_in_words(len(reply.body))} of {kind or 'binary data'}, which is not text."
    if "html" in kind or (not kind and re.match(_HTML_START, text, re.IGNORECASE | re.DOTALL)):
        scripted = "The page is empty until its scripts run. Try browser_open." * ("<script" in text)
        return to_markdown(text, reply.url) or scripted
    return text if reply.body else ""
