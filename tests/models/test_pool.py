from email.utils import formatdate

import pytest

from memagen.core.events import Notice
from memagen.models.exchange import ModelError, Request
from tests.models.stage import HELLO, Answer, ask, chat, refusal, sse, text_of


@pytest.fixture
def a(serve):
    return serve()


@pytest.fixture
def b(serve):
    return serve()


@pytest.fixture
def pool(route, a, b):
    def make(strategy="round_robin"):
        return route(
            f"""
            providers = {{ a.base_url = "{a.url}", b.base_url = "{b.url}" }}
            models = {{ "a/m".input_price = 2, "b/m" = {{ input_price = 1, context_window = 999 }} }}
            pools.p = {{ members = ["a/m", "b/m"], strategy = "{strategy}" }}
            """
        ).model("pool/p")

    return make


async def who_answers(model, times):
    return [(await ask(model))[-1].model[0] for _ in range(times)]


@pytest.mark.parametrize(
    ("strategy", "order"), [("round_robin", "abab"), ("cheapest", "bbbb"), ("fastest", "abbb")]
)
async def test_a_strategy_orders_the_members(pool, a, b, clock, strategy, order):
    def slow(handler):
        clock.now += 3
        handler.wfile.write(chat("Hi").body.encode())

    a.says(*[Answer(slow)] * 4)
    b.says(*[chat("Hi")] * 4)
    assert await who_answers(await pool(strategy), 4) == list(order)


async def test_least_loaded_avoids_the_member_that_is_answering(pool, a, b):
    a.says(chat("Once upon a time "))
    b.says(chat("Hi"), chat("Hi"))
    model = await pool("least_loaded")
    busy = model.stream(Request("", HELLO))
    await anext(busy)
    assert await who_answers(model, 2) == ["b", "b"]
    await busy.aclose()


async def test_a_pool_has_the_window_of_its_smallest_member(pool):
    assert (await (await pool()).profile()).context_window == 999


@pytest.mark.parametrize("trouble", [refusal(429), refusal(503), Answer(lambda handler: None)])
async def test_trouble_fails_over_without_a_wait(pool, a, b, clock, trouble):
    a.says(trouble)
    b.says(chat("Hi"))
    assert await who_answers(await pool(), 1) == ["b"]
    assert not clock.slept


@pytest.mark.parametrize(
    "trouble",
    [refusal(400), refusal(401), sse({"choices": [{"delta": {"content": "Shown. "}}]}, {"error": "gone"})],
)
async def test_a_bad_request_or_shown_output_never_fails_over(pool, a, b, trouble):
    a.says(trouble)
    with pytest.raises(ModelError):
        await ask(await pool())
    assert (len(a.received), len(b.received)) == (1, 0)


async def test_when_all_are_cooling_the_soonest_is_waited_for(pool, a, b, clock):
    a.says(refusal(429, Retry_After="20"))
    b.says(refusal(429, Retry_After=formatdate(clock.now + 7, usegmt=True)), chat("Hi"), chat("Hi"))
    model = await pool()
    assert "Waiting 7 s for b/m" in text_of(await ask(model), Notice)
    assert await who_answers(model, 1) == ["b"]
    assert clock.slept == [7]


@pytest.mark.parametrize("pause", ["86400", "inf"])
async def test_a_very_long_pause_is_reported_and_not_sat_out(speaking, server, clock, pause):
    server.says(refusal(429, "slow down", Retry_After=pause))
    with pytest.raises(ModelError, match=r"slow down.*pause"):
        await ask(await speaking())
    assert not clock.slept


async def test_one_model_is_retried_with_growing_pauses_and_then_given_up(speaking, server, clock):
    server.says(*[refusal(500, "boom")] * 9)
    with pytest.raises(ModelError, match="boom"):
        await ask(await speaking())
    assert len(server.received) == 4
    assert clock.slept == sorted(clock.slept) and len(set(clock.slept)) == 3


async def test_a_pool_that_fails_whole_says_why_each_member_did(pool, a, b):
    a.says(*[refusal(500, "boom")] * 4)
    b.says(*[refusal(429, "busy")] * 4)
    with pytest.raises(ModelError, match=r"(?s)pool/p.*boom.*busy"):
        await ask(await pool())


async def test_five_failures_open_the_breaker_for_thirty_seconds(pool, a, b, clock):
    a.says(*[refusal(500, Retry_After="0")] * 5, chat("Hi"))
    b.says(*[chat("Hi")] * 9)
    model = await pool()
    assert await who_answers(model, 7) == ["b"] * 7
    clock.now += 29
    assert await who_answers(model, 1) == ["b"]
    assert len(a.received) == 5
    clock.now += 2
    assert await who_answers(model, 1) == ["a"]
