import json
from contextlib import aclosing

import pytest

from memagen.timeline.following import past
from memagen.timeline.lines import HEADER, NodeAdded, NodeRevoked, Thought, ToolCall
from memagen.timeline.reading import parse, read
from memagen.timeline.recording import recording
from memagen.timeline.writing import whole_file
from tests.support.scripted import call
from tests.support.waiting import until


async def talk(runtime, model, text, *replies, session=""):
    model.says(*replies)
    async with aclosing(await runtime.conversation(runtime.caller(session), lambda _: None)) as conversation:
        return runtime.log.find((await conversation.send(text)).session)


def of(kind, lines):
    return [line for line in lines if isinstance(line, kind)]


def test_a_past_session_is_exported_with_its_graph_dated_to_what_caused_it(memagen, model):
    model.says(["Looking.", call("fs_read", path=".")], "Done.")
    session = memagen.json("run", "I live in Porto.")["session"]
    text = memagen("timeline", "export", session).stdout
    assert text.startswith(HEADER) and text == memagen("timeline", "export", session[:6]).stdout
    times = [json.loads(row)["t"] for row in text.splitlines()[1:]]
    assert times == sorted(set(times))
    lines = parse(text, "").lines
    assert (lines[0].type, lines[-1].type, lines[-1].ending) == ("scenario_start", "scenario_end", "answered")
    assert [line.text for line in of(Thought, lines)] == ["I live in Porto.", "Looking.", "Done."]
    [made] = of(ToolCall, lines)
    assert (made.tool, made.arguments, made.status) == ("fs_read", {"path": "."}, "ok")
    born = {node.kind: node.t for node in of(NodeAdded, lines)}
    assert born["fact"] < made.t <= born["call"] < born["task"]


async def test_a_fact_from_an_earlier_session_appears_in_order_to_be_revoked(model, runtime):
    await talk(runtime, model, "I live in Porto.", "Noted.")
    lines = past(runtime, await talk(runtime, model, "I moved to Oslo.", "Noted."))
    [ended] = of(NodeRevoked, lines)
    [node] = [node for node in of(NodeAdded, lines) if node.id == ended.id]
    assert node.earlier and "Porto" in node.label and lines.index(node) < lines.index(ended)


async def test_what_was_forgotten_or_has_become_a_secret_is_not_exported(model, runtime):
    session = await talk(runtime, model, "I live in Porto.", "Noted.")
    await talk(runtime, model, "Try marmalade-sandwich next.", "Yes.", session=session.id)
    [fact] = [node for node in of(NodeAdded, past(runtime, session)) if node.kind == "fact"]
    runtime.memory.forget(runtime.memory.graph.get([int(fact.id[1:])]).popitem()[1].key)
    runtime.vault.set("word", "marmalade-sandwich")
    text = whole_file(past(runtime, runtime.log.find(session.id)))
    assert "Try " in text and "Porto" not in text and "marmalade" not in text


async def test_a_recording_is_written_while_the_run_waits(model, runtime, tmp_path):
    path, caller = tmp_path / "run.ndjson", runtime.caller()

    def once_it_is_quiet(request):
        until(lambda: "heartbeat" in path.read_text().partition("node_added")[2])
        return "Done."

    with recording(runtime, caller.session, path, "A title"):
        await talk(runtime, model, "Hello.", once_it_is_quiet, session=caller.session)
    lines = read(path).lines
    assert (lines[0].title, lines[-1].ending) == ("A title", "answered")
    assert [node.label for node in of(NodeAdded, lines)] == ["Hello.", "Done."]


def test_a_recorded_run_behaves_like_its_export_and_unlike_another(memagen, model, workspace):
    model.says(call("fs_read", path="."), "Done.", call("fs_read", path="gone"), "Done.")
    session = memagen.json("run", "I live in Porto.", "--record", "live")["session"]
    (workspace / "past").write_text(memagen("timeline", "export", session).stdout)
    assert memagen.json("timeline", "diff", "live", "past") == {"same": True, "differences": []}
    memagen("run", "Look.", "--record", "other", env={"MEMAGEN_LITE_MODE": "1"})
    assert (
        '+ fs_read {"path": "gone"}: error' in memagen("timeline", "diff", "live", "other", status=1).stdout
    )


def test_a_file_that_cannot_be_recorded_to_stops_the_run_before_it_begins(memagen, model):
    assert "Cannot record" in memagen("run", "Hello.", "--record", "no/such/file", status=2).stderr
    assert model.requests == []


async def test_a_check_compares_with_the_sessions_that_came_before(memagen, model, runtime, workspace):
    for _ in range(3):
        await talk(runtime, model, "Hello.", "Hello.")
    odd = await talk(runtime, model, "Look.", [call("fs_read", path=f"{at}") for at in range(12)], "None.")
    await talk(runtime, model, "Hello.", "Hello.")
    (workspace / "odd").write_text(whole_file(past(runtime, odd)))
    report = memagen.json("timeline", "check", "odd", status=1)
    assert report["earlier"] == 3 and "failed calls per message" in report["flags"]


@pytest.mark.parametrize("arguments", [("export", "nothing"), ("view", "gone"), ("diff", "gone", "gone")])
def test_a_missing_session_or_file_is_named(memagen, arguments):
    assert arguments[1] in memagen("timeline", *arguments, status=2).stderr
