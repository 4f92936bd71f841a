"""Names of principals and spaces. Spaces nest by name alone, so a parent may be made after its children."""

import hashlib
import re
import unicodedata

from wellkept.model.errors import Invalid, quoted
from wellkept.model.paths import check_segment, slugify

ROOT = "/"
"""The space above all others. It holds no notes, only the grants and the memory switch of the whole store."""
ME = "@me"
MAX_NAME = 64
MAX_SPACE_NAME = 255
MAX_USER_ID = 200

_NAME = re.compile(rf"\w[\w.-]{{0,{MAX_NAME - 1}}}")
_PAST = re.compile(r"(@[^/]*)/([^@/][^@]*)")
_USER = re.compile(r"([^@~]+)/(~[0-9a-f]{24})")
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]{0,27})?")


def principal_name(name: str) -> str:
    """Return a person's or an agent's name in its stored spelling, or raise `Invalid`."""
    folded = fold(name).removeprefix("@")
    if not _NAME.fullmatch(folded) or f"@{folded}" == ME:
        raise Invalid(
            f"{quoted(name)} cannot name a person or an agent. "
            f"Use up to {MAX_NAME} letters, digits, dots, hyphens and underscores."
        )
    return check_segment(folded, "name")


def space_name(name: str) -> str:
    """Return a space's name in its stored spelling, or raise `Invalid`."""
    if name == ROOT:
        return name
    if found := _PAST.fullmatch(name):
        return "/".join(map(space_name, found.groups()))
    if (found := _USER.fullmatch(name)) and found[1] != ROOT:
        return f"{space_name(found[1])}/{found[2]}"
    *parents, last = fold(name).split("/")
    if len(name) > MAX_SPACE_NAME or not all(map(_NAME.fullmatch, [*parents, last.removeprefix("@")])):
        raise Invalid(
            f"{quoted(name)} cannot name a space. Use letters, digits, dots, hyphens and underscores, "
            f"with / between parts of up to {MAX_NAME} characters, as in acme/payments."
        )
    return "/".join(check_segment(part, "space's name") for part in [*parents, last])


def name_from(text: str) -> str:
    """Return a valid name as close as possible to one chosen elsewhere, such as a login or a client's title."""
    try:
        return principal_name(text)
    except Invalid:
        name = re.sub(r"[^\w-]", "", slugify(text)).strip("-")
        return slugify(name) if name not in ("", ME[1:]) else "unnamed"


def lineage(name: str) -> list[str]:
    """Return a space's name and the names above it, nearest first and ending with the root."""
    parts = name.split("/") if name != ROOT else []
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)] + [ROOT]


def top_level(name: str) -> str:
    """Return the name of the outermost space that one is in: `acme` for `acme/payments`. The root is its own."""
    return name.partition("/")[0] or ROOT


def holder_of(name: str) -> str | None:
    """Return the principal whose own space this is (`bot` for `acme/@bot`), or None for a shared space."""
    return name.partition("@")[2].partition("/")[0] or None


def shared_part(name: str) -> str:
    """Return the shared space that a name is about: `acme` for `acme/@bot`, `@dana/acme` or a user's, or else ""."""
    return name.partition("/")[2] if is_past(name) else before_holder(name)


def before_holder(name: str) -> str:
    """Return a name as far as the part, if any, that says whose own space it is."""
    return name.partition("@")[0].partition("~")[0].rstrip("/")


def moved(name: str, old: str, new: str) -> str:
    """Return what a name becomes when the shared space `old` moves to `new`. One that is not within it stays."""
    if is_past(name):
        person, project = name.split("/", 1)
        return f"{person}/{moved(project, old, new)}"
    return new + name.removeprefix(old) if old in lineage(name) else name


def check_application(name: str) -> str:
    """Return the application that a shared space or one of its users' stands for, or raise `Invalid` for any other."""
    if name == ROOT or holder_of(name):
        raise Invalid(f"users belong to an application's space, and {name} cannot be one. Name a shared space.")
    return before_holder(name)


def user_space(application: str, id: str) -> str:
    """Return the name of the space of an application's user. It has a digest of their id, which may be any text."""
    return f"{application}/{user_part(id)}"


def user_part(id: str) -> str:
    """Return the last part of `user_space`, or raise `Invalid` if the text cannot be a user's id."""
    if not 0 < len(id) <= MAX_USER_ID or "\0" in id:
        raise Invalid(f"a user's id is text of 1 to {MAX_USER_ID} characters, with no NUL. Give your own id for them.")
    return f"~{hashlib.sha256(id.encode()).hexdigest()[:24]}"


def is_user(name: str) -> bool:
    """Whether this names the space of an application's user."""
    return "/~" in name


def forgotten(name: str) -> str:
    """Return what events and runs say in place of a user's space once that user is forgotten, such as `support/~`."""
    return f"{before_holder(name)}/~"


def is_forgotten(name: str) -> bool:
    return name.endswith("/~")


def is_own(name: str) -> bool:
    """Whether this names a space that is a person's, an agent's or a user's own."""
    return is_user(name) or holder_of(name) is not None


def past_space(person: str, project: str) -> str:
    """Return the name of the space for a person's past conversations in a project, such as `@dana/acme`."""
    return f"@{person}/{project}"


def is_past(name: str) -> bool:
    """Whether this names a space of past conversations."""
    return name.startswith("@") and "/" in name


def own_space(principal: str, within: str = ROOT) -> str:
    """Return the name of a principal's own space: `@bot`, or `acme/@bot` within `acme`."""
    shared = before_holder(within)
    return f"{shared}/@{principal}" if shared else f"@{principal}"


def is_id(text: str) -> bool:
    """Whether `text` could be a UUID, or the first eight or more characters of one."""
    return _ID.fullmatch(text) is not None


def fold(name: str) -> str:
    """Return a name, or a part of one, in the case and the form in which names are stored."""
    # What is cut was too long to be a name, and normalising a long run of accents takes its length squared.
    return unicodedata.normalize("NFC", name[: 4 * MAX_SPACE_NAME].casefold())
