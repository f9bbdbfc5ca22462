"""Adds pages and descriptions that a loopback site serves, and reads what it was then sent."""

import json
import re
from urllib.parse import parse_qsl

from memagen.tools.web.records import Address
from memagen.tools.web.sites import Sites


class Web:
    def __init__(self, site, session):
        self.site = site
        self.session = session
        self.runtime = session.runtime
        self.sites = Sites(session.runtime)

    async def add(self, location, name="site", **address):
        """The tools by name. `notes` then holds the warnings."""
        proposal = await self.sites.propose(Address(str(location), **address), name)
        self.sites.add(proposal)
        self.runtime.catalog.refresh()
        self.notes = "\n".join(proposal.notes)
        return {each["name"]: each for each in proposal.listing}

    async def page(self, markup, path="/page", content_type="text/html; charset=utf-8"):
        """The page's first tool."""
        return next(iter((await self.add(self.site.serve(path, markup, content_type))).values()))

    async def api(self, paths, version="3.0.3", **rest):
        key = "swagger" if version == "2.0" else "openapi"
        text = json.dumps({key: version, "paths": paths, **rest})
        return await self.add(self.site.serve("/api.json", text, "application/json"))

    async def sent(self, tool, /, expect=None, **arguments):
        """The last request of a call. A path that the site does not serve still records it."""
        before = len(self.site.seen)
        self.result = await self.call(tool, expect, arguments)
        assert len(self.site.seen) > before, self.result.output
        return self.site.seen[-1]

    async def fill(self, tool, values, **more):
        return await self.sent(
            tool["name"], **{tool["fields"][key]: each for key, each in values.items()}, **more
        )

    async def call(self, tool, expect, arguments):
        return await self.session(tool, expect=expect or _AnyStatus(), **arguments)


class _AnyStatus(str):
    def __eq__(self, other):
        return other != "denied"

    __hash__ = str.__hash__


def pairs(seen, encoding="utf-8"):
    """The query of a GET, or the form in a body."""
    if seen.method == "GET" or "multipart" not in seen.headers["Content-Type"]:
        text = seen.path.partition("?")[2] if seen.method == "GET" else seen.body.decode()
        return [list(each) for each in parse_qsl(text, keep_blank_values=True, encoding=encoding)]
    parts = seen.body.decode(encoding).split("--" + seen.headers.get_boundary())[1:-1]
    return [[re.search('name="(.*?)"', each)[1], each.partition("\r\n\r\n")[2][:-2]] for each in parts]
