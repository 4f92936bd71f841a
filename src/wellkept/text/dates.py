"""Finding the period that a question names. ISO dates are read in any language, and words in English."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_UNIT = (
    r"[mnuµ]?s|m?sec|min|h|hr|[kmgt]i?b|[kmg]?hz|[kmgt]?bps|[kcm]?m|[km]?g|k|px|pt|dpi|rpm|[rqtf]ps|iops|usd|eur|gbp"
    r"|(?:milli|micro|nano)?second|minute|hour|day|week|(?:kilo|mega|giga)?byte|bit|char|character|word|line|token|row"
    r"|record|item|entrie|file|page|note|user|request|message|event|connection|thread|retrie|time|step|pixel|dollar|euro"
)
_NO_AMOUNT = rf"(?![.,]\d| ?(?:[%$€£]|(?:{_UNIT})s?\b))"
"""What does not follow a day or a year, but would follow the same number as an amount: `2000 ms`, `12 rows`."""
_DAY, _YEAR = rf"\d{{1,2}}(?!\d){_NO_AMOUNT}", rf"(?:19|20)\d\d\b{_NO_AMOUNT}"
_NO_VERB = r"(?!may (?:be|not|have|need|also|still|fail)\b)"
_PART_OF_A_YEAR = r"(?:as|start|beginning|middle|end|rest|half|quarter|q[1-4]|spring|summer|autumn|fall|winter) of"
_FORMS = (
    rf"\b(?P<year>{_YEAR})-(?P<month>\d\d)(?:-(?P<day>\d\d)|\b{_NO_AMOUNT})",
    rf"\b(?P<day>{_DAY})(?:st|nd|rd|th)?(?: of)? {_NO_VERB}(?P<month>{_MONTH})\b(?:,? ?(?P<year>{_YEAR}))?",
    rf"\b(?P<month>{_MONTH})\.? (?P<day>{_DAY})(?:st|nd|rd|th)?(?:,? ?(?P<year>{_YEAR}))?",
    rf"\b(?P<month>{_MONTH})(?:,| of)? (?P<year>{_YEAR})",
    # Alone, "may" and "2048" are more often something else.
    rf"\b(?:in|during|of|last|early|late|mid)[ -](?P<month>{_MONTH})\b",
    rf"\b(?:in|during|early|late|mid|{_PART_OF_A_YEAR})[ -](?P<year>{_YEAR})",
)
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?P<which>this|last|the last|past) (?P<unit>week|month|year))\b(?! of\b)")
_DAYS_IN = {"week": 7, "month": 31, "year": 366}


@dataclass(frozen=True, slots=True)
class Period:
    """The time from `start` up to `end`, and the `words` that named it. With `any_year`, they gave no year."""

    start: datetime
    end: datetime
    words: str
    any_year: bool = False


def period_in(question: str, now: datetime) -> Period | None:
    """Return the period that a question names, in the zone of `now`, or None. With no year, it is the latest such."""
    question = question.lower()
    for found in filter(None, (re.search(form, question) for form in _FORMS)):
        with suppress(ValueError):
            return _by_date(found, now)
    return _relative(named, now) if (named := _RELATIVE.search(question)) else None


def _by_date(found: re.Match[str], now: datetime) -> Period:
    year, name, day = (found.groupdict().get(part) for part in ("year", "month", "day"))
    if year and not name and int(year) > now.year:
        raise ValueError("nothing was said in a year to come, so this is another number")
    start = datetime(int(year or now.year), _month(name) if name else 1, int(day or 1), tzinfo=now.tzinfo)
    if not year and start > now:
        start = start.replace(year=start.year - 1)
    end = start + timedelta(1) if day else (start + timedelta(31 if name else 366)).replace(day=1)
    return Period(start, end, found[0], any_year=not year)


def _relative(found: re.Match[str], now: datetime) -> Period:
    """Return a period that is counted back: "last month" is the calendar's, and "the last month" ends today."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    which, unit, tomorrow = found["which"], found["unit"], today + timedelta(1)
    if not unit:
        start, end = (today, tomorrow) if found[0] == "today" else (today - timedelta(1), today)
    elif which == "this":
        start, end = _start_of(unit, today), tomorrow
    elif which == "last":
        end = _start_of(unit, today)
        start = _start_of(unit, end - timedelta(1))
    else:
        start, end = tomorrow - timedelta(_DAYS_IN[unit]), tomorrow
    return Period(start, end, found[0])


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(month=day.month if unit == "month" else 1, day=1)


def _month(name: str) -> int:
    return int(name) if name.isdigit() else [it[:3] for it in _MONTHS].index(name[:3]) + 1
