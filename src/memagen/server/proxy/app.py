"""Serves /v1/chat/completions and /v1/models."""

import asyncio
import json
import secrets
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memagen.core.errors import MemagenError
from memagen.core.events import Notice
from memagen.core.messages import JsonObject
from memagen.core.seams import Clock
from memagen.models.exchange import Model, ModelError
from memagen.models.exchange import Request as ModelRequest
from memagen.server.proxy.answer import Answer, Replies
from memagen.server.proxy.errors import RequestError, as_error
from memagen.server.proxy.request import Completion
from memagen.server.proxy.upstream import Upstream

_LARGEST_REQUEST = 64 << 20
_STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]


class Proxy:
    """`authenticated` says that a guard in front demands a token. `tell` takes a line for the person."""

    def __init__(
        self, upstream: Upstream, clock: Clock, tell: Callable[[str], None], *, authenticated: bool
    ) -> None:
        self._upstream = upstream
        self._clock = clock
        self._tell = tell
        self._authenticated = authenticated
        self._replies = Replies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._route(Request(scope, receive), send)
        except ClientDisconnect:
            return
        except MemagenError as error:
            response = _json(*self._failure(error))
        if response:
            await response(scope, receive, send)

    async def _route(self, request: Request, send: Send) -> Response | None:
        match request.method, request.scope["path"].removeprefix("/v1").strip("/").split("/", 1):
            case "POST", ["chat", "completions"]:
                completion = Completion.read(await _body(request))
                work = asyncio.create_task(self._complete(completion, send))
                # After the body, the only message left to receive is that the client is gone.
                gone = asyncio.ensure_future(request.receive())
                gone.add_done_callback(lambda _: work.cancel())
                try:
                    await asyncio.wait([work])
                finally:
                    gone.cancel()
                return None if work.cancelled() else work.result()
            case "GET", ["models"]:
                names = await self._upstream.names(authenticated=self._authenticated)
                return _json(200, {"object": "list", "data": [_listed(name) for name in names]})
            case "GET", ["models", name]:
                return _json(200, _listed((await self._model(name)).name))
        raise RequestError("The proxy serves POST /v1/chat/completions and GET /v1/models.", status=404)

    async def _complete(self, completion: Completion, send: Send) -> Response | None:
        model = await self._model(completion.body.model)
        request = completion.request(model.name, self._replies.recall)
        answer = Answer(request, parallel=completion.body.parallel_tool_calls is not False)
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(self._clock()), "model": model.name}
        async with aclosing(self._deltas(model, request, answer)) as deltas:
            if completion.body.stream:
                await self._stream(deltas, answer, head, send, with_usage=completion.wants_usage)
                return None
            async for _ in deltas:
                pass
        choice = {"index": 0, "message": answer.message, "finish_reason": answer.finish_reason}
        whole = {"object": "chat.completion", "choices": [choice], "usage": answer.usage}
        return _json(200, head | whole | _account(answer))

    async def _deltas(
        self, model: Model, request: ModelRequest, answer: Answer
    ) -> AsyncGenerator[JsonObject]:
        asking: ModelRequest | None = request
        while asking:
            try:
                async with aclosing(model.stream(asking)) as events:
                    async for event in events:
                        if isinstance(event, Notice):
                            self._tell(event.text)
                        for delta in answer.feed(event):
                            yield delta
            except ModelError as error:
                if asking is request or answer.said.text.strip():
                    raise
                self._tell(f"The second try failed, so the first reply stands. {error}")
            asking = answer.second_try(request) if asking is request else None
        for delta in answer.last_deltas():
            yield delta
        self._replies.keep(answer.said)
        for note in answer.report:
            if note["kind"] != "notice":
                self._tell(f"{answer.model}: {note['kind']}: {note['message']}")

    async def _stream(
        self,
        deltas: AsyncGenerator[JsonObject],
        answer: Answer,
        head: JsonObject,
        send: Send,
        with_usage: bool,
    ) -> None:
        async def write(data: str) -> None:
            await send(
                {"type": "http.response.body", "body": f"data: {data}\n\n".encode(), "more_body": True}
            )

        async def chunk(delta: JsonObject, finish_reason: str | None = None, **rest: object) -> None:
            choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
            await write(json.dumps({**head, "object": "chat.completion.chunk", "choices": choices, **rest}))

        # Until the model has begun, a failure can still have a status of its own.
        first: JsonObject = await anext(deltas, {})
        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        try:
            await chunk({"role": "assistant", **first})
            async for delta in deltas:
                await chunk(delta)
            await chunk({}, answer.finish_reason, **_account(answer))
            if with_usage:
                await chunk({}, choices=[], usage=answer.usage)
        except MemagenError as error:
            await write(json.dumps(self._failure(error)[1]))
        await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})

    async def _model(self, name: str | None) -> Model:
        return await self._upstream.model(name, authenticated=self._authenticated)

    def _failure(self, error: MemagenError) -> tuple[int, JsonObject, dict[str, str]]:
        self._tell(f"Error: {error}")
        return as_error(error)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > _LARGEST_REQUEST:
            raise RequestError(f"The request is over {_LARGEST_REQUEST >> 20} MB. Send less.", status=413)
    return bytes(body)


def _account(answer: Answer) -> JsonObject:
    return {"memagen": {"model": answer.model, "report": answer.report}}


def _listed(name: str) -> JsonObject:
    return {"id": name, "object": "model", "created": 0, "owned_by": "memagen"}


def _json(status: int, body: JsonObject, headers: dict[str, str] | None = None) -> Response:
    # Escaped to ASCII, since a model may write half of a surrogate pair.
    return Response(json.dumps(body), status, headers, "application/json")
