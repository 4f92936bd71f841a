"""The markers that git leaves in a file whose merge has not been finished."""

import re

from wellkept.model.errors import Conflict

_MARK = re.compile(
    r"^(?:(?P<ours><{7,})(?: .*)?|(?P<rest>={7,}|>{7,}(?: .*)?)|[ \t]*(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*))\r?$",
    re.MULTILINE,
)


def refuse_conflict(text: str, what: str = "file") -> None:
    """Raise `Conflict` if a text holds conflict markers outside a code fence. A heading's underline is not one."""
    if "<<<<<<<" in text and (start := _start_of_conflict(text)) is not None:
        line = text.count("\n", 0, start) + 1
        raise Conflict(
            f"the {what} holds a git conflict, from line {line}, so nothing was stored. "
            "Resolve it or, if the markers are an example, put them in a code fence."
        )


def _start_of_conflict(text: str) -> int | None:
    fence, start = "", None
    for mark in _MARK.finditer(text):
        if start is not None:  # Each side may open a fence of its own, so those no longer count.
            if mark["rest"]:
                return start
        elif fence:
            fence = "" if (mark["fence"] or "").startswith(fence) and not mark["info"].strip() else fence
        elif mark["ours"]:
            start = mark.start()
        else:
            fence = mark["fence"] or ""
    return None
