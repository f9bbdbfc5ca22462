"""Writes a session's timeline to a file while the session runs."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from memagen.core.errors import UsageError
from memagen.timeline.following import Follower, Parts
from memagen.timeline.lines import HEADER, Heartbeat, Line, written
from memagen.timeline.writing import Writer

_QUIET_SECONDS = 0.25
_POLL_SECONDS = 0.1


@contextmanager
def recording(parts: Parts, session: str, path: Path, title: str, note: str = "") -> Iterator[None]:
    """A continued session is recorded from its beginning. A failure on the way is a warning."""
    earlier = parts.log.entries(session)
    follower = Follower(parts, session, earlier[0].time if earlier else parts.clock())
    opening = follower.opening(title, note)
    _ = parts.memory  # Built here, or the recorder's thread and the run might each build one.
    try:
        file = open(path, "w", encoding="ascii", newline="\n", opener=_private)  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"Cannot record to {path}: {error.strerror}. Name another file.") from error
    recorder = _Recorder(parts, follower, file)
    thread = threading.Thread(target=recorder.run, args=(opening,), name="recorder", daemon=True)
    thread.start()
    try:
        yield
    finally:
        recorder.ended.set()
        thread.join()
        with suppress(OSError):  # A full disk has been told of.
            file.close()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class _Recorder:
    def __init__(self, parts: Parts, follower: Follower, file: TextIO) -> None:
        self._parts = parts
        self._follower = follower
        self._file = file
        self._writer = Writer()
        self._wrote = 0.0
        self.ended = threading.Event()

    def run(self, opening: Line) -> None:
        follower = self._follower
        try:
            self._file.write(HEADER)
            self._write([opening])
            while not self.ended.wait(min(_POLL_SECONDS, self._wrote + _QUIET_SECONDS - self._now())):
                follower.catch_up()
                self._write(follower.news())
                if self._now() - self._wrote >= _QUIET_SECONDS:
                    self._write([Heartbeat(t=self._now())])
            follower.catch_up(patiently=True)
            self._write([*follower.news(), replace(follower.closing(), t=self._now())])
        except Exception as error:
            self._parts.warn(f"The recording has stopped, and `timeline export` still works: {error}")

    def _write(self, lines: Iterable[Line]) -> None:
        for line in self._writer.add(lines):
            self._file.write(written(line))
            self._wrote = line.t
        self._file.flush()

    def _now(self) -> float:
        return self._follower.since_start(self._parts.clock())
