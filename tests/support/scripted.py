"""A real OpenAI-compatible server on loopback, whose replies a test writes."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Failure:
    status: int
    message: str


def call(name, /, **arguments):
    """A native tool call. A list of them is one reply with several."""
    return {"name": name, "arguments": json.dumps(arguments)}


class ScriptedModel:
    """A reply is text, a `call`, a list of those, a `Failure`, or a function from the request to one."""

    def __init__(self):
        self.replies = deque()
        self.requests = []
        self.keys = []
        self.refuses_tools = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def says(self, *replies):
        self.replies.extend(replies)

    @property
    def last_message(self):
        return self.requests[-1]["messages"][-1]["content"]

    def reply_to(self, request):
        if self.refuses_tools and request.get("tools"):
            return Failure(400, "scripted does not support tools")
        self.requests.append(request)
        reply = self.replies.popleft() if self.replies else Failure(400, "the script has no more replies")
        return reply(request) if callable(reply) else reply

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        found = self.path == "/v1/models"
        self._send(200 if found else 404, json.dumps({"data": [{"id": "scripted"}]} if found else {}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(404, "{}")
        self.server.script.keys.append(self.headers["Authorization"])
        reply = self.server.script.reply_to(request)
        if isinstance(reply, Failure):
            return self._send(reply.status, json.dumps({"error": {"message": reply.message}}))
        if not request.get("stream"):
            return self._send(200, json.dumps(self._whole(reply if isinstance(reply, list) else [reply])))
        frames = self._frames(reply if isinstance(reply, list) else [reply], len(json.dumps(request)) // 4)
        stream = "".join(f"data: {json.dumps(frame)}\n\n" for frame in frames) + "data: [DONE]\n\n"
        return self._send(200, stream, "text/event-stream")

    def _whole(self, parts):
        number = len(self.server.script.requests)
        calls = [part for part in parts if not isinstance(part, str)]
        message = {"role": "assistant", "content": "".join(part for part in parts if isinstance(part, str))}
        if calls:
            message["tool_calls"] = [
                {"id": f"call_{number}_{at}", "type": "function", "function": part}
                for at, part in enumerate(calls)
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        return {
            "id": str(number),
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [choice],
        }

    def _frames(self, parts, prompt_tokens):
        calls = 0
        for part in parts:
            if isinstance(part, str):
                deltas = [{"content": part[start : start + 7]} for start in range(0, len(part), 7)]
            else:
                name = f"call_{len(self.server.script.requests)}_{calls}"
                deltas = [
                    {"tool_calls": [{"index": calls, "id": name, "type": "function", "function": part}]}
                ]
                calls += 1
            yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]}
        yield {"choices": [], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5}}

    def _send(self, status, text, content_type="application/json"):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        with suppress(ConnectionError):  # The client may have given up.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
