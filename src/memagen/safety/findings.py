"""What a toggle or an invariant can say about a call. A call with no finding runs unasked."""

from dataclasses import dataclass
from typing import TypeAlias

from memagen.safety.calls import Need
from memagen.safety.grants import Rate


@dataclass(frozen=True)
class _Objection:
    reason: str
    toggle: str = ""
    """The toggle whose loosening would lift it."""
    invariant: str = ""

    @property
    def cause(self) -> str:
        return self.invariant or self.toggle or self.reason


class Forbid(_Objection):
    """Nobody is asked, and nothing covers it."""


class Confirm(_Objection):
    """Only the person's answer about this very call covers it."""


@dataclass(frozen=True)
class Demand:
    """A grant must cover this need, or else the person is asked."""

    need: Need
    named: bool = False
    """The grant must also name the destination."""
    toggle: str = ""
    """The toggle that stands in for a grant while it is permissive."""


@dataclass(frozen=True)
class Quota:
    """The call counts against a toggle's cap. `spent` is the finding once that is reached."""

    key: str
    rate: Rate
    spent: Forbid | Confirm


Finding: TypeAlias = Forbid | Confirm | Demand | Quota
