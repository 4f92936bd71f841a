"""Results as a person reads them. Each public function returns the text for the kind of result that it takes."""

import json
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from wellkept.cli import places
from wellkept.cli.terminal import bold, coloured, diff, dim, line, plain, table, when
from wellkept.model import results
from wellkept.model.administration import Member, SpaceInfo
from wellkept.model.handles import SHORT_ID
from wellkept.model.lines import DISPUTED, STALE, Named, address, date, is_disputed
from wellkept.model.names import holder_of
from wellkept.model.policy import CONVERSATION_DAYS, describe_size
from wellkept.model.times import has_passed
from wellkept.text.counts import counted
from wellkept.text.invisible import revealed

_COLOURS = {
    **dict.fromkeys(["live", "deleted"], "green"),
    **dict.fromkeys(["pending", "quarantined", "conflict", "outdated"], "yellow"),
    **dict.fromkeys(["refused", "rejected"], "red"),
}
_VERBS = {"create": "Saved", "edit": "Updated", "move": "Moved to", "delete": "Archived", None: ""}


def written(result: results.Written) -> str:
    verb = {"live": _VERBS[result.change], "pending": "Proposed"}.get(result.status, result.status.capitalize())
    if result.status == "pending" and result.change == "delete":
        verb += " deleting"
    about = f"{result.status}, revision {result.revision}"
    where = places.name(result.space)
    lines = [f"{coloured(verb, _COLOURS.get(result.status))} {bold(_name(result))} in {where} {dim(f'({about})')}"]
    if result.flags:
        lines.append(f"  Flagged: {_flags(result.flags)}")
    lines += [f"  Archived to make room: {path}" for path in result.archived]
    if result.supersedes:
        lines.append(coloured(f"  This ends your earlier proposal, revision {result.supersedes}.", "yellow"))
    similar = () if result.replaces or result.clashes else result.similar
    lines += [f"  It takes the place of {result.replaces}"] if result.replaces else _similar(similar, "  ")
    if similar and result.status == "live" and similar[0].space == result.space:
        command = shlex.join(["archive", _name(similar[0]), "--replaced-by", _name(result)])
        lines.append(dim(f"  To replace it: wellkept {command} {places.options(result.space)}"))
    if result.clashes:
        lines += [f"  {it}" for it in [*_clashes(result.clashes, result.space), _how_to_settle(result)]]
    if result.confirm_command:
        command = result.confirm_command.rpartition(" --space ")[0]
        lines.append(f"  It waits for a reviewer: {command} {places.options(result.space)}")
    elif result.status == "live":
        lines.append(dim(f"  Undo: wellkept undo {result.run}"))
    return "\n".join(lines)


def all_written(found: Sequence[results.Written]) -> str:
    """Return the text for several writes, or that no notes matched. Their one undo command comes at the end."""
    lines = [it for result in found for it in written(result).split("\n")]
    last = {text: position for position, text in enumerate(lines)}
    kept = [it for position, it in enumerate(lines) if "Undo:" not in it or last[it] == position]
    return "\n".join(kept) or "No notes matched."


def note(it: results.Note) -> str:
    remarks = {
        f"confirmed by {it.reviewer}": it.reviewer and it.state != "rejected",
        f"brought by {it.brought_by}": it.brought_by,
        it.state: it.state != "live",
        "pinned": it.pinned,
        "inherited": it.inherited,
    }
    about = [it.kind, f"revision {it.revision} by {it.author}", when(date(it))]
    about += [remark for remark, applies in remarks.items() if applies]
    if it.expires:
        about.append(f"{'expired' if has_passed(it.expires) else 'expires'} {when(it.expires)}")
    if it.stale:
        about.append(coloured(STALE, "yellow"))
    head = [bold(line(it.title)), dim(f"{_name(it)} in {places.name(it.space)}"), dim(" · ".join(about))]
    head += [dim(line(text)) for text in [it.description, ", ".join(it.refs)] if text]
    head += [dim(plain(f"metadata: {json.dumps(it.metadata, ensure_ascii=False)}"))] if it.metadata else []
    head += [*_clashes(it.clashes, it.space), _how_to_settle(it)] if it.clashes else []
    body = plain(it.body) if it.data is None else f"A binary file of {describe_size(it.size)}. Save it with --raw."
    return "\n".join([*head, "", body])


