"""The CPU time that a runtime adds to a model's own, beside pydantic-ai and a bare HTTP loop.

Each agent runs as a fresh process against one instant scripted server, and they take turns. Memagen has
its gate, audit, event log and memory on, in a home that one earlier run has made.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install "pydantic-ai-slim[openai]"
    python benchmarks/overhead.py --peer-python /tmp/peer/bin/python
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.scripted import ScriptedModel, call

AGENTS = Path(__file__).with_name("overhead_agents")


def run_once(python: str, agent: str, steps: int, folder: str) -> dict[str, float]:
    with ScriptedModel() as model:
        model.says(*(call("add", a=step, b=1) for step in range(steps)), "Done.")
        environ = os.environ | {"MEMAGEN_HOME": f"{folder}/home"}
        command = [python, str(AGENTS / f"{agent}.py"), model.url, str(steps + 1)]
        done = subprocess.run(command, cwd=f"{folder}/work", env=environ, stdout=subprocess.PIPE, check=True)
        if model.replies or model.last_message != str(steps):
            sys.exit(f"{agent} did not make all {steps} calls.")
        request_tokens = len(json.dumps(model.requests[0])) / 4
    return json.loads(done.stdout.splitlines()[-1]) | {"request": request_tokens}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has pydantic-ai")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    pythons = {
        "bare_loop": sys.executable,
        "with_pydantic_ai": options.peer_python,
        "with_memagen": sys.executable,
    }
    runs: dict[str, list[dict[str, float]]] = {agent: [] for agent in pythons}
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(f"{folder}/work")
        for agent, python in pythons.items():
            run_once(python, agent, 2, folder)
        for _ in range(options.rounds):
            for agent, python in pythons.items():
                runs[agent].append(run_once(python, agent, options.steps, folder))

    medians = {
        agent: {key: statistics.median(run[key] for run in each) for key in each[0]}
        for agent, each in runs.items()
    }
    print(f"Medians of {options.rounds} rounds of {options.steps} steps, in CPU time.")
    print(f"{'':18}{'first tool':>12}{'a step':>12}{'peak memory':>14}{'first request':>16}")
    for agent, got in medians.items():
        print(
            f"{agent.removeprefix('with_'):18}{got['first']:>10.2f} s{got['step'] * 1e3:>9.2f} ms"
            f"{got['megabytes']:>11.0f} MB{got['request']:>9.0f} tokens"
        )
    ours, peer = medians["with_memagen"], medians["with_pydantic_ai"]
    print(f"To the first tool: {ours['first'] / peer['first']:.2f}× pydantic-ai (target 0.60×)")
    print(f"A step: {ours['step'] / peer['step']:.2f}× pydantic-ai (target 0.25×)")


if __name__ == "__main__":
    main()
