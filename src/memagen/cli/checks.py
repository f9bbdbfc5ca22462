"""One line of `memagen doctor`. A command's module adds its own lines with `checks(runtime)`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
