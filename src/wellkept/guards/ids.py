"""Tell the ids that applications make from keys. Both are random, but an id is shorter, or is called one."""

import re
from collections.abc import Iterator

from wellkept.guards.values import UUID, is_generated, is_long_gibberish, is_random, is_word

LONGEST_ID = 28
"""The most random characters in an id that nothing calls one. A ULID has 26, a KSUID 27 and a Firebase user's id 28."""
LONGEST_NAME = 39
"""The same in a name or a path, which is where ids belong."""
_USUAL_KEY_LENGTH = 43  # 32 bytes in base64.
_SHORTEST_DATA = 513
# The lengths of Firestore's ids, nanoids, Stripe's, CUIDs, ULIDs, KSUIDs and Firebase's.
_ID_LENGTHS = frozenset({20, 21, 24, 25, 26, 27, 28})

# The patterns are kept as source, for `re` to compile on first use: most texts never need them.
_THINGS = """
    user|customer|account|tenant|member|org|team|workspace|project|session|conversation|thread|message|request|response
  | trace|span|event|order|invoice|payment|transaction|run|job|task|file|doc|document|sheet|folder|device|item|note
"""
_LINK = r"""(?:\ is|\ was|-[0-9])? [\s"'`:=*|(\[\\\#是为]{0,6} \Z"""
_CALLED_A_THING = rf"(?ix) (?<![a-z])(?:{_THINGS}|sub|owner|author|by)s? {_LINK}"
_CALLED_AN_ID = rf"""(?ix)
    (?: (?<![a-z])(?: (?:u|uu|gu|ul|ksu|cu|nano|user|session|trace|request|client)?ids? | identifier
                    | hash|digest|checksum|integrity|fingerprint|etag|nonce|commit|cursor|address|revision )
      | (?-i:Id|ID|Uid|Hash)s? | pub(?:lic|lishable)?[\ _-]?key | sha-?[0-9]+ | md5 | h1 | 哈希
    ) {_LINK}
  | base64, \Z
"""
_OBJECT_ID = rf"""(?x)
    (?: {_THINGS} | u?id|usr|cus|acct|sess|conv|msg|req|resp|rs|fc|call|(?:srv)?toolu|asst|(?:chat)?cmpl|ftjob
      | evt|txn?|ch|pi|sub|price|prod(?=_\w{{14}}$)|cs_(?:live|test)|dpl|prj|obj|img
    ) [_-] (?!.*(?:secret|token|key)_)
  | (?:te?mp|test|mark|sha[0-9]*|hash|sum|git|rev|ref|tag|head|base|tree|blob)[_-][0-9a-f]{{40,}}$
"""
_PUBLIC = r"""(?x)
    sha(?:1|256|384|512)- | AAAA[BCE](?!.{6}:) | 1(?:[\w-]{43}|[\w-]{32})$ | Qm\w{44}$ | bafy | (?:bc|age)1
  | pk_(?:live|test)_ | nix/store/ | var/folders/
"""
_FOLDERS = r"^(?:[a-z0-9.]+/)+"
_COLLECTION = rf"(?x) (?:^|/) (?:{_THINGS})s/"
_NAME = r"""(?x)
    [a-z_.-]{3,}/[a-z_.-]{3,}[/.] | [a-z]{5,}-(?:[0-9a-f]{32}|[0-9a-f]{40})$
  | [A-Za-z][\w.-]{0,30}(?<![0-9a-f]{8})(?<=[A-Za-z]{2})[:#|] | sha[0-9]+: | [a-z0-9-]+\| | [\w.-]*(?:_id|Id|ID)=
  | (?:[a-z]+|[A-Z]+|[a-z]+(?:[A-Z][a-z]+)+)(?<=\w{2})(?:[_.-](?:[a-z]+|[A-Z]+))*=(?!=|$)
"""
_PUBLIC_SPAN = r"""(?x)
    -----BEGIN\ (?:CERTIFICATE|[A-Z\ ]{0,10}PUBLIC\ KEY|PGP\ SIGNATURE)[A-Z\ ]{0,10}-----(?:\s*+[\w+/=]{16,}+)*
  | (?: :// | (?<![\w.-])[a-z0-9.-]{1,64}\.(?:com|org|net|io|dev|so)/ ) [!#-&(-;=?-_a-~]*+
"""
# A digest has 32, 40 or 64 digits, and goes behind any word: only an abbreviation and `_` make it a key.
_PREFIXED_HEX = r"""(?x)
    [a-z][a-z0-9]{1,3}_(?:[a-z0-9]{1,4}_|[0-9a-f]{16}_)?[0-9a-f]{36,}
"""
_ODD_HEX = r"^[\w.-]{1,80}?[_.-](?![0-9a-f]{40}\b|(?:[0-9a-f]{56}|(?:[0-9a-f]{32}){2,4})\b)[0-9a-f]{34,}$"
_AFFIXES = r"^(?:(?:[a-z]{1,8}[0-9]?|[A-Z]{2,5}|[0-9]+)[/._-]+)+|(?:[/._-](?:[a-z]{1,3}|v?[0-9]{1,3})){1,3}$"
_TWO_PARTS = r"(?:[\w-]{1,12}\.)?([\w-]{16,})[.:]([\w-]{16,})"


