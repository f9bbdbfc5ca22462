import json
import random
import threading
from contextlib import suppress

import pytest

from tests.e2e.faults.scene import ALLOW
from tests.models.stage import Answer, Server, chat, fragment

pytestmark = pytest.mark.sqlite

ARGUMENTS = json.dumps({"path": "cut.txt", "content": "Never written."})
REPLY = chat(
    "I will ", "write it.", fragment("fs_write", ARGUMENTS[:20]), fragment(None, ARGUMENTS[20:])
).body
SPOKEN = REPLY.index("\n\n") + 2


@pytest.fixture
def provider():
    with Server() as server:
        server.ended = threading.Event()
        yield server
        server.ended.set()


def cut(provider, at, then):
    def send(handler):
        with suppress(ConnectionError):
            handler.wfile.write(REPLY[:at].encode())
            while then != "drops" and not provider.ended.wait(0.05):
                handler.wfile.write(b": still here\n\n" if then == "chatters" else b"")

    return Answer(send)


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ("drops", "Try again"),
        ("stalls", "stalled"),
        pytest.param("chatters", "stalled", marks=pytest.mark.slow),
    ],
)
def test_a_reply_that_ends_early_runs_no_call_and_the_session_goes_on(scene, provider, then, cause):
    (scene.home / "config.toml").write_text("stall_seconds = 1" * (then != "drops"))
    at = random.Random(then).randrange(SPOKEN, REPLY.index("finish_reason"))
    provider.says(cut(provider, REPLY.rindex("\n\n", 0, at) + 2 if then == "chatters" else at, then))
    done = scene.memagen("run", "Write it.", "--base-url", provider.url, *ALLOW, status=1)
    assert done.stdout.startswith("I will") and cause in done.stderr
    assert "cut.txt" not in scene.files()
    assert scene.rows("SELECT count(*) FROM events WHERE data LIKE '%I will%'") == [(1,)]
    (scene.home / "config.toml").unlink()
    scene.check()


@pytest.mark.slow
def test_a_pool_asks_each_silent_member_once_and_goes_on_to_the_next(scene, provider, model):
    provider.says(cut(provider, 0, "stalls"))
    (scene.home / "config.toml").write_text(f"""
        providers.server = {{ base_url = "{provider.url}", stall_seconds = 1 }}
        providers.program = {{ command = ["sleep", "600"], stall_seconds = 1 }}
        providers.sound = {{ base_url = "{model.url}" }}
        pools.all.members = ["server/a", "program/b", "sound/c"]
        pools.silent.members = ["server/a", "program/b"]
    """)
    assert scene.memagen("run", "Still there?", "--model", "pool/all").stdout == "Here.\n"
    provider.says(cut(provider, 0, "stalls"))
    assert scene.memagen("run", "Hello", "--model", "pool/silent", status=1).stderr.count("stalled") == 2
    assert len(provider.received) == 2
