"""Timelines for the player: a session's as it grows, a file's, and one that the person picks."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Base64Bytes
from starlette.responses import Response

from memagen.core.decoding import decode
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api, event_stream
from memagen.server.web.web import Web
from memagen.timeline.following import Follower
from memagen.timeline.lines import Line
from memagen.timeline.reading import parse, read
from memagen.timeline.writing import Writer

_POLL_SECONDS = 0.3


def register(api: Api, web: Web) -> None:
    @api.get("/timeline/session/{session}")
    def of_session(session: str, after: int = 0) -> Response:
        info = web.runtime.log.find(session)
        follower, writer = Follower(web.runtime, info.id, info.created), Writer()
        opening = [follower.opening(info.title)]

        def news() -> list[Line]:
            follower.catch_up()
            lines = list(writer.add([*opening, *follower.news()]))
            opening.clear()
            return lines

        return event_stream(_frames(web, news))

    @api.post("/timeline/read")
    def of_upload(name: str, data: Base64Bytes) -> list[Line]:
        decoded = decode(data)
        return parse(decoded.text if decoded else "", name).lines


def file_route(path: Path) -> Callable[[Api, Web], None]:
    """Serves the one file that `timeline view` names."""

    def register_file(api: Api, web: Web) -> None:
        @api.get("/timeline/file/about")
        def about_file() -> JsonObject:
            return {"name": path.name}

        @api.get("/timeline/file")
        def of_file(after: int = 0) -> Response:
            size = sent = 0

            def news() -> list[Line]:
                nonlocal size, sent
                with suppress(OSError, UsageError):  # It has gone, and the page keeps what it has.
                    if (now := path.stat().st_size) > size:
                        size, lines = now, read(path).lines[sent:]
                        sent += len(lines)
                        return lines
                return []

            return event_stream(_frames(web, news))

    return register_file


async def _frames(web: Web, news: Callable[[], Sequence[Line]]) -> AsyncIterator[tuple[int, object]]:
    """A stream that is resumed begins again, whatever its `after`: memory may have dated things anew."""
    is_first = True
    while web.is_open():
        lines = await asyncio.to_thread(news)
        if lines or is_first:
            yield 0, {"first": is_first, "lines": lines}
        is_first = False
        await asyncio.sleep(_POLL_SECONDS)
