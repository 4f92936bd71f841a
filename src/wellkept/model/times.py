"""Reading the clock and parsing times, always in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from wellkept.model.errors import Invalid, quoted

_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_SPAN = re.compile(r"(\d{1,4}) ?(h|d|w)", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(text: str) -> datetime:
    """Parse an ISO 8601 time, or a date whose day and month cannot be confused. With no zone it is in UTC."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    for spelling in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text.strip().replace(",", ""), spelling).replace(tzinfo=UTC)
    raise Invalid(f"{quoted(text)} is not a date that reads one way only. Write it as 2027-01-31 or 2027-01-31T09:00Z.")


def just_after(text: str) -> datetime | None:
    """Return the first moment after a time or after a date's whole day, or None past the calendar's last day."""
    with suppress(OverflowError):
        return parse_time(text) + (timedelta(microseconds=1) if ":" in text else timedelta(days=1))
    return None


def parse_expiry(text: str) -> datetime | None:
    """Parse a time, or a span from now such as `30d`. Return None for `never` or for empty text."""
    if text.strip().lower() in ("", "never"):
        return None
    if span := _SPAN.fullmatch(text.strip()):
        return now().replace(microsecond=0) + timedelta(hours=int(span[1]) * _HOURS[span[2].lower()])
    return parse_time(text)
