"""Every way to read, and what the model lets each one show. All texts carry markers, so a leak is a stray marker."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import wellkept
from tests.proofs.rules import READER, REVIEWER, SPACES, USERS
from wellkept.local.folder import checkout
from wellkept.memory.notes import sync, transfer
from wellkept.memory.retrieval import context, overview, recall, triggers

TOPIC = "Walruses approve releases"


def markers(*things):
    return set(re.findall(r"zq\d+x", repr(things).lower()))


def known_to(model, who, home=None):
    """In a user's memory, even an owner gets only what is live of the spaces above."""
    seen = ((note, it) for note in model.reached_from(home) for it in note.visible_to(who))
    return markers(
        [(it.text, it.reason) for note, it in seen if home not in USERS or note.space == home or it.state == "live"]
    )


def in_folder(root):
    return markers([(it.relative_to(root), it.is_file() and it.read_text()) for it in root.rglob("*")])


def synced(memory, root):
    folder = checkout.reopen(memory._client, root)
    with folder.locked():
        return folder.sync().items


def look(model, who, home, memory, notes, moment):
    """Read all that `who` can from `home`, and ask for each of `notes` by name."""
    view, call = who.view(home), memory._client.call
    live = markers([it.live for it in model.in_view(who, home)])
    known = known_to(model, who, home)
    once_live = known & markers([it.text for note in model.notes if note.space in view for it in note.published])
    # A run is told that a note in its view has gone, and so hears the last path of a deleted one.
    last_paths = markers([note.path for note in model.notes if note.space in view and note.published])
    ids = [note.id for note in model.notes]
    now = datetime.now(UTC).isoformat()

    def check(route, allowed, read, asked=""):
        try:
            answer = read()
        except (wellkept.Forbidden, wellkept.NotFound, wellkept.Invalid) as error:
            answer = error.message.replace(asked, "")
        stray = markers(answer) - allowed
        assert not stray, f"leak: {route} shows {stray} to {who} in {home}: {answer}"
        return None if isinstance(answer, str) else answer

    listed = check("list", live, memory.list)
    assert (listed is not None) == bool(view), f"leak or lock-out: list for {who} in {home}"
    expected = {(it.space, it.path, it.live.title, it.published[-1].number) for it in model.in_view(who, home)}
    assert {(it.space, it.path, it.title, it.revision) for it in listed or ()} == expected, f"list for {who} in {home}"
    if (hits := check("search", live, lambda: memory.search("walruses", limit=200))) is not None:
        assert {(it.space, it.path, it.title, it.revision) for it in hits} == expected, f"search for {who} in {home}"
    check("brief", live, memory.brief)
    check("context", live, lambda: memory.context(TOPIC, tokens=4000))
    check("health", live, memory.health)
    check("overlaps", live, lambda: memory.overlaps(limit=3))
    check("tree", live, lambda: call(overview.tree, "knowledge"))
    check("openings", live, lambda: call(overview.first_lines, ids))
    check("survey", live, lambda: call(sync.survey))
    check("hook at the start", live, lambda: call(context.hook_brief, cap=8000))
    check(
        "hook on a prompt",
        live,
        lambda: call(
            recall.for_prompt, f"{TOPIC} {' '.join(sorted(markers([it.revisions[-1].text for it in notes])))}"
        ),
    )
    check("hook on a file", live, lambda: call(triggers.for_files, ["src/a.py"]))
    own = [it for note in model.notes for it in note.revisions if it.run.by == who and not it.untrusted]
    verdicts = known & markers([(it.text, it.reason) for it in own])
    check("hook's notices", last_paths | verdicts, lambda: call(context.news, 0))
    check("list as of now", live, lambda: memory.list(as_of=now))
    check("brief as of then", once_live, lambda: memory.brief(as_of=moment))
    check("activity", known, lambda: memory.activity(limit=5))
    quarantined = [it.text for note in model.notes for it in note.revisions if it.state == "quarantined"]
    exportable = [it.text for note in model.notes for it in note.revisions if it.state in ("live", "pending")]
    check("export", known - (markers(quarantined) - markers(exportable)), lambda: call(transfer.export_page))
    for state, read in (("pending", memory.pending), ("quarantined", memory.quarantine)):
        if (queue := check(state, known, read)) is not None:
            waiting = [(note, it) for note in model.notes for it in note.visible_to(who) if it.state == state]
            here = {(note.id, it.number) for note, it in waiting if note.space == home}
            assert {(it.id, it.revision) for it in queue if it.space == home} == here, f"{state} for {who} in {home}"
        else:
            assert who.role(home) < (READER if state == "pending" else REVIEWER), f"{state} refuses {who} in {home}"
    if feed := check("changes", set(), lambda: memory.changes(0, limit=1000)):
        hidden = {
            (note.id, it.number)
            for note in model.notes
            for it in set(note.revisions) - {*note.visible_to(who), *note.published * (note.space in view)}
        }
        assert not hidden & {(it.note, it.revision) for it in feed.items}, f"leak: changes for {who} in {home}"
    anywhere = markers([it.live for it in model.live_in([space for space in SPACES if who.role(space)])])
    check("files for a folder", live if home in USERS else anywhere, lambda: call(sync.check_out, ids[-5:]))
    for note in notes:
        _ask_for(note, memory, check, known, once_live, moment)


def _ask_for(note, memory, check, known, once_live, moment):
    last = note.revisions[-1]
    check("read by id", known, lambda: memory.read(note.id))
    check("read", known, lambda: memory.read(note.path), note.path)
    check("read in quarantine", known, lambda: memory.read(f"untrusted/{note.path}"), note.path)
    check("read a revision", known, lambda: memory.read(note.id, revision=last.number))
    check("read as of then", once_live, lambda: memory.read(note.id, as_of=moment))
    check("history", known, lambda: memory.history(note.id))
    check("exposure", known, lambda: memory.exposure(note.id))


def look_in_folder(model, who, memory, root):
    """An old folder, synced again. Beside the live notes it may keep only what its own author filed."""
    with suppress(wellkept.Forbidden):
        assert not synced(memory, root), "a folder that nobody touched filed something"
    own = [(it.text, it.base, it.reason) for note in model.notes for it in note.revisions if it.run.by == who]
    live = [it.live for it in model.live_in([space for space in SPACES if who.role(space)])]
    stray = in_folder(root) - markers(own, live)
    assert not stray, f"leak: the folder of {who} holds {stray}"
