"""Judging whether two short notes disagree, from the two alone. When in doubt, they do not."""

import re

from wellkept.model import paths
from wellkept.model.content import Content, heading_of
from wellkept.recall.similarity import vocabulary as words
from wellkept.recall.similarity.claims import LABEL, Claim, Word, claims

_MAX_SWAPPED = 3
_CHOICES = {"in", "on", "at", "to", "by", "with", "via", "through", "as"}
"""Little words that bring in the one place, tool or way that was chosen."""
_CONDITIONS = {"for", "of", "in", "on", "at", "to", "per", "each", "when", "if", "during", "from", "until"}
_PURPOSES = {"for", "of", "about"}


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


def alternatives(text: str) -> list[str]:
    """Return the terms of the well-known rivals of a text's words, since a note that names one may share no word."""
    stems = {stem for claim in claims(text) for stem in claim.stems}
    return sorted({it for group in words.RIVALS if group & stems for it in group} - stems)


def may_disagree(text: str, terms: set[str]) -> bool:
    """Whether a note with these search terms has enough of one of a text's claims to be worth reading."""
    for claim in claims(text):
        wanted = {it for it in claim.stems if it.isalpha()}
        if len(wanted - terms) <= max(_MAX_SWAPPED, len(wanted) // 2) or claim.given_up & terms:
            return True
    return False


def _set_apart(one: Content, other: Content) -> bool:
    """Whether what surrounds their claims gives them different subjects: a scope, a heading, a folder or their refs."""
    headings = [_stems(heading_of(it.text or "")) for it in (one, other)]
    same_name = paths.stem_of(one.path) == paths.stem_of(other.path) and one.path != other.path
    return any(
        ours and theirs and ours.isdisjoint(theirs)
        for ours, theirs in ((_scopes(one), _scopes(other)), (set(one.refs), set(other.refs)))
    ) or bool(same_name or (headings[0] - headings[1] and headings[1] - headings[0]))


def _contradict(a: Claim, b: Claim) -> bool:
    if _same_but_for_detail(a, b) and _values_differ(a, b) and not (_one_of_several(a) and _one_of_several(b)):
        return True
    return _swaps(a, b) or any(
        (one.stems == other.stems != set() and _denies(one, other)) or _gives_up(one, other) or _supersedes(one, other)
        for one, other in ((a, b), (b, a))
    )


def _same_but_for_detail(a: Claim, b: Claim) -> bool:
    """Whether they have the same words, but for any that one adds after its value and that set no condition."""
    fewer, more = sorted((a, b), key=lambda it: len(it.stems))
    added = [word for word in more.words if word.stem not in fewer.stems]
    details = all(it.follows_value and it.after not in _CONDITIONS and it.stem not in _CONDITIONS for it in added)
    return bool(fewer.stems) and fewer.stems <= more.stems and details


def _values_differ(a: Claim, b: Claim) -> bool:
    """Whether they give different values of one kind. If two kinds differ, one is usually the other's condition."""
    kinds = [kind for kind, ours in a.values.items() if ours - b.values.get(kind, ours) and b.values[kind] - ours]
    if a.negative or b.negative:  # One can rule out both Fridays and Mondays, but has only one limit.
        return a.negative == b.negative and kinds in (["number"], ["duration"])
    if len(kinds) < 2 or a.signals_change or b.signals_change:
        return bool(kinds)
    # "On Monday at 9" is one moment, where "at 9 on Mondays" is a rule for that day.
    day_first = all(next(iter(it.values)) == "day" for it in (a, b))
    return set(kinds) == {"number", "month"} or (day_first and set(kinds) <= {"day", "clock", "part"})


def _one_of_several(claim: Claim) -> bool:
    """Whether its number is a name's version or code, where there is room for more: "We support Python 3.12"."""
    before = [it for it in claim.words if not it.follows_value]
    return list(claim.values) == ["number"] and bool(claim.stems & words.SEVERAL and before) and before[-1].is_name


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
    same_place = (ours[0], len(following)) == (theirs[0], len(b.words) - theirs[-1] - 1)
    if not same_place or swapped & words.SCOPES.keys() or any(it.startswith(LABEL) for it in swapped):
        return False
    if old.stem in a.subject or new.stem in b.subject:
        return ours[0] == 0 and bool(following) and all(it.words[-len(following)].stem in words.ROLES for it in (a, b))
    if old.after != new.after and not {old.after, new.after} <= words.BEING | words.USING:
        return False
    if old.after not in _PURPOSES and any(swapped <= group for group in words.RIVALS):
        return True
    names = old.is_name and new.is_name
    if {old.after, new.after} & words.BEING:  # A label such as "File:" is often one of many.
        return not following and bool(shared & words.ATTRIBUTES or (names and f"{old.after}{new.after}".isalpha()))
    if old.after in words.USING:  # A project uses many things, but one for each purpose.
        return bool(following) and all(it.words[-len(following)].after in ("for", "to", "as") for it in (a, b))
    by_means = old.after in ("with", "via", "by", "as") and len(shared) > 1
    works_with = old.after != "at" and "work" in shared  # Unlike "works at", that can hold for several.
    return old.after in _CHOICES and bool(shared) and (names or by_means) and not works_with


def _only_in(a: Claim, b: Claim) -> list[int]:
    """Return the positions of the words that `b` lacks, or none unless they are few and side by side."""
    stems = b.stems
    found = [at for at, word in enumerate(a.words) if word.stem not in stems]
    together = found and found[-1] - found[0] == len(found) - 1 and not any(a.words[at].after for at in found[1:])
    return found if together and len(found) <= _MAX_SWAPPED else []


def _gives_up(new: Claim, old: Claim) -> bool:
    """Whether `new` names as given up what `old` has, for much the same purpose: "pnpm, not npm", "no longer npm"."""
    if old.negative or _scope(new.stems) != _scope(old.stems):
        return False
    shared, lost = old.stems & new.stems, old.stems - new.stems
    if new.negative:
        return new.signals_change and bool(shared) and all(it.is_name and it.stem in shared for it in new.words)
    given_up = new.given_up & {*lost, *(it for some in old.values.values() for it in some)}
    replaced = new.stems - old.stems or any(it - old.values.get(kind, set()) for kind, it in new.values.items())
    return bool(given_up and replaced) and len(lost - given_up) <= len(shared)


def _supersedes(new: Claim, old: Claim) -> bool:
    """Whether `new` tells of a change to what `old` says. That allows for some rewording."""
    if not new.signals_change or _scope(new.stems) != _scope(old.stems):
        return False
    shared, lost, gained = old.stems & new.stems, old.stems - new.stems, new.stems - old.stems
    if {it for it in old.subject - new.stems if not it.startswith(LABEL)} or new.subject - old.stems:
        return False
    if not (new.negative or old.negative) and any(lost & it and gained & it and len(lost) == 1 for it in words.RIVALS):
        return True
    if not shared:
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
    """Return the words of a claim from its last little word on, if they are a name or the value of an attribute."""
    start = max((at for at, word in enumerate(claim.words) if word.after), default=0)
    found = claim.words[start:]
    chosen = start and (found[0].is_name or claim.subject & words.ATTRIBUTES) and found[0].after not in _PURPOSES
    return found if chosen else []


def _scopes(content: Content) -> set[str]:
    return _scope(_stems(f"{content.path} {content.title} {content.text}"))


def _scope(stems: set[str]) -> set[str]:
    return {words.SCOPES[it] for it in stems if it in words.SCOPES}


def _stems(text: str) -> set[str]:
    return {words.stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in words.LITTLE}
