"""Real web servers on loopback, and a session that calls tools at them."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memagen.core.approval import Decision
from memagen.core.messages import Call, new_id
from memagen.runtime import Runtime


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


class Site:
    def __init__(self):
        self.pages = {}
        self.seen = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, body="", content_type="text/html; charset=utf-8", status=200, **headers):
        data = body.encode() if isinstance(body, str) else body
        self.pages[path] = status, {"Content-Type": content_type, **headers}, data
        return self.url + path

    @property
    def paths(self):
        return [each.path for each in self.seen if each.path != "/favicon.ico"]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.seen.append(Seen(self.command, self.path, self.headers, sent))
        status, headers, body = site.pages.get(self.path.partition("?")[0], (404, {}, b"No such page"))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body * (self.command != "HEAD"))

    do_POST = do_PUT = do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def sites(home):
    """Two sites that `allow_private` lists, and one that it does not. More settings can be appended."""
    made = Site(), Site(), Site()
    (home / "config.toml").write_text(f"[net]\nallow_private = {json.dumps([s.host for s in made[:2]])}\n")
    yield made
    for site in made:
        site.close()


def configure(home, text):
    with (home / "config.toml").open("a") as file:
        file.write(f"\n{text}\n")


class Visit:
    """One session. Set `answer` to have a person there who gives it."""

    def __init__(self, workspace, rules, answer):
        self.runtime = Runtime(workspace=workspace)
        self.answer = answer
        self.asked = []
        self.context = self.runtime.context(self.runtime.caller(rules=rules), "direct", "a test")

    async def __call__(self, tool, /, expect="ok", **arguments):
        caller = replace(self.context.caller, approver=self if self.answer else None)
        context = replace(self.context, caller=caller)
        result = await self.runtime.dispatcher.dispatch(Call(new_id(), tool, arguments), context)
        assert result.status == expect, result.output
        return result

    async def decide(self, request):
        self.asked.append(request)
        return Decision(self.answer)


@pytest.fixture
async def visit(workspace):
    """Starts a session under some `--allow` rules, with config.toml as it is by then."""
    started = []

    def start(*rules, answer=None):
        started.append(Visit(workspace, rules, answer))
        return started[-1]

    yield start
    for each in started:
        await each.context.resources.aclose()
        await each.runtime.closing.aclose()
        each.runtime.close()