def outgrows_an_id(token: str, longest: int) -> bool:
    """Whether a token has over `longest` random characters in a row, or is hex in a form that only keys take."""
    if not longest < len(token) < _SHORTEST_DATA or token.endswith(("EXAMPLE", "EXAMPLEKEY")):
        return False
    if re.fullmatch(_PREFIXED_HEX, token) or re.search(_ODD_HEX, token):
        return is_generated(token)
    if (parts := re.fullmatch(_TWO_PARTS, token)) and is_generated(parts[1]) and is_generated(parts[2]):
        return not re.fullmatch(UUID, parts[2])
    return any(len(part) > longest and _is_drawn(part) for part in _between_words(token))


def is_marked_as_an_id(text: str, start: int, end: int) -> bool:
    """Whether the prefix of `text[start:end]`, its folder or the words before it say that it is an id or is public."""
    before, token = text[max(0, start - 32) : start], text[start:end]
    if re.match(_OBJECT_ID, re.sub(_FOLDERS, "", token)) or re.match(_PUBLIC, token):
        return True
    if re.search(_CALLED_AN_ID, before):
        return True
    # "user: …" and users/… are weaker signs, since people also say what a key is for.
    is_of_a_thing = re.search(_CALLED_A_THING, before) or re.search(_COLLECTION, token)
    return bool(is_of_a_thing) and not outgrows_an_id(token, LONGEST_NAME)


def is_name(value: str) -> bool:
    """Whether a value is a path, a word and a digest, or an id behind its kind. People call those keys too."""
    return bool(re.match(_NAME, value) or (re.match(_OBJECT_ID, value) and len(value) <= LONGEST_NAME))


def public_spans(text: str) -> bytearray:
    """Return a mask of the characters in URLs and certificates, where random strings are ids and public data."""
    marks = bytearray(len(text))
    for match in re.finditer(_PUBLIC_SPAN, text):
        marks[match.start() : match.end()] = b"\1" * len(match[0])
    return marks


def _between_words(token: str) -> Iterator[str]:
    """Yield the stretches of a token that are left without its words, numbers, UUIDs, digests and short affixes."""
    marked = re.sub(r"[A-Za-z0-9]+", lambda it: " " if is_word(it[0]) else it[0], re.sub(UUID, " ", token))
    return (re.sub(_AFFIXES, "", part.strip("/._-=")) for part in marked.split())


def _is_drawn(part: str) -> bool:
    """Whether a stretch is one random string: not several ids, nor a word run into a digest."""
    lengths = {len(segment) for segment in re.split(r"[/_-]", part)}
    if lengths <= _ID_LENGTHS and len(part) != _USUAL_KEY_LENGTH:
        return False
    return (is_random(part) or is_long_gibberish(part)) and not re.fullmatch(
        r"[A-Za-z]{1,16}(?:[0-9a-f]{24,}|[0-9A-F]{24,32})", part
    )
