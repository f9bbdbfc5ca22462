"""What the gate and the audit add to a call, and the audit at scale.

    python benchmarks/gate.py [ROWS]

Each call is admitted and settled, so it takes two audit rows in two commits. The home is temporary,
and holds a vault secret and 20 grants that do not match. ROWS is the size of the audit that is then
queried and verified (a million by default; 0 leaves that part out). Nothing needs installing.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import audit_scale

from memagen.runtime import Runtime
from memagen.safety.calls import Attempt, Lease, Need
from memagen.safety.rules import parse_rule

CALLS = 1000
TARGET_MS = 1


def attempt(tool, need, arguments, source="built_in/builtin"):
    origin, built_in = source.partition("/")[2], source.startswith("built_in")
    return Attempt(tool, f"{source}/{tool}", origin, "write", arguments, (need,), str, built_in)


def cases(workspace):
    """Each is a label, the `--allow` rules, and what makes call number n. No two calls are the same."""

    def file(tool, kind):
        return lambda n: attempt(tool, Need(kind, f"{workspace}/src/{n}.py"), {"content": "x = 1\n" * 200})

    def command(n):
        line = f"pytest -q tests/test_{n}.py | tail -5"
        return attempt("shell_execute", Need("shell", line), {"command": line})

    def lookup(n):
        return attempt("lookup", Need("tool_call", "lookup"), {"query": f"the time in city {n}"}, "mcp/time")

    return [
        ("a workspace read", (), file("fs_read", "file_read")),
        ("a write, under --allow", ("fs_write:src/*",), file("fs_write", "file_write")),
        ("a write, under a counted grant", (), file("fs_edit", "file_write")),
        ("a shell line, under --allow", ("shell_execute:pytest *", "shell_execute:tail *"), command),
        ("an MCP call, under a grant", (), lookup),
    ]


async def measure(runtime, rules, make):
    """The median CPU and wall time of a call, in milliseconds."""
    gate, caller, taken = runtime.gate, runtime.caller(rules=rules), []
    for call in map(make, range(CALLS)):
        cpu, wall = time.process_time(), time.perf_counter()
        lease = await gate.admit(call, caller)
        assert isinstance(lease, Lease), lease
        gate.settle(lease, "ok")
        taken.append((time.process_time() - cpu, time.perf_counter() - wall))
    return [statistics.median(each) * 1000 for each in zip(*taken, strict=True)]


def main(rows=1_000_000):
    met = True
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace:
        environ = {
            "PATH": os.environ["PATH"],
            "MEMAGEN_HOME": home,
            "MEMAGEN_VAULT_KEY": "for this run alone",
        }
        runtime = Runtime(environ=environ, workspace=Path(workspace))
        runtime.vault.set("token", os.urandom(16).hex())
        for number in range(20):
            runtime.grants.add(parse_rule(f"tool_{number}"))
        runtime.grants.add(parse_rule("fs_edit:src/*"), uses=CALLS)
        runtime.grants.add(parse_rule("lookup"))
        for label, rules, make in cases(runtime.workspace):
            cpu, wall = asyncio.run(measure(runtime, rules, make))
            print(
                f"{label}: {wall:.2f} ms, of which CPU {cpu:.2f} (target: under {TARGET_MS} ms)", flush=True
            )
            met &= wall < TARGET_MS
        runtime.close()
    return (not rows or audit_scale.main(rows)) and met


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
