"""The Jinja environment and its filters. Everything is escaped unless `prose` made it."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wellkept.model import lines, names, paths, user_labels
from wellkept.model.content import KINDS
from wellkept.model.etags import ABSENT
from wellkept.model.policy import describe_size
from wellkept.model.times import has_passed, now
from wellkept.text.invisible import revealed

STATIC = Path(__file__).with_name("static")

_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))
_ADVICE = {
    r"(?: with)?: wellkept space set \S+ \S+$": " in the space's policy.",
    r": wellkept member add .*": ".",
    r": wellkept token create \S+$": ", under Tokens.",
    user_labels.SPACE: "this user's memory",
    r", or write it with --untrusted .*": ".",
    r"Use --skip-conflicts .*": "Choose below what becomes of such notes.",
    r"^(.*), but you expected (?:revision )?\d+\. Read it again.*": r"nothing was changed, because \1. Look again.",
    r"Keep both, or archive it there: .*": "Keep both, or archive it there.",
    r"Change it with `wellkept space set`, or choose": "Choose",
    r"\. (?:(?!\. ).)*(?:`(?:wellkept|search|history)|: wellkept | --[a-z]).*": ".",
}
"""Command-line advice, and what a browser shows instead. The last drops any other sentence with a command or flag."""
_NOT_NAMES = re.compile(
    r"(an?|changes|give|its?|memory|no|nobody|nothing|one|only|passwords|that|the|there|this|you|your) "
)


def ago(moment: datetime) -> Markup:
    """Return a <time> element that reads like "3 d ago" or "in 2 h"."""
    seconds = (now() - moment).total_seconds()
    span = next((f"{round(abs(seconds) / size)} {unit}" for unit, size in _UNITS if abs(seconds) >= size), None)
    words = "just now" if span is None else f"{span} ago" if seconds > 0 else f"in {span}"
    return Markup('<time datetime="{0}" title="{1:%Y-%m-%d %H:%M} UTC">{2}</time>').format(
        moment.isoformat(timespec="seconds"), moment, words
    )


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Yield the kind (added, removed, same or hunk) and text of each line. A body's first hunk gets no heading."""
    for number, line in enumerate(revealed(diff).removesuffix("\n").split("\n")):
        if not line.startswith("@@"):
            yield {"+": "added", "-": "removed"}.get(line[:1], "same"), line[1:]
        elif not line.startswith("@@ -"):
            yield "hunk", line.strip("@ ")
        elif number:
            yield "hunk", "text" if line.startswith(("@@ -0,", "@@ -1,")) else "⋯"


def sentence(message: str) -> str:
    """Reword a command-line error for a browser. It gets a capital only if its first word cannot be a name."""
    for advice, instead in _ADVICE.items():
        message = re.sub(advice, instead, message)
    return message.capitalize()[0] + message[1:] if _NOT_NAMES.match(message) else message


templates = Environment(
    loader=PackageLoader("wellkept.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "ago": ago,
    "revealed": revealed,
    "diff_lines": diff_lines,
    "sentence": sentence,
    "place": user_labels.place,
    "shown_id": user_labels.shown,
    "json_text": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    "size": describe_size,
    "short": paths.short,
    "stated": lines.date,
    "etags_or_new": lambda records: " ".join([ABSENT, *(it.etag for it in records)]),
    "counted": lambda number, noun: f"1 {noun}" if number == 1 else f"{number:,} {noun}s",
}
_static_bytes = b"".join(it.read_bytes() for it in sorted(STATIC.iterdir()))
templates.tests["disputed"] = lines.is_disputed
templates.tests["forgotten"] = names.is_forgotten
templates.tests["expired"] = lambda note: has_passed(note.expires)
templates.globals |= {"kinds": KINDS, "static_version": hashlib.sha256(_static_bytes).hexdigest()[:8]}
