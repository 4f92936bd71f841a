"""A state machine that makes each change twice, in a real store and in the model, and then compares the two."""

import shutil
import tempfile
from collections import Counter
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from random import Random

from hypothesis import note as tell, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import wellkept
from tests.proofs import routes
from tests.proofs.routes import TOPIC, markers
from tests.proofs.rules import (
    CONTRIBUTOR,
    EVERYONE,
    GRANTS,
    OWNER,
    PERSONAL,
    REVIEWER,
    SPACES,
    USERS,
    Model,
    Refused,
    Run,
    Text,
    Who,
)
from wellkept.local.folder import checkout
from wellkept.memory.history.runs import start_run

PATHS = ("knowledge/a.md", "knowledge/b.md", "kv/c.md")
ROLES = {2: "reader", 3: "contributor", 4: "reviewer"}
PUBLISHING = ("create", "edit", "move", "delete", "archive", "confirm", "promote")
STEWARDS = {space: Who("carl", "carl") if space == PERSONAL else Who("owner", "owner") for space in SPACES}
ACTIONS = Counter(
    write=2,
    propose=4,
    quarantine=2,
    confirm=3,
    promote=2,
    reject=1,
    withdraw=1,
    move=2,
    delete=2,
    restore=2,
    undo=3,
    erase=1,
    sync=2,
    write_for_user=2,
    forget=1,
)


