"""The one tool that every agent is given, which notes the process's CPU time at each call."""

import json
import re
import resource
import sys
import time
from pathlib import Path

PROMPT = "Keep adding."
URL, MOST_STEPS = sys.argv[1], int(sys.argv[2])
_times: list[float] = []


def add(a: int, b: int) -> int:
    """Add two numbers."""
    _times.append(time.process_time())
    return a + b


def report() -> None:
    step = (_times[-1] - _times[0]) / (len(_times) - 1)
    print(json.dumps({"first": _times[0], "step": step, "megabytes": _peak_bytes() / 1e6}))


def _peak_bytes() -> int:
    # On Linux, getrusage also counts the memory of the parent that forked this process.
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
