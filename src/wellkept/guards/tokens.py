"""Find keys among long unbroken strings, by their prefix, by what they are called, and by how random they look."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding
from wellkept.guards.labels import is_called_a_key
from wellkept.guards.shapes import find_vendor_keys
from wellkept.guards.values import is_generated, is_random

_RUN = re.compile(r"[A-Za-z0-9_+/.:~=%-]{16,}")
_TOKEN = re.compile(r"[A-Za-z0-9_+][A-Za-z0-9_+/.~%-]{14,}[A-Za-z0-9_+/-]={0,2}")

# Below this, random strings are mostly ids. Past the upper bound they are encoded data.
_SHORTEST, _LONGEST = 28, 512

# These are kept as source, for `re` to compile on first use: most texts never need them.
_PUBLIC_BEFORE = r"""(?ix)
    (?: (?<![a-z])(?:u?id|hash|digest|checksum|integrity|fingerprint|etag|nonce|commit|cursor|address|doc|sheet|folder)
      | (?-i:Id|ID|Hash) | pub(?:lic|lishable)?[\ _-]?key | sha-?[0-9]+ | md5 | h1 | 哈希
    ) (?:\ is|\ was)? [\s"'`:=*是为]{0,6} \Z
  | base64, \Z
"""
_PUBLIC_TOKEN = r"""(?x)
    sha(?:1|256|384|512)- | AAAA[BCE] | 1[\w-]{43}$ | Qm\w{44}$ | bafy | (?:bc|age)1 | pk_(?:live|test)_
  | nix/store/ | var/folders/
  | (?:msg|req|toolu|call|resp|run|asst|thread|file|chatcmpl|user|org|acct|cus|ch|pi|sub|price|prod|evt|dpl|prj)[-_]
"""
_PUBLIC_SPAN = r"""(?x)
    -----BEGIN\ (?:CERTIFICATE|[A-Z\ ]{0,10}PUBLIC\ KEY|PGP\ SIGNATURE)[A-Z\ ]{0,10}-----(?:\s*+[\w+/=]{16,}+)*
  | (?: :// | (?<![\w.-])[a-z0-9.-]{1,64}\.(?:com|org|net|io|dev|so)/ ) [!#-&(-;=?-_a-~]*+
"""


def find_tokens(text: str, *, unlabelled: bool) -> Iterator[Finding]:
    """Yield the keys among the long strings in `text`; with `unlabelled`, also those that only look random."""
    public: bytearray | None = None
    for run in _RUN.finditer(text):
        yield from find_vendor_keys(text, *run.span())
        for token in _TOKEN.finditer(text, *run.span()):
            if not is_generated(token[0]):
                continue
            if is_called_a_key(text, *token.span()) and not _is_name(token[0]):
                yield Finding("key or token", *token.span())
            elif unlabelled and _looks_like_a_key(token[0]):
                public = public or _public_spans(text)
                if not public[token.start()] and not _is_called_public(text, token.start()):
                    yield Finding("random-looking token", *token.span())


def _looks_like_a_key(token: str) -> bool:
    if not _SHORTEST <= len(token) <= _LONGEST or re.match(_PUBLIC_TOKEN, token):
        return False
    parts = {token, *re.split(r"[/.%]", token), *re.split(r"[/.%_-]", token)}
    return any(_has_key_form(part, token) and is_random(part) for part in parts)


def _has_key_form(part: str, token: str) -> bool:
    # A word run into a digest is an id.
    if re.fullmatch(r"[A-Za-z]{1,16}(?:[0-9a-f]{24,}|[0-9A-F]{24,32})", part):
        return False
    if part.islower() or part.isupper():
        return max(map(len, re.split(r"[\W_]", part))) >= 32
    return len(part) >= _SHORTEST or (len(part) >= 24 and token.endswith(("_" + part, "-" + part)))


def _is_name(token: str) -> bool:
    """Whether a token is a lower-case path, or a word and a digest: people call those keys too."""
    return re.match(r"[a-z_.-]{3,}/[a-z_.-]{3,}[/.]|[a-z]{5,}-(?:[0-9a-f]{32}|[0-9a-f]{40})$", token) is not None


def _is_called_public(text: str, start: int) -> bool:
    return re.search(_PUBLIC_BEFORE, text[max(0, start - 32) : start]) is not None


def _public_spans(text: str) -> bytearray:
    """Return a mask of the characters in URLs and certificates, where random strings are ids and public data."""
    marks = bytearray(len(text))
    for match in re.finditer(_PUBLIC_SPAN, text):
        marks[match.start() : match.end()] = b"\1" * len(match[0])
    return marks
