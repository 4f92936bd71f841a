"""The content of a revision, the rules that it must meet, and the drafts that it is made from."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal, get_args

from wellkept.model import markers, metadata as _metadata, paths
from wellkept.model.errors import Invalid, quoted
from wellkept.model.metadata import Metadata
from wellkept.model.refs import MAX_REF, is_aimless
from wellkept.model.times import now, parse_expiry

Kind = Literal["fact", "feedback", "project", "reference"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ChangeKind = Literal["create", "edit", "move", "delete"]
MAX_TITLE = 200
MAX_DESCRIPTION = 1024
MAX_REFS = 100
MAX_FRONT_MATTER = 16 * 1024

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_REF = re.compile(r"[a-z][a-z0-9_-]*:(?!\s)[^\x00-\x1f]+")
_REF_RULE = (
    "a ref starts with its kind, as in file:src/billing/**, table:sales.orders or url:https://example.com. "
    f"A note takes up to {MAX_REFS}, of up to {MAX_REF} characters each."
)
_HEADING = re.compile(r"\s*#{1,6} +(\S[^\r\n]*)")


@dataclass(frozen=True, slots=True)
class Content:
    """Everything in a revision that its author chose. A tombstone keeps its path and title, and has no body."""

    path: str
    title: str = ""
    description: str = ""
    kind: str = "fact"
    refs: tuple[str, ...] = ()
    pinned: bool = False
    expires: datetime | None = None
    speaker: str = ""
    time: datetime | None = None
    front_matter: str = ""
    metadata: str = ""
    """As `metadata.encode` gives it."""
    deleted: bool = False
    body: bytes = b""

    @property
    def text(self) -> str | None:
        """The body as text, or None if it is not UTF-8."""
        try:
            return self.body.decode()
        except UnicodeDecodeError:
            return None

    @property
    def labels(self) -> tuple[str, ...]:
        """The text fields that are stored beside the body."""
        metadata = _metadata.as_text(self.metadata)
        return (self.path, self.title, self.description, *self.refs, self.speaker, self.front_matter, metadata)

    @property
    def is_knowledge(self) -> bool:
        return paths.section_of(self.path) == "knowledge"

    def same_as(self, other: "Content") -> bool:
        """Whether the two are equal, or are both tombstones."""
        return self == other or (self.deleted and other.deleted)

    def with_body(self, body: bytes) -> "Content":
        """Return a copy with a new body. A title taken from the old body is taken afresh, lest it go stale."""
        old, new = self.text or "", replace(self, body=body)
        for derive in (heading_of, first_words):
            if self.title and self.title == derive(old):
                return replace(new, title=derive(new.text or "") or self.title)
        # The same words in another spelling, as when the title came from a path that was made of them.
        if " " in self.title and paths.slugify(self.title) == paths.slugify(old) != paths.slugify(new.text or ""):
            return replace(new, title=first_words(new.text or "") or self.title)
        return new

    def tombstone(self) -> "Content":
        return Content(self.path, self.title, kind=self.kind, deleted=True)


@dataclass(frozen=True, slots=True)
class Draft:
    """A note as a caller or a file gives it. A field left as None keeps the value that the note has."""

    path: str
    body: bytes
    title: str | None = None
    description: str | None = None
    kind: str | None = None
    refs: Sequence[str] | None = None
    pinned: bool | None = None
    expires: str | None = None
    speaker: str | None = None
    time: datetime | None = None
    front_matter: str | None = None
    agent: str | None = None
    """Names the agent whose own memory this is."""
    propose: bool = False
    """Asks for review even where the author could write live."""
    stated_at: datetime | None = None
    """When its source says that the text was written. Only an import keeps it."""
    metadata: Metadata | None = None
    user: str | None = None
    """The id of the application's user whose note this is. Only an import reads it."""

    def refuse_conflict(self, path: str) -> None:
        """Raise `Conflict` if a file for `path` holds git's markers. A message or an attachment may quote them."""
        if paths.section_of(path) not in ("chat", "files"):
            markers.refuse_conflict(self.body.decode(errors="replace"), "text")

    def apply_to(self, content: Content) -> Content:
        """Return `content` with the draft's fields applied. With no title, the heading or the path gives one."""
        given: dict[str, Any] = {
            "title": self.title and self.title.strip(),
            "description": self.description and self.description.strip(),
            "kind": self.kind and check_kind(self.kind),
            "refs": None if self.refs is None else tuple(dict.fromkeys(ref.strip() for ref in self.refs)),
            "pinned": self.pinned,
            "speaker": self.speaker,
            "time": self.time,
            "front_matter": self.front_matter,
            "metadata": None if self.metadata is None else _metadata.encode(self.metadata),
        }
        new = replace(content.with_body(self.body), **{key: value for key, value in given.items() if value is not None})
        if self.expires is not None:
            new = replace(new, expires=parse_expiry(self.expires))
        return replace(new, title=new.title or heading_of(new.text or "") or title_from_path(new.path))


