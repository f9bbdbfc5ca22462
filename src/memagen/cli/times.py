"""Lengths and points of time, as people type them in options."""

import re
import time
from datetime import datetime

import click

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|y|years?) ?"


def _duration(text: str) -> float | None:
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    return sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_PART, text))


class _Duration(click.ParamType[float]):
    """Gives seconds."""

    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = value if isinstance(value, float) else _duration(str(value))
        return seconds or self.fail(f'"{value}" is not a length of time, such as 90m, 2h or 30d.', param, ctx)


class _Moment(click.ParamType[float]):
    """Gives seconds since the epoch. A duration means so long ago, and a time with no zone is local."""

    name = "time"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if (ago := _duration(str(value))) is not None:
            return time.time() - ago
        try:
            return datetime.fromisoformat(str(value).strip()).timestamp()
        except (ValueError, OverflowError):
            self.fail(f'"{value}" is not a time, such as 30d, 2026-03-01 or 2026-03-01T14:00Z.', param, ctx)


DURATION = _Duration()
MOMENT = _Moment()
