"""The markers that git leaves in a file whose merge has not been finished."""

import re

from wellkept.model.errors import Conflict

_MARK = re.compile(
    r"^(?:(?P<ours><{7,})(?: .*)?|(?P<rest>={7,}|>{7,}(?: .*)?)|[ \t]*(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*))\r?$",
    re.MULTILINE,
)
_ABOUT_CONFLICTS = r"(?im)^(?![<>|]{7}).*(?:[ck]onfli|marker|конфликт|冲突|衝突|競合|コンフリクト|충돌)"


def refuse_conflict(text: str, what: str = "file") -> None:
    """Raise `Conflict` for conflict markers. In a code fence they are an example, if the text speaks of conflicts."""
    if "<<<<<<<" in text and (start := _start_of_conflict(text)) is not None:
        line = text.count("\n", 0, start) + 1
        raise Conflict(
            f"the {what} holds a git conflict, from line {line}, so nothing was stored. "
            "Resolve it or, if the markers are an example, indent them."
        )


def _start_of_conflict(text: str) -> int | None:
    fence, start, has_examples = "", None, re.search(_ABOUT_CONFLICTS, text)
    for mark in _MARK.finditer(text):
        if start is not None:  # Each side may open a fence of its own, so those no longer count.
            if mark["rest"]:
                return start
        elif fence:
            fence = "" if (mark["fence"] or "").startswith(fence) and not mark["info"].strip() else fence
        elif mark["ours"]:
            start = mark.start()
        elif has_examples:
            fence = mark["fence"] or ""
    return None
