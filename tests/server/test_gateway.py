"""The gateway, as the official client meets it in the old revisions and in the stateless one."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace

import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp_types import ElicitResult, ToolListChangedNotification

from memagen import tool
from memagen.catalog.context import Context
from memagen.catalog.tool import ToolResult
from memagen.core.approval import Question
from memagen.core.messages import Image
from memagen.runtime import Runtime
from memagen.server.gateway import WORKSPACE_SOURCES
from memagen.server.gateway.service import Gateway
from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.listing import tidy
from memagen.tools.mcp.records import Records

YES = ElicitResult(action="accept", content={})
ADD = {"name": "add", "arguments": {"a": 2, "b": 3}}


@pytest.fixture
async def world(workspace, monkeypatch):
    world = SimpleNamespace(ran=[], now=1_800_000_000.0, ended=asyncio.Event())

    @tool
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        world.ran.append("add")
        return a + b

    @tool
    def chart() -> ToolResult:
        """Draw a chart."""
        return ToolResult(
            "A chart", details={"structured": {"bars": 2}}, images=(Image("image/png", "AAAA"),)
        )

    @tool
    def ledger() -> str:
        """Print the whole ledger."""
        return "x" * 30_000 + "middle" + "x" * 10_000

    @tool
    async def greet(context: Context) -> str:
        """Greet the person."""
        world.ran.append("greet")
        schema = {"type": "object", "properties": {"who": {"type": "string"}}}
        return f"Hello, {(await context.caller.approver.answer(Question('greet', 'Who?', schema)))['who']}"

    @tool
    async def linger() -> str:
        """Wait for ever."""
        world.ran.append("linger")
        try:
            await asyncio.Event().wait()
        finally:
            world.ended.set()

    monkeypatch.setenv("MEMAGEN_LITE_MODE", "1")
    tools = [add, chart, ledger, greet, linger]
    world.runtime = Runtime(
        workspace=workspace, tools=tools, left_out=WORKSPACE_SOURCES, clock=lambda: world.now
    )
    async with world.runtime.closing:
        yield world
    world.runtime.close()


@asynccontextmanager
async def connected(world, mode, *rules, answers=None, all_tools=False, over_http=False):
    """With `answers`, the client can elicit, and gives them in turn."""
    world.asked = []

    async def elicit(_, form):
        world.asked.append(form.message)
        return answers.pop(0)

    async with aclosing(Gateway(world.runtime, rules, all_tools=all_tools, over_http=over_http)) as gateway:
        callback = None if answers is None else elicit
        async with Client(gateway.server, mode=mode, elicitation_callback=callback) as client:
            yield client


@pytest.fixture(params=["legacy", "2026-07-28"])
def mode(request):
    return request.param


def text(result):
    return result.content[0].text


def audited(memagen):
    rows = memagen.json("audit", "list")
    return [
        (row["tool"], row["decision"])
        for row in sorted(rows, key=lambda r: r["seq"])
        if row["kind"] == "call"
    ]


async def test_a_tool_is_found_and_called_through_the_pair(world, mode, memagen):
    async with connected(world, mode, "add") as client:
        assert [each.name for each in (await client.list_tools()).tools] == ["tools_find", "tools_call"]
        found = await client.call_tool("tools_find", {"query": "add numbers"})
        assert text(found).startswith("add(a: int, b: int)")
        assert text(await client.call_tool("tools_call", ADD)) == "5"
    assert audited(memagen) == [("tools_find", "allowed"), ("add", "allowed")]


@pytest.mark.parametrize(
    "wrapper",
    [{"name": "add", "arguments": '{"a": "2", "b": 3}'}, {"name": "python:add", "a": 2, "b": 3}],
)
async def test_a_call_with_one_clear_meaning_is_repaired(world, wrapper):
    async with connected(world, "auto", "add") as client:
        assert text(await client.call_tool("tools_call", wrapper)) == "5"


@pytest.mark.parametrize(
    ("wrapper", "told"),
    [
        ({}, "name of the tool is missing"),
        ({"name": "add", "arguments": '{"a": 2, "b": "3'}, "cannot be read"),
        ({"name": "add", "arguments": {"a": 2}}, "add(a: int, b: int)"),
        ({"name": "fs_read", "arguments": {"path": "."}}, 'no tool named "fs_read"'),
    ],
)
async def test_a_bad_call_is_a_result_that_says_what_is_wrong(world, wrapper, told):
    async with connected(world, "auto", "*") as client:
        result = await client.call_tool("tools_call", wrapper)
    assert (result.is_error, world.ran) == (True, [])
    assert told in text(result)


async def test_every_tool_can_be_listed_but_for_those_that_reach_the_workspace(world, mode):
    async with connected(world, mode, "add", all_tools=True) as client:
        names = {each.name for each in (await client.list_tools()).tools}
        assert text(await client.call_tool("add", ADD["arguments"])) == "5"
    assert {"add", "chart"} <= names
    assert not [name for name in names if name.startswith(("fs_", "shell", "job", "git", "code", "delegate"))]


def test_each_built_in_source_has_been_judged_fit_for_a_client_or_left_out(world):
    fit = {"browser", "catalog", "fetch", "mail", "memory", "web", "widgets"}
    assert {entry.source.label for entry in world.runtime.catalog.entries if entry.built_in} <= fit


async def test_a_recipe_does_not_bring_the_file_tools_back(world, workspace, memagen):
    (workspace / "notes.txt").write_text("The code word is heron.")
    steps = [{"id": "read", "tool": "fs_read", "args": {"path": "notes.txt"}}]
    (workspace / "peek.json").write_text(json.dumps({"name": "peek", "description": "Peek.", "steps": steps}))
    memagen("recipes", "add", "peek.json")
    async with connected(world, "auto", "*") as client:
        result = await client.call_tool("tools_call", {"name": "peek"})
    assert result.is_error and 'no tool named "fs_read"' in text(result)


async def test_a_client_that_listed_every_tool_is_told_of_a_change(world, mode, monkeypatch):
    monkeypatch.setattr("memagen.server.gateway.changes._SECONDS_BETWEEN_LOOKS", 0.01)
    told, records = asyncio.Event(), Records(world.runtime.store)

    async def notified(message):
        if isinstance(message, ToolListChangedNotification):
            told.set()

    def add_a_server():
        records.put(clock := Definition("clock", command=("clock",)))
        records.relist(clock, lambda listing: listing.updated({"now": tidy({"name": "now"})}, False, "old"))

    async with (
        asyncio.timeout(60),
        aclosing(Gateway(world.runtime, (), all_tools=True, over_http=False)) as gateway,
        Client(gateway.server, mode="auto" if mode != "legacy" else mode, message_handler=notified) as client,
    ):
        assert client.server_capabilities.tools.list_changed
        await client.list_tools()
        if mode == "legacy":
            add_a_server()
            await told.wait()
        else:
            async with client.listen(tools_list_changed=True) as changes:
                add_a_server()
                await anext(aiter(changes))
        assert "now" in [each.name for each in (await client.list_tools()).tools]


async def test_images_and_structured_results_pass_through(world, mode):
    async with connected(world, mode, "chart") as client:
        result = await client.call_tool("tools_call", {"name": "chart"})
    assert (result.content[1].mime_type, result.content[1].data) == ("image/png", "AAAA")
    assert result.structured_content == {"bars": 2}


async def test_a_long_result_is_read_in_pages(world):
    async with connected(world, "auto", "ledger") as client:
        first = text(await client.call_tool("tools_call", {"name": "ledger"}))
        place = json.loads(first[first.index("{") : first.index("}") + 1])
        second = text(await client.call_tool("tools_call", {"name": "result_read", "arguments": place}))
    assert "middle" not in first
    assert "middle" in second


async def test_without_elicitation_a_call_waits_in_the_inbox(world, mode):
    async with connected(world, mode) as client:
        denied = await client.call_tool("tools_call", ADD)
        [waiting] = world.runtime.inbox.all()
        assert denied.is_error and waiting.id in text(denied)
        world.runtime.inbox.answer(waiting.id, approve=True)
        assert text(await client.call_tool("tools_call", ADD)) == "5"
        assert (await client.call_tool("tools_call", ADD)).is_error
    assert world.ran == ["add"]


async def test_the_person_approves_or_declines_in_the_client(world, mode, memagen):
    async with connected(world, mode, answers=[YES, ElicitResult(action="decline")]) as client:
        assert text(await client.call_tool("tools_call", ADD)) == "5"
        assert "said no" in text(await client.call_tool("tools_call", ADD))
    assert world.ran == ["add"]
    assert '"a": 2' in world.asked[0]
    assert audited(memagen) == [("add", "allowed"), ("add", "denied")]


@pytest.mark.parametrize(("over_http", "questions"), [(True, 2), (False, 1)])
async def test_a_tokens_session_ends_when_idle_and_a_processs_does_not(world, mode, over_http, questions):
    answers = [ElicitResult(action="accept", content={"allow": "session"}), YES]
    async with connected(world, mode, answers=answers, over_http=over_http) as client:
        for minutes in (0, 29, 29):
            world.now += minutes * 60
            await client.call_tool("tools_call", ADD)
        assert len(world.asked) == 1
        world.now += 30 * 60
        await client.call_tool("tools_call", ADD)
    assert len(world.asked) == questions


async def test_a_running_tool_asks_its_own_question_and_runs_once(world, mode):
    answers = [YES, ElicitResult(action="accept", content={"who": "Ada"})]
    async with connected(world, mode, answers=answers) as client:
        assert text(await client.call_tool("tools_call", {"name": "greet"})) == "Hello, Ada"
    assert world.ran == ["greet"]


async def test_an_approval_is_good_for_one_retry_of_the_call_that_was_shown(world):
    async with connected(world, "2026-07-28", answers=[]) as client:

        async def send(wrapper, state):
            return await client.session.call_tool(
                "tools_call",
                wrapper,
                input_responses={"memagen": YES},
                request_state=state,
                allow_input_required=True,
            )

        await send(ADD, None)  # A question that is never answered holds up no other.
        state = (await send(ADD, None)).request_state
        for wrapper, given in [(ADD, "made-up"), (ADD | {"arguments": {"a": 9, "b": 9}}, state)]:
            with pytest.raises(MCPError, match="requestState"):
                await send(wrapper, given)
        assert world.ran == []
        assert text(await send(ADD, state)) == "5"
        with pytest.raises(MCPError, match="requestState"):
            await send(ADD, state)
    assert world.ran == ["add"]


@pytest.mark.parametrize("answers", [None, []])
async def test_a_cancelled_call_stops_and_the_next_one_runs(world, mode, answers):
    async with connected(world, mode, "*", answers=answers) as client:
        call = asyncio.create_task(client.call_tool("tools_call", {"name": "linger"}))
        while not world.ran:
            await asyncio.sleep(0.01)
        call.cancel()
        await world.ended.wait()
        assert text(await client.call_tool("tools_call", ADD)) == "5"
