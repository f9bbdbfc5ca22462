"""The time of a call through the gateway, gated and audited, beside FastMCP's proxy and no proxy at all.

One client calls the same server over stdio in each way, in shuffled turns, and checks every reply.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install fastmcp
    python benchmarks/gateway.py --peer-python /tmp/peer/bin/python
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters

PEERS = Path(__file__).with_name("mcp_peers")
MEMAGEN = [sys.executable, "-m", "memagen"]
SERVER = [sys.executable, str(PEERS / "echo.py")]
WARM_UP = 20


async def measure(commands: dict[str, list[str]], mode: str, calls: int) -> dict[str, list[float]]:
    """Milliseconds for each call."""
    times: dict[str, list[float]] = {way: [] for way in commands}
    shuffler = random.Random(0)
    async with AsyncExitStack() as stack:
        clients = {}
        for way, (program, *arguments) in commands.items():
            server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
            clients[way] = await stack.enter_async_context(Client(server, mode=mode))
            await clients[way].list_tools()
        for number in range(WARM_UP + calls):
            for way in shuffler.sample(list(clients), len(clients)):
                name, given = "echo", {"text": f"call {number}"}
                if way == "memagen":
                    name, given = "tools_call", {"name": name, "arguments": given}
                start = time.perf_counter()
                result = await clients[way].call_tool(name, given)
                times[way].append((time.perf_counter() - start) * 1000)
                if result.is_error or [part.text for part in result.content] != [f"call {number}"]:
                    raise RuntimeError(f"{way} gave a wrong reply: {result}")
    return {way: each[WARM_UP:] for way, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has fastmcp")
    parser.add_argument("--calls", type=int, default=300)
    options = parser.parse_args()

    commands = {
        "direct": SERVER,
        "fastmcp": [options.peer_python, str(PEERS / "fastmcp_proxy.py"), *SERVER],
        "memagen": [*MEMAGEN, "mcp", "serve"],
    }
    for mode, revision in {"legacy": "2025-11-25", "auto": "2026-07-28"}.items():
        with tempfile.TemporaryDirectory() as home:
            os.environ["MEMAGEN_HOME"] = home
            add = [*MEMAGEN, "mcp", "add", "echo", "--trust", "all", "--", *SERVER]
            subprocess.run(add, capture_output=True, check=True)
            times = asyncio.run(measure(commands, mode, options.calls))
            audit = [*MEMAGEN, "audit", "list", "--tool", "echo", "--json"]
            rows = json.loads(subprocess.run(audit, capture_output=True, check=True).stdout)
        if (audited := sum(row["outcome"] == "ok" for row in rows)) != WARM_UP + options.calls:
            sys.exit(f"The audit holds {audited} of {WARM_UP + options.calls} calls.")
        medians = {way: statistics.median(each) for way, each in times.items()}
        print(f"Revision {revision}, {options.calls} calls each, wall time")
        for way, each in times.items():
            slow = statistics.quantiles(each, n=20)[-1]
            print(f"  {way:8} median {medians[way]:6.2f} ms   p95 {slow:6.2f} ms")
        print(f"  Memagen takes {medians['memagen'] / medians['fastmcp']:.2f}× FastMCP's time (target 1.00×)")


if __name__ == "__main__":
    main()
