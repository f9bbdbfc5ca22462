"""Questions for the person, as plain data, and the seam through which a door puts them."""

from dataclasses import dataclass
from typing import Literal, Protocol

from memagen.core.messages import JsonObject


@dataclass(frozen=True)
class ApprovalRequest:
    """One call that waits for the person.

    `preview` is the exact effect: a diff, a command, a mail. `rule` describes the grant that
    "session" or "always" would store, and is empty when only this one call can be confirmed.
    """

    tool: str
    origin: str
    targets: tuple[str, ...]
    preview: str
    reasons: tuple[str, ...] = ()
    rule: str = ""
    session: str = ""


@dataclass(frozen=True)
class Decision:
    """The person's answer. A `note` with a "no" goes to the model."""

    answer: Literal["once", "session", "always", "no"]
    note: str = ""


@dataclass(frozen=True)
class Question:
    """A running tool asks for the values that a flat JSON Schema describes."""

    asker: str
    message: str
    schema: JsonObject


class Approver(Protocol):
    async def decide(self, request: ApprovalRequest) -> Decision: ...

    async def answer(self, question: Question) -> JsonObject | None:
        """The person's values, or None when they decline."""
        ...
