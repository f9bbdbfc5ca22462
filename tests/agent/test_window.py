import json
import random
import re
import time

import pytest

from memagen import Agent, tool
from memagen.agent import summary
from tests.support.scripted import Failure, call

TASK = "Count the barnacles, and never touch the anchor."


@pytest.fixture(autouse=True)
def in_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace)


@tool(effect="read")
def text(number: int, chars: int, filler: str = "") -> str:
    """Give some text."""
    return "".join(f'{number}:{at:06} é "word"\n' for at in range(chars // 18 + 1))


def is_summary(request):
    return "tools" not in request


def script(model, steps, summarise):
    rng = random.Random(1)
    numbers = iter(range(steps + 1))

    def reply(request):
        if is_summary(request):
            return summarise()
        if (number := next(numbers)) == steps:
            return "Finished."
        sizes = [rng.choice([40, 400, 4_000, 60_000]) for _ in range(rng.choice([1, 1, 1, 3]))]
        filler = "x" * rng.choice([0, 0, 0, 20_000])
        return [
            call("text", number=number * 10 + at, chars=size, filler=filler) for at, size in enumerate(sizes)
        ]

    model.says(*[reply] * steps * 3)


def check_requests(model, window):
    for request in model.requests:
        assert len(json.dumps(request)) / 4 <= window
        if not is_summary(request):
            messages = request["messages"]
            assert TASK in json.dumps(messages)
            calls = [each["id"] for message in messages for each in message.get("tool_calls", ())]
            assert calls == [message["tool_call_id"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize(
    ("window", "steps", "summarise"),
    [
        (4_096, 60, lambda: "So far, so good. " * 2_000),
        (4_096, 60, lambda: Failure(400, "no summaries today")),
        pytest.param(8_192, 500, lambda: "So far, so good.", marks=pytest.mark.slow),
    ],
)
async def test_no_request_of_a_long_session_exceeds_the_window(model, window, steps, summarise):
    script(model, steps, summarise)
    agent = Agent(tools=[text], allow=["text"], context_window=window, max_steps=steps + 5)
    result = await agent.run(TASK)
    assert result.answer == "Finished."
    assert any(map(is_summary, model.requests))
    assert max(len(each.output) for each in result.calls) >= 60_000

    model.replies.clear()
    model.says(*[lambda request: "Resumed."] * 3)
    assert (await agent.run("And now?", session=result.session)).answer == "Resumed."
    check_requests(model, window)


async def test_a_stalled_summary_gives_way_to_a_mechanical_one(model, monkeypatch):
    monkeypatch.setattr(summary, "STALL_SECONDS", 0.05)
    script(model, 25, lambda: time.sleep(1) or "Too late.")
    result = await Agent(tools=[text], allow=["text"], context_window=4_096).run(TASK)
    assert result.answer == "Finished."
    assert "Assistant: text" in json.dumps(model.requests[-1])


async def test_a_cut_result_can_be_read_whole_in_pages(model):
    pages = []

    def read_on(request):
        content = request["messages"][-1]["content"]
        page, *note = re.split(r"\n\[Cut at .*? with (\{.*?\})\.\]", content)
        pages.append(page)
        return call("result_read", **json.loads(note[0])) if note else "Read it all."

    model.says(
        call("text", number=1, chars=12_000), *[lambda r: "Gist." if is_summary(r) else read_on(r)] * 30
    )
    result = await Agent(tools=[text], allow=["text"], context_window=4_096).run(TASK)
    assert result.answer == "Read it all."
    assert len(pages) > 2
    assert "".join(pages) == text(1, 12_000)


async def test_an_overflow_error_compacts_and_retries_once(model):
    overflow = Failure(400, "This model's maximum context length is 2048 tokens.")
    model.says(call("text", number=1, chars=9_000), overflow, "Fits now.")
    agent = Agent(tools=[text], allow=["text"])
    assert (await agent.run(TASK)).answer == "Fits now."
    assert len(json.dumps(model.requests[2])) < len(json.dumps(model.requests[1])) * 0.75

    model.says(overflow, overflow, "Never asked.")
    with pytest.raises(Exception, match="context length"):
        await agent.run(TASK)
    assert len(model.replies) == 1
