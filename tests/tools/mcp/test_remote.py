"""Servers over HTTP, and signing in to them."""

import asyncio
import json
import re
import time
from urllib.request import ProxyHandler, build_opener

import pytest
from mcp.shared.auth import OAuthToken

from memagen.runtime import Runtime
from memagen.tools.mcp.definition import LONGEST_MESSAGE, Definition, ServerError
from memagen.tools.mcp.login import log_in
from memagen.tools.mcp.servers import Servers
from memagen.tools.mcp.tokens import Tokens


def browse(url):
    build_opener(ProxyHandler({})).open(url).close()


@pytest.fixture
def add(web, servers):
    async def add(**settings):
        servers.add(Definition("web", "http", **{"url": web.url} | settings))
        return (await servers.refresh(["web"]))[0]

    return add


@pytest.fixture
def sign_in(web, runtime):
    web.protected = True
    return lambda: log_in(
        runtime, "web", lambda url: asyncio.get_running_loop().run_in_executor(None, browse, url)
    )


def refreshes(web):
    return [form for form in web.grants if form["grant_type"] == "refresh_token"]


async def test_a_header_is_sent_from_the_vault(web, add, call, runtime):
    await add(headers={"Authorization": "Bearer letmein-123"})
    await call("echo")
    assert web.headers[-1]["Authorization"] == "Bearer letmein-123"
    assert runtime.vault.lookup("mcp/web/Authorization", reader="test") == "letmein-123"


async def test_a_wrong_key_or_address_is_explained(web, add, servers):
    assert "HTTP 404" in (await add(url=f"{web.base}/elsewhere")).problem
    servers.remove("web")
    web.protected = True
    assert (
        "refused its Authorization header" in (await add(headers={"Authorization": "Bearer wrong"})).problem
    )


async def test_a_call_fails_at_once_when_the_server_drops_it_and_the_next_one_works(add, call):
    await add(timeout=600)
    assert "may have done part" in (await call("crash", "error")).output
    await call("echo")


async def test_a_forgotten_session_is_begun_again(web, add, call):
    await add()
    await call("echo")
    web.sessions.clear()
    assert json.loads((await call("echo", n=1)).output)["arguments"] == {"n": 1}


async def test_an_answer_beyond_the_cap_is_an_error(add, call):
    await add()
    assert len((await call("big", size=2_000_000)).output) == 2_000_003
    assert "more than 32 MiB" in (await call("big", "error", size=LONGEST_MESSAGE)).output


@pytest.mark.slow
def test_the_command_signs_in_and_keeps_the_tokens_only_in_the_vault(web, memagen, home):
    web.protected = True
    assert "memagen mcp login web" in memagen("mcp", "add", "web", "--url", web.url).stderr
    with memagen.start("mcp", "login", "web", "--no-browser") as login:
        browse(next(line for line in login.stderr if re.match("http", line)))
        assert login.wait() == 0
    assert memagen.call("echo", {}, "--yes")["status"] == "ok"
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(token.encode() in stored for token in web.access | web.refresh)


async def test_a_refused_token_is_renewed_once_and_the_new_ones_are_saved(web, add, sign_in, call, runtime):
    assert (await add()).status == "needs login"
    await sign_in()
    await call("echo")
    web.access.clear()
    await asyncio.gather(call("echo"), call("echo"))
    assert [form["resource"] for form in refreshes(web)] == [web.url]
    assert {Tokens(runtime, "web").load()["refresh_token"]} == web.refresh


async def test_an_expired_token_is_renewed_by_a_later_process(web, add, sign_in):
    await add()
    await sign_in()
    later = Runtime(clock=lambda: time.time() + web.life)
    (status,) = await Servers(later).refresh(["web"])
    later.close()
    assert (status.status, len(refreshes(web))) == ("ok", 1)


async def test_a_running_client_takes_up_a_new_sign_in(web, add, sign_in, call, servers):
    await add()
    await sign_in()
    await call("echo")
    await sign_in()
    await call("echo")
    web.access.clear()
    web.refresh.clear()
    assert "memagen mcp login web" in (await call("echo", "error")).output
    assert servers.status("web").status == "needs login"
    await sign_in()
    await call("echo")


async def test_on_invalid_grant_the_stored_tokens_are_read_again(web, add, sign_in, call, runtime):
    await add()
    await sign_in()
    tokens = Tokens(runtime, "web")
    web.access.clear()
    web.before_refresh = lambda: tokens.save(tokens.load(), OAuthToken(**web.issue()))
    await call("echo")


async def test_a_client_that_was_registered_by_hand_is_used(web, add, sign_in, call):
    await add(oauth={"client_id": "mine", "client_secret": "hush-hush", "scope": "notes"})
    await sign_in()
    web.access.clear()
    await call("echo")
    assert web.authorization["scope"] == "notes"
    assert [(form["client_id"], form["client_secret"]) for form in web.grants] == [("mine", "hush-hush")] * 2


async def test_a_refused_sign_in_says_so_and_keeps_the_old_one(web, add, sign_in, call):
    await add()
    await sign_in()
    web.denies = True
    with pytest.raises(ServerError, match="access_denied"):
        await sign_in()
    await call("echo")


async def test_removing_a_server_removes_its_tokens(add, sign_in, servers, runtime):
    await add()
    await sign_in()
    runtime.vault.set("mine", "stays here")
    servers.remove("web")
    assert [entry.name for entry in runtime.vault.entries()] == ["mine"]
