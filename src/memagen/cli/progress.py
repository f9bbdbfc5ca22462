"""Tells a person at a terminal that slow work is still going on."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from memagen.cli.output import notice


@contextmanager
def working(activity: str, first: float = 2, every: float = 15) -> Iterator[None]:
    """Quick work prints nothing. Whole lines leave room for the work's own notices, unlike a spinner."""
    if not sys.stderr.isatty():
        yield
        return
    began, ended = time.monotonic(), threading.Event()

    def tell() -> None:
        pause = first
        while not ended.wait(pause):
            notice(f"{activity}… ({time.monotonic() - began:.0f} s)")
            pause = every

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    try:
        yield
    finally:
        ended.set()
        teller.join()
