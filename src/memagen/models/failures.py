"""What an endpoint's error means, and what the person can do about it."""

import json
import re
from typing import Any

from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ContextOverflowError, ModelError

_OVERFLOW = re.compile(
    r"context[_ ]length[_ ]exceeded|(exceed|greater than|longer than|larger than).{0,60}context"
    r"|maximum (context|prompt) length|maximum model length|(prompt|input) is too long"
    r"|context (length|window|size).{0,40}(exceed|only)|input token count.{0,40}exceeds"
    r"|reduce the length of the messages|request_too_large|too many tokens|exceeded model token limit",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient (balance|credits)", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model.{0,120}(not[_ ]found|not exist)|(unknown|invalid|no such) model", re.IGNORECASE
)
_FAILED_GENERATION = re.compile(r'"failed_generation":\s*("(?:[^"\\]|\\.)++")')
_STATUS_OF_TYPE = {"invalid_request_error": 400, "authentication_error": 401, "rate_limit_error": 429}


class EndpointError(ModelError):
    """`said` is the endpoint's own account, in which a quirk may be recognised."""

    status = 0

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class UnknownModelError(EndpointError):
    """The endpoint has no model of that name, or nothing at all at that path."""


class UnavailableError(EndpointError):
    """Another try, or another member of the pool, may succeed."""

    def __init__(self, message: str, said: str = "", retry_after: float | None = None) -> None:
        super().__init__(message, said)
        self.retry_after = retry_after


class UnreachableError(UnavailableError):
    """Nothing answers at the address."""


class StalledError(UnavailableError):
    """The endpoint took the request, and then sent nothing for too long."""


class UnparsedReplyError(EndpointError):
    """The server could not parse its model's call, and gave back the model's text as `said`."""


def failure(endpoint: Endpoint, status: int, body: str, retry_after: float | None = None) -> ModelError:
    error = _meaning(endpoint, status, body, retry_after)
    if isinstance(error, EndpointError):
        error.status = status
    return error


def _meaning(endpoint: Endpoint, status: int, body: str, retry_after: float | None) -> ModelError:
    body = body.replace(endpoint.key, "[key]") if len(endpoint.key) > 5 else body
    who = f"{endpoint.name} at {endpoint.place}" if endpoint.name else endpoint.place
    message = f"{who} answered {status}: {gist(body)}."
    if generation := _FAILED_GENERATION.search(body):
        return UnparsedReplyError(message, json.loads(generation[1], strict=False))
    if status == 402 or _NO_CREDIT.search(body):
        return EndpointError(f"{message} Add credit to that account, or choose another model.")
    if status == 429:
        return UnavailableError(f"{message} Try again later.", retry_after=retry_after)
    if status == 413 or _OVERFLOW.search(body):
        return ContextOverflowError(f"{message} Start a new session, or set --context-window lower.")
    if status in {401, 403} or "API_KEY_INVALID" in body:
        if endpoint.key:
            return EndpointError(f"{message} Check the API key, which came from {endpoint.key_source}.")
        return EndpointError(f"{message} No API key was sent: name its variable with --api-key-env.")
    if status >= 500 or status == 408:
        return UnavailableError(f"{message} Try again, or look at the server's log.", body, retry_after)
    if status == 404 or _NO_MODEL.search(body):
        if endpoint.kind == "ollama":
            return UnknownModelError(f"{message} Get it with: ollama pull {endpoint.model}", body)
        remedy = "Check the model's name and the base URL, which usually ends in /v1."
        return UnknownModelError(f"{message} {remedy}", body)
    if status < 400:
        return EndpointError(f"{message} Redirects are not followed: set the base URL to the final address.")
    return EndpointError(message, body)


def failure_in_stream(endpoint: Endpoint, error: Any) -> ModelError:
    """An error that came after status 200. One that gives no status of its own is the server's."""
    details = error if isinstance(error, dict) else {}
    code = str(details.get("code"))
    status = (
        int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(str(details.get("type")), 500)
    )
    return failure(endpoint, status, json.dumps(error))


def blocked(endpoint: Endpoint, reason: str) -> ModelError:
    return ModelError(
        f"{endpoint.name} gave no answer: the provider's safety filter blocked it ({reason}). "
        "Reword the request, or choose another model."
    )


def gist(body: str) -> str:
    """An error's message as one short line that is safe to print."""
    try:
        said = json.loads(body)
    except ValueError:
        said = re.sub(r"<[^<>]*>", " ", body)
    kind = ""
    while isinstance(said, dict | list) and said:
        if isinstance(said, list):
            said = said[0]
            continue
        kind = said.get("type") or kind
        said = next((said[key] for key in ("error", "message", "detail") if said.get(key)), json.dumps(said))
    text = " ".join("".join(c if c.isprintable() else " " for c in str(said or "no reason")[:400]).split())
    return text.rstrip(".") + (f" ({kind})" if str(kind).isidentifier() and kind != "error" else "")
