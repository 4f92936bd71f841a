"""What a push says of names, runs, times and content, as far as the pusher can answer for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from wellkept.guards.screen import refuse_credentials, screen_name
from wellkept.memory.access.secrets import at_hand, refuse_secrets
from wellkept.memory.core import Session
from wellkept.memory.core.identity import agent_named, check_key
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft
from wellkept.model.errors import Conflict, Invalid
from wellkept.model.nouns import UNSAVED, Principal
from wellkept.model.pushes import Author, PushedRevision, PushedRun
from wellkept.model.times import now, parse_time
from wellkept.store import notes, principals, pushes, runs

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)


def plausible(moment: datetime) -> datetime:
    """Return a time, or the nearest one at which something could have been written. A laptop's clock may be wrong."""
    return max(_EARLIEST, min(moment if moment.tzinfo else moment.replace(tzinfo=UTC), now()))


def author_of(session: Session, claimed: Author) -> tuple[Principal, str | None]:
    """Return who answers for a name, and the name as a claim if it is not theirs.

    Anyone may launch an agent that nobody has registered, so that one keeps its name. Any other is the pusher.
    """
    pusher, name = session.actor.launcher, checked_name(session, claimed.name)
    if claimed.launched:
        known = principals.find(session.db, name)
        if known is None or (known.is_agent and not known.registered):
            return known or agent_named(session.db, name), None
    return pusher, None if name == pusher.name else name


def checked_name(session: Session, name: str) -> str:
    """Return a principal's name in its stored spelling, or raise if it is no name or holds a credential."""
    return names.principal_name(checked_words(session, "author's or reviewer's name", name))


def checked_words(session: Session, what: str, text: str) -> str:
    """Return text that is stored beside a note, or raise if it holds a credential or one of the space's secrets."""
    if text:
        refuse_credentials(what, text)
        refuse_secrets(session, Content("", body=text.encode()), [*names.lineage(session.home.name), *at_hand(session)])
    return text


def run_of(session: Session, id: str, given: Sequence[PushedRun]) -> int:
    """Return the row id of a run that the pusher has brought, storing it first if it is new and among those `given`."""
    db, pusher = session.db, session.actor.launcher
    for known in runs.with_id(db, id):
        if known.brought_by != pusher.name:
            raise Conflict(f"run {id[:8]} is on this server already, and you did not push it. Use export and import.")
        return known.id
    if (run := next((it for it in given if it.id == id), None)) is None:
        raise Invalid(f"run {id[:8]} was not sent. Send each run with the revisions that name it.")
    namespace = run.namespace and paths.normalise_prefix(f"kv/{run.namespace}").partition("/")[2]
    checked_words(session, "run's label or namespace", f"{check_key(run.label)}\n{namespace or ''}")
    author, claim = author_of(session, run.author)
    started_at, ended_at = plausible(run.started_at), run.ended_at and plausible(max(run.started_at, run.ended_at))
    run = replace(run, namespace=namespace or None, started_at=started_at, ended_at=ended_at)
    return pushes.add_run(db, run, author, pusher, session.run_home, claim) if db.writable else UNSAVED


def made_whole(revisions: Sequence[PushedRevision]) -> Iterator[PushedRevision]:
    """Yield a note's revisions, each with its whole text."""
    body = b""
    for it in revisions:
        if it.head + it.tail > len(body):
            raise Invalid(f"revision {it.number} shares more with the text before it than that has. Send it whole.")
        body = body[: it.head] + it.draft.body + body[len(body) - it.tail :]
        yield replace(it, draft=replace(it.draft, body=body), head=0, tail=0)


def content_of(draft: Draft) -> Content:
    """Return what a draft says, with each field as a write would have stored it."""
    screen_name("path", draft.path)
    time = draft.time and parse_time(draft.time.isoformat())
    return replace(draft, time=time).apply_to(Content(paths.normalise(draft.path)))


def link_of(session: Session, link: str | None) -> str | None:
    """Return the id of a note that replaces another or is replaced by it, unless it is not the pusher's to name."""
    db = session.db
    for note in notes.with_ids(db, [link]) if link else ():
        filed = pushes.receipts(db, [note.uuid]).get(note.uuid)
        if not (filed and filed.pusher_id == session.actor.launcher.id and note.space_id == session.home.id):
            raise Invalid("it replaces, or is replaced by, a note that you did not push to this space.")
    return link
