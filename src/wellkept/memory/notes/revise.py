"""Small changes to a note that need no copy of its text: a new line, its refs and its pin."""

from collections.abc import Sequence

from wellkept.memory.core import Number, Session, writes
from wellkept.memory.notes import write
from wellkept.memory.notes.change import Change, starting_point
from wellkept.memory.notes.gate import submit
from wellkept.model.content import Draft
from wellkept.model.results import Written


@writes("append_line", "path text if_revision", concurrent=True)
def append_line(session: Session, path: str, text: str, *, if_revision: Number | None = None) -> Written:
    """Append text on a line of its own. Text that starts with a single space carries on the last line."""
    old = starting_point(session, write.locate(session, path))
    carries_on = text.startswith(("\n", "\r")) or (text.startswith(" ") and not text.startswith("  "))
    if old and old.body and not old.body.endswith(b"\n") and text and not carries_on:
        text = ("\r\n" if b"\r\n" in old.body else "\n") + text
    written: Written = write.append.signature.function(session, path, text, if_revision=if_revision)
    return written


@writes("relabel", "path refs pinned if_revision", concurrent=True)
def relabel(
    session: Session,
    path: str,
    *,
    refs: Sequence[str] | None = None,
    pinned: bool | None = None,
    if_revision: Number | None = None,
) -> Written:
    """Give a note, or your waiting change to it, other refs or another pin. That does not say that it still holds."""
    target, old = write.existing(session, path)
    content = Draft(old.path, old.body, title=old.title, refs=refs, pinned=pinned).apply_to(old)
    # Taking back all that one's own proposal changed withdraws it, as reaffirming does.
    return submit(session, Change(target, content, if_revision, builds_on_draft=True, reaffirm=content != old))
