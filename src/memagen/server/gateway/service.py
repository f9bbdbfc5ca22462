"""Answers `tools/list` and `tools/call`, in every revision of the protocol."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mcp.server import Server, ServerRequestContext
from mcp_types import (
    CallToolRequestParams,
    CallToolResult,
    ImageContent,
    InputRequiredResult,
    ListToolsResult,
    PaginatedRequestParams,
    TextContent,
    Tool,
    ToolAnnotations,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from memagen import __version__
from memagen.catalog.context import Context
from memagen.catalog.namespace import Entry
from memagen.catalog.pages import shown
from memagen.core.errors import MemagenError
from memagen.core.events import CallFinished, Event, Notice
from memagen.core.messages import Call, JsonObject, new_id
from memagen.parsing.arguments import Unreadable
from memagen.parsing.drafts import as_arguments
from memagen.runtime import Runtime
from memagen.server.gateway.asking import ClientApprover, Elicit, Rounds, can_elicit
from memagen.server.gateway.changes import AnnouncingServer, Changes
from memagen.server.gateway.sessions import IDLE_SECONDS, Sessions

_FIND = Tool(
    name="tools_find",
    description="Search the user's other tools by what they do. Gives the best five, with their parameters.",
    input_schema={"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    annotations=ToolAnnotations(read_only_hint=True),
)
_CALL = Tool(
    name="tools_call",
    description="Call a tool that tools_find gave.",
    input_schema={
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "arguments": {"type": "object", "additionalProperties": True},
        },
        "required": ["name"],
    },
)
_USAGE = 'Call tools_call with {"name": "TOOL", "arguments": {...}}.'
_SOURCES_NAMED = 30
_REFRESH_SECONDS = 1


class Gateway:
    def __init__(self, runtime: Runtime, rules: Sequence[str], *, all_tools: bool, over_http: bool) -> None:
        """Over HTTP, the caller is the token and its session ends when idle. Else it is the process."""
        self._runtime = runtime
        self._rules = runtime.caller(rules=rules).rules
        self._actor = "token:gateway" if over_http else "owner"
        self._all_tools = all_tools
        self._refreshed = -math.inf
        self._sessions = Sessions(self._begin, runtime.clock, IDLE_SECONDS if over_http else math.inf)
        self._rounds = Rounds()
        self._changes = Changes(runtime.catalog)
        self.server: Server[Any] = (AnnouncingServer if all_tools else Server)(
            "memagen",
            version=__version__,
            instructions=None if all_tools else self._instructions(),
            # Else the SDK lists every tool at each call, to check headers that no tool here reads.
            get_tool_input_schema=lambda name: None,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=self._changes.listen if all_tools else None,
        )
        # What is left out is tracing, for which the audit stands.
        self.server.middleware.clear()

    async def aclose(self) -> None:
        self._changes.close()
        await self._rounds.aclose()
        await self._sessions.aclose()

    def _instructions(self) -> str:
        """Without this, a client's model has no reason to search."""
        entries = sorted(self._runtime.catalog.entries, key=lambda entry: entry.built_in)
        labels = dict.fromkeys(entry.source.label or entry.source.origin for entry in entries)
        named = [label for label in labels if label != "catalog"]
        more = " and more" if len(named) > _SOURCES_NAMED else ""
        return f"tools_find has tools for: {', '.join(named[:_SOURCES_NAMED])}{more}." if named else ""

    def _begin(self) -> Context:
        caller = replace(self._runtime.caller(rules=self._rules), actor=self._actor, inbox=True)
        return replace(self._runtime.context(caller, "gateway", "mcp serve"), emit=self._show)

    def _show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._runtime.warn(event.text)

    async def _list(
        self, request: ServerRequestContext[Any], _: PaginatedRequestParams | None
    ) -> ListToolsResult:
        if not self._all_tools:
            return ListToolsResult(tools=[_FIND, _CALL])
        catalog = self._runtime.catalog
        catalog.refresh()
        entries = catalog.entries
        self._changes.listed_for(request)
        async with self._sessions.current() as context:
            for entry in entries:
                if entry.source.outside:
                    told = f"{entry.tool.description}\n{entry.tool.parameters}"
                    context.caller.exposure.took_in(told, entry.source.origin)
        return ListToolsResult(tools=[_listed(entry) for entry in entries])

    async def _call(
        self, request: ServerRequestContext[Any], params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        if params.request_state is not None:
            return await self._rounds.resume(params)
        run, client = partial(self._run, params), request.session
        if not can_elicit(client):
            return await run(None)
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return await self._rounds.begin(params, run)
        elicit = partial(client.elicit_form, related_request_id=request.request_id)
        return await run(elicit if client.can_send_request else None)

    async def _run(self, params: CallToolRequestParams, elicit: Elicit | None) -> CallToolResult:
        runtime = self._runtime
        try:
            # The person may add or remove a server while the gateway runs.
            if abs(runtime.clock() - self._refreshed) >= _REFRESH_SECONDS:
                self._refreshed = runtime.clock()
                runtime.catalog.refresh()
            name, arguments = params.name, params.arguments or {}
            if name == _CALL.name:
                name, arguments = _unwrapped(arguments)
            async with self._sessions.current() as context:
                caller = replace(context.caller, approver=ClientApprover(elicit) if elicit else None)
                own = replace(context, caller=caller, turn=new_id())
                return _result(await runtime.dispatcher.dispatch(Call(new_id(), name, arguments), own))
        except MemagenError as error:
            return CallToolResult(content=[_text(str(error))], is_error=True)


def _unwrapped(wrapper: JsonObject) -> tuple[str, JsonObject]:
    """Models also write the arguments as JSON text, or beside the name."""
    beside = dict(wrapper)
    name = beside.pop("name", None)
    if not isinstance(name, str) or not name:
        raise MemagenError(f"The name of the tool is missing. {_USAGE}")
    if "arguments" not in beside:
        return name, beside
    try:
        inner = as_arguments(beside.pop("arguments"))
    except Unreadable as fault:
        raise MemagenError(f"The arguments cannot be read: {fault}. {_USAGE}") from fault
    return name, beside | inner


def _listed(entry: Entry) -> Tool:
    return Tool(
        name=entry.name,
        description=entry.tool.description,
        input_schema={**entry.tool.parameters, "type": "object"},
        annotations=ToolAnnotations(read_only_hint=True) if entry.effect == "read" else None,
    )


def _result(finished: CallFinished) -> CallToolResult:
    images = [ImageContent(data=image.base64, mime_type=image.media_type) for image in finished.images]
    text, failed = shown(finished), finished.status != "ok"
    # Beside a text that was cut, the details would bring the whole result into the client's context.
    details = finished.details if text == finished.output else {}
    result = CallToolResult(content=[_text(text), *images], is_error=failed)
    if "content" in details:
        with suppress(ValidationError):  # The text stands for blocks that a server got wrong.
            result = CallToolResult(content=details["content"], is_error=failed)
    if isinstance(details.get("structured"), dict):
        result.structured_content = details["structured"]
    return result


def _text(text: str) -> TextContent:
    # A file name that is not UTF-8 leaves lone surrogates, which cannot be sent.
    return TextContent(text=text.encode(errors="replace").decode())