def check_labels(content: Content) -> None:
    """Raise `Invalid` if a field beside the body is too long to be worth screening. The message quotes none."""
    for name, value, limit in (
        ("title", content.title, MAX_TITLE),
        ("speaker", content.speaker, MAX_TITLE),
        ("description", content.description, MAX_DESCRIPTION),
        ("front matter", content.front_matter, MAX_FRONT_MATTER),
    ):
        if len(value) > limit:
            raise Invalid(f"the {name} has {len(value)} characters; the limit is {limit}. Shorten it.")
        if _CONTROL.search(value):
            raise Invalid(f"the {name} holds a control character. Leave it out.")
    if len(content.refs) > MAX_REFS or any(len(ref) > MAX_REF for ref in content.refs):
        raise Invalid(_REF_RULE)


def check(content: Content) -> None:
    """Raise `Invalid` if content breaks a rule that holds in every space."""
    check_labels(content)
    if len(f"{content.title}{content.speaker}".splitlines()) > 1:
        raise Invalid("a title or a speaker's name is one line. Move the rest to the description.")
    check_kind(content.kind)
    if not all(map(_REF.fullmatch, content.refs)):
        raise Invalid(_REF_RULE)
    if any(map(is_aimless, content.refs)):
        raise Invalid("a command: ref names the start of a command, as in 'command:terraform apply*'.")
    section = paths.section_of(content.path)
    if section != "files" and content.text is None:
        raise Invalid(f"{content.path} is not UTF-8 text. Save it as UTF-8, or keep it as an attachment under files/.")
    if section in ("knowledge", "soul") and not content.deleted and not (content.body.strip() or content.description):
        raise Invalid(f"{content.path} would be empty. Give it some text, or delete it.")


def is_plausible_date(moment: datetime) -> bool:
    """Whether a note could have been written then. Any other date in a file is what it is about, or a placeholder."""
    return datetime(1971, 1, 1, tzinfo=UTC) <= moment <= now()


def check_kind(kind: str) -> str:
    """Return a kind of note in its stored spelling, or raise `Invalid`."""
    if (plain := kind.strip().lower()) not in KINDS:
        raise Invalid(f"{quoted(kind)} is not a kind of note. The kinds are {', '.join(KINDS)}.")
    return plain


def change_between(before: Content | None, after: Content) -> ChangeKind:
    if after.deleted:
        return "delete"
    if before is None or before.deleted:
        return "create"
    return "move" if before.path != after.path else "edit"


def digest(body: bytes) -> str:
    """Return a short hash of a body, ignoring the white space around it."""
    return hashlib.sha256(body.strip()).hexdigest()[:16]


def with_line_ends_of(old: str, new: str) -> str:
    """Return `new` with CRLF if `old` has only those. An editor loses them, which would change every line."""
    was_crlf = "\r\n" in old and "\n" not in old.replace("\r\n", "")
    return new.replace("\r\n", "\n").replace("\n", "\r\n") if was_crlf else new


def first_words(text: str, length: int = 60) -> str:
    """Return a title made from a text's first line, cut at a word if it is longer than `length`."""
    line = _one_line(next(iter(text.lstrip()[:400].splitlines()), "")).lstrip("#>*- ")
    if len(line) > length:
        return (line[:length].rpartition(" ")[0] or line[:length]).rstrip(",;:") + "…"
    return line.rstrip(".。")


def heading_of(text: str) -> str:
    """Return the Markdown heading that a text starts with, or ""."""
    found = _HEADING.match(text[:1000])
    return _one_line(found[1])[:MAX_TITLE].strip() if found else ""


def opens_with(text: str, title: str) -> bool:
    """Whether a text starts with its title, so that showing both would say it twice."""
    return _one_line(text[:1000]).lstrip("#>*- ").startswith(title.rstrip("…"))


def title_from_path(path: str) -> str:
    """Return the title of a note that was given none and has no heading."""
    words = _one_line(re.sub(r"[-_]+", " ", paths.stem_of(path)))
    return words[:1].upper() + words[1:] or paths.stem_of(path)


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())
