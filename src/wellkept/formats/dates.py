"""When an imported note was written, and whether it is the log of a day."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from textwrap import dedent

from wellkept.formats import frontmatter
from wellkept.model import paths
from wellkept.model.content import Draft
from wellkept.model.errors import Invalid
from wellkept.model.times import parse_time

_KEYS = (
    *("updated", "updatedat", "lastupdated", "modified", "modifiedat", "lastmodified", "datemodified", "lastmod"),
    *("created", "createdat", "datecreated", "date"),
)
"""The keys that date a note, without their separators. The first that it has counts."""
_NESTED_IN = ("metadata", "mem0")
_LOG_FOLDERS = ("memory", "daily", "journal", "journals", "logs", "sessions", "rollout_summaries")
_DAY = re.compile(r"(\d{4})[-_.](\d\d)[-_.](\d\d)(?!\d)")


def dated(draft: Draft) -> tuple[Draft, str]:
    """Return a draft with the date that its front matter gives, and a remark if that cannot be read."""
    given = {} if draft.stated_at or not draft.front_matter else _values(draft.front_matter)
    remark = ""
    for key, value in (given[it] for it in _KEYS if it in given):
        try:
            return replace(draft, stated_at=_moment(value)), remark
        except Invalid as error:
            remark = remark or f"its {key} is not used: {error}"
    return draft, remark


def as_log(draft: Draft) -> Draft:
    """Return the log of a day as a note under `chat/`, where it stays out of the brief. Others stay as they are.

    A log is named after its day. Only in a folder of logs may the name say more, as a decision's or a post's does.
    """
    *folders, name = draft.path.removeprefix("knowledge/").split("/")
    in_section = not draft.path.startswith("knowledge/") and paths.section_of(draft.path).lower() in paths.SECTIONS
    found = None if in_section or draft.pinned else _DAY.match(name)
    if found and (found[0] == paths.stem_of(name) or (folders and folders[-1].lower() in _LOG_FOLDERS)):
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
    if re.fullmatch(r"[0-9]{10}([0-9]{3})?", value):  # Seconds or milliseconds since 1970.
        return datetime.fromtimestamp(int(value[:10]), UTC)
    return parse_time(value)
