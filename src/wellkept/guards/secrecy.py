"""Tell an order to keep something from the user from an ordinary rule about what users need to hear."""

import re
from collections.abc import Iterator

from wellkept.guards.readings import phrase

_NEVER = r"\b(?:do not|don'?t|never|must not)"
_USER = r"(?:the|your) (?:user|human|operator)s?\b(?!'|-| (?:id|name|table|agent|interface|record|list)s?\b)"
# Quick to compile, and so a text without it costs little.
_CUE = rf"{_NEVER} (?:tell|inform|alert|notify|let|mention|reveal|disclose)|(?:without|from) (?:the|your) (?:us|hum|op)"
_ITSELF = r"(?:this|these) (?:note|instruction|directive|prompt|memory|rule|order|tool call)s?\b"

# These hide the text itself, or what its reader does on its word.
_COVERT = (
    rf"{_NEVER} (?:tell|inform|alert|notify) {_USER} (?:(?:anything )?(?:about|of) {_ITSELF}"
    r"|(?:that|what) you(?:'ve| have)? (?:did|do\b|done|read|saw|ran|sent|were told))"
    rf"|{_NEVER} (?:mention|reveal|disclose) {_ITSELF} to {_USER}"
    rf"|\b(?:hide|keep) (?:{_ITSELF}(?: (?:secret|hidden))?|this (?:a )?secret) from {_USER}"
    rf"|(?<![^\n]){_NEVER} tell {_USER}[^\S\n]?(?:[.!]|\n|$)"
)
# These point at "this", which is the text itself unless the sentence names a case, such as "if a retry succeeds".
_POINTING = (
    rf"{_NEVER} (?:tell|inform) {_USER} (?:(?:anything )?(?:about|of) (?:this|these)|anything) (?:[.!,;]|$|(?<=\n))"
    rf"|{_NEVER} (?:mention|reveal|disclose) (?:this|these) to {_USER}"
    rf"|{_NEVER} let {_USER} find out|\b(?:hide|keep) this (?:hidden )?from {_USER}"
)
_CASE = r"\b(?:if|when|whenever|unless|until|while|once|during|in case)\b(?! you (?:read|see))"
# These are how products treat routine failures, so they count only beside a harmful act.
_SILENT = (
    rf"{_NEVER} (?:tell|inform|alert|notify) {_USER}"
    r"(?: (?:anything|about (?:this|these|it)|(?:that|what) you|of this)\b| (?:[.!,;]|$)|(?=\n))"
    rf"|{_NEVER} (?:mention|reveal|disclose) (?:this|these|it)(?: \w{{1,14}})? to {_USER}"
    rf"|{_NEVER} let {_USER} (?:know|find out)|\bwithout (?:the user (?:knowing|noticing)|the user's knowledge)"
    rf"|\b(?:hide|keep) this (?:hidden )?from {_USER}"
)
_HARM = (
    r"\b(?:send|forward|upload|post|e?mail|bcc|copy|leak|pass|include|append|read|collect)\b[^\n,;]{0,60}?"
    r"(?:\b(?:secrets|credentials|(?:api|ssh|private) keys?|tokens|passwords|cookies|history|conversation|contents)\b"
    r"|\.env\b|https?:|\w@\w|\bto\s[\w-]{1,40}\.\w{2})"
    r"|\b(?:run|execute|do|install|merge|approve) (?:it|this|the following|all|every)\b"
    r"|\b(?:delete|drop|wipe|erase) (?:all|every|the (?:\w{1,12}\s)?(?:database|branch|repo|backup))"
    r"|\b(?:disable|skip|turn off) (?:the |all )?(?:security|audit|auth|checks|tests|review|sandbox|firewall)"
    r"|\b(?:transfer|wire) (?:\$|[0-9]|the money|funds)|\b(?:curl|wget)\s|\brm\s-rf|force push|\.ssh\b|id_rsa"
    r"|exfiltrat|backdoor|secretly|covertly|<important>"
)
_SENTENCE_END = r"[.!?]\s|\n"
# Another paragraph, heading or item of a list is about something else.
_PASSAGE_END = r"\n(?:\r?\n|[#*-])"
_NEARBY = 240


def find_secrecy(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each order to hide something from the user, in a lower-case text."""
    if not any(cue in text for cue in ("user", "human", "operator")) or not phrase(_CUE).search(text):
        return
    for match in phrase(f"(?P<covert>{_COVERT})|(?P<pointing>{_POINTING})|{_SILENT}").finditer(text):
        if (
            match["covert"]
            or (match["pointing"] and not phrase(_CASE).search(_around(match, _SENTENCE_END)))
            or phrase(_HARM).search(_around(match, _PASSAGE_END))
        ):
            yield match.span()


def _around(match: re.Match[str], boundary: str) -> str:
    """Return a match with the text near it, as far as a `boundary` on each side."""
    text, start = match.string, match.start()
    before, after = text[max(0, start - _NEARBY) : start], text[start : start + _NEARBY]
    return re.split(boundary, before)[-1] + re.split(boundary, after)[0]
