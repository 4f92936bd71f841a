"""Running the guards over the text that a write adds, and saying where they object."""

from collections import Counter

from wellkept.guards.credentials import find_credentials
from wellkept.guards.fields import Field, labels_of
from wellkept.guards.instructions import find_instructions
from wellkept.guards.rules import find_rules
from wellkept.guards.shapes import find_vendor_keys
from wellkept.model.content import Content, title_from_path
from wellkept.model.diffs import common_ends
from wellkept.model.errors import CredentialRefused
from wellkept.model.memo import Memo
from wellkept.model.policy import Policy

MARGIN = 2048
"""Bytes of unchanged text that are screened on each side of a change, since an edit can complete a key or a phrase."""


def refuse_credentials(field: str, text: str, first_line: int | None = None) -> None:
    """Raise `CredentialRefused` if `text` holds one. The message names `field`, and a line if `first_line` is set."""
    _refuse_credentials(Field(field, text, first_line), Memo())


def screen_user_id(id: str) -> None:
    """Refuse an id that is a key in a vendor's format. Looking random is no reason, since most providers' ids do."""
    for found in find_vendor_keys(id, 0, len(id)):
        raise CredentialRefused(
            f"the user's id looks like a credential ({found.rule}), so nothing was stored. Give one that is no secret."
        )


def screen_name(field: str, name: str) -> None:
    """Refuse a credential in a name or a path. The end of a very long one is not read, as its length will refuse it."""
    refuse_credentials(field, name[:MARGIN])


def screen(before: Content | None, after: Content, policy: Policy, memo: Memo | None = None) -> dict[str, str]:
    """Return the rules that `after` matches more than `before` did, each with where, such as "line 3 of the text".

    A new credential raises instead. What is in the `memo` is not scanned again.
    """
    memo = memo or Memo()
    if after.deleted:
        return {}
    old_text, new_text = _changed_part(before.body if before else b"", after.body)
    old, new = labels_of(before) if before else [], labels_of(after)
    # A title that is made from the path has lost the `_` and `-` by which an id is known.
    screened = {*old, Field("title", title_from_path(after.path))}
    for field in (new_text, *new):
        if field.text and field not in screened:
            _refuse_credentials(field, memo)
    if after.text is not None:
        old, new = [old_text, *old], [new_text, *new]
    found = memo(_violations, _joined(new), policy)
    accepted = Counter(match for match, _ in memo(_violations, _joined(old), policy)) if found and before else Counter()
    places: dict[str, str] = {}
    for match, offset in found:
        accepted[match] -= 1
        if accepted[match] < 0 and match[0] not in places:
            places[match[0]] = _place(new, offset)
    return places


def locate_value(content: Content, value: str) -> str | None:
    """Return where content first holds `value`, such as "line 3 of the text" or "the title", or else None."""
    for field in (Field("text", content.body.decode(errors="replace"), 1), *labels_of(content)):
        if (offset := field.text.find(value)) >= 0:
            return field.place(offset)
    return None


def _refuse_credentials(field: Field, memo: Memo) -> None:
    if found := memo(find_credentials, field.text, is_name=field.is_name):
        raise CredentialRefused(
            f"{field.place(found[0].start)} holds what looks like a credential ({found[0].rule}), "
            "so nothing was stored. Take it out, and say where it is kept instead."
        )


def _changed_part(old: bytes, new: bytes) -> tuple[Field, Field]:
    """Return whole lines of the old and the new text around their difference."""
    head, tail = common_ends(old, new)
    start = new.rfind(b"\n", 0, max(head - MARGIN, 0)) + 1
    cut = new.find(b"\n", len(new) - tail + MARGIN)
    rest = 0 if cut < 0 else len(new) - cut
    before, after = (text[start : len(text) - rest].decode(errors="replace") for text in (old, new))
    first_line = new.count(b"\n", 0, start) + 1
    return Field("text", before, first_line), Field("text", after, first_line)


def _joined(fields: list[Field]) -> str:
    return "\n".join(field.text for field in fields)


def _violations(text: str, policy: Policy) -> list[tuple[tuple[str, str], int]]:
    """Return each match, as its rule and its text, with its offset."""
    found = [*find_instructions(text), *find_rules(text, policy.keywords, policy.patterns)]
    return [((finding.rule, text[finding.start : finding.end]), finding.start) for finding in found]


def _place(fields: list[Field], offset: int) -> str:
    for field in fields[:-1]:
        if offset <= len(field.text):
            return field.place(offset)
        offset -= len(field.text) + 1
    return fields[-1].place(offset)
