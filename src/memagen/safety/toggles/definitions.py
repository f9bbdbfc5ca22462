"""What a toggle is. The toggles themselves are the rows of `toggles.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from memagen.core.errors import UsageError, did_you_mean

_LARGEST_NUMBER = 1_000_000_000


@dataclass(frozen=True)
class Cap:
    """The bound that the person sets on a loosening: a number, or a list of patterns or paths."""

    kind: Literal["number", "patterns", "paths"]
    label: str
    number: int = 0

    @property
    def default(self) -> list[str] | int:
        return self.number if self.kind == "number" else []

    def check(self, value: object) -> list[str] | int:
        if self.kind == "number":
            if type(value) is not int or not 0 < value <= _LARGEST_NUMBER:
                raise UsageError(f"{self.label}: give a whole number from 1 to {_LARGEST_NUMBER:,}.")
            return value
        items = list(value) if isinstance(value, list | tuple) else []
        if not items or not all(
            isinstance(item, str) and item.strip() and item.isprintable() for item in items
        ):
            raise UsageError(f"{self.label}: give at least one, as plain text.")
        if self.kind == "paths" and not all(Path(item).is_absolute() for item in items):
            raise UsageError(f"{self.label}: give absolute paths.")
        return items

    def read(self, typed: list[str]) -> list[str] | int:
        """The cap that a person means by what they typed."""
        items = [item.strip() for item in typed if item.strip()]
        if self.kind == "paths":
            return self.check([os.path.realpath(os.path.expanduser(item)) for item in items])
        if self.kind == "patterns":
            return self.check([word for item in items for word in item.replace(",", " ").split()])
        number = " ".join(items) or str(self.number)
        whole = re.fullmatch(r"\d{1,12}|\d{1,3}(,\d{3}){1,3}", number)
        return self.check(int(number.replace(",", "")) if whole else None)


@dataclass(frozen=True)
class Toggle:
    key: str
    restrictive: str
    permissive: str
    phrase: str
    warning: tuple[str, ...]
    cooldown: int = 60
    cap: Cap | None = None

    def check_cap(self, value: object) -> list[str] | int | None:
        """None stands for the default."""
        if self.cap:
            return self.cap.check(self.cap.default if value is None else value)
        if value is not None:
            raise UsageError(f"{self.key} takes no cap.")
        return None


@cache
def all_toggles() -> Mapping[str, Toggle]:
    rows = tomllib.loads(Path(__file__).with_name("toggles.toml").read_text(encoding="utf-8"))
    for row in rows.values():
        row.update(warning=tuple(row["warning"]), cap=Cap(**row["cap"]) if "cap" in row else None)
    return {key: Toggle(key, **row) for key, row in rows.items()}


def toggle_named(key: str) -> Toggle:
    if key not in all_toggles():
        hint = did_you_mean(key, all_toggles())
        raise UsageError(f'There is no toggle "{key}".{hint} `memagen toggles list` shows them all.')
    return all_toggles()[key]
