"""Estimates tokens with no tokenizer, erring on the high side."""

import json
from typing import Any

CHARS_PER_TOKEN = 3
"""Prose has about four, and code about three. Escaped as JSON, any other letter counts as two tokens."""


def estimate(value: Any) -> int:
    return len(json.dumps(value)) // CHARS_PER_TOKEN + 1
