"""Puts each stored site into the catalog, beside the tool with which the agent asks for another."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.tool import Precedence, Source, Tool, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services
from memagen.tools.web.asking import adding_tool
from memagen.tools.web.blueprint import Blueprint
from memagen.tools.web.records import Records

if TYPE_CHECKING:
    from memagen.tools.web.calls import Calls


class Sources:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._records = Records(services.store)
        self._own = Source("builtin", Precedence.BUILT_IN, [adding_tool(services)], "web")
        self._sites: dict[str, tuple[set[str], Source]] = {}

    def __call__(self) -> list[Source]:
        known = self._sites
        self._sites = {
            site: known[site] if site in known and known[site][0] == stamps else (stamps, self._load(site))
            for site, stamps in self._records.stamps().items()
        }
        return [self._own, *(source for _, source in self._sites.values())]

    @cached_property
    def _calls(self) -> "Calls":
        from memagen.tools.web.calls import Calls

        return Calls(self._services)

    def _load(self, site: str) -> Source:
        # Two pages of one site may have led to the very same tool.
        tools = {
            each.name: Tool(
                each.name,
                each.description,
                reading.schema(each),
                partial(self._run, site, each),
                each.effect,
                needs=partial(self._needs, site, each),
                repeatable=each.effect == "read",
                coerce=partial(_as_form_values, each) if "form" in each.plan else None,
            )
            for reading in self._records.readings(site)
            for each in reading.tools
        }
        return Source(site, Precedence.WEB, list(tools.values()), outside=True)

    def _needs(self, site: str, tool: Blueprint, arguments: JsonObject, context: Context) -> list[Need]:
        return self._calls.needs(site, tool, arguments, context)

    async def _run(self, site: str, tool: Blueprint, arguments: JsonObject, context: Context) -> ToolResult:
        return await self._calls.run(site, tool, arguments, context)


def _as_form_values(tool: Blueprint, arguments: JsonObject, _: object) -> JsonObject:
    from memagen.tools.web.forms.calling import reshaped

    return reshaped(tool, arguments)