def entries(found: Sequence[results.Entry]) -> str:
    if not found:
        return f'No notes here. Add one with: wellkept remember "…"{places.same_user()}'
    mixed = len({it.space for it in found}) > 1 or found[0].inherited
    rows = [
        [_name(it), _space(it) if mixed else "", it.task or "", it.kind, it.author, when(it.updated_at), _title(it)]
        for it in found
    ]
    headings = ["path", "space", "task", "kind", "author", "updated", "title"]
    return table(headings, rows, spare=["kind", "updated", "author", "title"])


def hits(found: Sequence[results.Hit]) -> str:
    weak = found and isinstance(found, results.Hits) and found.weak
    blocks = [coloured("These are weak matches: memory may not hold the answer.", "yellow")] if weak else []
    blocks += [_hit(it, {it.id for it in found}) for it in found]
    if said := next((it for it in found if it.conversation), None):
        blocks.append(dim(f"To see what was said around one: wellkept show {_name(said)}"))
    if any(it.clashes for it in found):
        blocks.append(dim(f"To keep one of those that disagree: wellkept settle PATH{places.same_user()}"))
    return "\n".join(blocks) or "No note matches. Try other words."


def recalled(found: results.Recalled) -> str:
    """Return the text that an agent is given or, if the scores were explained, the hits."""
    if not found.items:
        return "No note bears on this."
    return hits(found.items) if found.items[0].explain else plain(found.text)


def settled(found: Sequence[results.Written]) -> str:
    if not found:
        return "No note clashes with that one, so nothing was changed."
    if found[0].status != "unchanged":
        return all_written(found)
    kept = [f"{coloured('Kept', 'green')} {bold(_name(it))} in {places.name(it.space)}" for it in found]
    return "\n".join([*kept, "  They are no longer shown as clashing.", dim(f"  Undo: wellkept undo {found[0].run}")])


def proposal(it: results.Proposal, most: int | None = None) -> str:
    """Return a held revision's heading, the notes beside it, and `most` lines of its diff, with nothing invisible."""
    heading = _revision(it, "outdated" if it.outdated else it.state, it.launcher)
    title = [f"    Title: {_exact(it.title)}"] if it.change == "create" and it.title.rstrip("…") not in it.body else []
    room = [f"    {coloured('The space is full, so this archives:', 'yellow')} {path}" for path in it.archives]
    beside = "".join(f"{text}\n" for text in [*title, *room, *_similar(it.similar, "    ")])
    since = it.meanwhile and f"    {coloured('The note has changed since this was proposed:', 'yellow')}\n"
    return heading + beside + diff(it.diff, most) + since + diff(it.meanwhile, most)


def proposals(found: Sequence[results.Proposal]) -> str:
    if not found:
        return "Nothing is waiting."
    blocks = [proposal(it, most=40) for it in found]
    first = found[0]
    name = shlex.quote(f"{first.path}@{first.revision}") + f" {places.options(first.space)}"
    verb = "promote" if first.state == "quarantined" else "confirm"
    hint = f"Accept one: wellkept {verb} {name}{first.etag and f' --if-match {first.etag}'}"
    hint += f"\nTurn one down: wellkept reject {name}"
    if verb == "confirm":
        hint += f"\nAccept all of a run: wellkept confirm --run {first.run[:8]} {places.options(first.space)}"
        if any(it.similar and not it.replaces for it in found):
            hint += "\nAccept one in the place of a similar note: add --replaces PATH"
        hint += f"\nGo through them, a key for each: wellkept review{places.same_user()}"
    return "\n".join([*blocks, waiting(len(found), min(it.created_at for it in found)), dim(hint)])


def waiting(count: int, oldest: datetime) -> str:
    return f"{count} waiting for review, the oldest since {when(oldest)}."


def exposure(found: Sequence[results.Exposure]) -> str:
    lines = []
    for it in found:
        who = _who(it.principal, it.launcher)
        lines.append(f"{bold(it.run[:8])}  {who} was served {it.path}@{it.revision}  {dim(when(it.served_at))}")
        lines += [f"    then {_touch(then)}" for then in it.wrote]
    return "\n".join(lines) or "No run was served this note in the last 90 days."


def versions(found: Sequence[results.Version]) -> str:
    return "\n".join(_revision(it, it.state) + diff(it.diff) for it in found)


