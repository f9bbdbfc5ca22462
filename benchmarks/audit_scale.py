"""The audit at scale: a 30-day query by tool, and the time and memory that `verify` takes.

    python benchmarks/audit_scale.py [ROWS]

The rows are a year of calls and their outcomes, spread over 20 tools of which the busiest makes a
quarter of the calls. They are written by `Audit.append` into a temporary home. Nothing needs installing.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time

from memagen.runtime import Runtime

DAY = 86_400
TOOLS = [f"tool_{number}" for number in range(20)]
WEIGHTS = [1 / rank for rank in range(1, len(TOOLS) + 1)]
QUERY_TARGET_MS = 100
GROWTH_TARGET_MB = 10
CALLS_A_COMMIT = 500

# A child's peak as `wait4` reports it starts at its parent's size, so the child reads its own on Linux.
VERIFY = """
import atexit, pathlib, re, resource, sys
from memagen.cli import main

def peak_megabytes():
    if sys.platform == "linux":
        return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2

atexit.register(lambda: print(peak_megabytes()))
main()
"""


class Year:
    """Fills a home, on a clock that reaches the present with the last row."""

    def __init__(self, environ, rows):
        self.now, self.written = time.time() - 365 * DAY, 0
        self.runtime = Runtime(environ=environ, clock=lambda: self.now)
        self._step = 365 * DAY / (rows / 2)
        self._random = random.Random(0)

    def fill_to(self, rows):
        audit = self.runtime.audit
        while self.written < rows:
            calls = min(CALLS_A_COMMIT, (rows - self.written + 1) // 2)
            with self.runtime.store.write():
                for tool in self._random.choices(TOOLS, WEIGHTS, k=calls):
                    self.now += self._step
                    shared = {"actor": "owner", "session": f"{self.written // 200:012x}", "tool": tool}
                    details = {"arguments": self._random.randbytes(16).hex()}
                    target = f"/project/src/module_{self.written % 997}.py"
                    seq = audit.append("call", target=target, decision="allowed", details=details, **shared)
                    self.written = audit.append("outcome", outcome="ok", ref=seq, **shared)


def query(audit, tool):
    """The number of calls found, and the median milliseconds on the wall clock and of CPU time."""
    wall, cpu = [], []
    for _ in range(7):
        started, spent = time.perf_counter(), time.process_time()
        found = audit.records(tool=tool, since=time.time() - 30 * DAY)
        wall.append((time.perf_counter() - started) * 1000)
        cpu.append((time.process_time() - spent) * 1000)
    assert found and all(record.outcome == "ok" for record in found)
    return len(found), statistics.median(wall), statistics.median(cpu)


def verify(environ):
    """The seconds and peak megabytes of the real command, which draws its progress bar in a terminal."""
    started = time.perf_counter()
    command = [sys.executable, "-c", VERIFY, "audit", "verify"]
    done = subprocess.run(command, env=environ, stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - started, float(done.stdout.split()[-1])


def main(rows=1_000_000):
    """Prints the figures, and returns whether they meet their targets."""
    with tempfile.TemporaryDirectory() as home:
        environ = {name: value for name, value in os.environ.items() if not name.startswith("MEMAGEN_")}
        environ |= {"MEMAGEN_HOME": home, "MEMAGEN_VAULT_KEY": "a key for this benchmark alone"}
        year, peaks, slowest = Year(environ, rows), [], 0.0
        for size in (rows // 10, rows):
            year.fill_to(size)
            seconds, peak = verify(environ)
            peaks.append(peak)
            print(f"verify, {size:,} rows: {seconds:.1f} s, peak memory {peak:.0f} MB", flush=True)
        for label, tool in (("the busiest tool", TOOLS[0]), ("a median tool", TOOLS[10])):
            found, wall, cpu = query(year.runtime.audit, tool)
            slowest = max(slowest, wall)
            print(f"30 days of {label}: {found:,} calls in {wall:.0f} ms ({cpu:.0f} ms of CPU)")
        year.runtime.close()
    return slowest < QUERY_TARGET_MS and peaks[1] - peaks[0] < GROWTH_TARGET_MB


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
