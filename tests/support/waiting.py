"""Waits for what another process does."""

import time


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def is_running(heartbeat):
    """Whether a process still appends to this file."""
    size = heartbeat.stat().st_size
    time.sleep(0.4)
    return heartbeat.stat().st_size > size
