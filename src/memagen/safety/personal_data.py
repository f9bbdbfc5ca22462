"""Counts the distinct mail addresses, phone numbers and card numbers in a text."""

import re
from urllib.parse import unquote

from memagen.safety.patterns import ADDRESS

_CARD = r"(?<![\w.-])(?:[2-6]\d{12,18}|[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5})(?![\w-])"
# A bare run of digits is more often an id or a time, so a phone number needs its plus or its grouping.
_PHONE = (
    r"(?<![\w.+-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}"
    r"|\d{3} \d{3} \d{4}|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|0\d(?:[ .]\d\d){4})(?![\w-])"
)


def count_personal_data(text: str) -> int:
    # A JSON or form body arrives as one string, with its escapes still in it.
    text = re.sub(r"\\[nrt]", "\n", unquote(text))
    addresses = (
        {each.lower() for each in ADDRESS.findall(text) if each[-1].isalpha()} if "@" in text else set()
    )
    cards = set(filter(_passes_luhn, _digits(_CARD, text)))
    return len(addresses | cards | _digits(_PHONE, text))


def _digits(pattern: str, text: str) -> set[str]:
    return {re.sub(r"\D", "", found) for found in re.findall(pattern, text)}


def _passes_luhn(number: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(number)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0
