"""A loopback server that answers with exact bytes, and what else the router's tests share."""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memagen.core.events import TextDelta
from memagen.core.messages import AssistantMessage, Call, ResultMessage, ToolSpec, UserMessage
from memagen.models.exchange import Request


def spec(name, *parameters):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return ToolSpec(name, "A tool.", {"type": "object", "properties": properties, "required": [*parameters]})


TOOLS = (spec("fs_read", "path"), spec("fs_write", "path", "content"))
HELLO = (UserMessage("Hello"),)


@dataclass
class Answer:
    """`body` is text, or a function that is given the socket's file and writes to it."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def sse(*frames):
    return Answer("".join(f"data: {f if isinstance(f, str) else json.dumps(f)}\n\n" for f in frames))


def chat(*deltas, finish="stop", usage=None):
    deltas = [{"content": delta} if isinstance(delta, str) else delta for delta in deltas]
    last = {"choices": [{"delta": {}, "finish_reason": finish}], "usage": usage}
    return sse(*({"choices": [{"delta": delta}]} for delta in deltas), last, "[DONE]")


def fragment(name=None, arguments=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def refusal(status, message="no", **headers):
    return Answer(json.dumps({"error": {"message": message}}), status, headers)


async def ask(model, messages=HELLO, tools=TOOLS, **fields):
    return [event async for event in model.stream(Request("Be brief.", messages, tools, **fields))]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def text_of(events, kind=TextDelta):
    return "".join(event.text for event in only(kind, events))


def calls_of(events):
    return [(call.name, call.arguments) for call in only(Call, events)]


def answered(events):
    """The conversation after a reply, with a result for each of its calls."""
    calls = tuple(only(Call, events))
    results = [ResultMessage(call.id, call.name, "result") for call in calls]
    return [*HELLO, AssistantMessage(text_of(events), calls, events[-1].opaque), *results]


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0
        self.slept = []

    def __call__(self):
        return self.now

    async def sleep(self, seconds):
        self.slept.append(seconds)
        self.now += seconds


class Vault(dict):
    def lookup(self, name, *, reader):
        return self.get(name)

    def fill(self, text, *, reader):
        return re.sub(r"\{\{secret:(\w+)\}\}", lambda match: self[match[1]], text)

    def mask(self, text):
        for value in self.values():
            text = text.replace(value, "[masked]")
        return text


@dataclass
class Received:
    path: str
    headers: object
    raw: bytes
    port: int


class Server:
    """A path in `pages` always gets that JSON. Any other POST gets the next answer."""

    def __init__(self):
        self.answers = deque()
        self.pages = {}
        self.received = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stage = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def says(self, *answers):
        self.answers.extend(answers)

    @property
    def last(self):
        return json.loads(self.received[-1].raw)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        stage = self.server.stage
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        page = self.path.partition("?")[0]
        if page in stage.pages:
            answer = Answer(json.dumps(stage.pages[page]))
        elif self.command == "GET" or page == "/api/show":
            answer = refusal(404)
        else:
            stage.received.append(Received(self.path, self.headers, raw, self.client_address[1]))
            answer = stage.answers.popleft() if stage.answers else refusal(400, "out of answers")
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name.replace("_", "-"), value)
        if callable(answer.body):
            self.send_header("Connection", "close")
            self.end_headers()
            answer.body(self)
        else:
            self.send_header("Content-Length", str(len(answer.body.encode())))
            self.end_headers()
            self.wfile.write(answer.body.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
