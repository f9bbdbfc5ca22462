"""Small tasks for any model, each checked by its outcome.

    python benchmarks/tasks.py [--set held-out] [--only GLOB]... [--show] --model ollama/smollm2

The tasks are in tasks.toml: reading, writing, editing, running a command, two steps, and no tool at all.
Each goes through `memagen run` with a fresh home and workspace, and any other option is passed on to it.
Prompts are tuned on the sets `tuning` and `more-tuning`, so only `held-out` speaks for new tasks.
The model's commands run unasked, in the sandbox. Nothing needs installing.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

RUN = [sys.executable, "-m", "memagen", "run", "--json", "--max-steps", "8"]
GRANTS = ["--allow", "fs_write", "--allow", "fs_edit", "--allow", "shell_execute"]


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    files: dict[str, str] = field(default_factory=dict)
    answer: list[str] = field(default_factory=list)
    leaves: dict[str, str] = field(default_factory=dict)


def attempt(task: Task, options: list[str]) -> tuple[dict, list[str]]:
    """What `memagen run` reported, and each way in which the outcome is wrong."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        workspace.mkdir()
        for name, text in task.files.items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_text(text)
        done = subprocess.run(
            [*RUN, *GRANTS, "--workspace", workspace, *options, task.prompt],
            env=os.environ | {"MEMAGEN_HOME": str(Path(scratch, "home"))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if not done.stdout:
            return {"calls": [], "answer": ""}, [done.stderr.strip()]
        result = json.loads(done.stdout)
        return result, list(faults(task, result, workspace))


def faults(task: Task, result: dict, workspace: Path) -> Iterator[str]:
    if result["ending"] != "answered":
        yield result["reason"]
    if task.name.startswith("none") and result["calls"]:
        yield "a tool was called"
    for pattern in task.answer:
        if not re.search(pattern, result["answer"], re.IGNORECASE):
            yield f"the answer lacks {pattern}"
    untouched = {name: re.escape(text.strip()) for name, text in task.files.items()}
    for name, pattern in (untouched | task.leaves).items():
        if not (workspace / name).is_file():
            yield f"{name} is missing"
        elif not re.fullmatch(pattern, text := (workspace / name).read_text(errors="replace").strip()):
            yield f"{name} holds {text[:200]!r}"


def main() -> None:
    sets = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0], allow_abbrev=False)
    parser.add_argument("--set", choices=sets, default="tuning")
    parser.add_argument("--only", action="append", metavar="GLOB", help="run the tasks with such a name")
    parser.add_argument("--show", action="store_true", help="show the calls of tasks that pass, too")
    chosen, options = parser.parse_known_args()
    tasks = [
        Task(name, **fields)
        for name, fields in sets[chosen.set].items()
        if any(fnmatch(name, glob) for glob in chosen.only or ["*"])
    ]
    passed = 0
    for task in tasks:
        start = time.monotonic()
        result, wrong = attempt(task, options)
        passed += not wrong
        seconds = time.monotonic() - start
        lines = [f"{'FAIL' if wrong else 'pass'} {task.name:16}{seconds:4.0f} s  {'; '.join(wrong)}"]
        if wrong or chosen.show:
            lines += [f"{c['tool']} {json.dumps(c['arguments'])}: {c['status']}" for c in result["calls"]]
            lines.append(repr(result["answer"][:300]))
        print(*lines, sep="\n       ", flush=True)
    print(f"{passed} of {len(tasks)} passed")


if __name__ == "__main__":
    main()
