"""Sessions: list them, follow one, speak in it, answer what it asks, stop it and undo its work."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Base64Bytes, BaseModel, NonNegativeInt, PositiveInt
from starlette.requests import Request
from starlette.responses import Response

from memagen.core.approval import ApprovalRequest, Decision
from memagen.core.decoding import decode
from memagen.core.errors import UsageError
from memagen.core.images import LARGEST_IMAGE, as_image
from memagen.core.messages import Image, JsonObject, ToolSpec
from memagen.parsing.arguments import check, coerce
from memagen.safety.calls import Caller
from memagen.server.web.api import Api, event_stream, resume_from
from memagen.server.web.feed import frames
from memagen.server.web.web import Web
from memagen.store.sessions import SessionInfo, SessionKind


class Upload(BaseModel):
    name: str
    data: Base64Bytes


def register(api: Api, web: Web) -> None:
    runtime, log, activities = web.runtime, web.runtime.log, web.activities

    def described(info: SessionInfo) -> JsonObject:
        activity = activities.by_session.get(info.id)
        return vars(info) | {
            "running": bool(activity and activity.running),
            "waiting": bool(activity and activity.asks),
        }

    def caller_in(request: Request, session: str) -> Caller:
        """A session goes on in the workspace that it began in."""
        info = log.find(session)
        if info.kind != "conversation":
            raise UsageError(f"{info.id} is a {info.kind} session, and only a conversation can be continued.")
        if not Path(info.workspace).is_dir():
            raise UsageError(f"This chat's workspace, {info.workspace}, is gone. Begin a new chat.")
        return replace(web.caller(request, info.id), workspace=Path(info.workspace))

    @api.get("/sessions")
    def sessions(
        query: str = "", limit: PositiveInt | None = None, kind: SessionKind | Literal["all"] = "conversation"
    ) -> list[JsonObject]:
        found = log.sessions(None if kind == "all" else kind)
        matching = [info for info in found if query.casefold() in info.title.casefold()]
        return list(map(described, matching[:limit]))

    @api.get("/sessions/{session}")
    def one(session: str) -> JsonObject:
        return described(log.find(session))

    @api.get("/sessions/{session}/events")
    def events(request: Request, session: str, after: NonNegativeInt = 0) -> Response:
        return event_stream(frames(web, log.find(session).id, resume_from(request, after)))

    @api.post("/messages")
    async def say(
        request: Request, text: str, session: str = "", files: tuple[Upload, ...] = ()
    ) -> JsonObject:
        await activities.make_room()
        caller = caller_in(request, session) if session else web.caller(request)
        images, texts = await asyncio.to_thread(_attachments, files) if files else ([], {})
        await activities.chat(caller.session).say(caller, text, images, texts)
        return {"session": caller.session}

    @api.post("/sessions/{session}/stop")
    async def stop(session: str) -> None:
        if activity := activities.by_session.get(log.find(session).id):
            await activity.stop()

    @api.post("/sessions/{session}/undo")
    async def undo(request: Request, session: str) -> JsonObject:
        caller = caller_in(request, session)
        chat = activities.chat(caller.session)
        if chat.running:
            raise UsageError("The agent is working. Stop it first, then undo.")
        report = await asyncio.to_thread(runtime.undo.last, caller.workspace)
        if report.restored or report.removed:
            chat.tell(caller.session, "undo", f"[The user undid your last changes.]\n{report}")
        return {"report": str(report)}

    @api.delete("/sessions/{session}")
    async def delete(session: str) -> None:
        found = log.find(session).id
        await activities.close(found)
        await asyncio.to_thread(runtime.erase_session, found)

    @api.post("/asks/{key}")
    async def answer(
        key: str,
        answer: Literal["once", "session", "always", "no"] = "no",
        note: str = "",
        values: JsonObject | None = None,
    ) -> None:
        """An approval takes an `answer`. A question takes `values`, and without them is declined."""
        ask = next((each.asks[key] for each in activities.by_session.values() if key in each.asks), None)
        if ask is None or ask.answer.done():
            raise UsageError("That has been answered already, or its turn has ended.")
        if isinstance(ask.subject, ApprovalRequest):
            ask.answer.set_result(Decision(answer, note.strip()))
            return
        if values is not None:
            spec = ToolSpec("the answer", "", ask.subject.schema)
            values, _ = coerce(values, spec)
            if problem := check(values, spec):
                raise UsageError(problem)
        ask.answer.set_result(values)


def _attachments(files: tuple[Upload, ...]) -> tuple[list[Image], dict[str, str]]:
    images: list[Image] = []
    texts: dict[str, str] = {}
    for file in files:
        name = " ".join(file.name.split())[:200]
        if len(file.data) > LARGEST_IMAGE:
            raise UsageError(
                f"{name} is larger than {LARGEST_IMAGE >> 20} MB. Put it in the workspace, and name it."
            )
        if image := as_image(file.data):
            images.append(image)
        elif decoded := decode(file.data):
            text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
            texts[f"{name} ({len(texts) + 1})" if name in texts else name] = text
        else:
            raise UsageError(f"{name} is neither text nor a PNG, JPEG, GIF or WebP image. Convert it first.")
    return images, texts
