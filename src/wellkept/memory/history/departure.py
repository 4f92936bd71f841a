"""This machine's own store as the source of a push. It is read at one moment, and nothing is written to it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.core.identity import Caller
from wellkept.model import metadata, names
from wellkept.model.content import Content, Draft
from wellkept.model.diffs import common_ends
from wellkept.model.errors import Invalid, NotFound, Unavailable
from wellkept.model.nouns import Role, Space
from wellkept.model.policy import PRESETS, Setting
from wellkept.model.pushes import MAX_IDS, Author, PushedRevision, PushedRun, Standing
from wellkept.model.results import Outcome
from wellkept.store import outgoing, principals, revisions, secrets, tokens, users
from wellkept.store.db import migrate
from wellkept.store.outgoing import Outline as Outline
from wellkept.store.vault import Vault
from wellkept.system import settings
from wellkept.text.counts import counted

_HERE = "WELLKEPT_SERVER=off wellkept"
_NOT_COPIED = ("public", "memory")
"""Nobody expects a push to publish a space, or to switch its memory on."""


class Part(NamedTuple):
    """A space that goes in a push: the one that was named, or an `agent`'s or a `user`'s within it."""

    space: Space
    agent: str | None = None
    user: str | None = None


@contextmanager
def open_source() -> Iterator["Source"]:
    """Yield this machine's store, or raise `NotFound` if it has none. One of an older format is upgraded in a copy."""
    place, newest = settings.store_location(), len(migrate.scripts())
    none = NotFound("this machine has no store of its own, so there is nothing to push. Check WELLKEPT_HOME.")
    if isinstance(place, Path) and not place.exists():
        raise none
    with ExitStack() as stack:
        database = stack.enter_context(closing(migrate.connect(place)))
        with database.transaction() as db:
            version = migrate.format_of(db, newest)
        if not version:
            raise none
        if version < newest:
            if not isinstance(place, Path):
                raise Unavailable("that database is from an older Wellkept. To upgrade it, run any command on it.")
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="wellkept-")), place.name)
            with database.explaining_failures(), closing(database.connect()) as connection:
                connection.execute("VACUUM INTO ?", [str(copy)])
            database = stack.enter_context(closing(migrate.open_database(copy)))
        db, user = stack.enter_context(database.transaction()), settings.user()
        if (server := settings.server()) and tokens.find(db, server.token):
            raise Invalid(f"{server.url} serves this machine's own store, so all of it is there already.")
        if principals.find(db, user) is None:
            raise NotFound(f"{user} has never opened this machine's store. Run: WELLKEPT_SERVER=off wellkept whoami")
        yield Source(Session(db, Vault(settings.key_file(place)), Caller(user), "read"))


