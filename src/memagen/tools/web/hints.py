"""Where a site says, or is likely, to keep its API description and its MCP server."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from memagen.tools.fetch.markup import parse_html
from memagen.tools.web.openapi.document import part

USUAL_PLACES = (
    *("/openapi.json", "/openapi.yaml", "/swagger.json", "/api-docs", "/v2/api-docs", "/v3/api-docs"),
    *("/api/openapi.json", "/api/swagger.json", "/v1/openapi.json"),
)
MCP_CARD = "/.well-known/mcp.json"
_MOST_HINTS = 8
_RELATION = r"service-desc|describedby|openapi|swagger|api-?description|api"
_VIEWERS = {
    "[spec-url]": "spec-url",
    "[apidescriptionurl]": "apidescriptionurl",
    "#api-reference[data-url]": "data-url",
    "link[href][type*=openapi i]": "href",
    "script[src*=swagger-initializer], script[src*=swagger-ui-init]": "src",
}
_IN_SCRIPT = re.compile(
    r"""(?:\b(?:url|configUrl|specUrl)["']?\s*[:=]|Redoc\.init\()\s*["'`]([^"'`\s]+)["'`]"""
)
_SAMPLE = "petstore.swagger.io"


def pointers(url: str, text: str, link_header: str = "") -> list[str]:
    """What a page, the script that starts Swagger UI, or that viewer's settings point at."""
    linked = re.findall(r"<([^>]*)>([^<]*)", link_header)
    found = [target for target, rest in linked if re.search(rf'(?i)rel="?([^";]* )?({_RELATION})\b', rest)]
    scripts = text
    if is_markup(text):
        tree = parse_html(text)
        for node in tree.css("link[rel][href], a[rel][href]"):
            if any(re.fullmatch(_RELATION, each) for each in (node.attrs["rel"] or "").lower().split()):
                found.append(node.attrs["href"] or "")
        found += [node.attrs[key] or "" for selector, key in _VIEWERS.items() for node in tree.css(selector)]
        scripts = "\n".join(node.text() for node in tree.css("script"))
    if re.search("(?i)swagger|redoc|scalar|configUrl", scripts):
        # Swagger UI ships with its makers' sample filled in, which a site's own settings then override.
        found += [each.replace("\\/", "/") for each in _IN_SCRIPT.findall(scripts) if _SAMPLE not in each]
    return list(dict.fromkeys(filter(None, (_absolute(url, each) for each in found if each))))[:_MOST_HINTS]


def is_markup(text: str) -> bool:
    return bool(re.match(r"\s*<", text))


def mcp_server(card: Any, url: str) -> str:
    """The address in a server card, of which several drafts are in use."""
    holders = [
        card,
        part(card, "transport", dict),
        *part(card, "remotes", list),
        *part(card, "servers", list),
    ]
    holders += [*part(card, "mcpServers", dict).values(), *part(card, "servers", dict).values()]
    keys = ("endpoint", "url", "serverUrl", "server_url")
    written = next(filter(None, (part(holder, key, str) for holder in holders for key in keys)), "")
    return written and _absolute(url, written)


def _absolute(base: str, reference: str) -> str:
    with suppress(ValueError):
        if (url := urljoin(base, reference.strip())).startswith(("http://", "https://")):
            return url
    return ""
