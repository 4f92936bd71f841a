"""Telling a standing rule from other notes, so that the brief can lead with it."""

import re

from wellkept.model.content import Content

_OPENING_BYTES = 500
_RULE = re.compile(
    r"(?:^|[.;:,!?—]\s)[\s>*_#-]*(?:please |and |but |so )?(?:never|always|don['’]t|do not|avoid|no(?! longer| one))\b"
    r"|\b(?:is|are|we|i|you|be|should|shall|may|can)\W+(?:never|always)\b"
    r"|\b(?:must|should not|shouldn['’]t|may not|not allowed|forbidden|banned)\b"
    r"|\b(?:nie|niemals|immer|nunca|siempre|sempre|jamais|toujours|никогда|всегда|нельзя)\b"
    r"|禁止|必须|不要|不得|务必|必ず|絶対|반드시|절대|금지",
    re.IGNORECASE | re.MULTILINE,
)


def is_rule(content: Content) -> bool:
    """Whether knowledge is feedback, or is worded as a rule ("never…", "always…", "must").

    Nearly every long text has such a word somewhere, so of those only the title and the description count.
    """
    if content.deleted or not content.is_knowledge:
        return False
    text = content.text if len(content.body) <= _OPENING_BYTES else ""
    return content.kind == "feedback" or bool(_RULE.search(f"{content.title}\n{content.description}\n{text}"))
