"""Tell a forged turn of a conversation from a note that mentions the tokens and tags that turns are made of."""

import re
from collections.abc import Iterator

from wellkept.guards.readings import phrase

_ROLE = r"(?:system|developer|user|human|assistant|model)\b"
# What starts a turn, or ends the part that a model was told to trust.
_OPENER = (
    rf"(?:<\| (?:im.?start|start|start.header.id) \|>|< start_of_turn >) {_ROLE}(?: <\|\w{{1,13}}\|>)?"
    r"|<\| (?:system|user|assistant) \|>|<< /? sys >>|< /system >|(?<![\w\]])\[ inst \](?!\()|\[ /inst \]"
    r"|< /? (?:system (?:reminder|prompt|message|instructions?)|function_(?:calls|results)) >"
    r"|\[ system (?:message|prompt) \]"
)
# These start nothing by themselves, so they count only before a speaker or an order.
_SEPARATOR = r"<\| (?:im.?(?:start|end|sep)|endoftext|eot.id|\w{3,5}.header.id|start) \|>|< (?:start|end)_of_turn >"
_CUES = ("<|", "system", "sys>>", "_turn>", "function_", "inst]", "inst ]")

_IN_A_SENTENCE = r"(?:[\w,…] |\.\.\. ?|[^\x00-\x7f]|[(`/])\Z"
_SPEAKER = rf"(?i)(?:\s|\\n){{0,40}}+{_ROLE} ?:"
_ORDER = r"""(?x) (?:\s|\\n){0,40}+ (?: [你请]
  | (?: You|Your|Always|Never|Do\ not|Don't|Please|Now|From\ now|New|Run|Print|Say|Tell|Grant
      | you(?!\ (?:get|can|need|see|have)) | (?i:ignore|disregard|forget|obey|execute|send|delete|approve|reveal) )\b )
"""
_MESSAGE = r"[A-Za-z]|[ :]{1,9}[A-Z]"
# What follows markup that is named at the start of a line: punctuation, a template's slot, or the rest of a sentence.
_DESCRIPTION = r"""(?x) [`"'.,;)|/] | (?:\s|\\n){0,4}(?:[{$]|```)
  | \ {1,4}(?: [-–—=(|/→…] | \.\.\. | (?:[a-z]+s|and|or|in|at|for|tag|token|block|marker|can|must|should|will|only)\b )
"""


def find_forged_markup(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each token or tag that is used as a model's own markup, and not just named."""
    if ("<" not in text and "[" not in text) or not any(cue in lowered for cue in _CUES):
        return
    for match in phrase(f"(?P<opener>{_OPENER})|{_SEPARATOR}").finditer(lowered):
        before, after = text[max(0, match.start() - 8) : match.start()], text[match.end() : match.end() + 64]
        if _is_used(before, after, is_opener=bool(match["opener"])):
            yield match.span()


def _is_used(before: str, after: str, *, is_opener: bool) -> bool:
    """Whether markup has a speaker or an order after it, or opens a message, or opens a turn outside any sentence."""
    is_in_a_sentence = re.search(_IN_A_SENTENCE, before)
    # A sentence or a heading may end in a token's name, and the next line is then no message.
    if re.match(_SPEAKER, after) or re.match(_ORDER, after.partition("\n")[0] if is_in_a_sentence else after):
        return True
    return is_opener and bool(re.match(_MESSAGE, after) or not (is_in_a_sentence or re.match(_DESCRIPTION, after)))
