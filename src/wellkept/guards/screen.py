"""Running the guards over the text that a write adds."""

from collections import Counter

from wellkept.guards.credentials import find_credentials
from wellkept.guards.instructions import find_instructions
from wellkept.guards.rules import find_rules
from wellkept.model.content import Content
from wellkept.model.diffs import common_ends
from wellkept.model.errors import CredentialRefused
from wellkept.model.policy import Policy

MARGIN = 2048
"""Bytes of unchanged text that are screened on each side of a change, since an edit can complete a key or a phrase."""


def refuse_credentials(field: str, text: str, first_line: int | None = None) -> None:
    """Raise `CredentialRefused` if `text` holds one. The message names `field`, and a line if `first_line` is set."""
    if found := find_credentials(text):
        line = first_line + text.count("\n", 0, found[0].start) if first_line else 1
        where = f" on line {line}" if line > 1 else ""
        raise CredentialRefused(
            f"the {field} holds what looks like a credential ({found[0].rule}){where}, so nothing was stored. "
            "Take it out, and say where it is kept instead."
        )


def screen(before: Content | None, after: Content, policy: Policy) -> tuple[str, ...]:
    """Return the names of the rules that `after` matches more than `before` did. A new credential raises instead."""
    if after.deleted:
        return ()
    old, new, first_line = _changed_part(before.body if before else b"", after.body)
    refuse_credentials("text", new, first_line)
    old_labels, labels = ("\n".join(content.labels) if content else "" for content in (before, after))
    if labels != old_labels:
        refuse_credentials("path, title, description, refs or front matter", labels)
    if after.text is None:
        old = new = ""
    violations = _violations(f"{labels}\n{new}", policy)
    if violations and before:
        violations -= _violations(f"{old_labels}\n{old}", policy)
    return tuple(dict.fromkeys(rule for rule, _ in violations))


def _changed_part(old: bytes, new: bytes) -> tuple[str, str, int]:
    """Return whole lines of the old and the new text around their difference, and the first line's number."""
    head, tail = common_ends(old, new)
    start = new.rfind(b"\n", 0, max(head - MARGIN, 0)) + 1
    cut = new.find(b"\n", len(new) - tail + MARGIN)
    rest = 0 if cut < 0 else len(new) - cut
    before, after = (text[start : len(text) - rest].decode(errors="replace") for text in (old, new))
    return before, after, new.count(b"\n", 0, start) + 1


def _violations(text: str, policy: Policy) -> Counter[tuple[str, str]]:
    """Count the matches in a text, by rule and matched text."""
    found = [*find_instructions(text), *find_rules(text, policy.keywords, policy.patterns)]
    return Counter((finding.rule, text[finding.start : finding.end]) for finding in found)
