"""The templates, and the few things that they may do to a value. Everything is escaped unless `prose` made it."""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wellkept.model import paths
from wellkept.model.policy import describe_size
from wellkept.model.times import now

STATIC = Path(__file__).with_name("static")

_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))
_ADVICE = {
    r"(?: with)?: wellkept space set \S+ \S+$": " in the space's policy.",
    r": wellkept member add .*": ".",
    r": wellkept token create \S+$": ", under Tokens.",
    r", or write it with --untrusted .*": ".",
    r"Use --skip-conflicts .*": "Choose below what becomes of such notes.",
    r"Read it again, and redo your change on that": "Look at what is live now, and try again",
    r"Change it with `wellkept space set`, or choose": "Choose",
    r"\. (?:(?!\. ).)*(?:`(?:wellkept|search|history)|: wellkept | --[a-z]).*": ".",
}
"""What to do next, as it is done in a browser. The last drops any other sentence that names a command or a flag."""
_OPENINGS = {"a", "an", "give", "memory", "no", "nobody", "nothing", "one", "only", "that", "the", "there", "this"}


def ago(moment: datetime) -> Markup:
    seconds = (now() - moment).total_seconds()
    span = next((f"{round(abs(seconds) / size)} {unit}" for unit, size in _UNITS if abs(seconds) >= size), None)
    words = "just now" if span is None else f"{span} ago" if seconds > 0 else f"in {span}"
    return Markup('<time datetime="{0}" title="{1:%Y-%m-%d %H:%M} UTC">{2}</time>').format(
        moment.isoformat(timespec="seconds"), moment, words
    )


def revealed(text: str) -> str:
    """A reviewer must see the characters that a model reads and a screen hides or obeys."""
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text.replace("\r\n", "\n"))


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Each line's kind and text. The first hunk of a body needs no heading."""
    for number, line in enumerate(revealed(diff).removesuffix("\n").split("\n")):
        if not line.startswith("@@"):
            yield {"+": "added", "-": "removed"}.get(line[:1], "same"), line[1:]
        elif not line.startswith("@@ -"):
            yield "hunk", line.strip("@ ")
        elif number:
            yield "hunk", "text" if line.startswith(("@@ -0,", "@@ -1,")) else "⋯"


def sentence(message: str) -> str:
    """Messages are worded for the command line, to follow its "error:". A name must keep its spelling."""
    for advice, instead in _ADVICE.items():
        message = re.sub(advice, instead, message)
    first = message.partition(" ")[0]
    return message.capitalize()[0] + message[1:] if first in _OPENINGS else message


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
    "size": describe_size,
    "short": paths.short,
    "counted": lambda number, noun: f"{number:,} {noun}{'s' * (number != 1)}",
}
templates.globals["edition"] = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[:8]
