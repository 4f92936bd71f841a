"""Commands for spaces and their members."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated, Any, cast

from wellkept.cli import moves, places, render, terminal
from wellkept.cli.app import IfMatch, Invocation, Yes, command, subcommands
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import coloured, dim
from wellkept.memory.access.members import RoleName
from wellkept.memory.access.spaces import create_space
from wellkept.model.administration import Member, Removed
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.model.names import is_user
from wellkept.model.policy import SpaceKind
from wellkept.text.counts import counted

space = subcommands("space", "Make, inspect, set and move spaces.")
member = subcommands("member", "Give people and agents their roles.")

SpaceName = Annotated[str, Argument(metavar="NAME", help="Such as acme/payments, @me, or / for the whole store.")]
MemberName = Annotated[str, Argument(metavar="NAME", help="A person's or an agent's name, or their id.")]


@command("space create acme --kind workspace", "space create acme/payments", group=space)
def space_create(
    cli: Invocation,
    name: SpaceName,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="project (the default), workspace, resource or conversation."),
    ] = None,
) -> None:
    """Make a space. Its kind is a preset of policy."""
    cli.show(cli.client.call(create_space, name, kind=cast("SpaceKind | None", kind and kind.lower())), render.space)


@command("space list", "space list pay --under acme", "space list --kind workspace --limit 50", group=space)
def space_list(
    cli: Invocation,
    search: Annotated[str | None, Argument(metavar="TEXT", help="Only those with this in their name.")] = None,
    under: Annotated[str | None, Option(metavar="NAME", help="Only this space and those below it.")] = None,
    kind: Annotated[str | None, Option("--kind", metavar="KIND", help="Only those of this kind.")] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="At most this many.")] = None,
    after: Annotated[str | None, Option(metavar="NAME", help="Start after this name, for the next page.")] = None,
) -> None:
    """List the spaces that you can read, in order of name."""
    options = {"search": search, "under": under, "kind": kind and kind.lower(), "limit": limit, "after": after}
    given: dict[str, Any] = {name: it for name, it in options.items() if it}
    found = cli.store.spaces(**given)
    more = f"\n{dim(f'There may be more: add --after {found[-1].name}')}" if len(found) == limit else ""
    cli.show(found, lambda it: render.spaces(it) + more if it or not given else "No space matches.")


@command("space show", "space show acme --as helper", group=space)
def space_show(
    cli: Invocation, name: Annotated[str | None, Argument(metavar="NAME", help="The current one by default.")] = None
) -> None:
    """Show a space's policy, and whether memory is on there."""
    cli.show(cli.store.space(name or cli.space).info(), render.space)


@command(
    "space set shop review=on max_size=16KB",
    "space set shop keywords=salary,layoffs 'patterns=ACME-[0-9]{6}'",
    "space set @me memory=off",
    group=space,
)
def space_set(
    cli: Invocation,
    name: SpaceName,
    settings: Annotated[list[str], Argument(metavar="KEY=VALUE", help="`space show` lists the keys.")],
    if_match: IfMatch = None,
) -> None:
    """Change a space's policy.

    Repeat `patterns=` to give several, and put a keyword that has a comma in double quotes.
    """
    given = defaultdict(list)
    for key, equals, value in (setting.partition("=") for setting in settings):
        if not equals:
            raise Invalid("a setting is written KEY=VALUE, as in review=on. `wellkept space show` lists the keys.")
        given[key].append(value)
    values = {key: values if key.strip().lower() == "patterns" else ",".join(values) for key, values in given.items()}
    cli.show(cli.store.space(name).configure(values, if_match=if_match), render.space)


@command("space move shop acme/shop", "space move acme/pay acme/payments --yes", group=space)
def space_move(
    cli: Invocation,
    old: Annotated[str, Argument(metavar="OLD", help="A project, a workspace or a resource.")],
    new: Annotated[str, Argument(metavar="NEW", help="Its whole new name, such as acme/shop.")],
    yes: Yes = False,
) -> None:
    """Rename a space or give it another parent, with those below it.

    It first shows who would gain or lose access. The old name keeps leading there, for config files, tokens and links.
    """
    memory, shown = cli.store.space(old), None
    if not yes:
        shown = memory.move_space(new, dry_run=True)
        if not cli.json:
            terminal.print_text(moves.described(shown), err=True)
        # A program cannot see what was printed, so the refusal says it.
        cli.require_consent(yes, moves.summary(shown, in_full=cli.json), done="moved")
    moved = memory.move_space(new, if_match=shown.etag if shown else None)
    cli.show(moved, lambda it: moves.done(it) if shown else f"{moves.described(it)}\n{moves.done(it)}")


@command("space delete old-project --yes", group=space)
def space_delete(cli: Invocation, name: SpaceName, yes: Yes = False) -> None:
    """Destroy a space with its notes and their history."""
    memory = cli.store.space(name)
    users = ""
    with suppress(WellkeptError):  # It can have no users, or the deletion itself will be refused.
        users = " and all that is known of its users" if memory.users(limit=1) and not is_user(name) else ""
    called = places.name(name)
    cli.require_consent(yes, f"destroys {called} with all of its notes{users}, and cannot be undone")
    cli.show(memory.delete_space(), lambda it: f"Deleted {called} and its {counted(it.notes, 'note')}{users}.")


@command("member add dana --role reviewer", "member add helper --role contributor --agent", group=member)
def member_add(
    cli: Invocation,
    name: MemberName,
    role: Annotated[str, Option("--role", metavar="ROLE", help="reader, contributor, reviewer or owner.")],
    agent: Annotated[bool, Option("--agent", help="It is an agent, and so at most a contributor.")] = False,
    if_match: IfMatch = None,
) -> None:
    """Give someone a role in this space and those below it."""
    result = cli.memory.add_member(name, cast(RoleName, role.lower()), agent=agent, if_match=if_match)
    cli.show(result, lambda it: _said(f"{it.name} now has the {it.role} role in {it.space}.", it))


@command("member list", group=member)
def member_list(cli: Invocation) -> None:
    """List everyone with a role here."""
    cli.show(cli.memory.members(), render.members)


@command("member remove dana", "member remove dana --everywhere --yes", group=member)
def member_remove(
    cli: Invocation,
    name: MemberName,
    everywhere: Annotated[
        bool, Option("--everywhere", help="Remove them from the store, and erase their personal notes.")
    ] = False,
    yes: Yes = False,
    if_match: IfMatch = None,
) -> None:
    """Take away someone's role here. The notes that they wrote for the team stay."""
    if everywhere and if_match:
        raise Invalid("an ETag is of one role, and --everywhere ends them all. Give only one of the two.")
    if everywhere:
        cli.require_consent(yes, f"ends all of {name}'s roles and tokens, and erases their personal notes for good")
        removed = cli.store.remove_principal(name)
        erased = counted(removed.notes_erased, "personal note")
        cli.show(removed, lambda it: _said(f"Removed {it.name}, and erased {erased}.", it))
        return
    result = cli.memory.remove_member(name, if_match=if_match)
    cli.show(result, lambda it: _said(f"Took away the {it.role} role that {it.name} was given in {it.space}.", it))


def _said(done: str, result: Member | Removed) -> str:
    return f"{done}\n{coloured(result.notice, 'yellow')}" if result.notice else done
