"""Finding the period that a question names. ISO dates are read in any language, and words in English."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_DAY, _YEAR = r"\d{1,2}(?!\d)", r"(?:19|20)\d\d\b"
_FORMS = (
    rf"\b(?P<year>{_YEAR})-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    rf"\b(?P<day>{_DAY})(?:st|nd|rd|th)?(?: of)? (?P<month>{_MONTH})\b(?:,? ?(?P<year>{_YEAR}))?",
    rf"\b(?P<month>{_MONTH})\.? (?P<day>{_DAY})(?:st|nd|rd|th)?(?:,? ?(?P<year>{_YEAR}))?",
    rf"\b(?P<month>{_MONTH})(?:,| of)? (?P<year>{_YEAR})",
    # Alone, "may" and "2048" are more often something else.
    rf"\b(?:in|during|of|last|early|late|mid)[ -](?:(?P<month>{_MONTH})\b|(?P<year>{_YEAR}))",
)
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "this week": (7, 0), "last week": (14, 1), "last month": (62, 1)}


@dataclass(frozen=True, slots=True)
class Period:
    """The time from `start` up to `end`, and the `words` that named it. With `any_year`, they gave no year."""

    start: datetime
    end: datetime
    words: str
    any_year: bool = False


def period_in(question: str, now: datetime) -> Period | None:
    """Return the period that a question names, or None. With no year, it is the latest such day or month."""
    question = question.lower()
    for found in filter(None, (re.search(form, question) for form in _FORMS)):
        with suppress(ValueError):
            return _period(found, now)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for words, (first, last) in _DAYS_BACK.items():
        if re.search(rf"\b{words}\b", question):
            return Period(today - timedelta(first), today - timedelta(last - 1), words)
    return None


def _period(found: re.Match[str], now: datetime) -> Period:
    year, name, day = (found.groupdict().get(part) for part in ("year", "month", "day"))
    start = datetime(int(year or now.year), _month(name) if name else 1, int(day or 1), tzinfo=UTC)
    if not year and start > now:
        start = start.replace(year=start.year - 1)
    end = start + timedelta(1) if day else (start + timedelta(31 if name else 366)).replace(day=1)
    return Period(start, end, found[0], any_year=not year)


def _month(name: str) -> int:
    return int(name) if name.isdigit() else [it[:3] for it in _MONTHS].index(name[:3]) + 1
