import pytest

from memagen.core.messages import Call
from memagen.runtime import Runtime
from memagen.tools.widgets.board import Board

SALES = {"labels": ["May", "June"], "series": [{"name": "", "values": [3, 6]}]}
STOCK = {"columns": ["item", "left"], "rows": [["tea", "2"], ["rice", ""]]}


@pytest.fixture
def call(runtime):
    context = runtime.context(runtime.caller(), "direct", "widgets")
    return lambda tool, **arguments: runtime.dispatcher.dispatch(Call("id", tool, arguments), context)


@pytest.mark.parametrize(
    "written",
    [
        {"name": "hi", "spec": {"kind": "markdown", "props": {"text": "Hello"}}},
        {"type": "markdown", "text": "Hello"},
        {"type": "text", "text": "Hello"},
        {"text": "Hello"},
        {"spec": {"type": "Markdown", "content": "Hello"}},
        {"kind": "markdown", "props": {"text": "Hello"}},
        {"spec": '{"kind": "markdown", "props": {"text": "Hello"}}'},
    ],
)
async def test_a_widget_is_read_in_any_clear_shape_and_needs_no_grant(call, runtime, written):
    done = await call("widget_create", **written)
    assert done.status == "ok", done.output
    [widget] = Board(runtime).widgets()
    assert (widget.kind, widget.props["text"]) == ("markdown", "Hello")


@pytest.mark.parametrize(
    ("kind", "props", "stored"),
    [
        ("chart", SALES, SALES),
        ("chart", {"labels": ["May", "June"], "values": [3, "6"]}, SALES),
        ("chart", {"data": {"May": 3, "June": 6}}, SALES),
        ("chart", {"data": [{"label": "May", "value": 3}, {"value": 6, "label": "June"}]}, SALES),
        ("chart", {"data": {"labels": ["May", "June"], "datasets": [{"data": [3, 6]}]}}, SALES),
        ("line", SALES, {"type": "line"}),
        ("table", {"headers": ["item", "left"], "rows": [["tea", 2], ["rice"]]}, STOCK),
        ("table", {"data": [{"item": "tea", "left": 2}, {"item": "rice"}]}, STOCK),
        ("button", {"action": {"tool": "fs_read", "args": {"path": "a"}}}, {"arguments": {"path": "a"}}),
    ],
)
async def test_props_are_stored_in_one_shape(call, runtime, kind, props, stored):
    done = await call("widget_create", spec={"kind": kind, "props": props})
    assert done.status == "ok", done.output
    assert Board(runtime).widgets()[0].props.items() >= stored.items()


@pytest.mark.parametrize(
    ("kind", "props", "plain"),
    [
        ("table", STOCK, "item  left\ntea   2\nrice"),
        ("chart", SALES, f"May   3  {'█' * 15}\nJune  6  {'█' * 30}"),
        ("metric", {"label": "Disk", "value": 71, "unit": "%", "change": "+2"}, "Disk: 71 % (+2)"),
        ("form", {"fields": ["city"], "label": "Go"}, "city: ________\n[ Go ]\n"),
        (
            "button",
            {"label": "Go", "tool": "fs_read", "arguments": {"path": "a"}},
            'calls fs_read {"path": "a"}',
        ),
    ],
)
async def test_each_kind_has_a_plain_form(call, kind, props, plain):
    done = await call("widget_create", name="Title", spec={"kind": kind, "props": props})
    assert done.details["plain"].startswith("Title\n")
    assert plain in done.details["plain"]


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ({"kind": "script", "props": {"text": "alert(1)"}}, "script"),
        ({"kind": "chart", "props": {"labels": ["a"], "values": [1, 2]}}, "one for each label"),
        ({"kind": "chart", "props": {"values": ["many"]}}, "valid number"),
        ({"kind": "table", "props": {}}, "The props of a table are"),
        ({"kind": "markdown", "props": {"text": "a" * 300_000}}, "Show less"),
    ],
)
async def test_a_wrong_spec_is_explained_and_not_stored(call, runtime, spec, told):
    done = await call("widget_create", spec=spec)
    assert (done.status, Board(runtime).widgets()) == ("error", [])
    assert told in done.output


async def test_unknown_props_and_secrets_are_not_stored(call, runtime):
    runtime.vault.set("door", "correct-horse-battery")
    await call("widget_create", type="markdown", text="It is correct-horse-battery", onclick="run()")
    [widget] = Board(runtime).widgets()
    assert set(widget.props) == {"title", "text"}
    assert "horse" not in widget.props["text"]


async def test_a_given_name_replaces_and_a_missing_one_never_does(call, runtime):
    for name, text in (("plan", "old"), ("plan", "new"), (None, "one"), (None, "two")):
        await call("widget_create", name=name, type="markdown", text=text)
    kept = {widget.name: widget.props["text"] for widget in Board(runtime).widgets()}
    assert kept == {"plan": "new", "markdown": "one", "markdown 2": "two"}


async def test_a_workspace_takes_names_or_ids_and_outlives_the_process(call):
    for name in ("first", "second", "third"):
        await call("widget_create", name=name, type="metric", value=1)
    await call("workspace_create", name="Everything")
    await call("workspace_create", name="Two", widgets=["Third", "1"])
    applied = await call("workspace_apply")
    assert applied.details["plain"] == "third\n1\n\nfirst\n1"
    missing = await call("workspace_create", name="Bad", widget_ids=["fourth"])
    assert 'no widget "fourth". There are: 1 "first"' in missing.output

    later = Runtime()
    kept = [(each.name, each.widget_ids, each.applied) for each in Board(later).workspaces()]
    later.close()
    assert kept == [("Everything", [1, 2, 3], False), ("Two", [3, 1], True)]


async def test_a_widget_follows_a_fact_until_it_is_forgotten(call, runtime):
    memory, board = runtime.memory, Board(runtime)
    first = memory.remember("Ada", "lives in", "Porto", at="2020-01-01")
    await call("widget_create", name="home", type="metric", follows=first)
    assert board.widget("home").props["value"] == "Porto"
    second = memory.remember("Ada", "lives in", "Oslo")
    assert board.widget("home").props["value"] == "Oslo"
    memory.forget(first, second)
    assert (board.widget("home").props["value"], "gone" in board.widget("home").memory) == ("", True)
