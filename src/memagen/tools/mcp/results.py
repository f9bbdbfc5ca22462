"""Turns what a server answered into what a model reads."""

import base64
import json
from typing import Any

from memagen.catalog.tool import ToolResult
from memagen.core.images import LARGEST_IMAGE, as_image
from memagen.core.messages import Image, JsonObject

LONGEST_TEXT = 8_000_000


def to_result(answer: JsonObject) -> ToolResult:
    """Reads the raw answer, so that one odd block does not cost the others."""
    content = answer.get("content") or answer.get("contents") or []
    parts = [_part(block) for block in (content if isinstance(content, list) else [content])]
    images = tuple(part for part in parts if isinstance(part, Image))
    texts = [part if isinstance(part, str) else f"[An image, {part.media_type}]" for part in parts]
    details = {}
    if isinstance(blocks := answer.get("content"), list) and any(map(_is_special, blocks)):
        details["content"] = blocks
    if (structured := answer.get("structuredContent")) is not None:
        details["structured"] = structured
        if not _repeats(structured, texts):
            texts.append(json.dumps(structured, ensure_ascii=False))
    text = "\n".join(texts) or "(The server's answer is empty.)"
    if len(text) > LONGEST_TEXT:
        lost = f"\n[The last {len(text) - LONGEST_TEXT:,} characters were dropped. Ask for less.]"
        text, details = text[:LONGEST_TEXT] + lost, {}
    return ToolResult(text, answer.get("isError") is True, details, images, outside=True)


def _is_special(block: Any) -> bool:
    """A model reads only a note of such a block, but the gateway passes it on whole."""
    return isinstance(block, dict) and block.get("type") in ("audio", "resource", "resource_link")


def _part(block: Any) -> str | Image:
    match block:
        case {"text": str(text)} | str(text):
            return text
        case {"resource": dict(resource)}:
            return _part(resource)
        case {"data": str(encoded)} | {"blob": str(encoded)}:
            return _binary(encoded, str(block.get("mimeType", "of no stated type")))
        case {"type": "resource_link", "uri": uri}:
            about = (block.get(key) for key in ("name", "description"))
            return f"[Resource {uri}] {': '.join(map(str, filter(None, about)))}"
    return json.dumps(block, ensure_ascii=False)


def _binary(encoded: str, media_type: str) -> str | Image:
    try:
        data = base64.b64decode(encoded + "==")
    except ValueError:
        return f"[Damaged data, {media_type}]"
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        return data.decode(errors="replace")
    image = as_image(data) if len(data) <= LARGEST_IMAGE else None
    return image or f"[{len(data):,} bytes, {media_type}, which cannot be shown]"


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Servers are told to send structured content as text too, and a model need not read it twice."""
    values = [_parsed(text) for text in texts]
    forms = [*texts, *values, texts, values]
    wrapped = isinstance(structured, dict) and len(structured) == 1
    return structured in forms or (wrapped and next(iter(structured.values())) in forms)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
