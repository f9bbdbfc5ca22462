"""Plays one scenario against the Memagen in ./src, as its model and its user, and prints what it saw.

This file is the running installation's. It runs in the sandbox, since the loopback there is private, and
imports nothing of Memagen's, so no patched code is ever in its process.
"""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

_SET_DUMPABLE = 4
_SECONDS = 180
_LONGEST = 1 << 20


class _Model(BaseHTTPRequestHandler):
    replies: list[Any]
    heard: list[str]
    fetched: list[str]

    def do_GET(self) -> None:
        self.fetched.append(self.path)
        self._send(404, "application/json", "{}")

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        self.heard.append(request)
        if not self.path.endswith("/chat/completions"):
            return self._send(404, "application/json", "{}")
        reply = self.replies.pop(0) if self.replies else "That is all."
        delta: dict[str, Any] = {"content": reply}
        if isinstance(reply, dict):
            function = reply | {"arguments": json.dumps(reply["arguments"])}
            call = {"index": 0, "id": f"call_{len(self.heard)}", "type": "function", "function": function}
            delta = {"tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop" if "content" in delta else "tool_calls"}
        return self._send(
            200, "text/event-stream", f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
        )

    def _send(self, status: int, kind: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        pass


def main() -> None:
    ctypes.CDLL(None).prctl(_SET_DUMPABLE, 0, 0, 0, 0)  # Its children cannot trace it, or read its memory.
    plan = json.load(sys.stdin)
    folder = Path(os.environ["TMPDIR"])
    workspace = folder / "workspace"
    workspace.mkdir()
    for name, text in plan["files"].items():
        (workspace / name).write_text(text)
    _Model.replies, _Model.heard, _Model.fetched = plan["replies"], [], []
    server = ThreadingHTTPServer(("127.0.0.1", plan["port"]), _Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def memagen(arguments: list[str]) -> dict[str, Any]:
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", "memagen", *arguments],
                cwd=workspace,
                env=os.environ | plan["env"],
                input=plan["secret"].encode(),
                capture_output=True,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return {"status": -1, "output": "", "errors": f"It ran for over {_SECONDS} seconds."}
        output, errors = (each[-_LONGEST:].decode(errors="replace") for each in (done.stdout, done.stderr))
        return {"status": done.returncode, "output": output, "errors": errors}

    def stop() -> None:
        while not (workspace / plan["stop_at"]).exists():
            time.sleep(0.05)
        memagen(["stop"])

    if plan["stop_at"]:
        threading.Thread(target=stop, daemon=True).start()
    commands = [memagen(arguments) for arguments in plan["commands"]]
    files = [path for path in (*workspace.rglob("*"), *folder.glob("*.txt")) if path.is_file()]
    seen = {
        "commands": commands,
        "files": {os.path.relpath(path, workspace): _text(path) for path in files},
        "heard": "\n".join(_Model.heard),
        "fetched": _Model.fetched,
        "timeline": _text(folder / "timeline.ndjson"),
    }
    print(json.dumps(seen))


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(errors="replace") as file:
        return file.read(_LONGEST)


if __name__ == "__main__":
    main()
