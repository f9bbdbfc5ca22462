"""A session as a stream of frames: the log's new entries, with what is live at that same instant.

A client that reconnects names the last entry that it has, so nothing is lost and nothing comes twice.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from memagen.core.events import CallFinished, ModelSaid, Noted, ToolsOffered
from memagen.core.messages import JsonObject
from memagen.server.web.activity import Activity
from memagen.server.web.chat import Chat
from memagen.server.web.web import Web
from memagen.store.sessions import Entry

_FRAME_SECONDS = 0.03
_LONGEST_SILENCE = 15
"""A proxy may drop a connection that stays silent."""
_LONGEST_OUTPUT = 20_000


async def frames(web: Web, session: str, after: int) -> AsyncIterator[tuple[int, JsonObject]]:
    sent: JsonObject = {}
    sent_at = time.monotonic()
    with web.activities.followers.following(session) as follower:
        while web.is_open():
            entries = web.runtime.log.entries(session, after) if follower.is_behind else []
            live = _live(web.activities.by_session.get(session) or Activity(), web)
            follower.is_behind = False
            follower.woken.clear()
            if entries or live != sent or time.monotonic() - sent_at >= _LONGEST_SILENCE:
                after = entries[-1].id if entries else after
                shown = [_shown(entry) for entry in entries if not isinstance(entry.event, ToolsOffered)]
                growth = {key: _growth(sent.get(key, ""), live[key]) for key in ("text", "reasoning")}
                sent, sent_at = live, time.monotonic()
                yield after, {"entries": shown, "live": live | growth}
                await asyncio.sleep(_FRAME_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(sent_at + _LONGEST_SILENCE - time.monotonic()):
                    await follower.woken.wait()


def _live(activity: Activity, web: Web) -> JsonObject:
    conversation = activity.conversation if isinstance(activity, Chat) else None
    session = conversation.session if conversation else None
    return {
        "running": activity.running,
        "text": activity.text,
        "reasoning": activity.reasoning,
        "calls": list(activity.calls.values()),
        "asks": activity.waiting,
        "notices": list(map(web.runtime.scrubber.mask, activity.notices)),
        "queued": list(session.steering) if session else [],
        "window": session and {"used": session.window.used, "size": session.window.size},
    }


def _growth(sent: str, text: str) -> JsonObject:
    continues = bool(sent) and text.startswith(sent)
    return {"continues": continues, "text": text[len(sent) :] if continues else text}


def _shown(entry: Entry) -> JsonObject:
    event = entry.event
    shown = vars(event) | {"type": type(event).__name__, "id": entry.id, "time": entry.time}
    match event:
        case ModelSaid():
            del shown["opaque"]
        case CallFinished():
            shown["output"] = _cut(event.output)
        case Noted():
            shown["text"] = _cut(event.text)
    return shown


def _cut(text: str) -> str:
    rest = len(text) - _LONGEST_OUTPUT
    return f"{text[:_LONGEST_OUTPUT]}\n… {rest:,} more characters" if rest > 0 else text
