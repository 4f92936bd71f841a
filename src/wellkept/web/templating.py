"""The Jinja environment and its filters. Everything is escaped unless `prose` made it."""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wellkept.model import lines, paths
from wellkept.model.content import KINDS
from wellkept.model.policy import describe_size
from wellkept.model.times import last_day, now

STATIC = Path(__file__).with_name("static")

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))
_ADVICE = {
    r"(?: with)?: wellkept space set \S+ \S+$": " in the space's policy.",
    r": wellkept member add .*": ".",
    r": wellkept token create \S+$": ", under Tokens.",
    r", or write it with --untrusted .*": ".",
    r"Use --skip-conflicts .*": "Choose below what becomes of such notes.",
    r"Read it again, and redo your change on that": "Look at what is live now, and try again",
    r"Keep both, or archive it there: .*": "Keep both, or archive it there.",
    r"Change it with `wellkept space set`, or choose": "Choose",
    r"\. (?:(?!\. ).)*(?:`(?:wellkept|search|history)|: wellkept | --[a-z]).*": ".",
}
"""Command-line advice, and what a browser shows instead. The last drops any other sentence with a command or flag."""
_NOT_NAMES = {"a", "an", "give", "memory", "no", "nobody", "nothing", "one", "only", "that", "the", "there", "this"}


def ago(moment: datetime) -> Markup:
    """Return a <time> element that reads like "3 d ago" or "in 2 h"."""
    seconds = (now() - moment).total_seconds()
    span = next((f"{round(abs(seconds) / size)} {unit}" for unit, size in _UNITS if abs(seconds) >= size), None)
    words = "just now" if span is None else f"{span} ago" if seconds > 0 else f"in {span}"
    return Markup('<time datetime="{0}" title="{1:%Y-%m-%d %H:%M} UTC">{2}</time>').format(
        moment.isoformat(timespec="seconds"), moment, words
    )


def revealed(text: str) -> str:
    """Return text with invisible characters spelt out, so that a reviewer sees all that a model would read."""
    return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r\n", "\n"))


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
    """Reword a command-line error for a browser. It gets a capital only if its first word is in `_NOT_NAMES`."""
    for advice, instead in _ADVICE.items():
        message = re.sub(advice, instead, message)
    first = message.partition(" ")[0]
    return message.capitalize()[0] + message[1:] if first in _NOT_NAMES else message


templates = Environment(
    loader=PackageLoader("wellkept.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "ago": ago,
    "last_day": last_day,
    "revealed": revealed,
    "diff_lines": diff_lines,
    "sentence": sentence,
    "size": describe_size,
    "short": paths.short,
    "stated": lines.date,
    "counted": lambda number, noun: f"1 {noun}" if number == 1 else f"{number:,} {noun}s",
}
_static_bytes = b"".join(it.read_bytes() for it in sorted(STATIC.iterdir()))
templates.tests["disputed"] = lines.is_disputed
templates.globals |= {"kinds": KINDS, "static_version": hashlib.sha256(_static_bytes).hexdigest()[:8]}
