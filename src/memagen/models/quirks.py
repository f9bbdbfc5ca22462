"""What an endpoint refuses, learned from its errors and remembered for each model."""

import re
from collections.abc import Collection
from typing import get_args

from sqlalchemy import delete, insert, select

from memagen.core.seams import Clock
from memagen.models.wire import Prompt, Quirk
from memagen.store.database import Store
from memagen.store.tables.models import model_quirks

_REMEMBERED_SECONDS = 30 * 86_400
_NO = (
    r"(not |n't |un)(be |currently |yet )?"
    "(support|allow|accept|permit|recogni[sz]|enabled|available|implement)"
    "|unknown (field|param|name|key|arg)|unexpected (field|keyword|param|arg)|extra_forbidden|extra inputs"
    "|no support|(cannot|can't) (use|call|handle)"
)
_TOOLS = r"\b(tools|tool[ _-](use|call\w*|choice)|function[ _-]call\w*|functions)\b"
_BAD_IMAGE = r"\b(format|size|exceeds?|too (large|many)|dimensions?|decode|process|valid image|media.type)\b"

_SIGNS: dict[Quirk, str] = {
    "max_completion_tokens": "max_completion_tokens",
    "no_stream_options": "stream_options|include_usage",
    "no_temperature": rf"(?=.*temperature).*({_NO}|deprecated|only)",
    "no_encrypted_reasoning": "encrypted content is not supported|reasoning.encrypted_content",
    "no_user_after_tool": "role 'user' after role 'tool'",
    "short_ids": "tool call id.*length of 9",
    "no_system_role": rf"(?=.*(system (role|message|prompt|instruction)|developer instruction)).*({_NO})",
    "no_images": r"image|vision|multi-?modal|mmproj|content.{0,20}must be a string",
    "no_tools": rf"(?=.*{_TOOLS}).*({_NO}|no endpoints found|requires? --|disabled)|--jinja",
}


def quirk_in(said: str, prompt: Prompt) -> Quirk | None:
    """The quirk that an error speaks of, if allowing for it would change the request."""
    applies: dict[Quirk, bool] = {
        "max_completion_tokens": prompt.max_output_tokens is not None,
        "no_temperature": prompt.temperature is not None,
        "no_images": any(turn.images for turn in prompt.turns),
        # A complaint about one tool's schema is no refusal of tools.
        "no_tools": bool(prompt.tools)
        and not re.search(r"schema|function_declarations", said, re.IGNORECASE),
    }
    for quirk, sign in _SIGNS.items():
        if quirk not in prompt.quirks and applies.get(quirk, True) and re.search(f"(?is){sign}", said[:1000]):
            return quirk
    return None


def is_lasting(quirk: Quirk, said: str) -> bool:
    """A complaint about one image does not mean that the model sees none."""
    return quirk != "no_images" or not re.search(_BAD_IMAGE, said, re.IGNORECASE)


class QuirkBook:
    """A quirk is forgotten after a month, since servers are upgraded and restarted with other flags."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def of(self, model: str) -> frozenset[Quirk]:
        fresh = model_quirks.c.learned > self._clock() - _REMEMBERED_SECONDS
        with self._store.read() as connection:
            rows = connection.scalars(
                select(model_quirks.c.quirk).where(model_quirks.c.model == model, fresh)
            )
            return frozenset(rows) & frozenset(get_args(Quirk))

    def remember(self, model: str, quirks: Collection[Quirk]) -> None:
        with self._store.write() as connection:
            connection.execute(
                delete(model_quirks).where(model_quirks.c.model == model, model_quirks.c.quirk.in_(quirks))
            )
            rows = [{"model": model, "quirk": quirk, "learned": self._clock()} for quirk in quirks]
            connection.execute(insert(model_quirks), rows)
