"""What each type of input makes of the text that it is given: the standard's value sanitisation."""

import math
import re
from collections.abc import Mapping
from datetime import date
from decimal import ROUND_FLOOR, Decimal

from memagen.tools.web.forms.model import MOMENTS, TEXTS

SPACE = " \t\n\f\r"
NUMBER = r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_DATE = r"(?P<year>[0-9]{4,6})-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})"
_TIME = r"(?P<clock>(?:[01][0-9]|2[0-3]):[0-5][0-9])(?P<seconds>:[0-5][0-9](?:\.[0-9]{1,3})?)?"
_MOMENTS = {
    "date": _DATE,
    "month": r"(?P<year>[0-9]{4,6})-(?P<month>[0-9]{2})",
    "week": r"(?P<year>[0-9]{4,6})-W(?P<week>[0-9]{2})",
    "time": _TIME,
    "datetime-local": f"(?P<date>{_DATE})[T ]{_TIME}",
}


def sanitised(kind: str, value: str, attributes: Mapping[str, str]) -> str:
    if kind in TEXTS:
        value = re.sub("[\r\n]", "", value)
        if kind == "email" and "multiple" in attributes:
            return ",".join(each.strip(SPACE) for each in value.split(","))
        return value.strip(SPACE) if kind in ("email", "url") else value
    if kind in MOMENTS:
        return _moment(kind, value)
    match kind:
        case "number":
            return "" if number(value) is None else value
        case "range":
            return _on_slider(value, attributes)
        case "color":
            return _colour(value)
    return value


def number(text: str | None) -> Decimal | None:
    if text and len(text) < 400 and re.fullmatch(NUMBER, text) and math.isfinite(float(text)):
        return Decimal(repr(float(text)))
    return None


def bounds(kind: str, attributes: Mapping[str, str]) -> tuple[Decimal | None, Decimal | None]:
    low, high = number(attributes.get("min")), number(attributes.get("max"))
    if kind != "range":
        return low, high
    low = low or Decimal(0)
    return low, max(low, Decimal(100) if high is None else high)


def steps(attributes: Mapping[str, str]) -> tuple[Decimal, Decimal] | None:
    """A value that is allowed, and the distance to the next. None if any is."""
    if attributes.get("step", "").lower() == "any":
        return None
    step, low = number(attributes.get("step")), number(attributes.get("min"))
    base = (number(attributes.get("value")) or Decimal(0)) if low is None else low
    return base, step if step and step > 0 else Decimal(1)


def _on_slider(text: str, attributes: Mapping[str, str]) -> str:
    low, high = bounds("range", attributes)
    assert low is not None and high is not None, "a slider has both ends"
    given = number(text)
    value = min(max((low + high) / 2 if given is None else given, low), high)
    if grid := steps(attributes):
        base, step = grid
        nearest = base + ((value - base) / step + Decimal("0.5")).to_integral_value(ROUND_FLOOR) * step
        nearest += step * ((nearest < low) - (nearest > high))
        value = nearest if low <= nearest <= high else value
    return f"{value.normalize():f}" if value else "0"


def _moment(kind: str, value: str) -> str:
    match = re.fullmatch(_MOMENTS[kind], value)
    if not match or kind == "time":
        return value if match else ""
    parts = match.groupdict()
    year = 2000 + int(parts["year"]) % 400 if int(parts["year"]) else 0  # The calendar repeats itself.
    try:
        if kind == "week":
            date.fromisocalendar(year, int(parts["week"]), 1)
        else:
            date(year, int(parts["month"]), int(parts.get("day", 1)))
    except ValueError:
        return ""
    if kind != "datetime-local":
        return value
    seconds = re.sub(r"\.0*$|(?<=[1-9])0+$(?<!:..)", "", parts["seconds"] or "")
    return f"{parts['date']}T{parts['clock']}{'' if seconds == ':00' else seconds}"


def _colour(text: str) -> str:
    text = text.strip(SPACE).lower()
    if not text or re.fullmatch("#[0-9a-f]{6}", text):
        return text or "#000000"
    from tinycss2.color3 import RGBA, parse_color  # type: ignore[import-untyped]

    colour = parse_color(text)
    channels = colour[:3] if isinstance(colour, RGBA) else (0, 0, 0)
    return "#" + "".join(f"{int(min(max(each, 0), 1) * 255 + 0.5):02x}" for each in channels)
