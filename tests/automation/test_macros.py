import itertools
import json

import pytest

from memagen import Agent, tool
from memagen.automation.macros.book import MacroBook
from memagen.automation.macros.mining import threshold
from memagen.core.errors import UsageError
from memagen.core.events import CallFinished
from memagen.tools.mcp.servers import Servers
from tests.support.calling import Calling
from tests.support.scripted import call
from tests.tools.mcp.conftest import Odd

_numbers = itertools.count()


def did(tool, output="", status="ok", **arguments):
    effect = "read" if tool in ("fs_read", "code_search", "look") else "write"
    origin = "builtin" if "_" in tool else "server"
    return CallFinished("c", str(next(_numbers)), tool, arguments, status, output, origin, effect)


@pytest.fixture
def mined(runtime):
    """Logs each list of calls as a session, and gives the macros that there are afterwards."""

    def mine(*sessions):
        book = MacroBook(runtime)
        for calls in sessions:
            session = f"s{next(_numbers)}"
            for each in calls:
                runtime.log.append(session, each)
                book.mine()
        return book.all()

    return mine


def tools_of(macros):
    return [[step.tool for step in macro.routine.steps] for macro in macros]


def release(n, last="ok"):
    return [did("build", target=f"t{n}"), did("pack", level=9), did("ship", status=last, target=f"t{n}")]


def times(count, run):
    return [each for n in range(count) for each in run(n)]


@pytest.mark.parametrize(
    ("in_one", "sessions", "found"), [(2, 1, 0), (3, 1, 1), (1, 4, 0), (1, 5, 1), (12, 1, 1)]
)
def test_a_run_is_proposed_once_it_recurs_enough_and_only_in_its_longest_form(mined, in_one, sessions, found):
    macros = mined(*(times(in_one, lambda n: release(next(_numbers))) for _ in range(sessions)))
    assert tools_of(macros) == [["build", "pack", "ship"]] * found


def test_arguments_become_constants_parameters_and_wires(mined):
    def run(n):
        ticket = json.dumps({"items": [{"id": 100 + n}]})
        return [
            did("open", ticket, title=f"title {n}", project="{{ core }}", weight=n or 0.5),
            did("look", f"text {n}\n", id=100 + n),
            did("close", note=f"text {n}\n", short=f"text {n}", title=f"title {n}"),
        ]

    [macro] = mined(times(3, run))
    assert {name: each.type for name, each in macro.routine.parameters.items()} == {
        "title": "string",
        "weight": "number",
    }
    opened, looked, closed = (step.args for step in macro.routine.steps)
    assert opened["project"] != "{{ core }}" and "core" in opened["project"]
    assert looked == {"id": '{{ steps.step1.json["items"][0]["id"] }}'}
    assert closed == {
        "note": "{{ steps.step2.output }}",
        "short": "{{ steps.step2.output | trim }}",
        "title": "{{ title }}",
    }


@pytest.mark.parametrize(
    "run",
    [
        lambda n: [did("fs_read", path=f"a{n}"), did("code_search", query="x"), did("fs_read", path=f"b{n}")],
        lambda n: [
            did("deploy", status="error", to=n),
            did("deploy", status="error", to=n),
            did("deploy", to=n),
        ],
        lambda n: [did("fs_write", path=f"a{n}", content=f"b{n}")] * 2,
        lambda n: release(n, last="error" if n % 2 else "ok")[1:],
        lambda n: [did("one", value=[1, "a", None][n % 3]), did("two")],
        lambda n: [did("one", **{key: f"{key}{n}" for key in "abcdef"}), did("two")],
    ],
    ids=["browsing", "retrying", "one tool", "often failing", "unsteady types", "six parameters"],
)
def test_junk_is_not_proposed(mined, run):
    assert mined(*([did(f"other{n}"), *run(n), did(f"another{n}")] for n in range(7)), times(7, run)) == []


def test_a_rejected_run_stays_rejected_with_its_parts_and_a_deferred_one_comes_back(mined, runtime):
    [macro] = mined(times(3, release))
    MacroBook(runtime).defer(macro.id)
    assert [each.status for each in mined()] == ["deferred"]
    later = runtime.clock() + 8 * 86_400
    runtime.clock = lambda: later
    assert [each.status for each in mined()] == ["proposed"]
    MacroBook(runtime).reject(macro.id)
    assert mined(times(6, release)) == []


def test_the_steps_of_recipes_are_not_mined(mined, runtime, workspace):
    runtime.log.begin("run", "background", workspace, "Recipe")
    for each in times(3, release):
        runtime.log.append("run", each)
    assert len(mined(times(1, release))) == 0
    assert [macro.count for macro in mined(times(3, release))] == [4]


