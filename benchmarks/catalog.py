"""What 90, 644 and 10,000 tools cost in o200k tokens, through the real loop and the real gateway.

    pip install tiktoken
    python benchmarks/catalog.py DATA [--no-ranking] [--keywords-only] [--sizes 90 644]

DATA is the folder that tool_ranking.py takes, with `mcp-catalog/tools.json` beside its sets. The tools are
served by one process for each of their servers. Only the model is scripted: in each turn it searches,
unless a tool that fits is already offered. Vectors are kept in MEMAGEN_HOME, so only the first run is slow.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from pathlib import Path
from typing import Any

import tiktoken
import tool_ranking
from mcp import Client, StdioServerParameters
from tool_ranking import Rows

from memagen import Agent
from memagen.catalog.namespace import safe_name
from memagen.catalog.tool import Precedence
from memagen.core.home import open_home
from memagen.runtime import Runtime

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.scripted import ScriptedModel, call

MEMAGEN = [sys.executable, "-m", "memagen"]
SERVER = Path(__file__).with_name("mcp_peers") / "listed.py"
FIELDS = ("name", "description", "inputSchema")
TURNS = 30


def tokens(value: Any) -> int:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(tiktoken.get_encoding("o200k_base").encode(text, disallowed_special=()))


def connect(tools: Rows, folder: Path) -> None:
    """Adds the tools' servers to the home as a person would, and waits for the vectors."""
    grouped = defaultdict(list)
    for tool in tools:
        grouped[safe_name(tool["server"])].append({key: tool[key] for key in FIELDS})
    servers = {}
    for name, listed in grouped.items():
        (folder / f"{name}.json").write_text(json.dumps(listed))
        servers[name] = {"command": sys.executable, "args": [str(SERVER), str(folder / f"{name}.json")]}
    (folder / "servers").write_text(json.dumps({"mcpServers": servers}))
    for arguments in (["mcp", "import", str(folder / "servers")], ["tools", "find", "anything"]):
        subprocess.run([*MEMAGEN, *arguments], capture_output=True, check=True)


def resolving(count: int) -> float:
    """Microseconds for a name, in the slowest of its spellings."""
    runtime = Runtime()
    catalog = runtime.catalog
    entries = [entry for entry in catalog.entries if entry.source.precedence is Precedence.MCP]
    runtime.close()
    if len(entries) != count:
        sys.exit(f"The catalog holds {len(entries)} of the {count} tools.")

    def seconds(names: list[str]) -> float:
        if list(map(catalog.get, names)) != entries:
            sys.exit("A name was resolved to another tool.")
        return min(timeit.repeat(lambda: list(map(catalog.get, names)), number=1, repeat=9))

    prefixed = [f"{entry.source.origin}:{entry.tool.name}" for entry in entries]
    return max(seconds([entry.name for entry in entries]), seconds(prefixed)) / count * 1e6


async def through_gateway(queries: Rows) -> tuple[int, list[int]]:
    """The tokens of its list with its instructions left out, and of each search reply."""
    server = StdioServerParameters(
        command=MEMAGEN[0], args=[*MEMAGEN[1:], "mcp", "serve"], env=dict(os.environ)
    )
    async with Client(server) as client:
        listed = (await client.list_tools()).tools
        replies = [await client.call_tool("tools_find", {"query": row["query"]}) for row in queries]
    if any(reply.is_error for reply in replies):
        sys.exit("A search through the gateway failed.")
    pair = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
    return tokens(pair), [tokens(reply.content[0].text) for reply in replies]


async def through_loop(queries: Rows, workspace: Path) -> tuple[list[int], Rows]:
    """The tokens of each query's first request in a new session, and the requests of one long session."""
    with ScriptedModel() as model:
        async with Agent(
            "scripted", base_url=model.url, workspace=workspace, context_window=200_000
        ) as agent:
            for row in queries:
                model.says("Done.")
                await agent.run(row["query"])
            first = [tokens([request["messages"], request["tools"]]) for request in model.requests]
            model.requests.clear()
            session = None
            for row in itertools.islice(itertools.cycle(queries), TURNS):

                def search_if_needed(request: dict[str, Any], row: dict[str, Any] = row) -> Any:
                    if any(tool["function"]["name"] in row["relevant"] for tool in request["tools"]):
                        return "Done."
                    model.says("Done.")
                    return call("tools_find", query=row["query"])

                model.says(search_if_needed)
                session = (await agent.run(row["query"], session=session)).session
        return first, model.requests


def report(tools: Rows, queries: Rows, folder: Path) -> None:
    connect(tools, folder)
    (folder / "work").mkdir()
    names = {tool["name"] for tool in tools}
    full = tokens([{key: tool[key] for key in FIELDS} for tool in tools])
    pair, replies = asyncio.run(through_gateway(queries))
    answerable = [row for row in queries if names.intersection(row["relevant"])]
    first, session = asyncio.run(through_loop(answerable, folder / "work"))
    offered = [tokens(request["tools"]) for request in session]
    # With every tool in the list, no turn would need a search, and so each would be one request.
    found = sum(
        tokens(m["content"]) for request in session for m in request["messages"] if m["role"] == "tool"
    )
    figures = {
        "full list": f"{full:,}",
        "agent's first request": f"mean {statistics.mean(first):.0f}, most {max(first)} (target 900)",
        "gateway's list": f"{pair} (target 200), {full / pair:.1f}× smaller (target 42.7× at 90 tools)",
        "search reply": f"mean {statistics.mean(replies):.0f} (target 450), most {max(replies)}",
        f"{TURNS} turns, {len(session) - TURNS} searches": f"{full / offered[0]:.1f}× smaller at the first, "
        f"{full / offered[-1]:.1f}× at the last, {full * TURNS / (sum(offered) + found):.1f}× all-in",
        "resolving a name": f"{resolving(len(tools)):.2f} µs (target 10)",
    }
    print(
        f"{len(tools):,} tools",
        *(f"  {label:24}{text}" for label, text in figures.items()),
        sep="\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[90, 644, 10_000])
    parser.add_argument("--no-ranking", action="store_true", help="leave out hit rates and search times")
    parser.add_argument("--keywords-only", action="store_true", help="use no embedder")
    options = parser.parse_args()

    if not options.no_ranking:
        tool_ranking.main([str(options.data), *["--keywords-only"] * options.keywords_only])
    if options.keywords_only:
        os.environ["MEMAGEN_LITE_MODE"] = "1"
    vectors = open_home(os.environ) / "vectors.db"
    catalog = json.loads((options.data / "mcp-catalog" / "tools.json").read_bytes())
    random.Random(0).shuffle(catalog)
    _, queries = tool_ranking.load(options.data / "livemcp")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MEMAGEN_HOME"] = f"{folder}/home"
            (open_home(os.environ) / vectors.name).symlink_to(vectors)
            report(tool_ranking.multiplied(catalog, size), queries, Path(folder))


if __name__ == "__main__":
    main()
