"""Taking credentials and stored secrets out of a draft, so that the rest of it can be kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wellkept.guards.credentials import MASK
from wellkept.memory.access import secrets
from wellkept.memory.core import Session
from wellkept.memory.notes.write import agent_space
from wellkept.model import metadata as _metadata, paths
from wellkept.model.content import Draft, digest, first_words
from wellkept.model.metadata import Metadata

MASKED = "masked"
_IN_YAML = "<credential>"
"""In front matter, the brackets of `MASK` would open a list."""


def masked(session: Session, draft: Draft) -> Draft:
    """Return a draft with the values replaced in every field. A body that is not text stays as it is."""
    mask = partial(secrets.mask, session, agent_space(session, draft.agent) if draft.agent else session.home)
    try:
        text = draft.body.decode()
    except UnicodeDecodeError:
        text = None
    body = draft.body if text is None else mask(text).encode()
    title, path = draft.title and mask(draft.title), draft.path
    # What was made of the text may hold a part of a value, or one in lower case, which no guard would know again.
    if text and body != draft.body and draft.title == first_words(text):
        title = first_words(body.decode())
    if title and draft.title and title != draft.title:
        path = path.replace(f"/{paths.slugify(draft.title)}", f"/{paths.slugify(title)}")
    if (shown := mask(path)) != path:  # Two names that differ only in a value must stay two notes.
        path = shown.replace(MASK, f"{MASK}-{digest(body)[:6]}")
    front_matter = draft.front_matter
    if front_matter and (shown := mask(front_matter)) != front_matter:
        front_matter = shown.replace(MASK, _IN_YAML)
    return replace(
        draft,
        path=path,
        body=body,
        title=title,
        description=draft.description and mask(draft.description),
        refs=draft.refs and [mask(ref) for ref in draft.refs],
        speaker=draft.speaker and mask(draft.speaker),
        front_matter=front_matter,
        metadata=draft.metadata and masked_metadata(draft.metadata, mask),
    )


def masked_metadata(metadata: Metadata, mask: Callable[[str], str]) -> Metadata:
    """Return metadata with its texts masked. Each is read after its key, which may be what gives a password away."""

    def after_key(key: str, text: str) -> str:
        shown = mask(f"{key}: {text}")
        return shown.removeprefix(f"{key}: ") if shown.startswith(f"{key}: ") else text

    checked: Metadata = _metadata.with_texts(_metadata.decode(_metadata.encode(metadata)), after_key)
    return checked
