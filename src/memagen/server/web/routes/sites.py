"""Sites: read one, show the tools that it would give, and add exactly those."""

import secrets
from pathlib import Path

from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.web import Web
from memagen.tools.web.discovery import is_url
from memagen.tools.web.proposal import Proposal
from memagen.tools.web.records import Address
from memagen.tools.web.sites import Sites


def register(api: Api, web: Web) -> None:
    runtime, sites = web.runtime, Sites(web.runtime)
    shown: dict[str, list[Proposal]] = {}

    def show(proposals: list[Proposal]) -> JsonObject:
        """Only the latest is kept."""
        shown.clear()
        shown[ticket := secrets.token_hex(8)] = proposals
        return {
            "ticket": ticket,
            "summary": "\n\n".join(each.summary for each in proposals),
            "notes": [note for each in proposals for note in each.notes],
            "has_changes": any(each.changes for each in proposals),
        }

    @api.get("/sites")
    def listed() -> object:
        return sites.all()

    @api.post("/sites/inspect")
    async def inspect(location: str, name: str = "", server: str = "") -> JsonObject:
        location = location.strip()
        if not is_url(location):
            file = runtime.workspace / Path(location).expanduser()
            if not file.is_file():
                raise UsageError(f"There is no file {file}. For a site, begin its address with https://.")
            location = str(file.resolve())
        return show([await sites.propose(Address(location, server.strip()), name.strip())])

    @api.post("/sites/{name}/inspect")
    async def inspect_again(name: str) -> JsonObject:
        return show(await sites.propose_again(name))

    @api.post("/sites")
    def add(ticket: str) -> None:
        if ticket not in shown:
            raise UsageError("Another site has been read since. Read this one again.")
        for proposal in shown.pop(ticket):
            sites.add(proposal)

    @api.delete("/sites/{name}")
    def remove(name: str) -> None:
        sites.remove(name)
