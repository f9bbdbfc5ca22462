"""Whether a step costs more late in a long session than early: CPU time, memory and the request's size.

The agent runs as a process of its own against an instant scripted server, with its gate, audit, event log and
memory on. Results are of 40 to 60,000 characters, so cuts, stubs and summaries all occur.

    python benchmarks/long_session.py
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.scripted import ScriptedModel, call

SIZES = (40, 400, 400, 4_000, 60_000)
PARTS = 5


def be_the_agent(url: str, steps: int, window: int) -> None:
    from memagen import Agent, tool

    samples = []

    @tool
    async def text(number: int, chars: int, note: str) -> str:
        """Gives some text."""
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        samples.append((time.process_time(), pages * os.sysconf("SC_PAGE_SIZE") / 2**20))
        return (f"Line of result {number}. " * chars)[:chars]

    agent = Agent(
        model="scripted",
        base_url=url,
        tools=[text],
        allow=["text"],
        max_steps=steps + 1,
        context_window=window,
    )
    print(json.dumps({"answer": agent.run_sync("Read all of the texts.").answer, "samples": samples}))


def replies(steps: int):
    """Each part of the session has the same sizes in the same order, so that the parts can be compared."""
    sizes = random.Random(1).choices(SIZES, k=steps // PARTS)
    for number in range(steps):
        yield call("text", number=number, chars=sizes[number % len(sizes)], note=f"Step {number}. " * 40)
    yield "Finished."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--window", type=int, default=8_192)
    parser.add_argument("--agent", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.agent:
        return be_the_agent(options.agent, options.steps, options.window)

    script = replies(options.steps)
    with ScriptedModel() as model, tempfile.TemporaryDirectory() as folder:
        model.says(
            *[lambda request: next(script) if "tools" in request else "So far, so good."] * options.steps * 3
        )
        os.mkdir(f"{folder}/work")
        command = [sys.executable, Path(__file__).resolve(), *sys.argv[1:], "--agent", model.url]
        environ = os.environ | {"MEMAGEN_HOME": f"{folder}/home"}
        done = subprocess.run(command, cwd=f"{folder}/work", env=environ, stdout=subprocess.PIPE, check=True)
    answer, samples = json.loads(done.stdout).values()
    if answer != "Finished." or len(samples) != options.steps:
        sys.exit(f"The session ended after {len(samples)} of {options.steps} steps.")

    tokens = [len(json.dumps(request)) / 4 for request in model.requests]
    oversized = sum(each > options.window for each in tokens)
    print(f"{len(tokens)} requests, {len(tokens) - options.steps - 1} of them for summaries.")
    print(
        f"The largest has {max(tokens):,.0f} tokens, and {oversized} exceed the window of {options.window:,}."
    )
    print(f"{'steps':>12}{'median CPU':>14}{'mean CPU':>12}{'memory':>12}")
    length = options.steps // PARTS
    for start in range(0, length * PARTS, length):
        part = samples[start : start + length]
        costs = [(later[0] - earlier[0]) * 1e3 for earlier, later in pairwise(part)]
        print(
            f"{f'{start + 1}-{start + length}':>12}{statistics.median(costs):>11.2f} ms"
            f"{statistics.mean(costs):>9.2f} ms{part[-1][1]:>9.1f} MB"
        )
    sys.exit(bool(oversized))


if __name__ == "__main__":
    main()