def activity(found: Sequence[results.Activity]) -> str:
    blocks = []
    for run in found:
        who = _who(run.principal, run.launcher) + _brought(run)
        lines = [f"{bold(run.run[:8])}  {who}  {dim(f'{line(run.label)} · {when(run.started_at)}')}"]
        if run.total > len(run.changes):
            lines.append(dim(f"    … {run.total - len(run.changes)} earlier"))
        lines += [f"    {_touch(it)}" for it in run.changes]
        blocks.append("\n".join(lines))
    return "\n".join([*blocks, dim("Take a run back with: wellkept undo ID")]) if found else "Nothing has happened yet."


def events(found: Sequence[results.Event]) -> str:
    rows = []
    for it in found:
        who, run = _by(it.principal, it), (it.run or "")[:8]
        rows.append([str(it.seq), when(it.at), who, it.action, places.name(it.space), _subject(it), run, it.detail])
    return table(["seq", "at", "who", "action", "space", "note", "run", "detail"], rows) if found else "No events."


def report(result: results.Report, *, dry_run: bool = False, most: int | None = None) -> str:
    """Return a table of outcomes, their totals and the next step.

    Past 50, only those with a remark are listed, and of those the first `most`.
    """
    if not result.items:
        return "Nothing to change."
    notable = [it for it in result.items if len(result.items) <= 50 or _remark(it)]
    rows = [[_state(it.status), line(it.path), _remark(it)] for it in notable[:most]]
    totals = ", ".join(f"{number} {status}" for status, number in Counter(it.status for it in result.items).items())
    lines = [table(["status", "path", "remark"], rows, cut=False)] if rows else []
    lines += [dim(f"… and {len(notable) - len(rows):,} more. --json lists them all.")] * (len(notable) > len(rows))
    lines.append(f"{totals}. This was a dry run: nothing changed." if dry_run else f"{totals}.")
    lines += ["Other runs were served what it takes back:", exposure(result.exposure)] if result.exposure else []
    if (held := [it.space for it in result.items if it.status == "pending"]) and result.run:
        lines.append(f"They wait for a reviewer: wellkept confirm {result.run} {places.options(min(held, key=len))}")
    if any(it.status in ("live", "deleted") for it in result.items) and result.run:
        lines.append(dim(f"Undo: wellkept undo {result.run}"))
    return "\n".join(lines)


def space(it: SpaceInfo) -> str:
    memory = _value(it.memory) + (
        f" (set in {places.name(it.memory_set_in)})" if it.memory_set_in else " (the default)"
    )
    policy = {key: _value(value) for key, value in asdict(it.policy).items()} | {"memory": memory}
    for key, usual in (("conversation_days", CONVERSATION_DAYS), ("message_days", "never")):
        days = getattr(it.policy, key)
        policy[key] = f"as above, or else {usual}" if days is None else str(days or "never")
    parent = f"in {it.parent}" if it.parent else ""
    since = f" since {when(it.oldest_pending)}" if it.oldest_pending else ""
    about = [it.kind, parent, counted(it.notes, "note"), f"{it.pending} pending{since}", f"your role: {it.role}"]
    lines = [f"  {dim(f'{key:<16}')} {line(value)}" for key, value in policy.items()]
    lines += [dim(f"  {'etag':<16} {it.etag}")] if it.etag else []
    return "\n".join([f"{bold(places.name(it.name))}  {dim(' · '.join(filter(None, about)))}", *lines])


def spaces(found: Sequence[SpaceInfo]) -> str:
    rows = [
        [it.name, it.kind, it.role, str(it.notes), str(it.pending), _value(it.policy.review), _value(it.memory)]
        for it in found
    ]
    headings = ["space", "kind", "role", "notes", "pending", "review", "memory"]
    return table(headings, rows) if found else "No spaces yet. The first note makes one."


def members(found: Sequence[Member]) -> str:
    rows = [[it.name, it.kind, it.role, it.space, it.id] for it in found]
    return table(["name", "kind", "role", "given in", "id"], rows) if found else "No members."


def _name(it: Named) -> str:
    return address(it, it.space)


def _day(it: results.Entry | results.Clash) -> str:
    return when(date(it)).partition(" ")[0]


def _marks(it: results.Entry) -> list[str]:
    marks = {"expired": has_passed(it.expires), STALE: it.stale, DISPUTED: is_disputed(it)}
    return [mark for mark, applies in marks.items() if applies]


def _clashes(found: Sequence[results.Clash], space: str) -> list[str]:
    return [
        f"{coloured('A newer note disagrees:' if it.newer else 'Clashes with an older note:', 'yellow')} "
        f"{line(it.text)}  {dim(f'{address(it, space)} · {_day(it)}')}"
        for it in found
    ]


