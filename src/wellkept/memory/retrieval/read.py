"""Operations that read live notes."""

from wellkept.memory.access import visibility
from wellkept.memory.core import Cursor, Limit, Number, Session, reads
from wellkept.memory.history.as_of import Moment, past_revision, past_view
from wellkept.memory.notes import addresses, clashing, describe, replacing
from wellkept.memory.retrieval import context
from wellkept.model import names, paths
from wellkept.model.content import check_kind
from wellkept.model.errors import Invalid, NotFound, quoted
from wellkept.model.metadata import Metadata, wanted
from wellkept.model.nouns import NoteRecord, Revision, Role, Space
from wellkept.model.policy import MB, MIN_BUDGET
from wellkept.model.refs import with_kind
from wellkept.model.results import Brief, Entry, Note, Page
from wellkept.recall import brief as briefs
from wellkept.recall.similarity import mentions
from wellkept.store import listing, revisions
from wellkept.store.listing import Selection


@reads("read", "path revision as_of", route="GET /notes/{path}")
def read(session: Session, path: str, *, revision: Number | None = None, as_of: Moment | None = None) -> Note:
    """Read the live note at a path, slug or id, from the nearest space in view that has one; or one revision of it.

    A note's title, alias or file name finds it too, with or without the brackets of a `[[wiki link]]`.
    A run reads its own waiting proposal in place of the live text. Its read shows in `exposure`.
    """
    path = addresses.follow(session, path)
    try:
        return _read(session, path, revision, as_of)
    except (NotFound, Invalid):
        if (id := addresses.by_name(session, path)) is None:
            raise
    return _read(session, id, revision, as_of)


def _read(session: Session, path: str, revision: int | None, as_of: str | None) -> Note:
    if as_of is not None:
        if revision is not None:
            raise Invalid("a revision and a moment each choose one text. Give only one of them.")
        session.served.append(then := describe.note(session, past_revision(session, as_of, path)))
        return then
    in_quarantine = paths.section_of(paths.normalise(addresses.split(session, path)[1])) == "untrusted"
    hint = ""
    for space, note in addresses.matches(session, path):
        visibility.require_open(session, Role.HEIR, space, "read")
        if found := _revision_for(session, space, note, revision, in_quarantine):
            whole = describe.note(session, found)
            (whole,) = clashing.marked(session, [whole]) if found.state == "live" else [whole]
            context.record(session, [whole])
            return whole
        if note.current and not note.live and revision is None and visibility.sees_history(session, space):
            replacement = replacing.linked_path(session, revisions.get(session.db, note.id, note.current))
            name = path if names.is_id(path) else note.key
            restore = f" It was deleted; bring it back with: wellkept restore {name} --space {space.name}"
            hint = f" It was replaced by {replacement}." if replacement else restore
    what = path if revision is None else f"revision {revision} of {path}"
    raise NotFound(f"there is no {what} in {session.home.name}.{hint or ' Find it with `search` or `list`.'}")


@reads("list_notes", "prefix within kind ref metadata as_of limit cursor", route="GET /notes")
def list_notes(
    session: Session,
    prefix: str | None = None,
    *,
    within: str | None = None,
    kind: str | None = None,
    ref: str | None = None,
    metadata: Metadata | None = None,
    as_of: Moment | None = None,
    limit: Limit | None = None,
    cursor: Cursor | None = None,
) -> Page[Entry]:
    """List the live notes in view, the one updated last first. A prefix matches whole segments of a path.

    `within` narrows it to one space of the view. A `ref` finds the notes that carry it, those that name that file and,
    in a resource space, those that name that table. `metadata` is as for `search`.
    """
    selection = select(session, prefix, kind, ref, within=within, metadata=metadata)
    if as_of is not None:
        return past_view(session, as_of).page(selection, limit or 2**31, cursor, ref and with_kind(ref))
    page = listing.page(session.db, selection, limit or 2**31, cursor)
    return Page(clashing.marked(session, page), page.next_cursor)


@reads("brief", "budget as_of", route="GET /brief")
def brief(session: Session, *, budget: int | None = None, as_of: Moment | None = None) -> Brief:
    """Return what a run starts out knowing, in at most `budget` bytes. It counts in `exposure`."""
    budget = session.home.policy.brief_budget if budget is None else budget
    least = max(MIN_BUDGET, briefs.frame_size(session.home))
    if not least <= budget <= MB:
        raise Invalid(f"a brief's budget is from {least} to {MB} bytes. Choose one in that range.")
    then = None if as_of is None else past_view(session, as_of)
    made = context.compose_brief(session, budget, past=then)
    session.served += made.shown
    return Brief(text=made.text, omitted=made.omitted, pending=made.pending, oldest_pending=made.oldest_pending)


def _revision_for(
    session: Session, space: Space, note: NoteRecord, number: int | None, in_quarantine: bool
) -> Revision | None:
    if number is not None and not (note.live and number == note.current):
        return visibility.revision(session, space, note, number)
    if in_quarantine:
        return visibility.quarantined_revision(session, space, note)
    return visibility.latest_revision(session, note) if number is None else revisions.current(session.db, note)


def select(
    session: Session,
    prefix: str | None,
    kind: str | None,
    ref: str | None,
    *,
    within: str | None = None,
    metadata: Metadata | None = None,
    current: bool = False,
) -> Selection:
    """Select the live notes in view that pass the filters of `list_notes`. With `current`, none that has expired."""
    named, prefix = addresses.split(session, prefix or "")
    spaces = [named] if named else visibility.view(session)
    if within is not None:
        if (own := session.actor.user_space) and names.space_name(within) not in (names.ME, *names.lineage(own)):
            raise Invalid(f"{quoted(within)} is not in a user's view. Name @me, or the application's space.")
        only = session.space(within)
        if only.id and only not in visibility.view(session):
            raise Invalid(f"{quoted(within)} is not in view from {session.home.name}. Go there with --space.")
        spaces = [space for space in spaces if space == only]
    selection = visibility.live_notes(
        session,
        spaces,
        prefix=paths.normalise_prefix(prefix) if prefix else None,
        kind=check_kind(kind) if kind else None,
        pairs=wanted(metadata),
        current=current,
    )
    if ref is None:
        return selection
    resources = [space.id for space in spaces if space.kind == "resource"]
    return mentions.narrow_to_ref(session.db, selection, with_kind(ref), resources)
