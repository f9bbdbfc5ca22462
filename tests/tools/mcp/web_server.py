"""The odd server over HTTP on loopback, with sessions and, if wanted, an OAuth server of its own."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.tools.mcp import odd_server


class WebServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.base}/mcp"
        self.protected = self.denies = False
        self.sessions, self.access, self.refresh = set(), set(), set()
        self.life = 3600
        self.grants, self.headers = [], []
        self.authorization = {}
        self.before_refresh = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def issue(self):
        access, refresh = secrets.token_hex(12), secrets.token_hex(12)
        self.access, self.refresh = {access}, {refresh}
        return {"access_token": access, "refresh_token": refresh, "expires_in": self.life}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        if url.path.startswith("/.well-known/oauth-protected-resource"):
            self._send(200, {"resource": server.url, "authorization_servers": [server.base]})
        elif url.path == "/.well-known/oauth-authorization-server":
            names = ("authorization", "token", "registration")
            self._send(
                200, {"issuer": server.base} | {f"{n}_endpoint": f"{server.base}/o/{n}" for n in names}
            )
        elif url.path == "/o/authorization":
            query = server.authorization = dict(parse_qsl(url.query))
            reply = {"error": "access_denied"} if server.denies else {"code": "granted"}
            self._send(
                302, {}, Location=f"{query['redirect_uri']}?{urlencode(reply | {'state': query['state']})}"
            )
        else:
            self._send(405, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/o/registration":
            self._send(201, json.loads(body) | {"client_id": "registered"})
        elif self.path == "/o/token":
            self._token(dict(parse_qsl(body)))
        elif self.path == "/mcp":
            self._message(json.loads(body))
        else:
            self._send(404, {})

    def _token(self, form):
        server = self.server
        server.grants.append(form)
        if form["grant_type"] == "refresh_token":
            server.before_refresh()
            valid = form["refresh_token"] in server.refresh
        else:
            challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            valid = challenge.decode().rstrip("=") == server.authorization["code_challenge"]
        self._send(*((200, server.issue()) if valid else (400, {"error": "invalid_grant"})))

    def _message(self, request):
        server, session = self.server, self.headers["Mcp-Session-Id"]
        server.headers.append(self.headers)
        if (
            server.protected
            and self.headers.get("Authorization", "").removeprefix("Bearer ") not in server.access
        ):
            self._send(401, {}, **{"WWW-Authenticate": "Bearer"})
        elif request["method"] != "initialize" and session not in server.sessions:
            self._send(404 if session else 400, {})
        elif "id" not in request:
            self._send(202, {})
        elif request.get("params", {}).get("name") == "crash":
            self.connection.close()
        else:
            server.sessions.add(session := session or secrets.token_hex(4))
            reply = {"jsonrpc": "2.0", "id": request["id"], **odd_server.answer(request, {})}
            self._send(200, reply, **{"Mcp-Session-Id": session})

    def _send(self, status, value, **headers):
        self.send_response(status)
        for key, text in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(key, text)
        with suppress(ConnectionError):  # The client may have given up.
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass
