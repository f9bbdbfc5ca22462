"""An instant MCP server that lists the tools of a JSON file, and answers any call with its arguments."""

import json
import sys
from pathlib import Path


def answer(method: str, params: dict) -> dict:
    match method:
        case "initialize":
            about = {"name": "listed", "version": "1"}
            return {
                "result": {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": about,
                }
            }
        case "tools/list":
            return {"result": {"tools": json.loads(Path(sys.argv[1]).read_bytes())}}
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": json.dumps(params.get("arguments"))}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
