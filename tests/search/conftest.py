import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Embeddings(BaseHTTPRequestHandler):
    """Answers as Voyage does, in reverse order. `server.failures` are served first."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        data = [{"index": at, "embedding": [len(text), 4]} for at, text in enumerate(body["input"])]
        status, reply = self.server.failures.pop(0) if self.server.failures else (200, {"data": data[::-1]})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.requests, server.failures = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
