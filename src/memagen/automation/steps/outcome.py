"""How a step ended, where that is kept, and what later steps can read of it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from memagen.core.messages import JsonObject


@dataclass(frozen=True)
class Outcome:
    """The field names are a stored format. "unknown" is a step that began and is not safe to repeat."""

    status: Literal["ok", "skipped", "error", "denied", "waiting", "unknown"]
    output: str = ""
    details: JsonObject = field(default_factory=dict)
    """Holds `request` while the step waits in the inbox."""


class Journal(Protocol):
    """Outcomes by step. A dict will do for work that need not survive a crash."""

    def get(self, key: str, /) -> Outcome | None: ...
    def __setitem__(self, key: str, outcome: Outcome, /) -> None: ...


FIELDS = ("output", "json", "lines", "status", "ok", "details")


class Fields(Mapping[str, Any]):
    """`steps.NAME` in a template. For a loop, each field but `ok` is a list, with a value for each item."""

    def __init__(self, outcome: Outcome | list[Outcome]) -> None:
        self._outcome = outcome

    def __getitem__(self, key: str) -> Any:
        outcome = self._outcome
        if isinstance(outcome, list):
            values = [Fields(each)[key] for each in outcome if each.status != "skipped"]
            return all(values) if key == "ok" else values
        match key:
            case "json":
                return _parsed(outcome.output)
            case "lines":
                return [line for line in outcome.output.splitlines() if line.strip()]
            case "ok":
                return outcome.status == "ok"
        return vars(outcome)[key]

    def __contains__(self, key: object) -> bool:
        return key in FIELDS

    def __iter__(self) -> Iterator[str]:
        return iter(FIELDS)

    def __len__(self) -> int:
        return len(FIELDS)


def _parsed(output: str) -> Any:
    try:
        return json.loads(output)
    except json.JSONDecodeError as error:
        raise ValueError(f"the step's output is not JSON ({error})") from error
