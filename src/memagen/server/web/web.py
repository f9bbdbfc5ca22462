"""What every route may use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from starlette.requests import Request

from memagen.runtime import Runtime
from memagen.safety.calls import Caller
from memagen.server.web.activities import Activities
from memagen.server.web.sign_in import SignIn, visitor_of


@dataclass(frozen=True)
class Web:
    runtime: Runtime
    sign_in: SignIn
    activities: Activities
    rules: Sequence[str]
    """The `--allow` rules."""
    is_open: Callable[[], bool]
    """False once the server is ending. Every stream then ends too, within half a second."""

    def caller(self, request: Request, session: str = "") -> Caller:
        visitor = visitor_of(request)
        caller = self.runtime.caller(session, self.rules)
        return replace(caller, actor=visitor.actor, web_checks=visitor.checks)