class Machine(RuleBasedStateMachine):
    def __init__(self, location, tally: Counter, watchers):
        super().__init__()
        self.tally, self.watchers = tally, watchers
        self.model, self.numbers = Model(), count(1)
        self.store, self.scratch = wellkept.open(location), Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.folders, self.long_runs, self.moments = [], {}, [datetime.now(UTC).isoformat()]
        self.cursors, self.replayed, self.failed = Counter(), {}, False

    @initialize(seed=st.integers())
    def found(self, seed):
        random = Random(seed)
        self.store.space("acme", create=True, kind="workspace")
        self.store.space("acme/pay", create=True).configure({"review": True})
        self.store.space("other", create=True)
        for name, (space, role) in GRANTS.items():
            if space:
                self.store.space(space).add_member(name, ROLES[role], agent=name == "bot")
        for space in SPACES:
            self.write_as(Who("helper", "carl") if "@" in space else STEWARDS[space], space, PATHS[0], random)
        for _ in range(4):
            self.write(random)

    @rule(seed=st.integers())
    def act(self, seed):
        """One rule for all: given many, Hypothesis leaves most of them out of any one history, and repeats values."""
        random, done = Random(f"{seed} {self.marker()}"), self.tally.total()
        while self.tally.total() == done:  # There may be nothing to confirm, move or restore yet.
            getattr(self, random.choice(list(ACTIONS.elements())))(random)

    def write(self, random):
        space, path = self.place(random)
        self.write_as(self.someone(random, space), space, path, random, untrusted=random.random() < 0.2)

    def write_for_user(self, random):
        space = random.choice(list(USERS))
        self.write_as(self.someone(random, space), space, self.path(random), random, untrusted=random.random() < 0.2)

    def propose(self, random):
        space, path = self.place(random, ["acme", "acme/pay"])
        self.write_as(random.choice([it for it in EVERYONE if it.role(space) == CONTRIBUTOR]), space, path, random)

    def quarantine(self, random):
        space, path = self.place(random)
        self.write_as(self.someone(random, space), space, path, random, untrusted=True)

    def move(self, random):
        if note := self.pick(random, self.model.live_in(SPACES)):
            space, path, to = note.space, note.path, self.path(random)
            who = self.someone(random, space)
            self.change(random, who, space, "move", (space, path, to), lambda it: it.move(path, to))

    def delete(self, random):
        space, path = self.place(random, known=0.95)
        self.change(random, self.someone(random, space), space, "delete", (space, path), lambda it: it.delete(path))

    def restore(self, random):
        if note := self.pick(random, [it for it in self.model.notes if it.made > 1]):
            space, path = note.space, note.path
            number = random.choice([None, *(it.number for it in note.revisions)]) if note.live else None
            who = self.someone(random, space)
            self.change(
                random, who, space, "restore", (space, path, number), lambda it: it.restore(path, revision=number)
            )

    def confirm(self, random):
        self.decide(random, "pending", "accept", ("pending",), lambda it, name: it.confirm(name)[0])

    def promote(self, random):
        to = self.path(random) if random.random() < 0.4 else None
        self.decide(random, "quarantined", "accept", ("quarantined", to), lambda it, name: it.promote(name, to=to))

    def reject(self, random):
        state, reason = random.choice(["pending", "quarantined"]), self.marker()
        self.decide(random, state, "reject", (reason,), lambda it, name: it.reject(name, reason=reason)[0])

    def withdraw(self, random):
        if found := self.held(random, "pending"):
            note, held = found
            who, name = random.choice([held.run.by, random.choice(EVERYONE)]), f"{note.id}@{held.number}"
            self.change(random, who, note.space, "withdraw", (held,), lambda it: it.withdraw(name)[0])

    def undo(self, random):
        undone = random.choice(self.model.runs[-8:])
        who = random.choice([undone.by, undone.by, STEWARDS["acme"], random.choice(EVERYONE)])
        conflicts, home = random.choice(["stop", "force"]), GRANTS[who.launcher][0] or "acme"
        self.step(Run(who), home, "undo", (undone, conflicts), lambda it: it.undo(undone.id, conflicts=conflicts))

    def erase(self, random):
        space, path = self.place(random, known=0.95)
        note = self.model.at(space, path)
        only = any(it.untrusted for it in note.revisions) and random.random() < 0.6
        who = self.someone(random, space, OWNER)
        self.step(Run(who), space, "erase", (space, path, only), lambda it: it.erase("untrusted/" * only + path))

    def forget(self, random):
        space = random.choice(list(USERS))
        gone = {it.id for it in self.model.notes if it.space == space}
        if self.step(
            Run(self.someone(random, space)), "acme/pay", "forget", (space,), lambda it: it.forget_user(USERS[space])
        ):
            self.replayed = {id: number for id, number in self.replayed.items() if id not in gone}
            self.folders = [it for it in self.folders if it[2] != space]
            self.home = space

    def sync(self, random):
        """Check out a folder, perhaps let the note change meanwhile, save one file, and sync."""
        space, path = self.place(random)
        who = random.choice([it for it in EVERYONE if it.role(space)])
        run, root = self.start(who, space), self.scratch / str(next(self.numbers))
        checkout.create(self.memory(run, space)._client, root)
        assert routes.in_folder(root) == markers([it.live for it in self.model.in_view(who, space)]), "leak: folder"
        made_from, body = self.model.at(space, path).live, f"{TOPIC} {self.marker()}."
        if random.random() < 0.3:
            self.write_as(STEWARDS[space], space, path, random)
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(body)

        def filed(memory):
            (item,) = routes.synced(memory, root)
            if item.status == "refused":
                raise wellkept.Forbidden(item.reason)
            return item

        if self.step(run, space, "save_file", (space, path, body, made_from), filed):
            self.folders = [*self.folders[-1:], (who, root, space)]

    @invariant()
    def the_store_is_as_the_model_says(self):
        self.failed = True
        self.moments.append(datetime.now(UTC).isoformat())
        for who, home in ((STEWARDS["acme"], "/"), (STEWARDS[PERSONAL], PERSONAL)):
            self.replay(self.memory(Run(who), home), home)
        assert self.replayed == {it.id: it.published[-1].number for it in self.model.notes if it.published}, "replay"
        for note in self.touched:
            history = self.memory(Run(STEWARDS[note.space]), note.space).history(note.id)
            expected = [(it.number, it.state, it.run.by.name, it.text.title) for it in reversed(note.revisions)]
            assert [(it.revision, it.state, it.author, it.title) for it in history] == expected, "history"
        self.look(self.watchers)
        for who, root, _ in self.folders:
            routes.look_in_folder(self.model, who, self.memory(Run(who), None), root)
        self.failed = False

    def teardown(self):
        try:
            if not self.failed:
                assert not self.store.verify().items, "verify"
                for note in self.model.notes:
                    memory = self.memory(Run(STEWARDS[note.space]), note.space)
                    for it in note.revisions:
                        assert memory.read(note.id, revision=it.number).body == (it.text.body or ""), "body"
        finally:
            self.store.close()
            shutil.rmtree(self.scratch)

    def look(self, watchers):
        """Watchers take turns, and so do the places that they look from: the changed space, or any other."""
        turn = len(self.moments)
        for number in range(turn * watchers, (turn + 1) * watchers):
            who = EVERYONE[number % len(EVERYONE)]
            home = self.home if (number + turn) % 4 else SPACES[turn % len(SPACES)]
            moment = self.moments[turn * 2 // 3]
            routes.look(self.model, who, home, self.memory(Run(who), home), self.touched[:2], moment)

    def replay(self, memory, home):
        changes = memory.changes(self.cursors[home], limit=1000)
        self.cursors[home] = changes.cursor
        for event in changes.items:
            if event.action in PUBLISHING and event.detail != "unchanged":
                self.replayed[event.note] = event.revision
            elif event.action == "erase" and "quarantined" not in event.detail:
                self.replayed.pop(event.note, None)

    def step(self, run, home, name, arguments, act):
        tell(f"{run.by} in {home}: {name}{arguments}"[:400])
        self.failed, self.home = True, home
        before, known = deepcopy((self.model, self.long_runs)), routes.known_to(self.model, run.by, home)
        states = {note: [it.state for it in note.revisions] for note in self.model.notes}
        try:
            expected = getattr(self.model, name)(run, *arguments)
        except Refused:
            expected, (self.model, self.long_runs) = "refused", before
        try:
            result = act(self.memory(run, home))
            status = getattr(result, "status", None)
        except (wellkept.Forbidden, wellkept.NotFound, wellkept.Conflict, wellkept.Invalid) as error:
            result, status = error.message, "refused"
        assert status == expected, f"verdict: {name} by {run.by} in {home} should be {expected}: {result}"
        given = [it for it in arguments if isinstance(it, str | Text)]
        own = [it.text for note in self.model.notes for it in note.revisions if run.by.answers_for(it.run.by)]
        stray = markers(result) - known - routes.known_to(self.model, run.by, home) - markers(given, own)
        assert not stray, f"leak: the answer to {name} shows {stray} to {run.by}: {result}"
        self.tally[f"{name} {status or 'done'}"] += 1
        self.touched = []
        if status != "refused":
            self.learn_ids(run, result)
            self.touched = [it for it in self.model.notes if states.get(it) != [r.state for r in it.revisions]]
        self.failed = False
        return status != "refused"

    def learn_ids(self, run, result):
        for note in self.model.notes:
            if note.id is None:
                steward = self.memory(Run(STEWARDS[note.space]), note.space)
                note.id = getattr(result, "id", None) or steward.history(note.path)[0].id
        if run not in self.model.runs and any(it.is_of(run) for note in self.model.notes for it in note.revisions):
            run.id = run.id or result.run
            self.model.runs.append(run)

    def change(self, random, who, space, name, arguments, act):
        """Some changes are a run of their own, and the others belong to their author's one long run."""
        if random.random() < 0.6:
            return self.step(Run(who), space, name, arguments, act)
        if who not in self.long_runs:  # One that started in a user's memory could not go on to another's.
            self.long_runs[who] = self.start(who, "acme/pay" if space in USERS else space)
        return self.step(self.long_runs[who], space, name, arguments, act)

    def write_as(self, who, space, path, random, untrusted=False):
        text = Text(path, f"On {self.marker()}", f"{TOPIC} {self.marker()}.")

        def act(memory):
            return memory.write(path, text.body, title=text.title, refs=["file:src/**"], untrusted=untrusted)

        self.change(random, who, space, "write", (space, text, untrusted), act)

    def decide(self, random, state, name, more, act):
        if found := self.held(random, state):
            note, held = found
            who, target = self.someone(random, note.space, REVIEWER), f"{note.id}@{held.number}"
            self.change(random, who, note.space, name, (note, held, *more), lambda it: act(it, target))

    def held(self, random, state):
        return self.pick(random, [(note, it) for note in self.model.notes for it in note.held if it.state == state])

    def memory(self, run, home):
        """As a hook or a tool makes it, with no check up front, so that each operation has to make its own."""
        client = self.store.acting_as(run.by.launcher)._client
        agent = "helper" if run.by.name == "helper" else None
        place = {"space": "acme/pay", "end_user": USERS[home]} if home in USERS else {"space": home}
        return wellkept.Memory(client.with_caller(agent=agent, run=run.id, **place))

    def start(self, who, space):
        return Run(who, self.memory(Run(who), space)._client.call(start_run).run)

    def someone(self, random, space, needed=CONTRIBUTOR):
        return random.choice([it for it in EVERYONE if it.role(space) >= needed] if random.random() < 0.8 else EVERYONE)

    def place(self, random, spaces=SPACES, known=0.6):
        notes = [it for it in self.model.notes if it.space in spaces]
        if notes and random.random() < known:
            note = random.choices(notes, [it.made for it in notes])[0]
            return note.space, note.path
        return random.choice([*spaces, "acme", "acme/pay"]), self.path(random)

    def path(self, random):
        return random.choice(PATHS) if random.random() < 0.6 else f"knowledge/{self.marker()}/n.md"

    def pick(self, random, items):
        return random.choice(items) if items else None

    def marker(self):
        return f"zq{next(self.numbers)}x"
