"""The rules of docs/reference/concepts.md as plain Python. It imports nothing from the product.

Bodies are one line, so two edits of a body always clash, and a merge is a matter of fields.
"""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

NONE, HEIR, READER, CONTRIBUTOR, REVIEWER, OWNER = range(6)

PERSONAL, AGENTS = "@carl", "acme/pay/@helper"
USERS = {f"acme/pay/~{sha256(id.encode()).hexdigest()[:24]}": id for id in ("AbC", "abc")}
"""By the name of their space, the ids of two users of the application acme/pay."""
SPACES = ("acme", "acme/pay", "other", PERSONAL, AGENTS, *USERS)
REVIEWED = ("acme", "acme/pay")
GRANTS = {
    "owner": ("", OWNER),
    "rita": ("acme", REVIEWER),
    "cora": ("acme", CONTRIBUTOR),
    "reed": ("acme", READER),
    "bot": ("acme", CONTRIBUTOR),
    "carl": ("acme/pay", CONTRIBUTOR),
    "sam": ("other", CONTRIBUTOR),
}


class Refused(Exception):
    pass


def need(condition):
    if not condition:
        raise Refused


class Who(NamedTuple):
    name: str
    launcher: str

    @property
    def is_agent(self):
        return self.name in ("bot", "helper")

    def role(self, space):
        where, granted = GRANTS[self.launcher]
        role = granted if not where or f"{space}/".startswith(f"{where}/") else NONE
        if space == PERSONAL:
            role = OWNER if self.launcher == "carl" else NONE
        elif space == AGENTS and self.name != "helper":
            role = role if role >= REVIEWER else NONE
        elif space in USERS:
            role = role if role >= CONTRIBUTOR else NONE
        elif not role and where.startswith(f"{space}/"):
            role = HEIR
        return min(role, CONTRIBUTOR) if self.is_agent else role

    def view(self, home):
        above = [it for it in SPACES if home.startswith(f"{it}/")]
        own = [] if home in USERS else [PERSONAL, *[AGENTS] * (self.name == "helper" and home == "acme/pay")]
        return {it for it in (home, *above, *own) if self.role(home) and self.role(it)}

    def answers_for(self, author):
        return author == self or author.launcher == self.name


EVERYONE = (*(Who(name, name) for name in GRANTS), Who("helper", "carl"), Who("helper", "rita"))


class Text(NamedTuple):
    path: str
    title: str
    body: str | None
    """None in a tombstone."""


@dataclass(eq=False)
class Run:
    by: Who
    id: str | None = None


@dataclass(eq=False)
class Revision:
    number: int
    text: Text
    state: str
    run: Run
    base: Text | None
    untrusted: bool = False
    earlier_draft: "Revision | None" = None
    decided_in: Run | None = None
    reason: str = ""
    order: int = 0

    def is_of(self, run):
        return run in (self.run, self.decided_in)


@dataclass(eq=False)
class Note:
    space: str
    first_path: str
    id: str | None = None
    made: int = 0
    revisions: list[Revision] = field(default_factory=list)
    published: list[Revision] = field(default_factory=list)

    @property
    def current(self):
        return self.published[-1].text if self.published else None

    @property
    def live(self):
        return self.current if self.current and self.current.body else None

    @property
    def path(self):
        return self.current.path if self.current else self.first_path

    @property
    def held(self):
        return [it for it in self.revisions if it.state in ("pending", "quarantined")]

    def draft(self, who, state):
        return next((it for it in self.held if (it.run.by, it.state) == (who, state)), None)

    def continued_by(self, who, state):
        """A further edit builds on its author's open draft."""
        draft = self.draft(who, state)
        return (merge(draft.base, self.live, draft.text) or draft.text) if draft and draft.text.body else self.live

    def visible_to(self, who):
        role = who.role(self.space)
        return [
            it
            for it in self.revisions
            if role >= REVIEWER
            or (role >= READER and (it in self.published or (who.answers_for(it.run.by) and not it.untrusted)))
            or (role == HEIR and self.live and it is self.published[-1])
        ]


