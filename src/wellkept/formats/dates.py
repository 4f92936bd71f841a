"""When an imported note was written, and whether it is the log of a day."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from textwrap import dedent

from wellkept.formats import frontmatter
from wellkept.model import paths
from wellkept.model.content import Draft, is_plausible_date
from wellkept.model.errors import Invalid
from wellkept.model.times import parse_time

_KEYS = (
    *("updated", "updatedat", "lastupdated", "modified", "modifiedat", "lastmodified", "datemodified", "lastmod"),
    *("created", "createdat", "datecreated", "date"),
)
"""The keys that date a note, without their separators. The first that it has counts."""
_NESTED_IN = ("metadata", "mem0")
_LOG_FOLDER = re.compile(r"(?i)memory|logs|sessions|rollout_summaries|diary|.*\b(daily|dailies|journals?)(\b|_).*")
_DAY = re.compile(r"(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?!\d)")
_WEEKDAY = re.compile(r"(?i)([-_, (]+(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\)?)?")
_ORNAMENTS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +|(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
_CLOCK = re.compile(r",?[ T](?:at )?(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])m)?\Z", re.IGNORECASE)


def dated(draft: Draft) -> tuple[Draft, str]:
    """Return a draft with the date that its front matter gives, and a remark if that cannot be read."""
    given = {} if draft.stated_at or not draft.front_matter else _values(draft.front_matter)
    remark = ""
    for key, value in (given[it] for it in _KEYS if it in given):
        try:
            if not is_plausible_date(moment := _moment(value)):
                raise Invalid("it is yet to come, or too long ago.")
            return replace(draft, stated_at=moment), remark
        except Invalid as error:
            remark = remark or f"the front matter's {key} is not used: {error.message.removesuffix('.')}"
    return draft, remark


def as_log(draft: Draft) -> Draft:
    """Return the log of a day as a note under `chat/`, where it stays out of the brief. Others stay as they are.

    A log is named after its day. Only in a folder of logs may the name say more, as a decision's or a post's does.
    """
    *folders, name = draft.path.removeprefix("knowledge/").split("/")
    in_section = not draft.path.startswith("knowledge/") and paths.section_of(draft.path).lower() in paths.SECTIONS
    stem = paths.stem_of(name)
    found = None if in_section or draft.pinned else _DAY.match(stem) or _DAY.fullmatch("/".join([*folders[-2:], stem]))
    around = [it for it in folders if not re.fullmatch(r"[\d-]+", it)][-1:]  # Logs may be filed by year and month.
    if found and (_WEEKDAY.fullmatch(found.string, found.end()) or any(map(_LOG_FOLDER.fullmatch, around))):
        with suppress(Invalid):
            return replace(draft, path="/".join(["chat", *folders, name]), time=parse_time("-".join(found.groups())))
    return draft


def _values(front_matter: str, *, nested: bool = True) -> dict[str, tuple[str, str]]:
    """Return each key and its text by the key's plain spelling. Some tools keep their dates one level down."""
    found = {}
    for field in frontmatter.parse_fields(front_matter):
        if isinstance(field.value, str) and field.value.strip():
            found[re.sub(r"[-_ ]", "", field.key.lower())] = field.key, field.value
        elif nested and field.key.lower() in _NESTED_IN:
            with suppress(Invalid):
                found = _values(dedent(field.source.partition("\n")[2]), nested=False) | found
    return found


def _moment(value: str) -> datetime:
    """Parse a date as note-taking tools write them. With no zone it is in UTC, and one that reads two ways raises."""
    if re.fullmatch(r"[0-9]{10}([0-9]{3})?", value):  # Seconds or milliseconds since 1970.
        return datetime.fromtimestamp(int(value[:10]), UTC)
    with suppress(Invalid):
        return parse_time(value)
    plain = _ORNAMENTS.sub("", value[:100])
    clock = _CLOCK.search(plain)
    day = plain[: clock.start()] if clock else plain
    if numbers := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", day):
        month, later = sorted(map(int, numbers.groups()[:2]))
        day = f"{numbers[3]}-{month}-{later}" if later > 12 or later == month else day
    if not clock:
        return parse_time(day)
    hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    return parse_time(f"{parse_time(day).date()}T{hours:02}:{clock[2]}:{clock[3] or '00'}")
