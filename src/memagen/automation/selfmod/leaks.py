"""Finds what looks like a secret in the text that a patch adds."""

import re

from memagen.safety.key_shapes import key_shape_in

_NAMED = r"(?:secret|password|passwd|token|(?:api|access|private|secret)[_-]?key)[\"']?"
_GIVEN = rf"{_NAMED}(?:\s*:\s*\w+)?\s*[:=]\s*"
_VALUE = r"[^\s\"'{}<>()\[\]\\]{12,999}"
# A shape with a `value` counts only if that looks drawn at random.
_SHAPES = (
    ("a password or key", rf"{_GIVEN}b?[\"'](?P<value>{_VALUE})[\"']"),
    ("a password or key", rf"{_GIVEN}(?P<value>[a-z0-9+/=-]{{20,999}})$"),
    ("a password in a URL", r"://[^\s:/@]{1,99}:(?P<value>[\w+%=-]{12,99})@"),
    ("a token in a header", r"\b(?:bearer|basic) (?P<value>[\w+/=.-]{20,999})"),
    ("a signed token", r"\beyJ[\w-]{10,999}\.eyJ[\w-]{10,9999}\.[\w-]{20}"),
    ("an AWS secret key", r"aws_secret_access_key\W{1,9}[a-z0-9+/]{40}\b"),
    (
        "the address of a webhook",
        r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/(?P<value>[\w-]{20,99})",
    ),
)
_STAND_IN = re.compile("example|dummy|fake|test|xxxx|://", re.IGNORECASE)
_WORD = re.compile(r"([a-z]+|[A-Z][a-z]+|[A-Z]+)\d{0,4}|\d*")


def secret_in(text: str) -> str | None:
    """The name of a kind of secret that the text holds."""
    if shape := key_shape_in(text):
        return shape
    for name, pattern in _SHAPES:
        for found in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE):
            if not found.lastgroup or _looks_random(found["value"]):
                return name
    return None


def _looks_random(value: str) -> bool:
    """A name or a placeholder is words and numbers with signs between them."""
    if _STAND_IN.search(value) or all(map(_WORD.fullmatch, re.split(r"[-_./:$]", value))):
        return False
    digits, lower, upper = (bool(re.search(kind, value)) for kind in (r"\d", "[a-z]", "[A-Z]"))
    return digits and ((lower and upper) or len(value) >= 16)
