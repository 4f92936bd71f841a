"""The other names of a note: the tags and aliases in its front matter, and the wiki links that lead to it.

These are read on every write and in every upgrade, so they are picked out of the text without a YAML parser.
"""

import re
from urllib.parse import unquote

from wellkept.model import paths

WIKI_LINK = re.compile(r"!?\[\[([^\[\]\n]+)\]\]")

_ITEM = re.compile(r"""\s*+(?:"([^"]*+)"|'((?:[^']|'')*+)'|([^,\n]++))""")
_EXTENSION = re.compile(r"\.(md|mdc|markdown|txt)\Z", re.IGNORECASE)


def tags(front_matter: str) -> list[str]:
    return _values(front_matter, "tags?|keywords")


def aliases(front_matter: str) -> list[str]:
    """Return the aliases, and the `name` and the `permalink` that Claude's and basic-memory's links use."""
    return _values(front_matter, "alias(?:es)?|name|permalink")


def target(link: str) -> str:
    """Return the name that the inside of a wiki link leads to, without its `|label` or `#heading`."""
    return re.split(r"\\?\||#(?=[^|\s])", link, maxsplit=1)[0].strip()


def key(name: str) -> str:
    """Return a name without its case, its Markdown extension, and its choice of spaces, hyphens or underscores."""
    return " ".join(re.split(r"[\s_-]+", paths.fold(_EXTENSION.sub("", name.strip())))).strip()


def closeness(name: str, path: str, title: str, front_matter: str) -> int:
    """Return how surely a name means a note: by its whole path, its file's name, its title, an alias, or 0."""
    wanted, file = key(name), key(unquote(path))
    ways = [
        wanted in map(key, aliases(front_matter)),
        wanted == key(title),
        file.endswith(f"/{wanted}"),
        file in (wanted, f"knowledge/{wanted}"),
    ]
    return max((rank for rank, fits in enumerate(ways, 1) if fits), default=0)


def _values(front_matter: str, keys: str) -> list[str]:
    """Return the values of some top-level keys, whether written as a list of either kind or with commas between."""
    found = []
    for value in re.findall(rf"""(?im)^["']?(?:{keys})["']?[ \t]*:(.*(?:\n(?:[ \t-].*|$))*)""", front_matter):
        if listed := re.findall(r"(?m)^[ \t]*- +(.*)", value):
            found += [_unquoted(_ITEM.match(it)) if it.startswith(("'", '"')) else it for it in listed]
        else:
            flow = re.match(r"(?s)\s*\[(.*)\]", value)
            found += map(_unquoted, _ITEM.finditer(flow[1] if flow else value))
    return [it.strip() for it in found if it.strip() not in ("", "~", "null")]


def _unquoted(item: re.Match[str] | None) -> str:
    return (item[1] or (item[2] or "").replace("''", "'") or item[3] or "") if item else ""
