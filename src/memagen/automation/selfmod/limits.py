"""Runs a command within a memory limit: `limits.py MEGABYTES COMMAND…`.

It is the first program in a trial's sandbox, where /proc shows that sandbox alone. When it ends, all does.
"""

import re
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_LARGEST_FILE = 1 << 30


def main() -> int:
    megabytes, command = int(sys.argv[1]), sys.argv[2:]
    limits = {
        resource.RLIMIT_DATA: megabytes << 20,
        resource.RLIMIT_FSIZE: _LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    child = subprocess.Popen(command)
    while _kilobytes_in_use() <= megabytes << 10:
        with suppress(subprocess.TimeoutExpired):
            status = child.wait(0.25)
            return 128 - status if status < 0 else status
    print(f"\nIt was ended for using over {megabytes} MB of memory.", file=sys.stderr)
    return 137


def _kilobytes_in_use() -> int:
    total = 0
    for process in Path("/proc").iterdir():
        with suppress(OSError):
            status = (process / "status").read_bytes() if process.name.isdigit() else b""
            total += sum(
                map(int, re.findall(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", status, re.MULTILINE))
            )
    return total


if __name__ == "__main__":
    sys.exit(main())
