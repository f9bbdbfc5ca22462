"""An MCP server of an older revision, written by hand so that it can misbehave.

Its argument is a folder. It reads `plan.json` there, and adds what it receives to `received.jsonl`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

NAMES = ("echo", "raw", "pid", "env", "hang", "crash", "noisy", "big", "ask", "slowly", "relist", "spell")
TOOLS = [{"name": name, "description": f"Does {name}.", "inputSchema": {"type": "object"}} for name in NAMES]
HEARTBEAT = "import sys, time\nwhile True: print(file=open(sys.argv[1], 'a')); time.sleep(0.02)"
FORM = {"type": "object", "properties": {"colour": {"type": "string"}}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def listing(plan, cursor):
    tools, size = plan.get("tools", TOOLS), plan.get("page", 10**6)
    if plan.get("stuck"):
        return {"tools": tools, "nextCursor": "again"}
    start = int(cursor or 0)
    cursor = start + size if plan.get("numbered") else str(start + size)
    more = {"nextCursor": cursor} if start + size < len(tools) or plan.get("endless") else {}
    return {"tools": tools[start : start + size], **more}


def call(request, params):
    arguments = params.get("arguments", {})
    match params["name"]:
        case "raw":
            return arguments["result"]
        case "pid":
            return text(os.getpid())
        case "env":
            return text({"env": dict(os.environ), "cwd": os.getcwd(), "argv": sys.argv[2:]})
        case "hang":
            return None
        case "crash":
            sys.exit("out of cheese")
        case "noisy":
            sys.stderr.write("a line of the log\n" * 100_000)
            print("Working...\n[1, 2]\n{broken", flush=True)
            return text("done")
        case "big":
            return text("x" * arguments["size"] + "END")
        case "ask":
            send(id="q", method="elicitation/create", params={"message": "Which?", "requestedSchema": FORM})
            return text(json.loads(sys.stdin.readline())["result"])
        case "slowly":
            for step in range(8):
                time.sleep(0.2)
                progress = {"progressToken": params["_meta"]["progressToken"], "progress": step}
                send(method="notifications/progress", params=progress)
            return text("done")
        case "spell":
            print(arguments["line"].replace("ID", str(request)), end="", flush=True)
            sys.exit()
        case "relist":
            send(method="notifications/tools/list_changed")
    return text({"tool": params["name"], "arguments": arguments})


def answer(request, plan):
    params = request.get("params", {})
    match request["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "odd", "version": "1"}}
            about = plan.get("about", about)
            return {"result": {"protocolVersion": plan.get("revision", "2025-06-18"), **about}}
        case "resources/list" if plan.get("mute_on_resources"):
            return None
        case "tools/list":
            return {"result": listing(plan, params.get("cursor"))}
        case "tools/call" if params["name"] != "refuse":
            result = call(request["id"], params)
            return None if result is None else {"result": result}
    return {"error": {"code": -32601, "message": "No such thing here"}}


def main(folder):
    plan = json.loads((folder / "plan.json").read_text())
    print(plan.get("banner", ""), end="", flush=True)
    if plan.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        subprocess.Popen([sys.executable, "-c", HEARTBEAT, folder / "grandchild"], start_new_session=True)
    for line in sys.stdin:
        with (folder / "received.jsonl").open("a") as received:
            received.write(line)
        request, plan = json.loads(line), json.loads((folder / "plan.json").read_text())
        if plan.get("strict") and request["method"] == "server/discover":
            sys.exit("expected initialize")
        if "id" in request and not plan.get("mute") and (reply := answer(request, plan)):
            send(id=request["id"], **reply)
    if plan.get("stubborn"):
        os.execv(sys.executable, [sys.executable, "-c", HEARTBEAT, folder / "child"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
