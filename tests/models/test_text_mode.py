from tests.models.stage import answered, ask, calls_of, text_of
from tests.support.scripted import call


async def test_a_native_call_and_its_result_go_round(route, model):
    model.says(["Looking.", call("fs_read", path="a.txt")], "Done.")
    scripted = await route(f'base_url = "{model.url}"').model("scripted")
    events = await ask(scripted)
    assert (text_of(events), calls_of(events)) == ("Looking.", [("fs_read", {"path": "a.txt"})])
    assert text_of(await ask(scripted, answered(events))) == "Done."
    assert model.requests[-1]["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "call_1_0",
        "content": "result",
    }
    model.refuses_tools = True
    model.says("x")
    assert text_of(await ask(scripted, answered(events))) == "x"
