"""Many chats in one server."""

import asyncio
import threading
from contextlib import aclosing

import httpx2
import pytest
from starlette.applications import Starlette

from memagen.server.web import activities as module
from memagen.server.web.activities import Activities
from memagen.server.web.api import Api

CROWD = module._MOST_IDLE + 5


@pytest.fixture
async def activities(model, runtime):
    async with aclosing(Activities(runtime)) as activities:
        yield activities


async def test_chats_between_their_turns_stay_open_and_long_unused_ones_close(activities, monkeypatch):
    for number in range(CROWD):
        activities.chat(str(number))
    assert len(activities.by_session) == CROWD

    monkeypatch.setattr(module, "_IDLE_AFTER_SECONDS", -1)
    activities.chat("0")
    assert set(activities.by_session) == {"0", *map(str, range(6, CROWD))}


async def test_a_chat_that_waits_for_its_model_is_not_closed_for_others(
    activities, runtime, model, monkeypatch
):
    monkeypatch.setattr(module, "_IDLE_AFTER_SECONDS", -1)
    model.says("Hello.")
    caller = runtime.caller()
    chat = activities.chat(caller.session)
    saying = asyncio.create_task(chat.say(caller, "Hi.", (), {}))
    await asyncio.sleep(0)
    assert not chat.running
    for number in range(CROWD):
        activities.chat(str(number))
    await saying
    assert activities.by_session[caller.session] is chat


async def test_other_work_goes_on_between_the_messages_of_a_crowd(activities):
    order = []

    async def enter():
        await activities.make_room()
        order.append("entered")
        asyncio.get_running_loop().call_soon(order.append, "other work")

    await asyncio.gather(*(enter() for _ in range(3)))
    assert order == ["entered", "other work"] * 3


async def test_a_route_answers_while_turns_hold_every_shared_thread():
    api, release = Api(str), threading.Event()
    api.post("/stop")(lambda: "stopped")
    busy = [asyncio.get_running_loop().run_in_executor(None, release.wait) for _ in range(64)]
    transport = httpx2.ASGITransport(Starlette(routes=api.routes))
    try:
        async with httpx2.AsyncClient(transport=transport) as client, asyncio.timeout(30):
            assert (await client.post("http://localhost/stop")).json() == "stopped"
    finally:
        release.set()
        await asyncio.gather(*busy)
