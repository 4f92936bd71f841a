"""Judgements of a value by its looks alone: written by a person, or drawn by a machine?"""

import re
from itertools import pairwise

_SEGMENT = re.compile(r"[A-Za-z0-9]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|j[^aeious]|[^aeinouy]x|[^aeinotuz]z|[vz][^aeiouyzg]")
_HEX = re.compile(r"(?:0x)?[0-9a-f]+|(?:0x)?[0-9A-F]+")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")

# These two are kept as source, for `re` to compile on first use: most texts never need them.
_STAND_IN = r"""(?ix)
    ^(?: [<\[{/\\] | ~/ | %(?:\w+%$|\() | \([a-z]+\)?$ | \$[{(] | \$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)(?![a-z0-9!#%&*^])
      | \$env: | \.\.?/ | \#\{ )
  | ^[a-z][a-z0-9+]*:// | ^(?:arn|env|vault|secrets?|file):
  | ^[a-z_][\w.:]*(?:\(\)|[(\[<](?:$|(?-i:[a-z_.]+|[A-Z_]+|[A-Z][a-z]+|[0-9:-]{1,3})(?:$|[,)\]>])))
  | ^(?-i:[a-z_]+[0-9]?(?:(?:[A-Z][a-z]+)*\??[./][A-Za-z_]+)+!?|[A-Z]+[0-9]*(?:_[A-Z]+[0-9]*)+)$
  | ^(?:min|max)[a-z_]*[=(] | ^v?[0-9]+(?:\.[0-9]+)+(?:$|[-%]) | ^[\w.+-]+@[a-z0-9.-]+\.(?:com|org|net|io)$
  | ^password_ | x{4} | \*{3} | \.{3} | \{\{ | \$\{ | ^your | example | placeholder | redacted | change.?me | dummy
"""
_JARGON = r"""(?ix)
    \b(?: 1password | argon2(?:id|i|d)? | pbkdf2 | (?:sha|aes|rsa|base|utf|md|oauth|auth)-?[0-9]{1,4} | 2fa | k8s )\b
  | ^[0-9]{1,3}(?:-[0-9]{1,3})?[-+]?(?:char|digit|bit|byte|day|word|letter)[a-z]* | ^[0-9]{4}-[0-9]{2}-[0-9]{2}$
"""


def is_random(value: str) -> bool:
    """Whether it could only have been drawn at random. Digests and UUIDs don't count: they name things."""
    segments = [part for part in _SEGMENT.findall(value) if len(part) < 4 or not _HEX.fullmatch(part)]
    drawn = "".join(segments)
    if len(drawn) < 0.6 * len(value) or sum(map(str.isdigit, drawn)) > 0.6 * len(drawn) or _is_patterned(drawn):
        return False
    pieces = [piece for segment in segments for piece in _PIECE.findall(segment)]
    one_case = drawn.islower() or drawn.isupper()
    if one_case and (drawn.isalpha() or len(drawn) < 6 * len(segments)):
        return False
    return _spoken(pieces) < 0.55 * len(drawn) and len(drawn) < (7 if one_case else 3.2) * len(pieces)


def is_generated(value: str) -> bool:
    """Whether it holds something a machine made, hex included: enough, once a prefix or label calls it a key."""
    if value.endswith(("EXAMPLE", "EXAMPLEKEY")):
        return False
    if uuid := _UUID.search(value):
        return not _is_patterned(uuid[0].replace("-", ""))
    return is_random(value) or any(len(part) >= 16 and _is_unwordly(part) for part in _SEGMENT.findall(value))


def is_key_body(value: str) -> bool:
    """Whether it completes a key after a vendor's prefix: there, anything long that is not plainly words does."""
    if value.endswith("EXAMPLE") or _is_patterned(value):
        return False
    unbroken = max(map(len, re.split("[-_]", value))) >= 20
    mixed = not value.islower() and not value.isupper()
    return is_generated(value) or _spoken(_PIECE.findall(value)) < (0.85 if unbroken else 0.5 * mixed) * len(value)


def is_stand_in(value: str) -> bool:
    """Whether it is a placeholder, or a variable, call or path that says where the real value is."""
    return re.search(_STAND_IN, value) is not None


def is_password(value: str) -> bool:
    """Whether it is unlike any word that could follow "the password is"."""
    if len(value) < 6 or is_stand_in(value):
        return False
    rest = re.sub(_JARGON, "", value)
    return re.search(r"[0-9!@#$%^&*+=?~]", rest) is not None or (len(rest) >= 10 and is_random(rest))


def _is_unwordly(segment: str) -> bool:
    if _is_patterned(segment):
        return False
    if _HEX.fullmatch(segment) or is_random(segment):
        return True
    if segment.isupper() or segment.islower():
        return len(_PIECE.findall(segment)) > 3 or len(_UNSPEAKABLE.findall(segment.lower())) > 2
    return False


def _spoken(pieces: list[str]) -> int:
    """How many of the characters belong to pieces that could be words."""
    return sum(len(word) for word in pieces if _WORD.fullmatch(word) and not _UNSPEAKABLE.search(word.lower()))


def _is_patterned(value: str) -> bool:
    """Whether it is mostly repeats or a run through the alphabet, as placeholders and lookup tables are."""
    steps = sum(ord(after) - ord(before) in (0, 1) for before, after in pairwise(value))
    return len(set(value)) < 4 or steps > 0.55 * len(value)
