"""Paths of notes: one spelling for each, with the same meaning on Linux, macOS and Windows."""

import re
import unicodedata
from contextlib import suppress
from typing import Literal, get_args

from wellkept.model.errors import Invalid, quoted

Section = Literal["knowledge", "soul", "kv", "chat", "files", "untrusted"]
SHARED_SECTIONS = ("knowledge", "soul")
"""What an application's users get of its space. The other sections skip review, and may be about anyone."""
SECTIONS: tuple[Section, ...] = get_args(Section)
MAX_SLUG = 128
MAX_SEGMENT_BYTES = 255
MAX_PATH_BYTES = 768

_SLUG = re.compile(rf"[a-z0-9][a-z0-9-]{{0,{MAX_SLUG - 1}}}")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_FORBIDDEN = re.compile(r'[<>:"|?*\\\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]')
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9 ]+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def normalise(path: str) -> str:
    """Return the full form of a path or slug (`deploy` is `knowledge/deploy.md`), or raise `Invalid`."""
    section, *rest = _segments(path, bare_section=False)
    if section == "untrusted":
        return in_quarantine(normalise("/".join(rest)))
    if section not in ("kv", "files") and not _EXTENSION.search(rest[-1]):
        rest[-1] += ".md"
    return _join(section, rest)


def normalise_prefix(prefix: str) -> str:
    """Return the full form of a folder's path (`ops/` is `knowledge/ops`), or raise `Invalid`."""
    section, *rest = _segments(prefix.removesuffix("/"), bare_section=True)
    return _join(section, rest)


def fold(path: str) -> str:
    """Return the key under which two spellings are one file on a case-insensitive disk."""
    return unicodedata.normalize("NFC", path.casefold())


def section_of(path: str) -> str:
    """Return the first segment of a full path, such as `knowledge`."""
    return path.partition("/")[0]


def parents(path: str) -> list[str]:
    """Return the folders above a path, outermost first, starting with its section."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def stem_of(path: str) -> str:
    return _EXTENSION.sub("", path.rpartition("/")[2])


def short(path: str) -> str:
    """Return a path without `knowledge/`, where leaving that out keeps its meaning."""
    rest = path.removeprefix("knowledge/")
    return path if section_of(rest).lower() in SECTIONS else rest


def shortest(path: str) -> str:
    """Return a path without `knowledge/` and `.md`, where leaving them out keeps its meaning."""
    bare = short(path).removesuffix(".md")
    with suppress(Invalid):
        return bare if normalise(bare) == path else short(path)
    return short(path)


def in_quarantine(path: str) -> str:
    """Return the path under `untrusted/` at which a note meant for `path` shows while it is quarantined."""
    return path if section_of(path) == "untrusted" else f"untrusted/{short(path)}"


def unquarantined(path: str) -> str:
    """Return the path that a quarantined note is meant for. Any other path is returned as it is."""
    return normalise(path.removeprefix("untrusted/")) if section_of(path) == "untrusted" else path


def in_namespace(path: str, namespace: str | None) -> str:
    """Return where a run confined to `namespace` writes when it names `path`. Only paths under `kv/` change."""
    if not namespace or section_of(path) != "kv" or fold(f"{path}/").startswith(fold(f"kv/{namespace}/")):
        return path
    return _join("kv", [namespace, *path.split("/")[1:]])


def from_slug(slug: str) -> str:
    """Return the full path that a slug means, or raise `Invalid`."""
    if not _SLUG.fullmatch(slug):
        raise Invalid(
            f"{quoted(slug)} is not a slug. Use lower-case letters, digits and hyphens, at most {MAX_SLUG} of them."
        )
    return normalise(slug)


def slug_of(path: str) -> str | None:
    """Return the slug that means `path`, or None if none does."""
    stem = stem_of(path)
    return stem if path == f"knowledge/{stem}.md" and _SLUG.fullmatch(stem) else None


def slugify(text: str, length: int = 48) -> str:
    """Return a file name of about `length` from the first words of `text`, in its own script, or else "note"."""
    if (text := text[:400]).isascii():  # The same, ten times as fast.
        spaced = _NOT_ALPHANUMERIC.sub(" ", text.lower().replace("'", ""))
    else:
        plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’]", "", unicodedata.normalize("NFKD", text).casefold())
        spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", plain))
    slug = "-".join(spaced.split())
    if len(slug) > length:
        slug = slug[: length + 1].rpartition("-")[0] or slug[:length]
    return f"{slug}-note" if _WINDOWS_DEVICE.fullmatch(slug) else slug or "note"


def escape(name: str, keep: str = "") -> str:
    """Percent-encode the characters that a path segment cannot hold, other than those in `keep`."""
    unsafe = re.compile(rf"{_FORBIDDEN.pattern}|[/%]")
    return unsafe.sub(lambda found: found[0] if found[0] in keep else f"%{ord(found[0]):02X}", name)


def check_segment(segment: str, what: str = "path") -> str:
    """Return a file or folder name, or raise `Invalid` if some file system would refuse, hide or misread it."""
    if segment in ("", ".", ".."):
        problem = "is empty, absolute or steps out of its folder. Give a relative one such as ops/runbook.md"
    elif found := _FORBIDDEN.search(segment):
        problem = f"holds {found.group()!r}, which not every file system allows. Leave it out"
    elif segment.startswith("."):
        problem = "has a hidden name. Leave out the leading dot"
    elif segment != segment.strip() or segment.endswith("."):
        problem = "has a name that starts or ends with a space, or ends with a dot. Leave that out"
    elif _WINDOWS_DEVICE.fullmatch(segment):
        problem = f"uses {segment!r}, which Windows keeps for a device. Choose another name"
    elif len(_EXTENSION.sub("", segment)) > MAX_SLUG or len(segment.encode()) > MAX_SEGMENT_BYTES:
        problem = f"has a name of over {MAX_SLUG} characters or {MAX_SEGMENT_BYTES} bytes. Shorten it"
    else:
        return segment
    raise Invalid(f"the {what} {problem}.")


def _segments(path: str, *, bare_section: bool) -> list[str]:
    """Return a path's checked segments, section first. With `bare_section`, a lone `kv` is that section."""
    _check_length(path)
    first, *rest = [check_segment(segment) for segment in unicodedata.normalize("NFC", path).split("/")]
    if first.lower() in SECTIONS and (rest or bare_section):
        return [first.lower(), *rest]
    return ["knowledge", first, *rest]


def _join(section: str, rest: list[str]) -> str:
    return _check_length("/".join([section, *map(check_segment, rest)]))


def _check_length(path: str) -> str:
    if len(path.encode()) > MAX_PATH_BYTES:
        raise Invalid(f"the path is longer than {MAX_PATH_BYTES} bytes. Shorten it.")
    return path