def merge(base, live, proposed):
    """The proposed change on top of the note as it is now, or None if it is outdated."""
    if live in (base, proposed) or not (live or proposed.body):
        return proposed
    if not (base and live and proposed.body):
        return None
    fields = list(zip(base, live, proposed, strict=True))
    if any(len(set(values)) == 3 for values in fields):
        return None
    return Text(*(now if new == old else new for old, now, new in fields))


def gone(text):
    return text._replace(body=None)


def alike(one, other):
    return one == other or not (one.body or other.body)


class Model:
    """Each change gives its status or raises Refused, after which the caller goes back to an earlier copy."""

    def __init__(self):
        self.notes: list[Note] = []
        self.runs: list[Run] = []
        self.clock = 0

    def at(self, space, path):
        """The live note, or else the newest whose history a write there continues, or else a new one."""
        found = sorted(self.all_at(space, path), key=lambda it: bool(it.live))
        return found[-1] if found else Note(space, path)

    def all_at(self, space, path):
        return [it for it in self.notes if (it.space, it.path) == (space, path)]

    def live_in(self, spaces):
        return [it for it in self.notes if it.live and it.space in spaces]

    def reached_from(self, home):
        """The notes that a request made there might get, whoever makes it. For a user that is very few."""
        if home not in USERS:
            return self.notes
        shared = [it for it in self.notes if it.live and it.path.startswith("knowledge/")]
        return [it for it in self.notes if it.space == home or (it in shared and home.startswith(f"{it.space}/"))]

    def in_view(self, who, home):
        return [it for it in self.live_in(who.view(home)) if it in self.reached_from(home)]

    def forget(self, run, space):
        need(run.by.role("acme/pay") >= CONTRIBUTOR)
        self.notes = [it for it in self.notes if it.space != space]

    def write(self, run, space, text, untrusted=False):
        note = self.at(space, text.path)
        start = note.continued_by(run.by, "quarantined" if untrusted else self._verdict(run, note, note.path))
        return self._submit(run, note, text._replace(path=(start or text).path), untrusted=untrusted)

    def move(self, run, space, path, to):
        note = self.at(space, path)
        need(note.live)
        text = note.continued_by(run.by, self._verdict(run, note, path))._replace(path=to)
        draft = note.draft(run.by, self._verdict(run, note, to))
        outdated = draft and not merge(draft.base, note.live, draft.text)
        return self._submit(run, note, text, stays_outdated=outdated)  # Only writing it again brings it up to date.

    def delete(self, run, space, path):
        note = self.at(space, path)
        if not note.live and (draft := note.draft(run.by, "pending")):
            draft.state = "withdrawn"
            return "withdrawn"
        need(note.live)
        return self._submit(run, note, gone(note.live))

    def restore(self, run, space, path, number):
        note = self.at(space, path)
        texts = [it.text for it in note.published if it.text.body and number in (None, it.number)]
        need(texts and (number or not note.live))
        return self._submit(run, note, texts[-1]._replace(path=path))

    def accept(self, run, note, held, state, to=None):
        need(run.by.role(note.space) >= REVIEWER and held.state == state)
        if to in (None, held.text.path):
            target, text = note, merge(held.base, note.live, held.text)
            need(text)
        else:
            target, text = self.at(note.space, to), held.text._replace(path=to)
            need(not target.live)
        held.state = "replaced"
        if target.current and alike(target.current, text):
            return "unchanged"
        accepted = held if (target, text) == (note, held.text) else self._add(target, text, "live", held.run)
        accepted.decided_in = run
        self._publish(target, accepted)
        while target is not note and held:
            self._remove(note, [held])
            held = held.earlier_draft
        return "live"

    def reject(self, run, note, held, reason):
        need(run.by.role(note.space) >= REVIEWER)
        held.state, held.reason, held.decided_in = "rejected", reason, run
        return "rejected"

    def withdraw(self, run, held):
        need(held.state == "pending" and run.by.answers_for(held.run.by))
        held.state = "withdrawn"
        return "withdrawn"

    def erase(self, run, space, path, only_quarantined):
        doomed = {
            note: [it for it in note.revisions if not only_quarantined or (it.untrusted and it not in note.published)]
            for note in self.all_at(space, path)
        }
        need(run.by.role(space) == OWNER and any(doomed.values()))
        for note, revisions in doomed.items():
            self._remove(note, revisions)

    def undo(self, run, undone, conflicts):
        touched = [note for note in self.notes if any(it.is_of(undone) for it in note.revisions)]
        reachable = [note for note in touched if note.space != PERSONAL or run.by.role(PERSONAL)]
        need(reachable or not touched)
        needed = CONTRIBUTOR if run.by.answers_for(undone.by) else REVIEWER
        need(all(run.by.role(note.space) >= needed for note in reachable))
        reachable.sort(key=lambda note: -max(it.order for it in note.revisions if it.is_of(undone)))
        wanted = {}
        for note in reachable:
            self._withdraw_drafts(note, undone)
            if ours := [index for index, it in enumerate(note.published) if it.is_of(undone)]:
                before = note.published[ours[0] - 1].text if ours[0] else gone(note.current)
                interrupted = len(ours) <= ours[-1] - ours[0]
                clash = interrupted or not alike(note.current, note.published[ours[-1]].text)
                if not alike(before, note.current):
                    need(not clash or conflicts == "force")
                    wanted[note] = before if before.body else gone(note.current)
        for note in sorted(wanted, key=lambda it: bool(wanted[it].body)):
            text = wanted.pop(note)
            other = self.at(note.space, text.path)
            if text.body and other in wanted and other.live and self._verdict(run, other, other.path) == "live":
                self._submit(run, other, gone(other.live))  # The run swapped two paths.
            self._submit(run, note, text)

    def save_file(self, run, space, path, body, made_from):
        """A file that was checked out as `made_from`, or is new, now says `body`."""
        note = self.at(space, path)
        ours = note.continued_by(run.by, self._verdict(run, note, path))
        title = path.rpartition("/")[2].removesuffix(".md").capitalize()
        new = Text(path, title, body)
        theirs = Text((ours or new).path, (made_from or ours or new).title, body)
        if merged := merge(made_from, ours, theirs):
            return self._submit(run, note, merged)
        need(run.by.role(space) >= CONTRIBUTOR)
        self._check_place(note, theirs)
        self._add(note, theirs, "pending", run)
        return "conflict"

    def _verdict(self, run, note, path):
        reviewed = note.space in REVIEWED and any(it.startswith("knowledge/") for it in (note.path, path))
        return "pending" if reviewed and run.by.role(note.space) < REVIEWER else "live"

    def _submit(self, run, note, text, untrusted=False, stays_outdated=False):
        need(run.by.role(note.space) >= CONTRIBUTOR)
        state = "quarantined" if untrusted else self._verdict(run, note, text.path)
        if text == note.current and not untrusted:
            if draft := note.draft(run.by, "pending"):
                draft.state = "withdrawn"
            return "unchanged"
        if state == "live":
            self._publish(note, self._add(note, text, state, run))
            return state
        if not untrusted:
            self._check_place(note, text)
        draft = note.draft(run.by, state)
        base = draft.base if stays_outdated else note.live
        if not (draft and (draft.text, draft.base) == (text, base)):
            added = self._add(note, text, state, run)
            added.base, added.earlier_draft = base, draft
            if draft:
                draft.state = "replaced"
        return state

    def _add(self, note, text, state, run):
        if note not in self.notes:
            self.notes.append(note)
        note.made += 1
        self.clock += 1
        note.revisions.append(
            Revision(note.made, text, state, run, note.live, state == "quarantined", order=self.clock)
        )
        return note.revisions[-1]

    def _publish(self, note, revision):
        self._check_place(note, revision.text)
        for it in note.published[-1:]:
            it.state = "replaced"
        revision.state = "live"
        note.published.append(revision)

    def _check_place(self, note, text):
        other = self.at(note.space, text.path)
        need(not text.body or other is note or not other.live)

    def _withdraw_drafts(self, note, run):
        """A draft that builds on one of the run's goes too, and the author's draft from before the run is back."""
        for held in note.held:
            chain = [held]
            while chain[-1].earlier_draft:
                chain.append(chain[-1].earlier_draft)
            if ours := [it for it in chain if it.run is run]:
                held.state = "withdrawn"
                if before := ours[-1].earlier_draft:
                    before.state = "quarantined" if before.untrusted else "pending"

    def _remove(self, note, revisions):
        note.revisions = [it for it in note.revisions if it not in revisions]
        if not note.revisions:
            self.notes.remove(note)
