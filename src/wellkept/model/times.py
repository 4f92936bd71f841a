"""Reading the clock and parsing times. The store works in UTC, and what a user types is in their own zone."""

# ruff: noqa: DTZ001, DTZ007, DTZ901  (A time that is written with no zone has none until its reader gives it one.)

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from wellkept.model.errors import Invalid, quoted

Edge = Literal["start", "end", "after"]
"""What a date stands for: its first moment, its last, or the first of the next day."""

_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_SPAN = re.compile(r"(\d{1,4}) ?(min|h|d|w)", re.IGNORECASE)
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_HOURS = {"min": 1 / 60, "h": 1, "d": 24, "w": 168}
_TICK = timedelta(microseconds=1)
_INTO_THE_DAY = {"start": timedelta(), "end": timedelta(days=1) - _TICK, "after": timedelta(days=1)}


def now() -> datetime:
    return datetime.now(UTC)


def has_passed(moment: datetime | None) -> bool:
    return moment is not None and moment <= now()


def parse_time(text: str, edge: Edge = "start") -> datetime:
    """Parse an ISO 8601 time, or a date whose day and month cannot be confused. With no zone it is in UTC."""
    moment = _parse(text, edge)
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise _unclear(text) from None


def just_after(text: str) -> datetime | None:
    """Return the first moment after a time or after a date's whole day, or None past the calendar's last day."""
    with suppress(OverflowError):
        return parse_time(text, "end") + _TICK
    return None


def parse_expiry(text: str) -> datetime | None:
    """Parse a time, a last day, or a span from now such as `30d`. Return None for `never` or for empty text."""
    if text.strip().lower() in ("", "never"):
        return None
    if (span := parse_span(text)) is not None:
        return now().replace(microsecond=0) + span
    return parse_time(text, "after")


def parse_span(text: str) -> timedelta | None:
    """Parse a length of time such as `90min`, `12h`, `30d` or `2w`. Return None for any other text."""
    span = _SPAN.fullmatch(text.strip())
    return timedelta(hours=int(span[1]) * _HOURS[span[2].lower()]) if span else None


def in_local_zone(text: str, edge: Edge) -> str:
    """Return a date, or a time with no zone, as a moment in this machine's zone. Other text is returned as it is."""
    with suppress(Invalid, OverflowError, ValueError, OSError):  # The system knows zones for some years only.
        if (moment := _parse(text, edge)).tzinfo is None:
            return moment.astimezone().isoformat()
    return text


def last_day(expires: datetime) -> date:
    """Return the last day, in this machine's zone, on which something has not yet expired."""
    with suppress(OverflowError, ValueError, OSError):
        return (expires - _TICK).astimezone().date()
    return expires.date()


def _parse(text: str, edge: Edge) -> datetime:
    """Return a time as it is written, with or without a zone, or an edge of a date."""
    if day := _day(text.strip()):
        start = datetime(day.year, day.month, day.day)
        return start + min(_INTO_THE_DAY[edge], datetime.max - start)
    try:
        return datetime.fromisoformat(re.sub(r" ?(UTC|GMT)\Z", "Z", text.strip().upper()))
    except ValueError:
        raise _unclear(text) from None


def _day(text: str) -> date | None:
    if (ahead := _DAYS_AHEAD.get(text.lower())) is not None:
        return now().astimezone().date() + timedelta(ahead)
    with suppress(ValueError):
        return date.fromisoformat(text.upper())
    for spelling in () if ":" in text else _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), spelling)
    return None


def _unclear(text: str) -> Invalid:
    return Invalid(
        f"{quoted(text)} is not a date that reads one way only. Write it as 2027-01-31 or 2027-01-31T09:00Z."
    )
