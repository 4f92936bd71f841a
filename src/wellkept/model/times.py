"""Moments, always in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from wellkept.model.errors import Invalid, quoted

_WRITTEN = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_SPAN = re.compile(r"(\d{1,4}) ?(h|d|w)", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(text: str) -> datetime:
    """An ISO 8601 moment, or a date whose day and month cannot be mistaken for each other. No zone means UTC."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    for spelling in _WRITTEN:
        with suppress(ValueError):
            return datetime.strptime(text.strip().replace(",", ""), spelling).replace(tzinfo=UTC)
    raise Invalid(f"{quoted(text)} is not a date that reads one way only. Write it as 2027-01-31 or 2027-01-31T09:00Z.")


def just_after(text: str) -> datetime | None:
    """The end of a moment or, for a date, of its whole day. Nothing comes after the calendar's last day."""
    with suppress(OverflowError):
        return parse_time(text) + (timedelta(microseconds=1) if ":" in text else timedelta(days=1))
    return None


def parse_expiry(text: str) -> datetime | None:
    """A moment, a span from now such as `30d`, or `never`."""
    if text.strip().lower() in ("", "never"):
        return None
    if span := _SPAN.fullmatch(text.strip()):
        return now().replace(microsecond=0) + timedelta(hours=int(span[1]) * _HOURS[span[2].lower()])
    return parse_time(text)
