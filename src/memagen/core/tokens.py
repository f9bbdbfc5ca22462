"""Estimates tokens with no tokenizer, erring on the high side."""

import json
from typing import Any

CHARS_PER_TOKEN = 3
"""Prose has about four, and code about three. Escaped as JSON, any other letter counts as two tokens."""


def estimate(value: Any) -> int:
    return len(json.dumps(value)) // CHARS_PER_TOKEN + 1


def within(text: str, tokens: int) -> str:
    """The start of a text, as far as it costs no more than this."""
    text = text[: tokens * CHARS_PER_TOKEN]
    while text and estimate(text) > tokens:
        text = text[: len(text) * 9 // 10]
    return text
