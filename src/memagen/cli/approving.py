"""Chooses whether there is a person to ask, without loading what it takes to ask them."""

import sys

from memagen.core.approval import ApprovalRequest, Approver, Decision, Question
from memagen.core.messages import JsonObject


def terminal_approver() -> Approver | None:
    return _OnFirstQuestion() if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None


class _OnFirstQuestion:
    async def decide(self, request: ApprovalRequest) -> Decision:
        from memagen.cli.approver import TerminalApprover

        return await TerminalApprover().decide(request)

    async def answer(self, question: Question) -> JsonObject | None:
        from memagen.cli.approver import TerminalApprover

        return await TerminalApprover().answer(question)
