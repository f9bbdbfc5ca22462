"""A web tool as plain data: what the person approves, and what is stored."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal

from memagen.catalog.namespace import LONGEST_NAME, safe_name
from memagen.core.decoding import whole_characters
from memagen.core.messages import JsonObject
from memagen.safety.calls import Effect

NO_SERVER = "http://server.invalid"
"""Stands in for the address that a saved file does not tell."""


@dataclass(frozen=True)
class Blueprint:
    """The field names are a stored format."""

    name: str
    kind: Literal["operation", "form", "search", "navigate"]
    description: str
    effect: Effect
    method: str
    url: str
    schema: JsonObject
    fields: dict[str, str] = field(default_factory=dict)
    """From each name in the page or description to its property in the schema."""
    plan: JsonObject = field(default_factory=dict)
    """What else its kind needs to make the request."""


def plain_name(text: str) -> str:
    """Only what every provider takes in a name. Words that anything else parted stay apart."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
        text = "".join(each for each in letters if not unicodedata.combining(each))
    return re.sub(r"_*[^A-Za-z0-9_-]+_*", "_", text).strip("_-")


def unused(name: str, taken: Container[str]) -> str:
    """The name made safe, and numbered if that is taken. Among n namesakes, it takes log n tries."""
    if (safe := safe_name(name)) not in taken:
        return safe

    def numbered(number: int) -> str:
        return f"{safe[: LONGEST_NAME - 7]}_{number}"

    free = 2
    while numbered(free) in taken:
        free *= 2
    return numbered(bisect_left(range(free), True, free // 2 + 1, key=lambda at: numbered(at) not in taken))


def brief(text: str, most: int) -> str:
    line = whole_characters(" ".join(text[: most * 8].split()))
    return line if len(line) <= most else line[: most - 1] + "…"


def object_schema(properties: JsonObject, required: list[str]) -> JsonObject:
    needed = {"required": required} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}
