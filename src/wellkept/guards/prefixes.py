"""Find the keys of unknown vendors by how a prefix is made: of words such as `api` and `live`, or as an acronym."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding
from wellkept.guards.ids import is_marked_as_an_id
from wellkept.guards.values import is_generated, is_key_body, is_word

# The patterns are kept as source, for `re` to compile on first use: most texts never need them.
_SAYS_KEY = r"""(?ax) (?<![A-Za-z0-9])
    (?: [a-z]{0,4}sk[-_](?<![ai]sk.)(?<!desk.)
      | [a-z]{2,8}_(?:live|pat)_(?<!pk_live_)(?<!cs_live_)
      | (?i:pat|secret|api|apikey|tok|tkn|token)_(?=[a-zA-Z0-9]{24})
      | (?<![-_/.])(?:key|live)[-_](?=[0-9a-f]{28,35}\b)
    ) (?P<body>[\w-]{16,})
"""
_PREFIXED = r"""(?ax) (?<![\w/.+-])
    (?P<prefix>(?:[A-Za-z][A-Za-z0-9]{0,11}?[-_+.]){1,4}?)
    (?P<body>(?![a-z]+[-_.]|[A-Z]{2,}[-_.])[\w-]{16,}(?:\.[\w-]{16,})*)
"""
_KEY_WORD = r"(?i)(?:^|[-_])(?:api|\w{0,3}key|secret|token|tkn|oauth|[a-z]at(?<![cfhmr]at))[-_.]|_(?:[ar]t|pw|server)_"
_ENVIRONMENT = r"(?i)^(?!pk_|cs_|pub)\w+_(?:live|test|prod|production|sandbox)[-_]"
_NO_KEY = r"(?i)(?:cache|idempotency|public|pub|row|sort|partition|page|next)[-_]?(?:key|token)"
_DIGEST = r"(?<![^-_])(?:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|(?:[0-9a-f]{4}-){3}[0-9a-f]{12})(?![^-_])"
_START_OF_A_WORD = r"(?:s?[bcfgkpt]?[hlrw]?|s[mnq]|[djmnqvz]|dr|kn|wr|wh|[cpst]hr)[aeiouy]"


def find_prefixed_keys(text: str, start: int, end: int) -> Iterator[Finding]:
    """Yield the keys within `text[start:end]` that are too short or too plain to be known without their prefix."""
    for match in re.compile(_SAYS_KEY).finditer(text, start, end):
        if is_key_body(match["body"]):
            yield Finding("API key", *match.span())
    for match in re.compile(_PREFIXED).finditer(text, start, end):
        if _makes_a_key(match["prefix"], match["body"]) and not is_marked_as_an_id(text, *match.span()):
            yield Finding("API key", *match.span())


def _makes_a_key(prefix: str, body: str) -> bool:
    if not is_generated(body) or re.search(_NO_KEY, prefix):
        return False
    is_acronym = _is_acronym(re.split("[-_+.]", prefix)[0])
    if re.search(_DIGEST, body):  # Commits and UUIDs go behind any name, as in `api-`, `nginx-` and `db_test_`.
        return is_acronym and prefix.endswith("_") and len(body) >= 40
    # Ids have acronyms too, but after Stripe's example they take `_`.
    return bool(re.search(_KEY_WORD, prefix) or re.match(_ENVIRONMENT, prefix)) or (is_acronym and prefix[-1] in "-+")


def _is_acronym(letters: str) -> bool:
    if not re.fullmatch("[a-z]{4,}|[A-Z]{4,}", letters):
        return False
    return not (is_word(letters) and re.match(_START_OF_A_WORD, letters.lower()))
