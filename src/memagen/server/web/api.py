"""Turns typed functions into routes: a request's values go in by name, and the result comes out as JSON."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeVar

from pydantic import ConfigDict, ValidationError, validate_call
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from memagen.core.errors import MemagenError, RefusedError, UsageError
from memagen.core.messages import JsonObject

Handler = TypeVar("Handler", bound=Callable[..., Any])

_THREADS = 6


class Api:
    """A parameter named `request` gets the request. A plain function runs in a thread.

    The threads are its own, so that the page and its kill switch never queue behind the work of turns.
    """

    def __init__(self, mask: Callable[[str], str], largest_body: int = 32 << 20) -> None:
        self._mask = mask
        self._largest_body = largest_body
        self._threads = ThreadPoolExecutor(_THREADS, "api")
        self.routes: list[Route] = []

    def get(self, path: str) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("GET", path, handler)

    def post(self, path: str) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("POST", path, handler)

    def delete(self, path: str) -> Callable[[Handler], Handler]:
        return lambda handler: self._add("DELETE", path, handler)

    def _add(self, method: str, path: str, handler: Handler) -> Handler:
        checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(handler)
        wants_request = "request" in inspect.signature(handler).parameters

        async def endpoint(request: Request) -> Response:
            try:
                given = (
                    await _body(request, self._largest_body)
                    if method == "POST"
                    else dict(request.query_params)
                )
                given |= request.path_params | ({"request": request} if wants_request else {})
                if inspect.iscoroutinefunction(handler):
                    result = await checked(**given)
                else:
                    result = await asyncio.wrap_future(self._threads.submit(lambda: checked(**given)))
            except ValidationError as error:
                fault = error.errors()[0]
                return failure(400, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")
            except ClientDisconnect:
                return failure(400, "The request was broken off.")
            except (MemagenError, OSError) as error:
                status = 403 if isinstance(error, RefusedError) else 400
                return failure(status, self._mask(str(error)))
            return result if isinstance(result, Response) else reply(result)

        self.routes.append(Route(path, endpoint, methods=[method]))
        return handler


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(as_json(value), status, headers, "application/json")


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": {"message": message}}, status, headers)


def event_stream(frames: AsyncIterator[tuple[int, object]]) -> Response:
    """Each frame is a cursor and a value. A client that reconnects sends the last cursor back."""

    async def lines() -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        async for cursor, value in frames:
            yield f"id: {cursor}\ndata: {as_json(value)}\n\n"

    return StreamingResponse(lines(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def resume_from(request: Request, after: int) -> int:
    last = request.headers.get("last-event-id", "")
    return min(int(last) if last.isdecimal() and len(last) < 19 else after, 2**62)


def as_json(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except ValueError:  # A browser cannot read NaN, and a tool's result may hold one.
        return json.dumps(json.loads(json.dumps(value, default=_plain), parse_constant=str))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return vars(value) if hasattr(value, "__dict__") else str(value)


async def _body(request: Request, largest: int) -> JsonObject:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > largest:
            raise UsageError(f"The request is larger than {largest:,} bytes. Send less at once.")
    try:
        # Half of a surrogate pair is valid JSON, but no database takes it.
        values = json.loads(
            json.dumps(json.loads(body or b"{}"), ensure_ascii=False).encode(errors="replace")
        )
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The request is not valid JSON: {error}.") from error
    if not isinstance(values, dict):
        raise UsageError("The request must be a JSON object.")
    return values
