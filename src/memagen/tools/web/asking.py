"""The tool with which the agent asks for a site to be added. Only the person's own answer adds it."""

from urllib.parse import urljoin

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError, ToolResult
from memagen.core.approval import ApprovalRequest
from memagen.core.errors import MemagenError
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services

_NAMES_SHOWN = 40


def adding_tool(services: Services) -> Tool:
    @tool(effect="write", needs=_looks_around)
    async def web_add(context: Context, url: str, name: str = "") -> ToolResult:
        """Turn a website's forms, or an OpenAPI or Swagger description, into tools, if the person approves.

        Args:
            url: The page or API description.
            name: A short name for the site.
        """
        from memagen.tools.web.records import Address
        from memagen.tools.web.sites import Sites

        caller = context.caller
        if caller.approver is None:
            raise ToolError(
                "Nobody is here to approve new tools. Ask the person to run `memagen web add URL`."
            )
        sites = Sites(services, caller.root.actor)
        try:
            proposal = await sites.propose(Address(url), name, context)
        except MemagenError as error:  # It may quote the site.
            return ToolResult(str(error), failed=True, outside=True)
        reason = f'It adds these tools, as the site "{proposal.site}".'
        request = ApprovalRequest(
            "web_add", "builtin", (url,), proposal.summary, (reason,), "", caller.session
        )
        if (decision := await caller.approver.decide(request)).answer == "no":
            raise ToolError(f"The person said no, so nothing was added. {decision.note}".strip())
        sites.add(proposal)
        names = [each.name for each in proposal.reading.tools]
        more = ", and more that tools_find finds" * (len(names) > _NAMES_SHOWN)
        lines = [f"Added: {', '.join(names[:_NAMES_SHOWN])}{more}.", *proposal.notes[:5]]
        services.catalog.refresh()
        return ToolResult("\n".join(lines), outside=True)

    return web_add


def _looks_around(arguments: JsonObject, context: Context) -> list[Need]:
    """Descriptions are looked for all over the site, so leave for one page is not enough."""
    urls = dict.fromkeys((arguments["url"], urljoin(arguments["url"], "/")))
    return [Need("http_request", url, method="GET") for url in urls]