def test_erasing_the_events_erases_the_proposal(mined, runtime):
    assert mined(times(3, release))
    runtime.log.redact(entry.id for entry in runtime.log.since(0, 100))
    assert mined() == []


def test_the_threshold_settles_where_three_in_four_are_approved():
    assert threshold([]) == pytest.approx(threshold(["approved"] * 3 + ["rejected"])) == pytest.approx(0.7)
    assert threshold(["approved"] * 4) < 0.7 < threshold(["approved", "rejected"])


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_macro_goes_from_a_session_to_a_tool_whose_steps_pass_the_gate(memagen, model, workspace):
    for name in "abcd":
        (workspace / name).write_text(f"text of {name} {{{{ 1 + 1 }}}}")
    for name in "abc":
        text = (workspace / name).read_text()
        model.says(call("fs_read", path=name), call("fs_write", path=f"{name}.bak", content=text))
    model.says("Done.")
    memagen("run", "Back them up", "--allow", "fs_write")
    [macro] = memagen.json("macros", "list")
    assert (macro["status"], macro["parameters"], macro["count"]) == ("proposed", ["path", "path2"], 3)

    assert "already called" in memagen("macros", "approve", macro["id"], "--name", "fs_read", status=2).stderr
    memagen("macros", "approve", macro["id"], "--name", "back_up", "--parameter", "path2=copy")
    arguments = {"path": "d", "copy": "d.bak"}
    assert (
        "None of back_up ran" in memagen.call("back_up", arguments, "--allow", "back_up", status=3)["output"]
    )
    memagen.call("back_up", arguments, "--allow", "fs_write:*.bak")
    assert (workspace / "d.bak").read_text() == "text of d {{ 1 + 1 }}"
    audited = [row["tool"] for row in memagen.json("audit", "list") if row["kind"] == "call"]
    assert audited.count("fs_write") == 4

    (workspace / "recipe.yaml").write_text(memagen("macros", "export", "back_up").stdout)
    memagen("macros", "remove", "back_up")
    assert memagen.json("macros", "list") == []
    assert "back_up" not in memagen("tools", "list").stdout

    memagen("recipes", "add", "recipe.yaml")
    run = memagen.json(
        "recipes", "run", "back_up", "--set", "path=d", "--set", "copy=e", "--allow", "fs_write"
    )
    assert (workspace / "e").read_text() == "text of d {{ 1 + 1 }}"
    assert "done already" in memagen("recipes", "resume", run["id"]).stderr


async def test_macros_nest_and_go_stale_before_any_step_when_a_tool_changes(model, workspace, runtime):
    ran = []

    def make(name, kind=int):
        def step(n):
            ran.append(name)

        step.__annotations__ = {"n": kind}
        return tool(step, name=name)

    tools = [make("one"), make("two"), make("three")]
    runtime._tools = tools
    book = MacroBook(runtime)

    async def work(*names, count=3, tools=tools):
        model.says(*(call(name, n=n) for n in range(count) for name in names), "Done.")
        return await Agent(tools=tools, allow=["*"], workspace=workspace).run("Go")

    for names, name in ((("one", "two"), "pair"), (("three", "pair"), "trio")):
        await work(*names)
        book.mine()
        [proposal] = [macro for macro in book.all() if macro.status == "proposed"]
        book.approve(proposal.id, name=name)
    with pytest.raises(UsageError, match="no parameter"):
        book.approve("trio", parameters={"m": "k"})

    ran.clear()
    await work("trio", count=1)
    assert ran == ["three", "one", "two"]
    ran.clear()
    model.says(call("trio", n=0), "Done.")
    result = await Agent(tools=tools, allow=["three", "one"], workspace=workspace).run("Go")
    assert (result.calls[0].status, ran) == ("denied", [])
    result = await work("trio", count=1, tools=[tools[0], make("two", str), tools[2]])
    assert "stale" in result.calls[0].output
    assert ran == []


async def test_a_change_on_a_server_is_noticed_before_the_first_step(mined, runtime, workspace, tmp_path):
    def offer(kind):
        schema = {"properties": {"text": {"type": kind}}}
        odd.plan(tools=[{"name": "echo", "description": "Echoes.", "inputSchema": schema}])

    odd = Odd(tmp_path, Servers(runtime))
    offer("string")
    await odd.add()
    [macro] = mined(
        times(3, lambda n: [did("fs_write", path=f"f{n}", content="x"), did("echo", text=f"f{n}")])
    )
    MacroBook(runtime).approve(macro.id, name="both")
    offer("integer")
    result = await Calling(runtime, workspace)("both", "error", path="a")
    assert ("mcp review odd" in result.output, (workspace / "a").exists()) == (True, False)
    assert [each.status for each in mined()] == ["stale"]
