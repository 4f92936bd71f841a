"""A move of a space, in words for a terminal."""

from wellkept.cli.terminal import bold, coloured, table
from wellkept.model.moves import AccessChange, Moved
from wellkept.text.counts import counted

_MOST_NAMED = 10


def described(move: Moved) -> str:
    """Return what goes along, who gains or loses access, and what else changes."""
    lines = [f"{move.old_name} → {bold(move.name)}"]
    if move.below:
        more = f" and {len(move.below) - _MOST_NAMED} more" if move.below[_MOST_NAMED:] else ""
        lines.append(f"With it: {', '.join(move.below[:_MOST_NAMED])}{more}")
    rows = [[_who(it), it.space, it.before or "none", it.after or "none"] for it in move.access]
    lines += ["", table(["who", "in", "before", "after"], rows) if rows else "Nobody gains or loses access.", ""]
    lines += [*(coloured(it, "yellow") for it in move.effects), ""] if move.effects else []
    return "\n".join(lines) + "\n" * move.dry_run


def summary(move: Moved, *, in_full: bool) -> str:
    """Return what a move does, to follow the word "this". `in_full`, it has all that `described` has of access."""
    said = f"moves {move.old_name} to {move.name}"
    if not in_full:
        return f"{said}, with {counted(len(move.access), 'change')} of access" if move.access else said
    access = (
        f"{_who(it)} in {it.space} goes from {it.before or 'none'} to {it.after or 'none'}." for it in move.access
    )
    return " ".join([f"{said}.", *access, *move.effects]).removesuffix(".")


def done(move: Moved) -> str:
    return f"Moved {move.old_name} to {move.name}. The old name keeps leading there."


def _who(change: AccessChange) -> str:
    if change.token:
        return f"{change.name}'s token {change.token[:8]}"
    return f"{change.name} (agent)" if change.kind == "agent" else change.name
