"""One pushed note arriving: each of its new revisions is put to the gate, and its receipt says how far that got."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from wellkept.memory.core import Session
from wellkept.memory.core.outcomes import outcome_of, refusal
from wellkept.memory.history import claims
from wellkept.memory.notes import limits
from wellkept.memory.notes.change import Brought, Change, Target, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.model import paths
from wellkept.model.content import Content, digest
from wellkept.model.errors import Conflict, Invalid, WellkeptError
from wellkept.model.nouns import NoteRecord, Revision, State
from wellkept.model.pushes import HELD, PushedNote, PushedRevision, PushedRun, Receipt, Tally, left_out
from wellkept.model.results import Outcome
from wellkept.store import notes, pushes, revisions

_BOTH_CHANGED = "it has changed both here and on the server, whose note is left alone. Make your change again there."


class Arrival:
    """A note on its way into the home space. `ahead` is what the earlier pages of a dry run would have added there."""

    def __init__(self, session: Session, id: str, receipt: Receipt, runs: Sequence[PushedRun], ahead: Tally) -> None:
        self.receipt = receipt
        self._session, self._db, self._id, self._runs, self._ahead = session, session.db, id, runs, ahead
        self._outcomes: list[Outcome] = []
        self._left_out: dict[str, list[tuple[int, WellkeptError]]] = defaultdict(list)

    def take(self, note: PushedNote) -> list[Outcome]:
        """Store what is new among a note's revisions, and say what became of it.

        One that is refused is left out and named. If that is the last to have been live, it raises instead, since the
        note would be left saying what it no longer does.
        """
        known, last = self.receipt.drafts, self.receipt.last
        fresh = [it for it in note.revisions if it.number > last or it.number in known or not self._find(it.number)]
        if not fresh:  # Another push got here first.
            return [Outcome(space=self._session.home.name, path=note.path, status="unchanged")]
        lived = [it for it in fresh if it.was_live]
        drafts = [it for it in fresh if not it.was_live and it.number not in known]
        if lived or drafts:
            self._require_unchanged(lived)
        still_wanted = {it.number for it in fresh if it.was_live or it.state in HELD}
        for it in fresh:
            if it.number in self.receipt.waiting and it.number not in still_wanted:
                self._close(it)
        for number in sorted((still_wanted & known) - self.receipt.waiting):
            self._reopen(number)
        if lived:
            self._take_lived(lived)
        for it in drafts:
            self._take_draft(it)
        if lived or drafts:
            self.receipt = replace(self.receipt, last=pushes.last_number(self._db, self._id))
        return [*self._outcomes, *(self._refusal(note.path, it) for it in self._left_out.values())]

    def _require_unchanged(self, lived: list[PushedRevision]) -> None:
        """Raise `Conflict` if the server has given the note a revision since, or let in one that is still held here."""
        still_drafts, note = self.receipt.drafts - {it.number for it in lived}, self._note()
        has_let_in = lived and note and note.current in still_drafts
        if has_let_in or pushes.last_number(self._db, self._id) != self.receipt.last:
            raise Conflict(_BOTH_CHANGED)

    def _take_lived(self, lived: list[PushedRevision]) -> None:
        """Replay the revisions that were live. If any needs review, the last is a proposal and the rest its drafts."""
        *earlier, last = lived
        target, tip = self._target(last.draft.path), self._find(self.receipt.tip)
        proposal = tip if tip and tip.state == "pending" else None
        waits = bool(proposal) or any(verdict(self._session, target, it) != "live" for it in set(map(_section, lived)))
        if waits and not proposal and (target.live or not last.deleted):
            self._check_room(Tally(proposals=1))
        elif not (waits or last.deleted or (target.live and target.live.is_knowledge)):
            self._check_room(Tally(notes=int(_section(last) == "knowledge")))
        for it in earlier:
            with self._leaving_out(it):
                if self._replay(it, "replaced", waits, proposal) and waits:
                    proposal = self._find(it.number)
        # Nobody need review the deletion of a note that is not live here.
        is_gone = waits and last.deleted and not target.live
        if outcome := self._replay(last, "withdrawn" if is_gone else None, waits, proposal):
            self._outcomes.insert(0, replace(outcome, status="deleted") if is_gone else outcome)

    def _replay(
        self, it: PushedRevision, ended: State | None, waits: bool, proposal: Revision | None
    ) -> Outcome | None:
        """Submit a revision that was live, and make it the receipt's tip. Return None for a deletion of nothing."""
        target, receipt = replace(self._target(it.draft.path), propose=waits), self.receipt
        if it.number in receipt.drafts:
            outcome = self._let_in(it, target, ended)
        elif content := _content(it, proposal or target.current):
            # A reviewer decides on a deletion by itself, whatever was to take the note's place.
            it = replace(it, link=None) if waits and it.deleted else it
            outcome = self._submit(it, Change(target, content), ended, target.current, proposal)
        else:
            return None
        drafts, waiting = receipt.drafts - {it.number}, receipt.waiting - {it.number}
        self.receipt = replace(receipt, tip=it.number, digest=digest(it.draft.body), drafts=drafts, waiting=waiting)
        return outcome

    def _let_in(self, it: PushedRevision, target: Target, ended: State | None) -> Outcome:
        """Put live a revision that was held when it was pushed and has been accepted since, unless it needs review."""
        if (held := self._find(it.number)) is None:
            raise Invalid(f"revision {it.number} is not on the server any more, and is not brought back.")
        if held.state == "live" or (held.state in HELD and target.propose):
            return Outcome(space=held.space, path=held.content.path, status="unchanged")
        if held.state not in HELD:
            raise Conflict(_BOTH_CHANGED)
        return self._submit(it, Change(target, held.content, accepts=held), ended)

    def _take_draft(self, it: PushedRevision) -> None:
        """Store a revision that was never live. It stays held or closed, whatever the pusher's role."""
        untrusted, is_held = it.untrusted or it.state == "quarantined", it.state in HELD
        with self._leaving_out(it):
            target, base, earlier = self._target(it.draft.path), self._find(it.base), self._find(it.supersedes)
            if it.base and not (base and (base.published or not base.untrusted)):  # Or erasing could take its base.
                base = target.current
            if earlier and (earlier.state != "replaced" or earlier.published or earlier.untrusted != untrusted):
                earlier = None
            if content := _content(it, earlier or base):
                self._check_room(Tally(proposals=int(is_held and not untrusted)))
                target = replace(target, path=content.path, propose=True, untrusted=untrusted)
                outcome = self._submit(it, Change(target, content), None if is_held else it.state, base, earlier)
                if is_held:
                    self._outcomes.append(outcome)
                elif it.state != "replaced" and not (self._outcomes or target.current):  # It is all that there is.
                    self._outcomes.append(replace(outcome, status="withdrawn", reason=f"it was {it.state} before"))
            if is_held:
                self._note_draft(it.number, waiting=True)
        if not is_held:  # Even if it was refused, since it will not change. One that is held is tried again.
            self._note_draft(it.number, waiting=False)

    def _close(self, it: PushedRevision) -> None:
        """Take back a revision that was held when it was pushed and waits no longer, unless a reviewer has decided."""
        if (held := self._brought(it.number)) and held.state in HELD:
            revisions.close(self._db, held, "replaced" if it.state == "replaced" else "withdrawn")
            self._session.record("withdraw", self._session.home, self._id, held.number)
            if it.state != "replaced":  # Or else the outcome is that of the revision which took its place.
                self._outcomes.append(Outcome(space=held.space, path=held.content.path, status="withdrawn"))
        self._note_draft(it.number, waiting=False)

    def _reopen(self, number: int) -> None:
        """Have a draft wait again that had been replaced when it was pushed, as an undo has done since."""
        if (draft := self._brought(number)) and draft.state == "replaced" and not draft.published:
            self._check_room(Tally(proposals=int(not draft.untrusted)))
            revisions.reopen(self._db, draft)
            self._session.record("reopen", self._session.home, self._id, number)
            outcome = Outcome(space=draft.space, path=draft.content.path, status="pending")
            self._outcomes.append(replace(outcome, status="quarantined") if draft.untrusted else outcome)
        self._note_draft(number, waiting=True)

    def _note_draft(self, number: int, *, waiting: bool) -> None:
        receipt = self.receipt
        still = receipt.waiting | {number} if waiting else receipt.waiting - {number}
        self.receipt = replace(receipt, drafts=receipt.drafts | {number}, waiting=still)

    def _submit(
        self,
        it: PushedRevision,
        change: Change,
        ended: State | None,
        base: Revision | None = None,
        supersedes: Revision | None = None,
    ) -> Outcome:
        """Put a change to the gate with its revision's number, run and time, and record what else was claimed."""
        session, current = self._session, change.target.current
        (author, claimed), run = claims.author_of(session, it.author), claims.run_of(session, it.run, self._runs)
        created_at = claims.plausible(it.created_at)
        change = replace(
            change,
            brought=Brought(self._id, it.number, author, run, created_at, it.imported, ended, base, supersedes),
            link=claims.link_of(session, it.link),
            stated_at=it.draft.stated_at and claims.plausible(it.draft.stated_at),
            flags=supersedes.flags if supersedes and ended else (),
        )
        written = submit(session, change)
        live_at, is_decided = None, written.status == "live" or ended == "rejected"
        if written.status == "live":  # The past must have a note's revisions in the order in which they went live.
            live_at = claims.plausible(it.live_at or created_at)
            live_at = max(live_at, (current and pushes.went_live(self._db, current)) or live_at)
        pushes.mark(
            self._db,
            self._id,
            it.number,
            push_run_id=session.writing_run().id,
            live_at=live_at,
            claimed_author=claimed,
            claimed_reviewer=it.reviewer and claims.checked_name(session, it.reviewer),
            review_run_id=claims.run_of(session, it.review_run, self._runs) if it.review_run and is_decided else None,
            reason=claims.checked_words(session, "reason", it.reason),
        )
        return outcome_of(written)

    def _check_room(self, adding: Tally) -> None:
        if adding != Tally():
            session = self._session
            having = pushes.tally(self._db, session.home, session.actor.launcher) + self._ahead
            limits.check_push(session.home, session.actor, having, adding)

    @contextmanager
    def _leaving_out(self, it: PushedRevision) -> Iterator[None]:
        """If the block is refused, take back what it did, and remember why."""
        try:
            with self._session.savepoint():
                yield
        except WellkeptError as error:
            self._left_out[error.code].append((it.number, error))

    def _refusal(self, path: str, alike: list[tuple[int, WellkeptError]]) -> Outcome:
        """Return one outcome for the revisions that were left out for the same kind of reason."""
        outcome = failure(self._session, path, alike[0][1])
        return replace(outcome, reason=left_out([number for number, _ in alike], outcome.reason))

    def _target(self, path: str) -> Target:
        """Return the target for the note where it is, or at `path` if it has yet to arrive."""
        note = self._note()
        return target_at(self._session, self._session.home, note.key if note else paths.normalise(path), note)

    def _find(self, number: int | None) -> Revision | None:
        return revisions.find(self._db, note.id, number) if number and (note := self._note()) else None

    def _brought(self, number: int) -> Revision | None:
        """Return a revision that a push stored. The number of one that was left out may be someone else's by now."""
        return self._find(number) if number <= self.receipt.last else None

    def _note(self) -> NoteRecord | None:
        return next(iter(notes.with_ids(self._db, [self._id])), None)


def failure(session: Session, path: str, error: WellkeptError) -> Outcome:
    """Return an error about a pushed note as an outcome: a conflict, or else a refusal."""
    outcome = refusal(session.home.name, path[: paths.MAX_PATH_BYTES], error)
    return replace(outcome, status="conflict") if isinstance(error, Conflict) else outcome


def _section(it: PushedRevision) -> str:
    """Return the section of a revision's path. One that is no path is refused in its turn."""
    with suppress(Invalid):
        return paths.section_of(paths.normalise(it.draft.path))
    return "knowledge"


def _content(it: PushedRevision, before: Revision | None) -> Content | None:
    """Return what a revision says. A deletion repeats what the guards have seen, and is None if that is nothing."""
    if it.deleted:
        return before.content.tombstone() if before else None
    return claims.content_of(it.draft)
