"""Whether a note can go, because another says all that it does. When in doubt, it cannot."""

from wellkept.model.content import Content, Draft, first_words
from wellkept.recall.similarity.likeness import signals_change
from wellkept.text.sentences import sentences
from wellkept.text.terms import terms


def adds_nothing(copy: Content, kept: Content) -> bool:
    """Whether `kept` says all that `copy` does, is of its kind, and lasts and is pinned no less. Refs are ignored."""
    return (
        copy.kind == kept.kind
        and (kept.pinned or not copy.pinned)
        and (kept.expires is None or (copy.expires is not None and copy.expires <= kept.expires))
        and copy.description in ("", kept.description)
        and copy.front_matter in ("", kept.front_matter)
        and copy.metadata in ("", kept.metadata)
        and _title_within(copy, kept)
        and (copy.body.strip() == kept.body.strip() or _text_within(copy.text or "", kept.text or ""))
    )


def _title_within(copy: Content, kept: Content) -> bool:
    """Whether the copy's title adds nothing. A chosen one may be all that tells "Staging" from "Production"."""
    derived = (first_words(copy.text or ""), Draft(copy.path, copy.body).apply_to(Content(copy.path)).title)
    return copy.title in (*derived, kept.title) or set(terms(copy.title)) <= set(terms(f"{kept.title} {kept.text}"))


def _text_within(copy: str, kept: str) -> bool:
    """Whether `kept` has the copy's sentences in a row, with no heading or lead-in before and no word of change."""
    part, whole = _sentence_lines(copy), _sentence_lines(kept)
    before, found, after = whole.partition(part)
    # A heading or a lead-in such as "Never do these:" can turn what follows it around, and so can "It is now…".
    framed = "\n#" in before or ":\n" in f"{before}\n"
    return bool(found) and not framed and not signals_change(f"{before} {after}")


def _sentence_lines(text: str) -> str:
    """Return a sentence a line, without a first capital or a last stop. Other case matters, as in `-u` and `-U`."""
    return "\n" + "".join(f"{it[0].lower()}{it[1:].rstrip('.。!')}\n" for it in sentences(text.strip()))
