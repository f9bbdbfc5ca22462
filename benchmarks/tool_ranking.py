"""How well and how fast tool search ranks.

    python benchmarks/tool_ranking.py DATA [--keywords-only]

DATA has a folder for each set, with `tools.json` and `queries.jsonl` (lines of `query` and `relevant`).
It needs the `semantic` extra. Vectors are kept in MEMAGEN_HOME, so only the first run is slow.
"""

import argparse
import itertools
import json
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memagen.catalog.index import ToolIndex
from memagen.search.embedders import default_embedder

SETS = ("metatool", "bfcl-live", "livemcp")
LARGE = 10_000

Rows = list[dict[str, Any]]


def load(folder: Path) -> tuple[Rows, Rows]:
    """A set's tools and queries."""
    lines = (folder / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    return json.loads((folder / "tools.json").read_bytes()), [json.loads(line) for line in lines if line]


def multiplied(tools: Rows, count: int) -> Rows:
    """A catalog of any size, in which each further copy of a tool has a numbered name."""
    copies = (
        tool | {"name": f"{tool['name']}_{copy}"} if copy else tool
        for copy in itertools.count()
        for tool in tools
    )
    return list(itertools.islice(copies, count))


def quality(index: ToolIndex, queries: Rows) -> dict[str, float]:
    """Percentages. `offered` is how often there was a clear match, and `right` how often one was relevant."""
    found = [(index.search(row["query"], 5), set(row["relevant"])) for row in queries]
    offers = [(index.clear_matches(row["query"]), set(row["relevant"])) for row in queries]
    return {
        "hit@1": _percent([not relevant.isdisjoint(names[:1]) for names, relevant in found]),
        "hit@5": _percent([not relevant.isdisjoint(names) for names, relevant in found]),
        "offered": _percent([bool(names) for names, _ in offers]),
        "right": _percent([not relevant.isdisjoint(names) for names, relevant in offers if names]),
    }


def milliseconds(ask: Callable[[str], object], queries: Sequence[str]) -> dict[str, float]:
    """Processor time for one query."""
    times = []
    for query in queries:
        start = time.thread_time()
        ask(query)
        times.append((time.thread_time() - start) * 1000)
    return {"median": statistics.median(times), "p95": statistics.quantiles(times, n=20)[-1]}


def measure(data: Path, *, keywords_only: bool = False) -> dict[str, dict[str, float]]:
    embedder = default_embedder()
    if not keywords_only and not (embedder and embedder.ready(wait=True)):
        raise SystemExit(
            "The embedder is not available. Install the semantic extra, or pass --keywords-only."
        )

    def index(tools: Rows) -> ToolIndex:
        return ToolIndex(tools, embedder=None if keywords_only else "default")

    sets = {name: load(data / name) for name in SETS}
    results = {name: quality(index(tools), queries) for name, (tools, queries) in sets.items()}
    pooled = {tool["name"]: tool for tools, _ in sets.values() for tool in tools}
    large = index(multiplied(list(pooled.values()), LARGE))
    sample = [row["query"] for _, queries in sets.values() for row in queries[:100]]
    results[f"clear matches among {LARGE:,}, ms"] = milliseconds(large.clear_matches, sample)
    large.search("warm up")
    results[f"search among {LARGE:,}, ms"] = milliseconds(large.search, sample)
    return results


def _percent(outcomes: Sequence[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes) if outcomes else float("nan")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keywords-only", action="store_true")
    options = parser.parse_args(arguments)
    for name, figures in measure(options.data, keywords_only=options.keywords_only).items():
        print(f"{name:32}", "  ".join(f"{label} {value:5.1f}" for label, value in figures.items()))


if __name__ == "__main__":
    main()
