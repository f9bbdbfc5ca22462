"""Finds the period that a question names, such as "last March" or "8 May 2023", and reads typed dates."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import TypeAlias

from memagen.core.errors import UsageError

Moment: TypeAlias = datetime | date | float | str
_Span: TypeAlias = tuple[datetime, datetime]

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MONTH = f"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = "(?P<unit>day|week|month|year)"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"


def _months(year: int, month: int, count: int = 1) -> _Span:
    first, last = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count))
    return datetime(first[0], first[1] + 1, 1), datetime(last[0], last[1] + 1, 1)


def _days(start: datetime, count: int = 1) -> _Span:
    return start, start + timedelta(count)


def _calendar(parts: dict[str, str], today: datetime) -> _Span:
    """With no year, the latest such date."""
    name, season = parts.get("month", ""), parts.get("season", "")
    if not name and not season:
        return _months(int(parts["year"]), 1, 12)
    month = _SEASONS.get(season) or (
        int(name) if name.isdigit() else [m[:3] for m in _MONTHS].index(name[:3]) + 1
    )
    length = 3 if season else 1
    year = int(parts.get("year", today.year))
    while "year" not in parts and _months(year, month, length)["last" in parts] > today:
        year -= 1
    return _days(datetime(year, month, int(parts["day"]))) if "day" in parts else _months(year, month, length)


def _counted_back(parts: dict[str, str], today: datetime) -> _Span:
    word = parts["count"]
    back = (
        int(word)
        if word.isdigit()
        else max(_COUNTS.index(word), 1)
        if word in _COUNTS
        else int(word != "this")
    )
    match parts.get("unit", "day"):
        case "year":
            return _months(today.year - back, 1, 12)
        case "month":
            return _months(today.year, today.month - back)
        case "week":
            return _days(today - timedelta(today.weekday() + 7 * back), 7)
        case _:
            return _days(today - timedelta(0 if word == "today" else back))


def _weekday(parts: dict[str, str], today: datetime) -> _Span:
    return _days(today - timedelta((today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7 or 7))


# The first that matches wins, so the more exact forms come first.
_FORMS: tuple[tuple[str, Callable[[dict[str, str], datetime], _Span]], ...] = (
    (rf"{_YEAR}[-/](?P<month>0?[1-9]|1[0-2])(?:[-/](?P<day>\d\d?))?", _calendar),
    (rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"(?:{_MONTH}|{_SEASON})(?:,| of)? {_YEAR}", _calendar),
    (rf"(?:(?P<last>last)|in|during|this|of|early|late|mid) (?:{_MONTH}|{_SEASON})", _calendar),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s? ago", _counted_back),
    (rf"(?P<count>last|this) {_UNIT}(?! of)", _counted_back),
    ("(?P<count>yesterday|today|last night)", _counted_back),
    (f"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    (f"(?:in|during|of) {_YEAR}", _calendar),
)
_SIGN = (
    rf"\d|\b(?:last|this|ago|yesterday|today|{'|'.join((*(m[:3] for m in _MONTHS), *_WEEKDAYS, *_SEASONS))})"
)


def period_in(text: str, now: float, *, whole: bool = False) -> tuple[float, float] | None:
    """Its start and its end, in local time. With `whole`, the text must say nothing else."""
    text = text.lower()
    if not re.search(_SIGN, text):  # Most texts name no date, and need not wait for the forms to compile.
        return None
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    for form, read in _FORMS:
        if found := re.search(rf"^(?:in |on )?{form}$" if whole else rf"\b{form}\b", text):
            try:
                start, end = read({name: part for name, part in found.groupdict().items() if part}, today)
                return start.timestamp(), end.timestamp()
            except (ValueError, OverflowError):
                continue  # Such as 31 February.
    return None


def seconds(moment: Moment, now: float) -> float:
    """A time without a zone is local, and a period stands for its start."""
    if isinstance(moment, str):
        typed = moment.strip()
        try:
            moment = datetime.fromisoformat(typed)
        except ValueError:
            period = period_in(f"in {typed}", now, whole=True)
            if period is None:
                raise UsageError(
                    f'"{typed}" is not a date. Write it as 2026-03-31, or as "last March".'
                ) from None
            return period[0]
    if isinstance(moment, date):
        return (moment if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3])).timestamp()
    if not -6e10 < moment < 2.5e11:
        raise UsageError(f"{moment} is not a time. Give seconds since 1970, or a date such as 2026-03-31.")
    return float(moment)


def day(moment: float) -> str:
    return datetime.fromtimestamp(moment).date().isoformat()