def _how_to_settle(it: results.Written | results.Note) -> str:
    # Both notes are in view only from the lower space, and someone's own space is in view from any.
    shared = [space for space in (it.space, *(other.space for other in it.clashes)) if not holder_of(space)]
    where = f" {places.options(max(shared, key=len))}" if shared else ""
    command = f"wellkept settle {it.id[:SHORT_ID]}{where}"
    return dim(f"To keep only this one: {command} (add --both if both hold)")


def _hit(it: results.Hit, listed: Collection[str]) -> str:
    place = coloured("past conversation", "cyan") if it.conversation else dim(_space(it))
    heading = f"{bold(_name(it))}  {place}{dim(f' · {_day(it)} · {line(it.title)}')}"
    lines = ["  ".join([heading, *(coloured(mark, "yellow") for mark in _marks(it))]), line(it.snippet)]
    lines += _clashes([other for other in it.clashes if other.id not in listed], it.space)
    if it.explain:
        largest_first = sorted(it.explain.items(), key=lambda share: -share[1])
        terms = [f"{'-' if share < 0 else '+'} {abs(share):.2f} {name}" for name, share in largest_first if share]
        lines.append(dim(f"score {it.score:.2f} = {' '.join(terms).removeprefix('+ ')}"))
    return "\n    ".join(lines)


def _similar(found: Sequence[results.Hit], indent: str) -> list[str]:
    return [f"{indent}{coloured('Similar:', 'yellow')} {_name(it)}  {dim(_exact(it.snippet))}" for it in found]


def _exact(text: str) -> str:
    return revealed(line(text))


def _revision(it: results.Version, state: str, launcher: str = "") -> str:
    """Return the heading that stands above a revision's diff."""
    author = _by(_who(it.author, launcher), it) + _brought(it)
    about = [f"{it.change} by {author}", places.name(it.space), when(it.created_at), f"run {it.run[:8]}"]
    if it.reviewer:
        about.append(f"{'rejected' if it.state == 'rejected' else 'accepted'} by {it.reviewer}")
    elif it.claimed_reviewer:
        about.append(f"said to have been reviewed by {it.claimed_reviewer}")
    lines = [f"{bold(f'{_exact(it.path)}@{it.revision}')}  {_state(state)}  {dim(' · '.join(about))}"]
    if it.flags:
        lines.append(f"Flagged: {_flags(it.flags)}")
    lines += [f"Replaces {path}" for path in it.replaces]
    if it.replaced_by:
        lines.append(f"Replaced by {it.replaced_by}")
    if it.reason:
        lines.append(f"Reason: {line(it.reason)}")
    return "\n    ".join(lines) + "\n"


def _remark(it: results.Outcome) -> str:
    """Return an outcome's reason, flags and archived notes, or an empty string if it has none."""
    flagged = f"flagged: {_flags(it.flags)}" if it.flags else ""
    archived = f"archived {', '.join(it.archived)}" if it.archived else ""
    return "; ".join(filter(None, [line(it.reason or ""), flagged, archived]))


def _title(it: results.Entry) -> str:
    marks = ["pinned", *_marks(it)] if it.pinned else _marks(it)
    return "".join(f"({mark}) " for mark in marks) + line(it.title)


def _who(principal: str, launcher: str) -> str:
    return principal if launcher in ("", principal) else f"{principal} for {launcher}"


def _by(name: str, it: results.Version | results.Event) -> str:
    return f"{name} (token made by {it.token_maker})" if it.token_maker else name


def _brought(it: results.Version | results.Activity) -> str:
    claim = f", said to be by {it.claimed_author}" if it.claimed_author else ""
    return f" (brought by {it.brought_by}{claim})" if it.brought_by else ""


def _touch(it: results.Touch) -> str:
    return f"{it.change:<6}  {it.path}  {dim(places.name(it.space))}  {_state(it.state)}"


def _subject(it: results.Event) -> str:
    if not it.note:
        return ""
    return f"{it.note[:8]}@{it.revision}" if it.revision else it.note[:8]


def _flags(flags: Sequence[str]) -> str:
    return coloured(line(", ".join(flags)), "yellow")


def _state(state: str) -> str:
    return coloured(state, _COLOURS[state]) if state in _COLOURS else dim(state)


def _space(it: results.Entry) -> str:
    return f"{it.space} (inherited)" if it.inherited else places.name(it.space)


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        value = ", ".join(f'"{it}"' if "," in it else it for it in value)
    return str(value or "none")
