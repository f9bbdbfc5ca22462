import socket
import stat

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from memagen.core.errors import UsageError
from memagen.server.guard import Guard, door_token


async def status(headers, **settings):
    transport = httpx2.ASGITransport(Guard(PlainTextResponse("in"), **settings))
    async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1:8000") as client:
        return (await client.get("/", headers=headers)).status_code


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "LOCALHOST:9000", "[::1]:8000"])
async def test_this_machine_is_let_in_by_any_of_its_names(host):
    assert await status({"Host": host}) == 200


@pytest.mark.parametrize(
    "host", ["example.org", "localhost.example.org", "127.0.0.1.example.org:8000", "a@localhost", ""]
)
async def test_another_host_is_refused(host):
    assert await status({"Host": host}) == 403


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ("http://127.0.0.1:8000", 200),
        ("http://localhost:8000", 200),
        ("http://localhost:3000", 403),
        ("http://example.org:8000", 403),
        ("null", 403),
    ],
)
async def test_only_a_page_of_the_door_itself_is_let_in(origin, expected):
    assert await status({"Origin": origin}) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [("Bearer right", 200), ("bearer right", 200), ("Bearer wrong", 401), ("right", 401), ("", 401)],
)
async def test_a_token_must_be_the_right_one(given, expected):
    assert await status({"Authorization": given}, token="right") == expected


async def test_a_door_for_other_machines_takes_any_name_with_its_token():
    headers = {"Host": "box.example.org:8000", "Authorization": "Bearer right"}
    assert await status(headers, token="right", any_host=True) == 200
    assert await status(headers | {"Origin": "http://example.org:8000"}, token="right", any_host=True) == 403


def test_a_token_is_private_and_outlives_a_restart(home):
    token = door_token(home, {}, "proxy")
    assert token == door_token(home, {}, "proxy") != door_token(home, {}, "gateway")
    assert stat.S_IMODE((home / "proxy.token").stat().st_mode) == 0o600
    assert door_token(home, {"MEMAGEN_PROXY_TOKEN": "mine"}, "proxy") == "mine"


def test_an_emptied_token_file_does_not_open_the_door(home):
    (home / "proxy.token").write_text("\n")
    with pytest.raises(UsageError, match=r"proxy\.token"):
        door_token(home, {}, "proxy")


def test_a_port_that_is_taken_is_named(memagen, model):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert f"Port {port} is already in use" in memagen("proxy", "--port", port, status=2).stderr
