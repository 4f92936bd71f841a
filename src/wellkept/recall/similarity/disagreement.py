"""Judging whether two short notes disagree, from the two alone. When in doubt, they do not."""

import re

from wellkept.model import paths
from wellkept.model.content import Content, heading_of
from wellkept.recall.similarity import vocabulary as words
from wellkept.recall.similarity.claims import Claim, Word, claims

_MAX_SWAPPED = 3
_CHOICES = {"in", "on", "at", "to", "by", "with", "via", "through", "as"}
"""Little words that bring in the one place, tool or way that was chosen."""


def disagree(one: Content, other: Content) -> bool:
    """Whether two notes are about the same thing, and say what cannot both be so. Their order does not matter."""
    ours, theirs = claims(one.text or ""), claims(other.text or "")
    if not (ours and theirs):
        return False
    # A later clause leans on the first for its subject, so it counts only where that cannot differ.
    if ours[0].stems == theirs[0].stems:
        pairs = [(ours[0], theirs[0]), *((a, b) for a in ours if a not in theirs for b in theirs if b not in ours)]
    elif min(len(ours), len(theirs)) == 1:
        pairs = [(ours[0], theirs[0]), *((a, b) for a in ours for b in theirs if len(a.stems & b.stems) > 1)]
    else:
        pairs = [(ours[0], theirs[0])]
    return any(_contradict(a, b) for a, b in pairs) and not _set_apart(one, other)


def _set_apart(one: Content, other: Content) -> bool:
    """Whether what surrounds their claims gives them different subjects: a scope, a heading, a folder or their refs."""
    headings = [_stems(heading_of(it.text or "")) for it in (one, other)]
    same_name = paths.stem_of(one.path) == paths.stem_of(other.path) and one.path != other.path
    return any(
        ours and theirs and ours.isdisjoint(theirs)
        for ours, theirs in ((_scopes(one), _scopes(other)), (set(one.refs), set(other.refs)))
    ) or bool(same_name or (headings[0] - headings[1] and headings[1] - headings[0]))


def _contradict(a: Claim, b: Claim) -> bool:
    if a.stems == b.stems and a.stems and (_values_differ(a, b) or _denies(a, b) or _denies(b, a)):
        return True
    return _swaps(a, b) or _supersedes(a, b) or _supersedes(b, a)


def _values_differ(a: Claim, b: Claim) -> bool:
    """Whether they give different values of one kind. If two kinds differ, one is usually the other's condition."""
    kinds = [kind for kind, ours in a.values.items() if ours - b.values.get(kind, ours) and b.values[kind] - ours]
    if a.negative or b.negative:  # One can rule out both Fridays and Mondays, but has only one limit.
        return a.negative == b.negative and kinds in (["number"], ["duration"])
    one_date = kinds in (["day", "clock"], ["day", "part"], ["number", "month"], ["month", "number"])
    return len(kinds) == 1 or one_date or bool(kinds and (a.signals_change or b.signals_change))


def _denies(no: Claim, yes: Claim) -> bool:
    """Whether one is negative and the other is not, and the first is no mere exception, such as for one day."""
    return no.negative and not yes.negative and all(it <= yes.values.get(kind, set()) for kind, it in no.values.items())


def _swaps(a: Claim, b: Claim) -> bool:
    """Whether they are the same but for one name or word, in a place that has room for only one."""
    ours, theirs = _only_in(a, b), _only_in(b, a)
    shared = a.stems & b.stems
    if not (ours and theirs) or a.negative or b.negative or a.values != b.values or shared & words.SEVERAL:
        return False
    old, new, following = a.words[ours[0]], b.words[theirs[0]], a.words[ours[-1] + 1 :]
    swapped = {*(a.words[it].stem for it in ours), *(b.words[it].stem for it in theirs)}
    if ours[0] != theirs[0] or swapped & words.SCOPES.keys() or any(it[0] == "#" for it in swapped):
        return False
    if old.stem in a.subject:
        return ours[0] == 0 and bool(following) and following[0].stem in words.ROLES
    if old.after != new.after and not {old.after, new.after} <= words.BEING | words.USING:
        return False
    if old.after not in ("for", "of", "about") and any(swapped <= group for group in words.RIVALS):
        return True
    names = old.is_name and new.is_name
    if old.after in words.BEING:
        return not following and (names or bool(a.subject & words.ATTRIBUTES))
    if old.after in words.USING:  # A project uses many things, but one for each purpose.
        return bool(following) and following[0].after in ("for", "to", "as")
    by_means = old.after in ("with", "via", "by", "as") and len(shared) > 1
    return old.after in _CHOICES and bool(shared) and (names or by_means)


def _only_in(a: Claim, b: Claim) -> list[int]:
    """Return the positions of the words that `b` lacks, or none unless they are few and side by side."""
    stems = b.stems
    found = [at for at, word in enumerate(a.words) if word.stem not in stems]
    return found if found and found[-1] - found[0] == len(found) - 1 < _MAX_SWAPPED else []


def _supersedes(new: Claim, old: Claim) -> bool:
    """Whether `new` tells of a change to what `old` says. That allows for some rewording."""
    if not new.signals_change or _scope(new.stems) != _scope(old.stems):
        return False
    shared, lost, gained = old.stems & new.stems, old.stems - new.stems, new.stems - old.stems
    if given_up := (new.given_up - new.stems) & {*lost, *(it for some in old.values.values() for it in some)}:
        replaced = bool(gained) or any(it - old.values.get(kind, set()) for kind, it in new.values.items())
        return replaced and not old.negative and len(lost - given_up) <= len(shared)
    if not shared or old.subject - new.stems or new.subject - old.stems:
        return False
    if new.negative != old.negative:
        no, yes = (new, old) if new.negative else (old, new)
        return _denies(no, yes) and len(no.stems - yes.stems) <= (len(shared) > 2)
    if _values_differ(old, new):
        return len(lost) <= 1 and not (lost and gained)
    return not new.negative and _choice_changed(old, new, lost)


def _choice_changed(old: Claim, new: Claim, lost: set[str]) -> bool:
    """Whether `old` ends in a name, after a verb at most, and `new` has another name in its place."""
    ours, theirs = _last_name(old), _last_name(new)
    if not (ours and theirs and ours[0].stem in lost and theirs[0].stem not in old.stems):
        return False
    same_verb = len(lost - {it.stem for it in ours}) <= (new.stems - old.stems <= {it.stem for it in theirs})
    return same_verb and (theirs[0].after in ("to", ours[0].after) or theirs[0].after in words.BEING)


def _last_name(claim: Claim) -> list[Word]:
    """Return the words of a claim from its last little word on, if they start with a name."""
    start = max((at for at, word in enumerate(claim.words) if word.after), default=0)
    found = claim.words[start:]
    return found if start and found[0].is_name and found[0].after not in ("for", "of", "about") else []


def _scopes(content: Content) -> set[str]:
    return _scope(_stems(f"{content.path} {content.title} {content.text}"))


def _scope(stems: set[str]) -> set[str]:
    return {words.SCOPES[it] for it in stems if it in words.SCOPES}


def _stems(text: str) -> set[str]:
    return {words.stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in words.LITTLE}
