"""Failures in the shape of OpenAI's errors, with the status by which a client decides to try again."""

import math

from memagen.core.errors import MemagenError, UsageError
from memagen.core.messages import JsonObject
from memagen.models.exchange import ContextOverflowError
from memagen.models.failures import EndpointError, UnavailableError, UnknownModelError
from memagen.models.spend import BudgetError


class RequestError(MemagenError):
    """The client's request cannot be served. `param` is the field at fault."""

    def __init__(self, message: str, param: str | None = None, status: int = 400) -> None:
        super().__init__(message)
        self.param = param
        self.status = status


def as_error(error: MemagenError) -> tuple[int, JsonObject, dict[str, str]]:
    """The status, the body and the headers."""
    status, code = _classified(error)
    kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status)
    details = {
        "message": str(error),
        "type": kind or ("invalid_request_error" if status < 500 else "server_error"),
        "param": error.param if isinstance(error, RequestError) else None,
        "code": code,
    }
    wait = error.retry_after if isinstance(error, UnavailableError) else None
    return status, {"error": details}, {"Retry-After": str(math.ceil(wait))} if wait else {}


def _classified(error: MemagenError) -> tuple[int, str | None]:
    match error:
        case RequestError():
            return error.status, None
        case ContextOverflowError():
            return 400, "context_length_exceeded"
        case BudgetError():
            return 429, "insufficient_quota"
        case UnknownModelError() | UsageError():
            return 404, "model_not_found"
        case EndpointError(status=429):
            return 429, "rate_limit_exceeded"
        case EndpointError(status=status) if status >= 400:
            return status, "upstream_error"
        case _:
            return 502, "upstream_error"
