"""Inspects, adds, refreshes and removes sites, for any door."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence
from memagen.core.errors import UsageError, did_you_mean
from memagen.safety.patterns import split_url
from memagen.tools import Services
from memagen.tools.web.blueprint import NO_SERVER, Blueprint, plain_name, unused
from memagen.tools.web.cookies import entry_name
from memagen.tools.web.discovery import Discovery, is_url
from memagen.tools.web.openapi.credentials import how_to_store
from memagen.tools.web.proposal import Proposal, hosts
from memagen.tools.web.records import Address, Reading, Records

_LONGEST_SITE = 40


@dataclass(frozen=True)
class Listed:
    name: str
    tools: int
    locations: list[str]
    hosts: list[str]


class Sites:
    def __init__(self, services: Services, actor: str = "owner") -> None:
        self._services = services
        self._actor = actor
        self._records = Records(services.store)

    def all(self) -> list[Listed]:
        listed = []
        for site in sorted(self._records.stamps()):
            readings = self._records.readings(site)
            tools, locations = _tools(readings), [each.address.location for each in readings]
            listed.append(Listed(site, len({each.name for each in tools}), locations, sorted(hosts(tools))))
        return listed

    async def propose(self, address: Address, site: str = "", context: Context | None = None) -> Proposal:
        """Finds the tools at an address, and stores nothing. `context` is that of a tool that asks."""
        # Only the person may name a file.
        is_file = context is None and not is_url(address.location)
        for url in filter(None, (address.server, "" if is_file else address.location)):
            if not (is_url(url) and split_url(url)) or "@" in urlsplit(url).netloc:
                raise UsageError("An address is written http(s)://HOST/PATH, with any password in the vault.")
        site = self._site_name(site, address.location)
        found = Discovery(self._services, address, context)
        await found.run()
        readings = self._records.readings(site)
        earlier = next((each for each in readings if each.address.location == address.location), None)
        tools = self._named(site, found.tools, earlier, [each for each in readings if each is not earlier])
        notes = [*self._advice(site, tools, found.mcp_server), *dict.fromkeys(found.notes)]
        return Proposal(site, Reading(address, tools, found.definitions), earlier, notes, found.mcp_server)

    async def propose_again(self, site: str) -> list[Proposal]:
        return [await self.propose(each.address, site) for each in self._readings(site)]

    def add(self, proposal: Proposal) -> None:
        """Stores exactly what the person approved."""
        site = proposal.site
        if not proposal.reading.tools:
            return
        with self._services.store.write():
            known = hosts(_tools(self._records.readings(site)))
            if known and not hosts(proposal.reading.tools) <= known:
                self._revoke(site)  # They were given for other servers.
            self._records.put(site, proposal.reading)
            self._services.audit.append("web_add", actor=self._actor, target=site)

    def remove(self, site: str) -> None:
        """Its grants go with it, and the cookies of any host that no other site uses."""
        vault = self._services.vault
        with self._services.store.write():
            own = hosts(_tools(self._readings(site)))
            self._records.delete(site)
            self._revoke(site)
            jars = {entry_name(f"//{host}") for host in own.difference(*(each.hosts for each in self.all()))}
            for name in jars.intersection(entry.name for entry in vault.entries()):
                vault.remove(name, actor=self._actor)
            self._services.audit.append("web_remove", actor=self._actor, target=site)

    def _readings(self, site: str) -> list[Reading]:
        if readings := self._records.readings(site):
            return readings
        hint = did_you_mean(site, self._records.stamps()) or " `memagen web list` shows them."
        raise UsageError(f'There is no site named "{site}".{hint}')

    def _site_name(self, given: str, location: str) -> str:
        catalog = self._services.catalog
        catalog.refresh()
        taken = {each.origin for each in catalog.sources if each.precedence is not Precedence.WEB}
        if not given:
            usual = (
                urlsplit(location).netloc.removeprefix("www.") if is_url(location) else Path(location).stem
            )
            name = re.sub("_+", "_", plain_name(usual).lower())[: _LONGEST_SITE - 3] or "site"
            # Many descriptions are saved under one name, as openapi.yaml.
            others = (
                each.name for each in self.all() if not is_url(location) and location not in each.locations
            )
            return unused(name, taken.union(others))
        if not re.fullmatch(rf"[A-Za-z0-9][A-Za-z0-9_.-]{{0,{_LONGEST_SITE - 1}}}", given):
            raise UsageError(
                f'"{given}" cannot name a site. Use up to {_LONGEST_SITE} letters, digits, _ . or -.'
            )
        if given in taken:
            raise UsageError(f'Other tools already come from "{given}". Choose another name.')
        return given

    def _named(
        self, site: str, tools: list[Blueprint], earlier: Reading | None, siblings: list[Reading]
    ) -> list[Blueprint]:
        """Names that nothing else holds, so that a new site never takes over a name that is in use."""
        held = {each.name: each for each in _tools(siblings)}
        before = {each.name for each in earlier.tools} if earlier else set()
        sources = (each for each in self._services.catalog.sources if each.origin != site)
        foreign = {tool.name for source in sources for tool in source.tools} - before
        taken, named = foreign | held.keys(), {}
        for tool in tools:
            prefixed = unused(plain_name(f"{site}_{tool.name}"), ())
            name = prefixed if tool.name in foreign or prefixed in before or prefixed in held else tool.name
            if name in named or held.get(name) != replace(tool, name=name):
                name = unused(name, taken)
            taken.add(name)
            named[name] = replace(tool, name=name)
        return list(named.values())

    def _advice(self, site: str, tools: list[Blueprint], mcp_server: str) -> list[str]:
        advice = []
        if mcp_server:
            advice.append(
                f"It has an MCP server: `memagen mcp add {site}-mcp --url {shlex.quote(mcp_server)}`."
            )
        if any(each.url.startswith(NO_SERVER) for each in tools):
            return [*advice, "The file names no server, so its tools need --server URL before they can run."]
        schemes = {
            each["scheme"]: (tool, each)
            for tool in tools
            for way in tool.plan.get("security", ())
            for each in way
        }
        return advice + [
            f"To give it a credential: {how_to_store(site, *each)}." for each in schemes.values()
        ]

    def _revoke(self, site: str) -> None:
        grants = self._services.grants
        for grant in grants.all():
            rule = grant.rule
            if rule.identity.startswith(f"web/{site}/") or rule.tool.partition("__")[0] == site:
                grants.revoke(grant.id, actor=grant.owner)


def _tools(readings: list[Reading]) -> list[Blueprint]:
    return [tool for reading in readings for tool in reading.tools]