class Source:
    """What this machine's user has in its store."""

    def __init__(self, session: Session) -> None:
        self._session, self._db, self._me = session, session.db, session.actor.principal.name
        self._filled = visibility.load(session, outgoing.spaces_with_notes(session.db))

    def pushable(self) -> list[str]:
        """Return the names to push for all that the store holds, but for conversations."""
        spaces = [it for it in self._filled if visibility.is_open(self._session, it, Role.REVIEWER)]
        wanted = (it.name for it in spaces if not (it.origin or names.is_past(it.name)))
        return sorted({self.typed(names.before_holder(it) or it) for it in wanted})

    def typed(self, name: str) -> str:
        """Return a space's name as it is given to a push, in which the user's own is `@me`."""
        return names.ME if name == names.own_space(self._me) else name

    def space(self, name: str) -> Space:
        """Return the space of this name, or raise if it is missing, closed or not one that can be pushed."""
        try:
            space = self._session.space(name)
        except NotFound:
            space = None
        if not (space and space.id):
            there = ", ".join(self.pushable()[:20]) or "no notes at all"
            raise NotFound(f"this machine's store has no space {names.space_name(name)}. It has {there}.")
        if space.name == names.ROOT or space.kind == "user" or space.origin or names.is_past(space.name):
            raise Invalid(f"{space.name} cannot be pushed. Name one of these: {', '.join(self.pushable()[:20])}.")
        visibility.require_open(self._session, Role.REVIEWER, space, "push")
        return space

    def settings(self, space: Space) -> dict[str, Setting]:
        """Return the settings in which a space differs from its kind's preset, of those that a push copies."""
        preset = asdict(PRESETS[space.kind])
        return {key: it for key, it in asdict(space.policy).items() if it != preset[key] and key not in _NOT_COPIED}

    def parts(self, top: Space) -> list[Part]:
        """Return a space, and then the open spaces of its agents and its users."""
        parts = [Part(top)]
        for space in self._own_within(top):
            if visibility.is_open(self._session, space):
                user = users.find(self._db, space)
                parts.append(Part(space, names.holder_of(space.name), user.id if user else None))
        return parts

    def left_behind(self, top: Space, there: Standing) -> Iterator[Outcome]:
        """Yield what is in or below a space and does not go with it, with any way to bring it."""
        to, policy = there.space, there.policy

        def left(name: str, reason: str) -> Outcome:
            return Outcome(space=name, path="", status="skipped", reason=reason)

        for space in self._own_within(top):
            if not visibility.is_open(self._session, space):
                yield left(space.name, "memory is switched off there.")
        below = [it for it in self._filled if it.name.startswith(f"{top.name}/") and not names.is_past(it.name)]
        children = {names.before_holder(it.name) for it in below if not it.origin} - {top.name}
        for name in sorted(children):
            rename = "" if to == top.name or names.holder_of(to) else f" --to {to}{name.removeprefix(top.name)}"
            yield left(name, f"a space of its own. Bring it with: wellkept space push {name}{rename}")
        if runs := [it for it in below if it.origin and it.name.rpartition("/")[0] == top.name]:
            yield left(top.name, f"what {counted(len(runs), 'run')} remembered for that conversation alone.")
        if (past := names.past_space(self._me, top.name)) in (it.name for it in self._filled):
            commands = "wellkept conversations on --server, then wellkept conversations import"
            yield left(past, f"past conversations. To keep them on the server: {commands}")
        yield from (left(top.name, it) for it in self._marks(top, to))
        if kept := [it.name for it in secrets.described(self._db, [top.name])]:
            yield left(top.name, f"the secrets {', '.join(kept)}. Set each with: wellkept secret set NAME --space {to}")
        if members := outgoing.members(self._db, top):
            command = f"wellkept member add NAME --role ROLE --space {to}"
            yield left(top.name, f"the roles of {counted(members, 'member')}. Give each with: {command}")
        if policy and (keys := [key for key, it in self.settings(top).items() if it != getattr(policy, key)]):
            command = f"wellkept space set {to} KEY=VALUE"
            yield left(top.name, f"its settings for {', '.join(keys)}. An owner can set each with: {command}")
        if top.policy.public and not (policy and policy.public):
            yield left(top.name, f"being published. To publish it there: wellkept space set {to} public=on")

    def notes(self, space: Space) -> list[list[Outline]]:
        """Return the revisions of each of a space's notes."""
        return [list(it) for _, it in groupby(outgoing.outlines(self._db, space, self._me), lambda it: it.note)]

    def runs(self, outlines: Sequence[Outline]) -> list[PushedRun]:
        """Return the runs that made or decided on some revisions, oldest first."""
        ids = list({id for it in outlines for id in (it.run, it.review_run) if id})
        parts = (outgoing.runs(self._db, ids[at : at + MAX_IDS], self._me) for at in range(0, len(ids), MAX_IDS))
        return sorted((run for part in parts for run in part), key=lambda run: run.started_at)

    def revisions(self, outlines: Sequence[Outline]) -> list[PushedRevision]:
        """Return some revisions of one note, each with only the text that the one before it lacks."""
        contents, before, found = revisions.contents(self._db, [it.id for it in outlines]), b"", []
        for it in outlines:
            found.append(_pushed(it, contents[it.id], before))
            before = contents[it.id].body
        return found

    def _marks(self, top: Space, to: str) -> Iterator[str]:
        """Yield a sentence for each kind of thing that the store keeps beside the notes and runs that go."""
        db, spaces = self._db, [it.space for it in self.parts(top)]
        if keyed := outgoing.keyed_runs(db, spaces):
            yield f"the keys of {counted(keyed, 'run')}. Name each by its id, from: wellkept activity --space {to}"
        if settled := outgoing.settled_clashes(db, spaces):
            pairs = counted(settled, "pair")
            yield f"what was settled for {pairs} of notes. Say it again with: wellkept settle PATH --both --space {to}"
        if stale := outgoing.stale_notes(db, spaces):
            yield f"the stale marks on {counted(stale, 'note')}. See them with: {_HERE} check --dry-run"
        if waiting := outgoing.suggestions(db, spaces, self._me):
            yield f"{counted(waiting, 'suggestion')}. Decide here, and push again: {_HERE} suggestions"

    def _own_within(self, top: Space) -> list[Space]:
        return [it for it in self._filled if it != top and names.before_holder(it.name) == top.name]


def _pushed(it: Outline, content: Content, before: bytes) -> PushedRevision:
    head, tail = common_ends(before, content.body)
    draft = Draft(
        content.path,
        content.body[head : len(content.body) - tail],
        title=content.title,
        description=content.description,
        kind=content.kind,
        refs=content.refs,
        pinned=content.pinned,
        expires=content.expires.isoformat() if content.expires else None,
        speaker=content.speaker,
        time=content.time,
        front_matter=content.front_matter,
        stated_at=it.stated_at,
        metadata=metadata.decode(content.metadata),
    )
    return PushedRevision(
        number=it.number,
        state=it.state,
        draft=draft,
        author=Author(name=it.author, launched=it.launched),
        run=it.run,
        created_at=it.created_at,
        live_at=it.live_at,
        head=head,
        tail=tail,
        deleted=content.deleted,
        untrusted=it.untrusted,
        imported=it.imported,
        base=it.base,
        supersedes=it.supersedes,
        link=it.link,
        reviewer=it.reviewer,
        review_run=it.review_run,
        reason=it.reason,
    )
