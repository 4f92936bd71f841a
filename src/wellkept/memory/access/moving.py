"""Renaming a space, or giving it another parent."""

from dataclasses import replace

from wellkept.guards.screen import screen_name
from wellkept.memory.access import surroundings
from wellkept.memory.access.lapsing import end_lapsed, revoke_lapsed
from wellkept.memory.core import Session, writes
from wellkept.model import names
from wellkept.model.errors import Conflict, Forbidden, Invalid
from wellkept.model.etags import ETags, etag, require_match
from wellkept.model.moves import Moved
from wellkept.model.nouns import Role, Space, Token
from wellkept.model.policy import MOVABLE
from wellkept.store import former_names, moves, retention, tokens, usage, webhooks


@writes("move_space", "new_name dry_run if_match", route="POST /space/move")
def move_space(session: Session, new_name: str, *, dry_run: bool = False, if_match: ETags | None = None) -> Moved:
    """Rename this space or give it another parent, with all below it. Its old name keeps leading there.

    You must own the parent that it leaves and the one that it joins. A `dry_run` says who would gain or lose access and
    changes nothing, and `if_match` is the `etag` that it gave.
    """
    screen_name("space's name", new_name)
    space, new = session.home, names.space_name(new_name)
    _require_movable(session, space, new)
    _require_free(session, space, new)
    past = moves.past_within(session.db, space.name)
    taken = {it.name for it in session.existing([names.moved(it, space.name, new) for it in past])}
    left = [it for it in past if names.moved(it, space.name, new) in taken]
    past = [it for it in past if it not in left]
    with session.dry_run(dry_run):
        moved = _rename(session, space, new, past, left)
        require_match(if_match, moved.etag, "what this move would do has changed since you looked")
        if not dry_run:
            _bring_along(session, space, new, past)
    return replace(moved, dry_run=dry_run)


def _require_movable(session: Session, space: Space, new: str) -> None:
    """Raise unless the space can move, the name can be a shared space's, and the caller owns both parents."""
    session.actor.require(Role.OWNER, space, "move the space")
    if space.name == names.ROOT or space.kind not in MOVABLE:
        raise Invalid(
            "only a project, a workspace or a resource can move. Any other goes with the space that it is in."
        )
    if not space.id:
        raise Invalid(f"{space.name} has not been made yet, so there is nothing to move. See `wellkept space list`.")
    if new == names.ROOT or names.is_own(new):
        raise Invalid(f"{new} cannot name a shared space. Give the whole new name, without @ or ~, as in acme/shop.")
    if new == space.name:
        raise Conflict(f"that space is called {new} already, so nothing was moved.")
    if space.name in names.lineage(new):
        raise Invalid(f"{space.name} cannot move into itself. Choose a name that is not below it.")
    for parent, does in ((names.lineage(space.name)[1], "leaves"), (names.lineage(new)[1], "joins")):
        if session.actor.granted(parent) < Role.OWNER:
            where = "the whole store" if parent == names.ROOT else parent
            raise Forbidden(f"a move takes an owner of the parent that the space {does}. Ask an owner of {where}.")


def _require_free(session: Session, space: Space, new: str) -> None:
    """Raise unless the new names are short enough, and none of them leads to another space now."""
    db, old = session.db, space.name
    if len(names.moved(moves.longest_within(db, old), old, new)) > names.MAX_SPACE_NAME:
        raise Invalid(
            f"a space below would get a name of over {names.MAX_SPACE_NAME} characters. Choose a shorter one."
        )
    if found := moves.first_within(db, new):
        raise Conflict(f"{found} already exists, and two spaces are never merged. Choose another name.")
    leading = {new: former_names.follow(db, new)} | former_names.below(db, new)
    for name, leads_to in leading.items():
        source = names.moved(name, new, old)
        if leads_to not in (name, source) and moves.first_within(db, source):
            raise Conflict(f"{name} has moved, and that name still leads there. Choose another name.")


def _rename(session: Session, space: Space, new: str, past: list[str], left: list[str]) -> Moved:
    """Rename the spaces, end the tokens that lapse, and return what that changed."""
    db, old = session.db, space.name
    around = session.existing(sorted({*names.lineage(old)[1:-1], *names.lineage(new)[1:-1]}))
    before, former = surroundings.survey(session, old, around), [old, *former_names.of(db, space)]
    strays = _end_strays(session, new)
    moves.rename(db, old, new, past)
    former_names.keep(db, space, former)
    lapsed = end_lapsed(db, session.actor.principal)
    session.reload()
    after = surroundings.survey(session, new, around)
    access, below = surroundings.access_changes(before, after), tuple(moves.lasting_below(db, new))
    effects = (*surroundings.effects(before, after), *strays, *map(_lapsing, lapsed), *map(_staying, left))
    tag = etag(space.id, old, new, below, access, effects)
    return Moved(name=new, old_name=old, below=below, access=access, effects=effects, dry_run=False, etag=tag)


def _end_strays(session: Session, new: str) -> list[str]:
    """End the tokens that are limited to a name at or below `new`, and return a sentence for each.

    No space has such a name before the move, so they were made for one that is gone.
    """
    said = []
    for token in tokens.valid(session.db):
        if gone := [it for it in token.spaces if new in names.lineage(it)]:
            revoke_lapsed(session.db, token, session.actor.principal)
            said.append(_ending(token, f"it was made for an earlier {gone[0]}"))
    return said


def _bring_along(session: Session, space: Space, new: str, past: list[str]) -> None:
    """Rename a moved space's history, have upkeep meet the settings above it, and record the move."""
    db, old, moved = session.db, space.name, replace(space, name=new)
    moves.rename_history(db, old, new, past)
    for endpoint in webhooks.endpoints(db):
        if endpoint.space in set(names.lineage(old)) - set(names.lineage(new)):
            moves.drop_empty_messages(db, endpoint)
    usage.make_due(db, moved)
    if retention.state(db):
        retention.start(db, moved)
    # The first tells the parent that it leaves, whose owners may have no role where it goes, and wakes its streams.
    session.record("space.move", space, detail="away")
    session.record("space.move", moved, detail=f"from={old} to={new}")
    session.identify()


def _lapsing(token: Token) -> str:
    return _ending(token, f"its maker {token.maker} no longer owns all that it reaches")


def _ending(token: Token, reason: str) -> str:
    what = "invitation" if token.purpose == "invitation" else f"token {token.uuid[:8]}"
    return f"It ends {token.principal}'s {what}, since {reason}."


def _staying(past: str) -> str:
    return f"The past conversations in {past} keep that name, since their person has some under the new one."
